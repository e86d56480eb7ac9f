// exp, and the functions that are made of it.
#include "specializer/math/exponential.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "specializer/ir/graph.hpp"
#include "specializer/math/coefficients.hpp"
#include "specializer/math/functions.hpp"

namespace loopsmith::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;
using Reach = Exponent::Reach;

/// x * 2^exponent in one instruction, which overflows and vanishes by itself.
Expr scaled(Expr x, Expr exponent) { return operate(Op::scale, std::array<Operand, 2>{x, exponent}); }

Expr quick_exp2_near_zero(Expr f) { return f * polynomial(f, f32::quick_exp2) + 1; }

/// A negation, as in exp(-x), moves into the constants.
Expr quick_exp(Expr x) {
  const ir::Graph& graph = ir::Graph::current();
  const ir::Node node = graph[graph.ref_of(x)];
  return node.op == Op::neg ? quick_exp2(graph.expr(node.operands[0]), -log2e) : quick_exp2(x, log2e);
}

/// x - n ln 2. The first product and difference are exact.
Expr remainder_of(Expr x, const Exponent& n) {
  const Terms pieces = format_of(x).ln2;
  return x - n.value() * pieces[0] - n.value() * pieces[1];
}

/// e^x * factor, for a factor of 1 or 1/2. It overflows only if that product does.
Expr careful_exp(Expr x, double factor = 1) {
  const Format& format = format_of(x);
  const double normal = (format.bias - 2) * ln2;
  const Reach reach = known_within(x, -normal, normal) ? Reach::bounded : Reach::wide;
  x = limit(x, -format.reach() * ln2, format.reach() * ln2);
  const Exponent n(x * log2e, reach);
  return n.scale(exp_near_zero(remainder_of(x, n)) * factor);
}

}  // namespace

Exponent::Exponent(Expr x, Reach reach)
    : format_(&format_of(x)),
      reach_(reach),
      offset_(format_->rounder() + (reach == Reach::wide ? 2 : 1) * format_->bias +
              (reach == Reach::bounded ? 1 : 0)),
      sum_(x + offset_) {}

Expr Exponent::power(int step) const { return from_bits((bits_of(sum_) + step) << format_->fraction_bits); }

Expr Exponent::scale(Expr x) const {
  if (reach_ == Reach::normal) return x * power();
  if (is_native(Op::scale, x)) return scaled(x, value());
  if (reach_ == Reach::bounded) return x * power(-1);
  const auto two_to = [this](Expr biased) { return from_bits(biased << format_->fraction_bits); };
  const Expr biased = bits_of(sum_);
  const Expr half = biased >> 1;
  return x * two_to(half) * two_to(biased - half);
}

Expr exp_near_zero(Expr r) { return r * r * polynomial(r, format_of(r).exp) + r + 1; }

Expr quick_exp2(Expr x, double scale) {
  if (is_native(Op::scale, x)) {
    const Expr whole = round(x * scale);
    return scaled(quick_exp2_near_zero(x * scale - whole), whole);
  }
  const auto [low, high] = std::minmax({-127 / scale, 128.4 / scale});
  const Expr power = limit(x, low, high) * scale;
  const Exponent n(power, Reach::normal);
  return n.scale(quick_exp2_near_zero(power - n.value()));
}

Expr exponential(Expr x) { return is_quick(x) ? quick_exp(x) : careful_exp(x); }

Expr binary_exponential(Expr x) {
  if (is_quick(x)) return quick_exp2(x, 1);
  const Format& format = format_of(x);
  const Reach reach = known_within(x, 2 - format.bias, format.bias - 2) ? Reach::bounded : Reach::wide;
  x = limit(x, -format.reach(), format.reach());
  const Exponent n(x, reach);
  const Expr r = x - n.value();
  return n.scale(r * polynomial(r, format.exp2) + 1);
}

/// 2^n (e^r - 1) + (2^n - 1). It is computed at half its size, since 2^n may overflow when the result does
/// not.
Expr exponential_less_one(Expr x) {
  const Format& format = format_of(x);
  const Expr bounded = limit(x, -40, (format.bias + 1.4) * ln2);
  const Exponent n(bounded * log2e, Reach::normal);
  const Expr half = n.power(-1);
  const Expr r = bounded - n.value() * format.ln2[0];
  const Expr r_tail = n.value() * -format.ln2[1];
  const Expr whole_r = r + r_tail;
  const Expr small = whole_r * whole_r * polynomial(whole_r, format.expm1) + r_tail;
  const Expr result = half * small + (half * r + (half - 0.5));
  return select(abs(x) < 0x1p-60, x, result + result);
}

Expr hyperbolic_sine(Expr x) {
  const Expr size = abs(x);
  const Expr half = careful_exp(size, 0.5);
  return flip_sign(select(size < 1, odd_polynomial(size, format_of(x).sinh), half - 0.25 / half), sign_of(x));
}

Expr hyperbolic_cosine(Expr x) {
  const Expr half = careful_exp(abs(x), 0.5);
  return half + 0.25 / half;
}

Expr hyperbolic_tangent(Expr x) {
  const Expr size = min(20, abs(x));
  const Expr far = 1 - 2 / (exponential(size + size) + 1);
  return flip_sign(select(size < 0.625, odd_polynomial(size, format_of(x).tanh), far), sign_of(x));
}

Expr error_function(Expr x) {
  const Format& format = format_of(x);
  const Expr size = min(x.type().lane == Lane::f32 ? 4 : 6, abs(x));
  const Expr close = size * polynomial(size * size, format.erf) + size;
  // In the lanes that take this branch, the exponent lies between -40 and 0.
  const Expr exponent = polynomial(size - 1, format.erfc);
  const Exponent n(exponent * log2e, Reach::normal);
  const Expr distant = 1 - n.scale(exp_near_zero(remainder_of(exponent, n)));
  return flip_sign(select(size >= 1, distant, close), sign_of(x));
}

}  // namespace loopsmith::math
