// The circular functions and their inverses.
#include <numbers>

#include "specializer/ir/program.hpp"
#include "specializer/math/angle.hpp"
#include "specializer/math/coefficients.hpp"
#include "specializer/math/format.hpp"
#include "specializer/math/functions.hpp"

namespace loopsmith::math {
namespace {

using std::numbers::inv_pi;

/// The sign bit, set if bit `position` of `bits` is.
Expr sign_from(Expr bits, int position) {
  const Lane lane = bits.type().lane;
  const Expr moved = bits << (ir::width_of(lane) - 1 - position);
  return position == 0 ? moved : moved & ir::top_bit(lane);
}

/// sin(x + quarters * pi/2) for x >= 0, from one polynomial over half a turn.
Expr quick_wave(Expr x, int quarters) {
  const double rounder = format_of(x).rounder();
  const Expr turns = (quarters == 0 ? x * inv_pi : x * inv_pi + 0.5) + rounder;
  const Expr n = quarters == 0 ? turns - rounder : turns - rounder - 0.5;
  const auto& pieces = f32::half_pi;
  const Expr r = x - n * (2 * pieces[0]) - n * (2 * pieces[1]) - n * (2 * (pieces[2] + pieces[3]));
  return flip_sign(odd_polynomial(limit(r, -1.575, 1.575), f32::quick_sin), sign_from(bits_of(turns), 0));
}

/// sin(x + quarters * pi/2) for x >= 0.
Expr wave(Expr x, int quarters) {
  if (is_quick(x)) return quick_wave(x, quarters);
  const Format& format = format_of(x);
  const auto [start, r] = reduce_angle(x);
  const Expr z = r * r;
  const Expr cos_r = z * (z * polynomial(z, format.cos) - 0.5) + 1;
  const Expr quadrant = start + quarters;
  return flip_sign(select((quadrant & 1) == 0, odd_polynomial(r, format.sin), cos_r), sign_from(quadrant, 1));
}

/// An angle as eighths * pi/4 + atan(tangent).
struct Angle {
  Expr eighths;
  Expr tangent;

  /// Becomes about * pi/4 less itself, where the mask is set.
  void reflect(Expr mask, int about) {
    eighths = select(mask, about - eighths, eighths);
    tangent = select(mask, -tangent, tangent);
  }

  [[nodiscard]] Expr radians() const {
    const Expr t = tangent;
    if (is_quick(t)) return eighths * (std::numbers::pi / 4) + odd_polynomial(t, f32::quick_atan);
    const Format& format = format_of(t);
    const Expr z = t * t;
    const Expr small = t * z * polynomial(z, format.atan) + eighths * format.quarter_pi[1] + t;
    return eighths * format.quarter_pi[0] + small;
  }
};

/// atan(a / b) for 0 <= a <= b. Above 1/2 it is pi/4 + atan((a - b) / (a + b)), where a - b is exact.
Angle first_octant(Expr a, Expr b) {
  if (is_quick(a)) return {like(a, 0), select(a == b, select(a == 0, a, 1), a / b)};
  const Expr upper = a + a > b || a == infinity;
  const Expr shrink = select(b > 1, like(a, 0.5), 1);  // Or the sum could overflow.
  const Expr numerator = select(upper, (a - b) * shrink, a);
  const Expr denominator = select(upper, a * shrink + b * shrink, b);
  return {select(upper, like(a, 1), 0), select(a == b, 0, numerator / denominator)};
}

/// eighths * pi/4 + factor * asin s. Above 1/2, s is sqrt((1 - a) / 2), since asin a = pi/2 - 2 asin s there.
Expr arc(Expr a, Expr eighths, Expr factor) {
  const Format& format = format_of(a);
  const Expr steep = a > 0.5;
  const Expr z = select(steep, (1 - a) * 0.5, a * a);
  const Expr s = select(steep, sqrt(z), a) * factor;
  const Expr small = s * z * polynomial(z, format.asin) + eighths * format.quarter_pi[1];
  return eighths * format.quarter_pi[0] + s + small;
}

}  // namespace

Expr sine(Expr x) { return flip_sign(wave(abs(x), 0), sign_of(x)); }

Expr cosine(Expr x) { return wave(abs(x), 1); }

Expr tangent(Expr x) {
  const auto [quadrant, r] = reduce_angle(abs(x));
  const Expr t = odd_polynomial(r, format_of(x).tan);
  return flip_sign(select((quadrant & 1) == 0, t, -1 / t), sign_of(x));
}

Expr arcsine(Expr x) {
  const Expr a = abs(x);
  const Expr steep = a > 0.5;
  return flip_sign(arc(a, select(steep, like(x, 2), 0), select(steep, like(x, -2), 1)), sign_of(x));
}

Expr arccosine(Expr x) {
  const Expr a = abs(x);
  const Expr steep = a > 0.5;
  const Expr eighths = select(steep, select(x < 0, like(x, 4), 0), 2);
  return arc(a, eighths, flip_sign(select(steep, like(x, 2), -1), sign_of(x)));
}

/// atan a is pi/2 + atan(-1 / a), and pi/4 + atan((a - 1) / (a + 1)).
Expr arctangent(Expr x) {
  const Expr a = abs(x);
  const Expr steep = a > (is_quick(x) ? 1 : 2);
  const Expr middle = is_quick(x) ? constant(steep.type(), false) : a > 0.5;
  const Expr numerator = select(steep, -1, select(middle, a - 1, a));
  const Expr denominator = select(steep, a, select(middle, a + 1, 1));
  const Angle angle{select(steep, 2, select(middle, like(x, 1), 0)), numerator / denominator};
  return flip_sign(angle.radians(), sign_of(x));
}

Expr polar_angle(Expr y, Expr x) {
  const Expr steep = abs(y) > abs(x);
  Angle angle = first_octant(select(steep, abs(x), abs(y)), select(steep, abs(y), abs(x)));
  angle.reflect(steep, 2);
  angle.reflect(flip_sign(like(x, 1), sign_of(x)) < 0, 4);
  return flip_sign(angle.radians(), sign_of(y));
}

}  // namespace loopsmith::math
