#include <loopsmith/pixel/source.hpp>

#include <algorithm>
#include <cmath>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel {
namespace {

/// Loops compute positions in floats.
bool fits_floats(const Transform& t) {
  return std::ranges::all_of(std::array{t.xx, t.xy, t.dx, t.yx, t.yy, t.dy},
                             [](double value) { return std::abs(value) < 1e38; });
}

}  // namespace

Transform Transform::rotate(double radians) {
  const double cosine = std::cos(radians);
  const double sine = std::sin(radians);
  return {cosine, -sine, 0, sine, cosine, 0};
}

Transform Transform::inverse() const {
  if (!fits_floats(*this))
    detail::refuse("the transform", "has a member that is NaN or beyond the range of float");
  const double determinant = xx * yy - xy * yx;
  // Rounding can leave a trace of a determinant that should be 0.
  if (std::abs(determinant) > 1e-14 * std::abs(xx * yy)) {
    const Transform turn{yy / determinant, -xy / determinant, 0, -yx / determinant, xx / determinant, 0};
    const Transform whole = turn * translate(-dx, -dy);
    if (fits_floats(whole)) return whole;
  }
  detail::refuse("the transform", "is singular");
}

}  // namespace loopsmith::pixel
