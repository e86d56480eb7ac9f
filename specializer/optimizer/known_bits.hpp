// Which bits of each integer are the same whatever the inputs. Intervals know the upper bits of a number;
// this also knows the lower ones, and those of numbers too large for a double.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {

inline constexpr std::uint64_t all_bits = ~std::uint64_t{0};

constexpr std::uint64_t lowest_bits(int count) {
  return count >= 64 ? all_bits : (std::uint64_t{1} << count) - 1;
}

constexpr std::uint64_t rotated_left(std::uint64_t bits, int count, int width) {
  return (bits << count | bits >> (width - count)) & lowest_bits(width);
}

/// Of all channels of a value.
struct KnownBits {
  std::uint64_t certain = 0;          ///< Always set.
  std::uint64_t possible = all_bits;  ///< Not always clear.

  [[nodiscard]] constexpr std::uint64_t unknown() const { return possible & ~certain; }
};

/// For each node that is used. Nothing is known of floats, nor of masks but for some equations.
[[nodiscard]] std::vector<KnownBits> known_bits(const ir::Graph& graph, Uses uses);

/// The count of a shift or rotation by a constant, or else 0.
[[nodiscard]] int constant_count(const ir::Graph& graph, const ir::Node& node);

}  // namespace loopsmith::optimizer
