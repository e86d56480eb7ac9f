#include "specializer/math/math.hpp"

#include "specializer/math/functions.hpp"

namespace loopsmith::math {

Expr expand(Op op, Expr a, Expr b) {
  switch (op) {
    case Op::exp: return exponential(a);
    case Op::log: return logarithm(a);
    case Op::pow: return power(a, b);
    case Op::sin: return sine(a);
    case Op::cos: return cosine(a);
    case Op::tanh: return hyperbolic_tangent(a);
    default: return arctangent(a, b);
  }
}

}  // namespace loopsmith::math
