// An access across two cache lines takes twice as long, so a line may begin with the few elements that bring
// one of its arrays into alignment. The others are often misaligned by as much.
#pragma once

#include <cstdint>
#include <optional>

#include "specializer/vector/cost.hpp"

namespace loopsmith::vector {

/// None unless the loop waits for memory, and no result depends on which step an element is in.
[[nodiscard]] std::optional<std::uint32_t> stream_to_align(const ir::Program& program, const Loop& loop,
                                                           const Estimate& estimate);

}  // namespace loopsmith::vector
