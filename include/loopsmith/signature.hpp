// The arguments of a kernel, and how they become the parameters of its function.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include <loopsmith/types.hpp>

namespace loopsmith {

enum class Role : std::uint8_t { in, out, in_out, uniform, table, result, state, kept };

/// How many items and rows beyond the loop's own an array can be read.
struct Margins {
  int left = 0;
  int right = 0;
  int top = 0;
  int bottom = 0;

  friend constexpr bool operator==(const Margins&, const Margins&) = default;
};

/// What an input's margins hold.
enum class EdgeMode : std::uint8_t {
  none,    ///< Memory that the caller provides.
  clamp,   ///< The item or row at the edge: 0, 0 | 0, 1, 2.
  mirror,  ///< The array reflected about that item or row, as often as needed: 2, 1 | 0, 1, 2.
};

namespace detail {

/// Sizes saturate, so that an absurd extent fails a length check and does not wrap around it.
[[nodiscard, gnu::always_inline]] constexpr std::size_t plus(std::size_t a, std::size_t b) {
  return LOOPSMITH_ADD_OVERFLOWS(a, b) ? SIZE_MAX : a;
}
[[nodiscard, gnu::always_inline]] constexpr std::size_t times(std::size_t a, std::size_t b) {
  return LOOPSMITH_MUL_OVERFLOWS(a, b) ? SIZE_MAX : a;
}

}  // namespace detail

/// An array has `items` items for every `elements` elements of the loop. In lowest terms.
struct Rate {
  std::uint16_t items = 1;
  std::uint16_t elements = 1;

  [[nodiscard]] constexpr bool is_one() const { return items == elements; }
  /// floor(x * items / elements): the item that element x of an input addresses.
  [[nodiscard]] constexpr std::size_t item_of(std::size_t x) const {
    return x / elements * items + x % elements * items / elements;
  }
  /// ceil(count * items / elements), or SIZE_MAX if that is too large.
  [[nodiscard]] constexpr std::size_t items_for(std::size_t count) const {
    if (elements == 1) return detail::times(count, items);
    return detail::plus(detail::times(count / elements, items),
                        (count % elements * items + elements - 1) / elements);
  }
  /// How many items follow an element's own inside the array, wherever the loop ends.
  [[nodiscard]] constexpr int spare_items() const { return (items - 1) / elements; }
  /// n, for a rate of one item to 2^n elements.
  [[nodiscard]] constexpr int shift() const { return std::countr_zero(elements); }

  friend constexpr bool operator==(Rate, Rate) = default;
};

/// The item that each column of an input addresses, baked as 32-bit integers.
struct Positions {
  std::uint32_t offset = 0;  ///< In the kernel's baked data.
  std::uint32_t count = 0;   ///< 0 if the input has none.
  std::uint32_t largest = 0;
};

struct Argument {
  Role role = Role::in;
  Type type = {};
  Rate rate = {};
  std::uint8_t y_shift = 0;        ///< An array has one row for every 2^y_shift of the loop.
  Margins margins = {};            ///< Of an array that is read, in its own items and rows.
  std::uint32_t entries = 0;       ///< Of a table; 0 if the count is passed with each call.
  std::uint32_t longest_read = 0;  ///< The fewest entries that a checked call accepts in a table.
  std::uint8_t bits = 0;           ///< Of each item in an array of bit fields; otherwise 0.
  EdgeMode edge = EdgeMode::none;
  Positions positions = {};

  [[nodiscard]] constexpr bool is_array() const { return role <= Role::in_out; }
  [[nodiscard]] constexpr bool is_read() const { return role == Role::in || role == Role::in_out; }
  [[nodiscard]] constexpr bool is_written() const { return role == Role::out || role == Role::in_out; }
  /// A written array, a result, a state or a kept list.
  [[nodiscard]] constexpr bool is_output() const { return is_written() || role >= Role::result; }
  /// A table whose entry count is passed with each call.
  [[nodiscard]] constexpr bool is_counted() const { return role == Role::table && entries == 0; }
  [[nodiscard]] constexpr bool is_packed() const { return bits != 0; }
  [[nodiscard]] constexpr bool has_positions() const { return positions.count != 0; }
  /// What its pointer points to.
  [[nodiscard]] constexpr Lane stored_lane() const { return is_packed() ? Lane::u8 : type.lane; }

  /// The margins that the caller provides as memory.
  [[nodiscard]] constexpr Margins stored_margins() const {
    return edge == EdgeMode::none ? margins : Margins{};
  }
  /// The items in a row of an array, without margins, for a loop of this width.
  [[nodiscard]] constexpr std::size_t items_for(std::size_t width) const {
    return has_positions() ? std::size_t{positions.largest} + 1 : rate.items_for(width);
  }
  /// The rows of an array, without margins, for a loop of this height.
  [[nodiscard]] constexpr std::size_t rows_for(std::size_t height) const {
    return height == 0 ? 0 : ((height - 1) >> y_shift) + 1;
  }
  /// The bytes in a row of an array, with its stored margins or the bits before its first field. SIZE_MAX if
  /// that is too large.
  [[nodiscard]] constexpr std::size_t row_bytes(std::size_t width, std::size_t bit_offset = 0) const {
    using detail::plus, detail::times;
    if (!is_packed())
      return times(plus(items_for(width), stored_margins().left + stored_margins().right), type.size());
    if (width == 0) return 0;
    return plus(times(width / 8, bits), bit_offset / 8 + (bit_offset % 8 + width % 8 * bits + 7) / 8);
  }
};

/// "in", "out", "inout", "uniform", "table", "result", "state" or "kept".
[[nodiscard]] constexpr std::string_view name_of(Role role) {
  constexpr std::array<std::string_view, 8> names{"in",    "out",    "inout", "uniform",
                                                  "table", "result", "state", "kept"};
  return names[static_cast<std::size_t>(role)];
}

/// A line takes an element count. A plane takes a stride after each array, then a width and a height.
enum class Shape : std::uint8_t { line, plane };

/// `direct` passes each parameter as a C argument. `packed` passes one pointer to an array of Slot.
enum class Convention : std::uint8_t { direct, packed };

/// The parameters are, for each argument in order:
///   array             pointer; on a plane also a std::ptrdiff_t stride in bytes
///   bit fields        as an array, and then a std::size_t offset in bits
///   uniform           its value (a uniform of several channels is a table of one entry)
///   table             pointer; also a std::size_t entry count unless that is fixed
///   result, state     pointer
///   kept list         pointer, and a std::size_t* that gets the count
/// and then the std::size_t count, or width and height.
struct Signature {
  static constexpr std::size_t most_parameters_of_one = 3;

  std::vector<Argument> arguments;
  Shape shape = Shape::line;
  Convention convention = Convention::direct;

  [[nodiscard]] constexpr std::size_t parameters_of(const Argument& argument) const {
    const bool strided = argument.is_array() && shape == Shape::plane;
    const bool has_more = argument.is_counted() || argument.is_packed() || argument.role == Role::kept;
    return 1 + (strided ? 1 : 0) + (has_more ? 1 : 0);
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
