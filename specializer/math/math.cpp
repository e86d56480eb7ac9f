#include "specializer/math/math.hpp"

#include <string>

#include "specializer/ir/graph.hpp"
#include "specializer/math/format.hpp"
#include "specializer/math/functions.hpp"

namespace loopsmith::math {
namespace {

Expr signum(Expr x) {
  const Lane lane = x.type().lane;
  if (is_float(lane)) return select(x > 0, 1, select(x < 0, -1, x));
  return is_signed(lane) ? clamp(x, -1, 1) : min(x, 1);
}

}  // namespace

Expr expand(Op op, Expr a, Expr b) {
  switch (op) {
    case Op::exp: return exponential(a);
    case Op::exp2: return binary_exponential(a);
    case Op::expm1: return exponential_less_one(a);
    case Op::sinh: return hyperbolic_sine(a);
    case Op::cosh: return hyperbolic_cosine(a);
    case Op::tanh: return hyperbolic_tangent(a);
    case Op::erf: return error_function(a);
    case Op::log: return logarithm(a);
    case Op::log2: return binary_logarithm(a);
    case Op::log10: return decimal_logarithm(a);
    case Op::log1p: return logarithm_of_one_plus(a);
    case Op::asinh: return area_sine(a);
    case Op::acosh: return area_cosine(a);
    case Op::atanh: return area_tangent(a);
    case Op::pow: return power(a, b);
    case Op::baked_pow: return baked_power(a, b);
    case Op::cbrt: return cube_root(a);
    case Op::hypot: return hypotenuse(a, b);
    case Op::safe_reciprocal: return safe_reciprocal(a);
    case Op::safe_rsqrt: return safe_reciprocal_root(a);
    case Op::sin: return sine(a);
    case Op::cos: return cosine(a);
    case Op::tan: return tangent(a);
    case Op::asin: return arcsine(a);
    case Op::acos: return arccosine(a);
    case Op::atan: return arctangent(a);
    case Op::atan2: return polar_angle(a, b);
    case Op::fmod: return truncated_remainder(a, b);
    case Op::copysign: return flip_sign(abs(a), sign_of(b));
    case Op::sign: return signum(a);
    case Op::isnan: return a != a;  // NOLINT(misc-redundant-expression)
    case Op::isinf: return abs(a) == infinity;
    case Op::isfinite: return abs(a) < infinity;
    case Op::countr_zero: return popcount(~a & (a - 1));
    default: ir::Graph::current().fail(std::string(info(op).name) + " is not a composite operation");
  }
}

}  // namespace loopsmith::math
