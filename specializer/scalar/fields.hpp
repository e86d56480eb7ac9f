// Rows of bit fields, lowest bit first. Only bytes that hold a bit of the fields in question are touched.
#pragma once

#include <cstddef>
#include <cstdint>

#include <loopsmith/types.hpp>

namespace loopsmith::scalar {

/// Where in its row a field starts, and the width of each.
struct Field {
  std::size_t byte = 0;
  unsigned shift = 0;
  unsigned bits = 0;
};

[[nodiscard]] constexpr Field field_at(std::size_t bit_offset, std::size_t item, unsigned bits) {
  const std::uint64_t bit = bit_offset % 8 + std::uint64_t{item} * bits;
  return {bit_offset / 8 + static_cast<std::size_t>(bit / 8), static_cast<unsigned>(bit % 8), bits};
}

/// Extends each field as `lane` has it.
void read_fields(Field first, const std::byte* row, Lane lane, std::byte* values, std::size_t count);

/// Truncates each value, and keeps the bits before the first field and after the last.
void write_fields(Field first, std::byte* row, Lane lane, const std::byte* values, std::size_t count);

}  // namespace loopsmith::scalar
