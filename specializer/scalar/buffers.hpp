// Gives each value of a plan a buffer, and chooses the size of a block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "specializer/scalar/plan.hpp"

namespace loopsmith::scalar {

/// A value's live range, in positions of steps. Both ends are included.
struct LiveRange {
  static constexpr std::uint32_t forever = ~std::uint32_t{0};

  std::uint32_t size = 0;  ///< Of one element.
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint8_t window = 0;
};

/// Replaces the positions in `values`, by which `plan` names its buffers so far, with offsets. The scratch
/// area starts with `cell_bytes` of cells. The values are in the order of their first steps, but for those
/// that are always live, which may come last.
void assign_buffers(Plan& plan, std::span<const LiveRange> values, std::size_t cell_bytes);

}  // namespace loopsmith::scalar
