// The elementary functions, for f32 and f64 alike. docs/language.md states their error bounds.
//
// None uses `fma`, which old tiers lack. A step that must be exact multiplies only numbers short enough
// for the product to be exact too, so contraction under Precision::fast does it no harm.
#pragma once

#include <loopsmith/expr.hpp>

namespace loopsmith::math {

[[nodiscard]] Expr exponential(Expr x);
[[nodiscard]] Expr logarithm(Expr x);
[[nodiscard]] Expr power(Expr x, Expr y);
[[nodiscard]] Expr hyperbolic_tangent(Expr x);

[[nodiscard]] Expr sine(Expr x);
[[nodiscard]] Expr cosine(Expr x);
[[nodiscard]] Expr arctangent(Expr y, Expr x);

}  // namespace loopsmith::math
