// Identities on floats, and fused multiply-add for targets that lack it.
#include <cmath>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

bool has_value(const Term& t, double value) { return t.has_bits(ir::float_bits(t.lane(), value)); }
bool is_zero(const Term& t) { return has_value(t, 0.0) || has_value(t, -0.0); }
bool is_never_zero(const Term& t) { return t.range.low > 0 || t.range.high < 0; }

/// Rounding outwards may have put the bound of a product just below zero.
bool is_positive(const Term& t) {
  const bool is_product =
      t.is(Op::mul) && (t.a().same_as(t.b()) || (t.a().range.low >= 0 && t.b().range.low >= 0));
  return !t.range.nan && (t.range.low >= 0 || is_product) && is_never_minus_zero(t);
}

/// Rounding a sum or a product of whole numbers gives another.
bool has_no_fraction(const Term& t, int depth = 0) {
  if (t.rounds() || t.is_from_integer()) return true;
  if (t.is(Op::constant)) return t.range.low == std::trunc(t.range.low) && t.range.low == t.range.high;
  const bool passes_on = t.is(Op::add) || t.is(Op::sub) || t.is(Op::mul) || t.is(Op::min) || t.is(Op::max) ||
                         t.is(Op::abs) || t.is(Op::neg);
  return passes_on && depth < 3 && has_no_fraction(t.a(), depth + 1) &&
         (t.node.arity() == 1 || has_no_fraction(t.b(), depth + 1));
}

bool is_power_of_two(const Term& t) {
  return std::ldexp(1.0, std::ilogb(t.range.low)) == std::abs(t.range.low);
}
bool lacks_fma(const Term& t) { return !t.target().compiles(Op::fma, t.lane()); }

/// Whether `t` is a constant whose magnitude lies between 1 / `most` and `most`.
bool is_moderate(const Term& t, double most) {
  return t.is(Op::constant) && (t.range.within(1 / most, most) || t.range.within(-most, -1 / most));
}

/// Where the two meet either will do, unless they are zeros of different sign.
bool is_ordered(const ir::Range& lower, const ir::Range& upper) {
  return !lower.nan && !upper.nan && (lower.high < upper.low || (lower.high == upper.low && upper.low != 0));
}

Expr bits_of(Expr x) { return bit_cast(x.type().with(Lane::u64), x); }
Expr double_of(Expr bits) { return bit_cast(bits.type().with(Lane::f64), bits); }

/// Knuth's two-sum: the rounded sum, and what rounding took off it.
std::pair<Expr, Expr> two_sum(Expr a, Expr b) {
  const Expr total = a + b;
  const Expr part = total - a;
  return {total, (a - (total - part)) + (b - part)};
}

/// An inexact sum gets an odd last bit, so that a later, coarser rounding rounds the exact sum once.
Expr sum_rounded_to_odd(Expr a, Expr b) {
  const auto [total, error] = two_sum(a, b);
  const Expr bits = bits_of(total);
  return double_of(select(abs(error) > 0, (bits - ((bits ^ bits_of(error)) >> 63)) | 1, bits));
}

/// a + high + low rounded once (Boldo and Melquiond), and a remainder that has the sign of the exact one.
std::pair<Expr, Expr> three_sum(Expr a, Expr high, Expr low) {
  const auto [total, error] = two_sum(a, high);
  return two_sum(total, sum_rounded_to_odd(error, low));
}

/// `x` as a significand from 1 to 2 and an exponent, if it is finite and not zero.
std::pair<Expr, Expr> normalized(Expr x) {
  const Expr is_subnormal = abs(x) < 0x1p-1022;
  const Expr normal = select(is_subnormal, x * 0x1p54, x);
  const Expr biased = double_of(bits_of(abs(normal)) >> 52 | 0x4330'0000'0000'0000) - (0x1p52 + 1023);
  return {double_of((bits_of(normal) & 0x800F'FFFF'FFFF'FFFF) | 0x3FF0'0000'0000'0000),
          biased - select(is_subnormal, constant(x.type(), 54), 0)};
}

/// Works on significands, where nothing overflows or underflows, and scales the result back.
Expr fma_of_doubles(Expr a, Expr b, Expr c) {
  constexpr int negligible = 200;  // A term that many binades below the other matters only by its sign.
  const auto two_to = [](Expr exponent) { return double_of(bits_of(exponent + (0x1p52 + 1023)) << 52); };
  const auto upper = [](Expr v) { return v * (0x1p27 + 1) - (v * (0x1p27 + 1) - v); };
  const auto [x, x_exponent] = normalized(a);
  const auto [y, y_exponent] = normalized(b);
  const auto [z, z_exponent] = normalized(c);
  // Dekker's exact product, from halves of 26 bits.
  const Expr low = upper(x) * upper(y) - x * y + upper(x) * (y - upper(y)) + (x - upper(x)) * upper(y) +
                   (x - upper(x)) * (y - upper(y));
  const Expr gap = select(c == 0, 0, z_exponent - (x_exponent + y_exponent));
  const auto [sum, rest] =
      three_sum(select(c == 0, 0, z * two_to(clamp(gap, -negligible, negligible))), x * y, low);
  // A subnormal result has fewer bits. Adding the smallest normal number rounds at the right one.
  const Expr exponent = clamp(x_exponent + y_exponent, -1400, 1400);
  const Expr smallest = two_to(max(-1022 - exponent, -1022));
  const Expr sign = bits_of(sum) & ir::top_bit(Lane::u64);
  const Expr bias = select(abs(sum) < smallest, double_of(bits_of(smallest) | sign), 0);
  const Expr rounded = double_of(bits_of(three_sum(bias, sum, rest).first - bias) | sign);
  const Expr half = clamp(exponent, -700, 700);
  const Expr scaled = rounded * two_to(half) * two_to(exponent - half);
  const auto is_finite = [](Expr v) { return abs(v) < HUGE_VAL; };
  return select(is_finite(a) & is_finite(b) & (a != 0) & (b != 0),
                select(is_finite(c) & (gap < negligible), scaled, c), a * b + c);
}

// clang-format off
constexpr std::array rules{
  // -0 is the one value that adding +0 changes.
  RULE(add_float_zero, add | sub, floats,
       has_value(b, t.is(Op::add) ? -0.0 : 0.0) || (is_zero(b) && (t.is_fast() || is_never_minus_zero(a))),
       a),
  RULE(add_negated, add | sub, floats, b.is(Op::neg), t.is(Op::add) ? a - b.a() : a + b.a()),
  RULE(add_to_negated, add, floats, a.is(Op::neg), b - a.a()),
  RULE(multiply_by_one, mul, floats, has_value(b, 1) || has_value(b, -1), has_value(b, 1) ? Expr(a) : -a),
  RULE(hoist_negation, mul, floats, a.is(Op::neg) && a.varies() && !b.varies(), a.a() * -b),
  RULE(multiply_by_zero, mul, floats, t.is_fast() && is_zero(b), t.like(0)),
  RULE(multiply_by_reciprocal, div, floats, is_moderate(b, 0x1p119) && (t.is_fast() || is_power_of_two(b)),
       a * (1 / b)),
  RULE(double_negation, neg, floats, a.is(Op::neg), a.a()),
  RULE(abs_of_sign_change, abs, floats, a.is(Op::neg) || a.is(Op::abs), abs(a.a())),
  RULE(abs_of_positive, abs, floats, is_positive(a), a),
  // Both give their second operand on a tie or a NaN.
  RULE(merge_float_bounds, min | max, floats, a.is(t.node.op) && is_moderate(b, 0x1p119) && is_moderate(a.b(), 0x1p119),
       make(t.node.op, a.a(), make(t.node.op, a.b(), b))),
  RULE(second_is_extreme, min | max, floats,
       t.is(Op::min) ? a.range.low >= b.range.high : b.range.low >= a.range.high, b),
  RULE(first_is_extreme, min | max, floats,
       t.is(Op::min) ? is_ordered(a.range, b.range) : is_ordered(b.range, a.range), a),
  RULE(round_whole, floor | ceil | round | trunc, floats, has_no_fraction(a), a),
  RULE(convert_rounded, to_int, floats, a.is(Op::round) || a.is(Op::trunc),
       make(a.is(Op::round) ? Op::round_int : Op::to_int, a.a())),
  RULE(exact_reciprocal, reciprocal | rsqrt, floats, !t.is_fast() || t.lane() != Lane::f32,
       1 / (t.is(Op::rsqrt) ? sqrt(a) : Expr(a))),
  RULE(fma_by_one, fma, floats, has_value(b, 1), a + t.c()),
  RULE(unfused_fma, fma, floats, t.is_fast() && !t.is_native(), a * b + t.c()),
  RULE(fma_of_floats, fma, only(Lane::f32), lacks_fma(t),
       sum_rounded_to_odd(cast(Lane::f64, a) * cast(Lane::f64, b), cast(Lane::f64, t.c()))),
  RULE(fma_of_doubles, fma, only(Lane::f64), lacks_fma(t) && t.target().compiles(Op::mul, Lane::f64),
       fma_of_doubles(a, b, t.c())),
};
// clang-format on

}  // namespace

bool is_never_minus_zero(const Term& t, int depth) {
  // A conversion in several steps may make its zero by a subtraction, which gives -0 when rounding down.
  if (is_never_zero(t) || t.is(Op::abs) || (t.is(Op::cast) && t.is_from_integer()) || has_value(t, 0.0))
    return true;
  if (t.is(Op::mul) && t.a().same_as(t.b())) return true;
  if (t.is(Op::add) || t.is(Op::sub)) return is_never_zero(t.a()) || is_never_zero(t.b());
  const bool passes_on = t.is(Op::min) || t.is(Op::max) || t.is(Op::select) ||
                         (t.is(Op::mul) && t.a().range.low >= 0 && t.b().range.low >= 0);
  const int last = t.node.arity() - 1;
  return passes_on && depth < 3 && is_never_minus_zero(t.operand(last - 1), depth + 1) &&
         is_never_minus_zero(t.operand(last), depth + 1);
}

constinit const std::span<const Rule> float_rules = rules;

// The magnitude of an integer of 8 or 16 bits is taken before it is converted and scaled, if neither of those
// rounds.
constinit const SoleUseRule abs_of_sample{
    .match = [](const Term& t) -> std::optional<ir::Ref> {
      const Term x = t.a();
      const Term whole = x.is(Op::mul) && is_moderate(x.b(), 0x1p64) && is_power_of_two(x.b()) ? x.a() : x;
      const bool is_sample = whole.is_whole() && whole.a().unwrapped().size() <= 2 && whole.a().size() > 2;
      return is_sample ? std::optional(whole.ref()) : std::nullopt;
    },
    .rewrite = [](const Term& t) -> Rewrite {
      const Term x = t.a();
      const Expr size = cast(t.lane(), abs((x.is(Op::mul) ? x.a() : x).a()));
      return x.is(Op::mul) ? size * abs(x.b()) : size;
    }};

}  // namespace loopsmith::optimizer
