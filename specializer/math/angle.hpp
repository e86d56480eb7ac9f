// Argument reduction for sin, cos and tan.
#pragma once

#include <loopsmith/expr.hpp>

namespace loopsmith::math {

/// An angle as quadrant * pi/2 + rest, up to whole turns.
struct ReducedAngle {
  Expr quadrant;  ///< An unsigned integer, of which only the two lowest bits mean anything.
  Expr rest;      ///< Within about pi/4 of zero, and rounded little more than once.
};

/// Reduces x >= 0. Under Precision::fast, only an x of up to 10^4 in f32 and 10^9 in f64 is reduced
/// accurately; for the others `rest` is merely bounded.
[[nodiscard]] ReducedAngle reduce_angle(Expr x);

}  // namespace loopsmith::math
