// The resampling filters, for doubles and for floats in a loop.
#pragma once

#include <numbers>

#include <loopsmith/pixel/source.hpp>

#include "kernels/pixel/real.hpp"

namespace loopsmith::pixel::detail {
namespace real {

/// The cubics of Mitchell and Netravali, at a distance that is not negative.
template <class T>
[[nodiscard]] T cubic(double b, double c, T x) {
  const T inner = (x * ((12 - 9 * b - 6 * c) / 6) + (-18 + 12 * b + 6 * c) / 6) * (x * x) + (6 - 2 * b) / 6;
  const T outer = ((x * ((-b - 6 * c) / 6) + (b + 5 * c)) * x - (2 * b + 8 * c)) * x + (8 * b + 24 * c) / 6;
  return select(x < 1.0, inner, select(x < 2.0, outer, 0.0));
}

/// The weight, before normalizing, of a source pixel at `distance`. `width` is that of width_of().
template <class T>
[[nodiscard]] T weight_of(Filter filter, T distance, T width) {
  if (filter == Filter::area) return min(max((width + 1.0) * 0.5 - abs(distance), 0.0), min(width, 1.0));
  const T x = abs(distance) * (1.0 / width);
  switch (filter) {
    case Filter::bicubic: return cubic(0, 0.5, x);
    case Filter::mitchell: return cubic(1.0 / 3, 1.0 / 3, x);
    case Filter::lanczos3: {
      // sinc(x) sinc(x / 3), where sin(3 a) = sin(a) (3 - 4 sin(a)^2).
      const T angle = max(x, 1e-5) * (std::numbers::pi / 3);
      const T sine = sin(angle);
      const T sinc = sine / angle;
      return select(x < 3.0, sinc * sinc * (1.0 - sine * sine * (4.0 / 3)), 0.0);
    }
    default: return max(1.0 - x, 0.0);
  }
}

}  // namespace real

/// How far the filter is stretched when one destination pixel spans `scale` of the source's.
[[nodiscard]] inline double width_of(Filter filter, double scale) {
  if (filter == Filter::area) return std::max(scale, 1e-3);
  return filter == Filter::nearest || filter == Filter::two_by_two ? 1 : std::max(scale, 1.0);
}

/// The distance from which weights are 0.
[[nodiscard]] inline double radius_of(Filter filter, double width) {
  switch (filter) {
    case Filter::area: return (width + 1) / 2;
    case Filter::bicubic:
    case Filter::mitchell: return 2 * width;
    case Filter::lanczos3: return 3 * width;
    default: return width;
  }
}

[[nodiscard]] constexpr bool has_negative_lobes(Filter filter) {
  return filter >= Filter::bicubic && filter <= Filter::lanczos3;
}

}  // namespace loopsmith::pixel::detail
