// Lets one formula be written once, for doubles while planning and for floats in a loop.
#pragma once

#include <algorithm>
#include <cmath>

#include <loopsmith/operations.hpp>

namespace loopsmith::pixel::detail::real {

// For an Expr, argument-dependent lookup finds the operations of the language.
using std::abs;
using std::exp;
using std::log;
using std::pow;
using std::sin;
using std::sqrt;

[[nodiscard]] inline double select(bool condition, double then, double otherwise) {
  return condition ? then : otherwise;
}
[[nodiscard]] inline double min(double a, double b) { return std::min(a, b); }
[[nodiscard]] inline double max(double a, double b) { return std::max(a, b); }

}  // namespace loopsmith::pixel::detail::real
