// The elementary functions, for f32 and f64 alike. docs/language.md states their error bounds.
//
// None depends on `fma`, which old tiers lack. A step that must be exact multiplies only numbers short enough
// for the product to be exact too, so contraction under Precision::fast does it no harm.
#pragma once

#include <loopsmith/expr.hpp>

namespace loopsmith::math {

[[nodiscard]] Expr exponential(Expr x);
[[nodiscard]] Expr binary_exponential(Expr x);
[[nodiscard]] Expr exponential_less_one(Expr x);
[[nodiscard]] Expr hyperbolic_sine(Expr x);
[[nodiscard]] Expr hyperbolic_cosine(Expr x);
[[nodiscard]] Expr hyperbolic_tangent(Expr x);
[[nodiscard]] Expr error_function(Expr x);

[[nodiscard]] Expr logarithm(Expr x);
[[nodiscard]] Expr binary_logarithm(Expr x);
[[nodiscard]] Expr decimal_logarithm(Expr x);
[[nodiscard]] Expr logarithm_of_one_plus(Expr x);
[[nodiscard]] Expr area_sine(Expr x);
[[nodiscard]] Expr area_cosine(Expr x);
[[nodiscard]] Expr area_tangent(Expr x);

[[nodiscard]] Expr power(Expr x, Expr y);
[[nodiscard]] Expr baked_power(Expr x, Expr y);
[[nodiscard]] Expr cube_root(Expr x);
[[nodiscard]] Expr hypotenuse(Expr x, Expr y);
[[nodiscard]] Expr safe_reciprocal(Expr x);
[[nodiscard]] Expr safe_reciprocal_root(Expr x);

[[nodiscard]] Expr sine(Expr x);
[[nodiscard]] Expr cosine(Expr x);
[[nodiscard]] Expr tangent(Expr x);
[[nodiscard]] Expr arcsine(Expr x);
[[nodiscard]] Expr arccosine(Expr x);
[[nodiscard]] Expr arctangent(Expr x);
[[nodiscard]] Expr polar_angle(Expr y, Expr x);

[[nodiscard]] Expr truncated_remainder(Expr x, Expr y);

}  // namespace loopsmith::math
