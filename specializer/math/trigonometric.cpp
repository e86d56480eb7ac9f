// sin, cos and atan2.
#include <numbers>

#include "specializer/ir/program.hpp"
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

/// x - n pi/2, rounded once. The first two subtractions are exact, and the errors of the others are kept.
Expr remainder_of(Expr x, Expr n) {
  const Terms pieces = format_of(x).half_pi;
  Expr r = x - n * pieces[0] - n * pieces[1];
  Expr error = n * -pieces[4];
  for (const double piece : pieces.subspan(2, 2)) {
    const Expr next = r - n * piece;
    error = r - next - n * piece + error;
    r = next;
  }
  return r + error;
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
  const Expr rounded = x * (2 * inv_pi) + format.rounder();
  // The limit matters only where x is too large to be reduced: it keeps the result between -1 and 1.
  const Expr r = limit(remainder_of(x, rounded - format.rounder()), -1, 1);
  const Expr z = r * r;
  const Expr cos_r = z * (z * polynomial(z, format.cos) - 0.5) + 1;
  const Expr quadrant = bits_of(rounded) + quarters;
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

}  // namespace

Expr sine(Expr x) { return flip_sign(wave(abs(x), 0), sign_of(x)); }

Expr cosine(Expr x) { return wave(abs(x), 1); }

Expr arctangent(Expr y, Expr x) {
  const Format& format = format_of(x);
  const Expr steep = abs(y) > abs(x);
  Angle angle = first_octant(select(steep, abs(x), abs(y)), select(steep, abs(y), abs(x)));
  angle.reflect(steep, 2);
  angle.reflect(flip_sign(like(x, 1), sign_of(x)) < 0, 4);

  const auto [eighths, t] = angle;
  if (is_quick(x))
    return flip_sign(eighths * (std::numbers::pi / 4) + odd_polynomial(t, f32::quick_atan), sign_of(y));
  const Expr z = t * t;
  const Expr small = t * z * polynomial(z, format.atan) + eighths * format.quarter_pi[1] + t;
  return flip_sign(eighths * format.quarter_pi[0] + small, sign_of(y));
}

}  // namespace loopsmith::math
