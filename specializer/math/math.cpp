#include "specializer/math/math.hpp"

#include <loopsmith/error.hpp>

namespace loopsmith::math {

Expr expand(Op op, Expr, Expr) { throw Error(std::string(info(op).name) + " is not available yet"); }

}  // namespace loopsmith::math
