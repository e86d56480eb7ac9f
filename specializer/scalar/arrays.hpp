// How a block of elements is read from the arrays of a call, and written to them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "specializer/ir/program.hpp"

namespace loopsmith::scalar {

/// A call, and the block that it has reached.
struct Cursor {
  const ir::Program* program = nullptr;
  const Slot* parameters = nullptr;
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t row = 0;
  std::size_t column = 0;
};

/// Whether the values of `type` that consecutive elements address lie side by side, in the row of the loop.
[[nodiscard]] constexpr bool is_plain(const Argument& array, Type type) {
  return array.rate.is_one() && array.y_shift == 0 && !array.is_packed() && !array.has_positions() &&
         array.edge == EdgeMode::none && type.size() == array.type.size();
}

/// `parameters` start with the array's own.
[[nodiscard]] inline std::byte* row_start(const Slot* parameters, std::ptrdiff_t row) {
  auto* first = parameters[0].as<std::byte*>();
  return row == 0 ? first : first + row * parameters[1].as<std::ptrdiff_t>();
}

/// `values` itself if `may_stay` and operations can read its words there; otherwise a copy in `buffer`.
[[nodiscard]] inline const std::byte* view_of(const std::byte* values, std::size_t size, std::size_t count,
                                              std::byte* buffer, bool may_stay) {
  const std::size_t largest_word = std::min<std::size_t>(size & -size, 8);
  if (may_stay && (reinterpret_cast<std::uintptr_t>(values) & (largest_word - 1)) == 0) return values;
  return static_cast<std::byte*>(std::memcpy(buffer, values, count * size));
}

/// One array argument at a cursor. It touches no byte that the elements in question do not address.
class Array {
 public:
  /// `parameter` is the argument's first.
  Array(const Cursor& at, std::size_t argument, std::size_t parameter)
      : at_(&at),
        argument_(&at.program->signature.arguments[argument]),
        parameters_(at.parameters + parameter) {}

  /// Reads `count` values of `type`, `dx` items and `dy` rows from those of their elements. Returns where
  /// they are: in `buffer`, or in the array itself if `may_stay`.
  const std::byte* load(Type type, std::ptrdiff_t dx, std::ptrdiff_t dy, std::size_t count, std::byte* buffer,
                        bool may_stay) const;

  void store(const std::byte* values, std::size_t count) const;

  /// Appends the values whose mask is set to the `kept` so far, and returns the new number.
  [[nodiscard]] std::size_t keep(const std::byte* values, const std::byte* masks, std::size_t count,
                                 std::size_t kept) const;

 private:
  [[nodiscard]] std::size_t bit_offset() const;

  const Cursor* at_;
  const Argument* argument_;
  const Slot* parameters_;
};

}  // namespace loopsmith::scalar
