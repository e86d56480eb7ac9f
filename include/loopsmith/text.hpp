// Kernels written as text, for formulas that arrive at run time. docs/text.md defines the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/builder.hpp>
#include <loopsmith/error.hpp>

namespace loopsmith {

namespace text {
struct Script;
}

/// The newest version of the format. Every earlier one is read as well.
inline constexpr int text_version = 1;

/// Past these, a text is refused with TextError.
namespace limits {
inline constexpr std::size_t text_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t text_name = 127;         ///< Bytes of a name or an annotation.
inline constexpr int text_nesting = 128;              ///< Brackets, blocks and operators within one another.
inline constexpr std::size_t text_steps = 2'000'000;  ///< Terms and statements, with loops unrolled.
}  // namespace limits

/// A fault in a text, or in the values given for its constants. It reads "origin:line:column: cause".
class LOOPSMITH_API TextError : public Error {
 public:
  TextError(std::string_view origin, int line, int column, std::string_view cause);

  /// From 1; or 0 if the fault lies at no one place.
  [[nodiscard]] int line() const noexcept { return line_; }
  /// From 1, in characters. A tab is one.
  [[nodiscard]] int column() const noexcept { return column_; }
  [[nodiscard]] std::string_view cause() const noexcept;

 private:
  int line_;
  int column_;
  std::size_t cause_size_;
};

/// The value of one `const` or `flag`, copied. It is converted to the declared type, which it must fit.
struct Binding {
  struct Numbers {
    Lane lane;
    std::vector<std::byte> bytes;
  };

  template <LaneType T>
  Binding(std::string_view constant, T number) : Binding(constant, std::span<const T>(&number, 1)) {}

  template <LaneType T>
  Binding(std::string_view constant, std::initializer_list<T> numbers)
      : Binding(constant, std::span<const T>(numbers)) {}

  template <std::ranges::contiguous_range Range, LaneType T = std::ranges::range_value_t<Range>>
    requires(!std::is_same_v<T, char>)
  Binding(std::string_view constant, const Range& numbers)
      : Binding(constant, lane_of<T>, std::as_bytes(std::span(numbers))) {}

  Binding(std::string_view constant, Lane lane, std::span<const std::byte> numbers)
      : name(constant), value(Numbers{lane, {numbers.begin(), numbers.end()}}) {}

  /// Spelled as in a kernel, whatever the locale: "0.5", "true", or "1, -2, 1" for an array.
  Binding(std::string_view constant, std::string_view spelling)
      : name(constant), value(std::string(spelling)) {}

  std::string name;
  std::variant<Numbers, std::string> value;
};

/// A `const` or a `flag`.
struct TextConstant {
  std::string name;
  Lane lane = Lane::boolean;
  bool is_array = false;
  bool has_default = false;
};

/// A parsed text: immutable, cheap to copy, and usable from any number of threads.
class LOOPSMITH_API TextKernel {
 public:
  /// Checks the syntax and every name. `origin` starts each message. Throws TextError.
  [[nodiscard]] static TextKernel parse(std::string_view source, std::string_view origin = "text");
  /// Parses a file. Unless the text names the kernel, the file's stem does. Throws TextError.
  [[nodiscard]] static TextKernel read(const std::filesystem::path& file);

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::span<const TextConstant> constants() const;
  /// In the order of DynamicKernel::arguments(), which is that of their declarations.
  [[nodiscard]] std::span<const std::string> argument_names() const;

  /// The kernel for these values, ready for ls::specialize. Throws TextError for a constant that is unknown,
  /// repeated, missing or out of range, for a fault of type in the branches taken, or after `steps` steps.
  [[nodiscard]] DynamicKernel bind(std::span<const Binding> values = {},
                                   std::size_t steps = limits::text_steps) const;
  [[nodiscard]] DynamicKernel bind(std::initializer_list<Binding> values) const {
    return bind(std::span(values));
  }

 private:
  TextKernel(std::string_view source, std::string_view origin, std::string_view name);

  std::shared_ptr<const text::Script> script_;
};

}  // namespace loopsmith
