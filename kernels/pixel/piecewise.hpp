// Smooth functions as 32 cubics, which are fitted while a loop is described. The leading bits of a float pick
// the cubic, and its coefficients come from tables that are small enough to stay in registers.
#pragma once

#include <functional>

#include <loopsmith/expr.hpp>

namespace loopsmith::pixel::detail {

/// With 2^`split` pieces to an octave from 2^`lowest` up. `x` is clamped to what they span.
[[nodiscard]] Expr piecewise_by_octave(const std::function<double(double)>& function, Expr x, int lowest,
                                       int split = 0);

/// With equal pieces. `x` is clamped.
[[nodiscard]] Expr piecewise_from_0_to_1(const std::function<double(double)>& function, Expr x);

}  // namespace loopsmith::pixel::detail
