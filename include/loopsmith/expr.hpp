// Values whose type is checked at run time. The typed language in value.hpp is a thin layer over these.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

#include <loopsmith/export.h>
#include <loopsmith/float_environment.hpp>
#include <loopsmith/op.hpp>
#include <loopsmith/options.hpp>
#include <loopsmith/types.hpp>

namespace loopsmith {

namespace ir {
class Graph;
}

/// Past these, describing a kernel throws Error.
namespace limits {
inline constexpr std::size_t nodes = 250'000;  ///< Counted after functions such as `exp` are expanded.
inline constexpr std::size_t arguments = 64;
inline constexpr std::size_t baked_table_bytes = std::size_t{16} << 20U;  ///< All tables together.
inline constexpr int margin = 32'767;
inline constexpr int rate = 65'535;   ///< Of either number, in lowest terms.
inline constexpr int loops = 255;     ///< Inner loops in one kernel,
inline constexpr int loop_depth = 8;  ///< and inside each other.
}  // namespace limits

/// One value per element of the loop. It is meaningful only while its kernel is being described.
class LOOPSMITH_API Expr {
 public:
  using Element = Any;
  static constexpr int channels = 1;

  Expr() = default;

  [[nodiscard]] Type type() const;

  /// One channel.
  [[nodiscard]] Expr operator[](int channel) const;

  template <class Never = void>
  explicit operator bool() const {
    static_assert(!std::is_void_v<Never>,
                  "loopsmith: a kernel value cannot decide a C++ `if` or `?:`; use ls::select(mask, a, b)");
    return false;
  }

 private:
  friend class ir::Graph;

  std::uint32_t node_ = 0;
  std::uint32_t graph_ : 31 = 0;  // The serial number of the graph that `node_` indexes.
  std::uint32_t baked_ : 1 = 0;   // Written as a constant, as opposed to folded into one.
};

/// A value, or a C++ number that takes the type of the values beside it.
class Operand {
 public:
  enum class Kind : std::uint8_t { value, integer, negative_integer, real };

  Operand(Expr value) : value_(value) {}

  /// Only copies bits, since a conversion here would run in the caller's floating-point mode.
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : kind_(Kind::real) {
    if constexpr (std::is_same_v<T, float>) {
      natural_ = Lane::f32;
      bits_ = std::bit_cast<std::uint32_t>(number);
    } else if constexpr (std::is_floating_point_v<T>) {
      natural_ = Lane::f64;
      bits_ = std::bit_cast<std::uint64_t>(detail::converted_by_default<double>(number));
    } else {
      natural_ = lane_of<T>;
      bits_ = static_cast<std::uint64_t>(+number);
      kind_ = std::is_signed_v<T> && bits_ >> 63U != 0 ? Kind::negative_integer : Kind::integer;
    }
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] Expr value() const { return value_; }
  [[nodiscard]] std::uint64_t integer() const { return kind_ == Kind::real ? 0 : bits_; }

  [[nodiscard]] double real() const {
    if (kind_ == Kind::negative_integer) return static_cast<double>(static_cast<std::int64_t>(bits_));
    if (kind_ != Kind::real) return static_cast<double>(bits_);
    return natural_ == Lane::f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits_))
                                 : std::bit_cast<double>(bits_);
  }

  /// The lane of the number's own C++ type.
  [[nodiscard]] Lane natural_lane() const { return natural_; }

 private:
  Expr value_;
  std::uint64_t bits_ = 0;  // An integer in two's complement, or a float of the natural lane.
  Kind kind_ = Kind::value;
  Lane natural_ = Lane::i32;
};

/// Any lanewise or composite operation of the table, or `guard`. One-channel operands are repeated across
/// channels.
[[nodiscard]] LOOPSMITH_API Expr operate(Op op, std::span<const Operand> operands);

/// `number` in every channel. It must fit an integer lane, and is rounded to a float lane.
[[nodiscard]] LOOPSMITH_API Expr constant(Type type, Operand number);

/// Integers wrap. Floats become integers by truncating and saturating, with NaN giving 0.
[[nodiscard]] LOOPSMITH_API Expr cast(Lane lane, Expr value);

/// As `cast`, but an integer that does not fit is clamped.
[[nodiscard]] LOOPSMITH_API Expr saturate(Lane lane, Expr value);

/// The same bytes as another type of equal size; channel 0 is the least significant.
[[nodiscard]] LOOPSMITH_API Expr bit_cast(Type type, Expr value);

/// The listed channels of `value`, in that order.
[[nodiscard]] LOOPSMITH_API Expr swizzle(Expr value, std::span<const int> channels);

/// `channels` consecutive channels of `value`, from `first` on.
[[nodiscard]] LOOPSMITH_API Expr slice(Expr value, int first, int channels);

/// The sum of all channels: the upper half is added to the lower, repeatedly, and an odd channel last.
[[nodiscard]] LOOPSMITH_API Expr sum_channels(Expr value);

/// The channels of all `parts`, one after another.
[[nodiscard]] LOOPSMITH_API Expr combine(std::span<const Operand> parts);

/// A one-channel value repeated.
[[nodiscard]] LOOPSMITH_API Expr splat(Expr value, int channels);

/// The position of the element in its line or row, as a 32 or 64-bit integer.
[[nodiscard]] LOOPSMITH_API Expr index(Lane lane);

/// `entries[index]` for each channel of `index`, which is clamped. The entries are baked into the code.
[[nodiscard]] LOOPSMITH_API Expr lookup(Lane lane, std::span<const std::byte> entries, Expr index);

/// `count` consecutive entries from `index` on, which has one channel and is clamped so that all of them
/// exist.
[[nodiscard]] LOOPSMITH_API Expr lookup_run(Lane lane, std::span<const std::byte> entries, Expr index,
                                            int count);

/// Shows `text` beside the value's instructions in listings.
LOOPSMITH_API void annotate(Expr value, std::string_view text);

/// What the kernel being described is compiled for.
[[nodiscard]] LOOPSMITH_API Target target();

namespace detail {
[[nodiscard]] LOOPSMITH_API Expr row();
[[nodiscard]] LOOPSMITH_API Expr complement(Expr value);
[[nodiscard]] LOOPSMITH_API Expr checked(Type type, Expr value);
}  // namespace detail

}  // namespace loopsmith
