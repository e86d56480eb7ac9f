#include <loopsmith/pixel/source.hpp>

#include <algorithm>
#include <cmath>

#include <loopsmith/float_environment.hpp>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel {
namespace {

/// Loops compute positions in floats.
bool fits_floats(const Transform& t) {
  return std::ranges::all_of(std::array{t.xx, t.xy, t.dx, t.yx, t.yy, t.dy},
                             [](double value) { return std::abs(value) < 1e38; });
}

Transform inverse_of(const Transform& t) {
  if (!fits_floats(t))
    detail::refuse("the transform", "has a member that is NaN or beyond the range of float");
  const double determinant = t.xx * t.yy - t.xy * t.yx;
  // Rounding can leave a trace of a determinant that should be 0.
  if (std::abs(determinant) > 1e-14 * std::abs(t.xx * t.yy)) {
    const Transform turn{t.yy / determinant,  -t.xy / determinant, 0,
                         -t.yx / determinant, t.xx / determinant,  0};
    const Transform whole = turn * Transform::translate(-t.dx, -t.dy);
    if (fits_floats(whole)) return whole;
  }
  detail::refuse("the transform", "is singular");
}

}  // namespace

Transform Transform::rotate(double radians) {
  return in_default_float_environment([&] {
    const double cosine = std::cos(radians);
    const double sine = std::sin(radians);
    return Transform{cosine, -sine, 0, sine, cosine, 0};
  });
}

Transform Transform::inverse() const {
  return in_default_float_environment([this] { return inverse_of(*this); });
}

}  // namespace loopsmith::pixel
