// The resampling filters as their papers give them.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include <loopsmith/pixel/source.hpp>

namespace loopsmith::test {

/// Before normalizing, when one destination pixel spans `scale` of the source's.
[[nodiscard]] inline double filter_weight(pixel::Filter filter, double distance, double scale) {
  using pixel::Filter;
  if (filter == Filter::area)
    return std::max(std::min(distance + 0.5, scale / 2) - std::max(distance - 0.5, -scale / 2), 0.0);
  const double x = std::abs(distance) / (filter == Filter::two_by_two ? 1 : std::max(scale, 1.0));
  const auto sinc = [](double t) {
    return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
  };
  switch (filter) {
    case Filter::bicubic:
      return x < 1   ? 1.5 * x * x * x - 2.5 * x * x + 1
             : x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2
                     : 0;
    case Filter::mitchell:
      return x < 1   ? (21 * x * x * x - 36 * x * x + 16) / 18
             : x < 2 ? (-7 * x * x * x + 36 * x * x - 60 * x + 32) / 18
                     : 0;
    case Filter::lanczos3: return x < 3 ? sinc(x) * sinc(x / 3) : 0;
    default: return std::max(1 - x, 0.0);
  }
}

}  // namespace loopsmith::test
