// Steps that do not begin at a multiple of their length.
//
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

/// The elements from which the rest of a line earns back the head that aligns it.
[[nodiscard]] int shortest_line_to_align(const Loop& loop, const Estimate& estimate);

/// Without masks, a row ends sooner with a step that overlaps the one before than with copies of its arrays.
/// The row's width must be a multiple of the result. None if no width will do, or if `tail` is too long to
/// gain much.
[[nodiscard]] std::optional<int> period_of_overlap(const ir::Program& program, const Loop& loop,
                                                   const Sequence& tail);

}  // namespace loopsmith::vector
