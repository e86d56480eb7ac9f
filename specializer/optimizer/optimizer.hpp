// The optimizer's two entry points. Both work on the current graph.
#pragma once

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

/// A better form of a node that is about to be added, judged from its operands alone. Unset if none.
[[nodiscard]] Expr simplify(const ir::Node& node, const ir::Range& range);

/// Rewrites that need the finished graph, because they depend on how often a value is used.
void restructure(ir::Graph& graph);

}  // namespace loopsmith::optimizer
