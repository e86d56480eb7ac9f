// The arguments of a kernel, and how they become the parameters of its function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <loopsmith/types.hpp>

namespace loopsmith {

enum class Role : std::uint8_t { in, out, in_out, uniform, table, result };

/// How many elements and rows beyond the loop's own an input can be read.
struct Margins {
  int left = 0;
  int right = 0;
  int top = 0;
  int bottom = 0;
};

struct Argument {
  Role role = Role::in;
  Type type = {};
  std::uint8_t x_shift = 0;        ///< A subsampled input has one element for every 2^x_shift of the loop,
  std::uint8_t y_shift = 0;        ///< and one row for every 2^y_shift.
  Margins margins = {};            ///< Of an input.
  std::uint32_t entries = 0;       ///< Of a table; 0 if the count is passed with each call.
  std::uint32_t longest_read = 0;  ///< The fewest entries that a checked call accepts in a table.

  [[nodiscard]] constexpr bool is_array() const { return role <= Role::in_out; }
  [[nodiscard]] constexpr bool is_read() const { return role == Role::in || role == Role::in_out; }
  [[nodiscard]] constexpr bool is_written() const { return role == Role::out || role == Role::in_out; }
  /// A written array or a result.
  [[nodiscard]] constexpr bool is_output() const { return is_written() || role == Role::result; }
  /// A table whose entry count is passed with each call.
  [[nodiscard]] constexpr bool is_counted() const { return role == Role::table && entries == 0; }
};

/// A line takes an element count. A plane takes a stride after each array, then a width and a height.
enum class Shape : std::uint8_t { line, plane };

/// `direct` passes each parameter as a C argument. `packed` passes one pointer to an array of Slot.
enum class Convention : std::uint8_t { direct, packed };

/// The parameters are, for each argument in order:
///   array             pointer; on a plane also a std::ptrdiff_t stride in bytes
///   uniform           its value (a uniform of several channels is a table of one entry)
///   table             pointer; also a std::size_t entry count unless that is fixed
///   result            pointer
/// and then the std::size_t count, or width and height.
struct Signature {
  std::vector<Argument> arguments;
  Shape shape = Shape::line;
  Convention convention = Convention::direct;

  [[nodiscard]] constexpr std::size_t parameters_of(const Argument& argument) const {
    const bool strided = argument.is_array() && shape == Shape::plane;
    return strided || argument.is_counted() ? 2 : 1;
  }

  [[nodiscard]] std::size_t parameter_count() const {
    std::size_t count = shape == Shape::plane ? 2 : 1;
    for (const Argument& argument : arguments) count += parameters_of(argument);
    return count;
  }
};

// NOLINTBEGIN(bugprone-sizeof-expression): a pointer's own bytes are what is meant
/// One parameter of a packed call: a pointer or a scalar of exactly the parameter's type.
class Slot {
 public:
  Slot() = default;
  template <class T>
    requires(LaneType<T> || std::is_pointer_v<T>)
  Slot(T value) : bits_(0) {
    std::memcpy(&bits_, static_cast<const void*>(&value), sizeof(T));
  }

  template <class T>
  [[nodiscard]] T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bits_, sizeof(T));
    return value;
  }

 private:
  std::uint64_t bits_;
};
// NOLINTEND(bugprone-sizeof-expression)

}  // namespace loopsmith
