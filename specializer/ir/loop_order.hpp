// The order of a finished program's nodes.
#pragma once

#include <span>
#include <vector>

#include "specializer/ir/program.hpp"

namespace loopsmith::ir {

/// `live`, which is in ascending order, rearranged so that the nodes of each inner loop are adjacent: its
/// counter, its carries, its body with any loops inside it, its yields, and then its afters.
[[nodiscard]] std::vector<Ref> in_loop_order(const Program& program, std::span<const Ref> live);

}  // namespace loopsmith::ir
