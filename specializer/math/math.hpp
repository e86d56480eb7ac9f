#pragma once

#include <loopsmith/expr.hpp>

namespace loopsmith::math {

/// A composite operation written out in simpler ones. `b` is the second operand, if it has one.
[[nodiscard]] Expr expand(Op op, Expr a, Expr b);

}  // namespace loopsmith::math
