// Finds instructions for any rearrangement of bytes.
#pragma once

#include <array>
#include <optional>

#include "specializer/targets/x86/selector.hpp"

namespace loopsmith::x86 {

/// See Selector::shuffle.
[[nodiscard]] Reg shuffle(Selector& selector, const ByteMap& map, int size);

/// The same rearrangement in each 128 bits, or in the whole of an MMX register.
using LaneMap = std::array<Pick, 16>;

/// Always succeeds, unless `most` instructions are given as a limit.
[[nodiscard]] std::optional<Reg> shuffle_within_lanes(Selector& selector, const LaneMap& map,
                                                      std::optional<int> most = {});

/// Whether one instruction chooses between two registers in units of so many bytes.
[[nodiscard]] bool blends(const Selector& selector, int unit);

}  // namespace loopsmith::x86
