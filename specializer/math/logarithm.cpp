// log, and the functions that are made of it.
#include <cmath>
#include <limits>
#include <numbers>

#include "specializer/ir/program.hpp"
#include "specializer/math/coefficients.hpp"
#include "specializer/math/exponential.hpp"
#include "specializer/math/functions.hpp"

namespace loopsmith::math {
namespace {

using std::numbers::ln2;

/// Adding -0 changes no number, so the optimizer drops the addition.
Expr nothing(Expr x) { return like(x, -0.0); }

/// ln(1 + f) = f - half_square + rest.
struct Series {
  Expr half_square;
  Expr rest;
};

/// With s = f / (2 + f), ln(1 + f) = 2 atanh s. Written as f - f^2/2 + s (f^2/2 + ...), the rounding of s
/// touches only a small term.
Series series_of(Expr f) {
  const Expr s = f / (f + 2);
  const Expr z = s * s;
  const Expr half_square = f * f * 0.5;
  return {half_square, s * (z * polynomial(z, format_of(f).log) + half_square)};
}

/// The logarithm of `x`, plus a `nudge` that is far smaller than 1.
Expr careful_log(const Decomposed& x, Expr nudge) {
  const auto [f, k] = x;
  const Terms pieces = format_of(f).ln2;
  const auto [half_square, rest] = series_of(f);
  const Expr small = rest + (k * pieces[1] + nudge);
  return small - half_square + f + k * pieces[0];
}

/// ln(1 + f) * (lead + excess) + small. `lead` is a power of two, so the largest term is exact.
Expr scaled_log(Expr f, double lead, double excess, Expr small) {
  const auto [half_square, rest] = series_of(f);
  return (rest - half_square) * (lead + excess) + small + f * excess + f * lead;
}

/// `result` where x is positive and finite, and elsewhere what every logarithm gives.
Expr with_special_values(Expr x, Expr result) {
  result = select(x < infinity, result, x);
  if (known_within(x, std::numeric_limits<double>::min(), infinity)) return result;
  return select(x > 0, result, select(x == 0, like(x, -infinity), not_a_number));
}

/// ln(1 + x) + doublings * ln 2, for x > -1. What rounding takes from 1 + x is put back to first order.
Expr log_of_one_plus(Expr x, Expr doublings) {
  // The sum is never a denormal. Saying so saves the steps that they need.
  const Expr sum = max(format_of(x).least_normal(), x + 1);
  const auto [f, k] = decompose(sum);
  return select(sum < infinity, careful_log({f, k + doublings}, (x - (sum - 1)) / sum), sum);
}

Expr log_of_one_plus(Expr x) { return log_of_one_plus(x, nothing(x)); }

/// ln(1 + excess) where x is moderate. Where its square could overflow, asinh x and acosh x are ln 2x.
Expr area(Expr x, Expr excess) {
  const Expr huge = x > std::ldexp(1.0, format_of(x).fraction_bits + 3);
  return log_of_one_plus(select(huge, x, excess), select(huge, like(x, 1), 0));
}

}  // namespace

Decomposed decompose(Expr x) {
  const Format& format = format_of(x);
  const auto whole = static_cast<double>(format.hidden_bit());
  Expr offset = like(x, whole + format.bias);
  if (!known_within(x, format.least_normal(), infinity)) {
    const Expr denormal = x < format.least_normal();
    x = x * select(denormal, like(x, whole), 1);
    offset = select(denormal, offset + format.fraction_bits, offset);
  }
  const auto bits = [lane = x.type().lane](double number) { return ir::float_bits(lane, number); };
  const std::uint64_t start = bits(std::numbers::sqrt2 / 2);
  const Expr shifted = bits_of(x) + (bits(1) - start);
  return {from_bits((shifted & (format.hidden_bit() - 1)) + start) - 1,
          from_bits((shifted >> format.fraction_bits) | bits(whole)) - offset};
}

Expr quick_log(Expr x) {
  const auto [f, k] = decompose(x);
  const Expr s = f / (f + 2);
  const Expr z = s * s;
  return k * ln2 + s * (z * polynomial(z, f32::log) + 2);
}

Expr logarithm(Expr x) {
  return with_special_values(x, is_quick(x) ? quick_log(x) : careful_log(decompose(x), nothing(x)));
}

Expr binary_logarithm(Expr x) {
  constexpr double log2_e_less_one = 0.44269504088896340736;
  const auto [f, k] = decompose(x);
  return with_special_values(x, scaled_log(f, 1, log2_e_less_one, nothing(x)) + k);
}

Expr decimal_logarithm(Expr x) {
  constexpr double log10_e_less_half = -0.065705518096748172349;
  const Terms pieces = format_of(x).log10_2;
  const auto [f, k] = decompose(x);
  return with_special_values(x, scaled_log(f, 0.5, log10_e_less_half, k * pieces[1]) + k * pieces[0]);
}

Expr logarithm_of_one_plus(Expr x) {
  const Expr result = select(x == 0, x, log_of_one_plus(x));
  return select(x > -1, result, select(x == -1, like(x, -infinity), not_a_number));
}

/// ln(a + sqrt(a^2 + 1)), with the 1 taken out of the argument without cancellation.
Expr area_sine(Expr x) {
  const Expr a = abs(x);
  const Expr square = a * a;
  return flip_sign(area(a, square / (sqrt(square + 1) + 1) + a), sign_of(x));
}

/// ln(x + sqrt(x^2 - 1)).
Expr area_cosine(Expr x) {
  const Expr t = x - 1;
  return select(x >= 1, area(x, sqrt(t * t + (t + t)) + t), not_a_number);
}

/// ln((1 + a) / (1 - a)) / 2.
Expr area_tangent(Expr x) {
  const Expr a = abs(x);
  const Expr twice = a + a;
  const Expr result = log_of_one_plus(twice * a / (1 - a) + twice) * 0.5;
  return select(a <= 1, flip_sign(result, sign_of(x)), not_a_number);
}

}  // namespace loopsmith::math
