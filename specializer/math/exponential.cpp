// exp, log, pow and tanh.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "specializer/ir/graph.hpp"
#include "specializer/math/coefficients.hpp"
#include "specializer/math/format.hpp"
#include "specializer/math/functions.hpp"

namespace loopsmith::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

bool has_scale() { return target().has(Feature::avx512); }

/// x * 2^exponent in one instruction, which overflows and vanishes by itself.
Expr scaled(Expr x, Expr exponent) { return operate(Op::scale, std::array<Operand, 2>{x, exponent}); }

/// The integer nearest to a number, as an exponent of two.
class Exponent {
 public:
  /// A `wide` one may reach twice as far as normal numbers do. Otherwise 2^-bias is 0 and 2^(bias + 1)
  /// infinite.
  Exponent(Expr x, bool wide)
      : format_(&format_of(x)),
        wide_(wide),
        offset_(format_->rounder() + (wide ? 2 : 1) * format_->bias),
        sum_(x + offset_) {}

  [[nodiscard]] Expr value() const { return sum_ - offset_; }

  /// x * 2^value(), rounded once.
  [[nodiscard]] Expr scale(Expr x) const {
    if (wide_ && has_scale()) return scaled(x, value());
    const auto two_to = [this](Expr biased) { return from_bits(biased << format_->fraction_bits); };
    const Expr biased = bits_of(sum_);
    if (!wide_) return x * two_to(biased);
    const Expr half = biased >> 1;
    return x * two_to(half) * two_to(biased - half);
  }

 private:
  const Format* format_;
  bool wide_;
  double offset_;
  Expr sum_;
};

/// Past 2 to this power, up or down, every result has overflowed or vanished.
double reach_of(const Format& format) { return format.bias + format.fraction_bits + 4; }

/// e^r for |r| <= ln 2 / 2.
Expr exp_near_zero(Expr r) { return r * r * polynomial(r, format_of(r).exp) + r + 1; }

Expr quick_exp2_near_zero(Expr f) { return f * polynomial(f, f32::quick_exp2) + 1; }

/// 2^(x * scale).
Expr quick_exp2(Expr x, double scale) {
  if (has_scale()) {
    const Expr whole = round(x * scale);
    return scaled(quick_exp2_near_zero(x * scale - whole), whole);
  }
  const auto [low, high] = std::minmax({-127 / scale, 128.4 / scale});
  const Expr power = limit(x, low, high) * scale;
  const Exponent n(power, false);
  return n.scale(quick_exp2_near_zero(power - n.value()));
}

/// A negation, as in exp(-x), moves into the constants.
Expr quick_exp(Expr x) {
  const ir::Graph& graph = ir::Graph::current();
  const ir::Node node = graph[graph.ref_of(x)];
  return node.op == Op::neg ? quick_exp2(graph.expr(node.operands[0]), -log2e) : quick_exp2(x, log2e);
}

/// A positive finite number as (1 + fraction) * 2^exponent, with 1 + fraction between sqrt(1/2) and sqrt(2).
struct Decomposed {
  Expr fraction;
  Expr exponent;
};

Decomposed decompose(Expr x) {
  const Format& format = format_of(x);
  const auto whole = static_cast<double>(format.hidden_bit());
  const double least_normal = std::ldexp(1.0, 1 - format.bias);
  Expr offset = like(x, whole + format.bias);
  if (!known_within(x, least_normal, infinity)) {
    const Expr denormal = x < least_normal;
    x = x * select(denormal, like(x, whole), 1);
    offset = select(denormal, offset + format.fraction_bits, offset);
  }
  const auto bits = [lane = x.type().lane](double number) { return ir::float_bits(lane, number); };
  const std::uint64_t start = bits(std::numbers::sqrt2 / 2);
  const Expr shifted = bits_of(x) + (bits(1) - start);
  return {from_bits((shifted & (format.hidden_bit() - 1)) + start) - 1,
          from_bits((shifted >> format.fraction_bits) | bits(whole)) - offset};
}

/// ln x of a positive finite number, to a few units in the last place.
Expr quick_log(Expr x) {
  const auto [f, k] = decompose(x);
  const Expr s = f / (f + 2);
  const Expr z = s * s;
  return k * ln2 + s * (z * polynomial(z, f32::log) + 2);
}

/// With s = f / (2 + f), ln(1 + f) = 2 atanh s. Written as f - f^2/2 + s (f^2/2 + ...), the rounding of s
/// touches only a small term.
Expr careful_log(Expr x) {
  const Format& format = format_of(x);
  const auto [f, k] = decompose(x);
  const Expr s = f / (f + 2);
  const Expr z = s * s;
  const Expr half_square = f * f * 0.5;
  const Expr small = s * (z * polynomial(z, format.log) + half_square) + k * format.ln2[1];
  return small - half_square + f + k * format.ln2[0];
}

/// x rounded to 1/`parts` of its significant bits, so that the product of that many such numbers is exact.
Expr head_of(Expr x, int parts = 2) {
  const int digits = format_of(x).fraction_bits + 1;
  const std::int64_t unit = std::int64_t{1} << (digits - digits / parts);
  return from_bits((bits_of(x) + unit / 2) & -unit);
}

/// An unevaluated sum, more precise than one float.
struct Pair {
  Expr head;
  Expr tail;
};

/// log2 x of a positive finite number, with some ten bits to spare: pow multiplies its error by up to the
/// largest exponent.
Pair extended_log2(Expr x) {
  const Format& format = format_of(x);
  const auto [f, k] = decompose(x);

  // s = f / (2 + f) = s_head + s_tail
  const Expr inverse = 1 / (f + 2);
  const Expr s_head = head_of(f * inverse, 3);
  const Expr f_head = head_of(f);
  const Expr s_tail = (f - (s_head + s_head) - s_head * f_head - s_head * (f - f_head)) * inverse;
  const Expr s = s_head + s_tail;

  // 3 atanh s = 3s + s^3 + s^5 P(s^2) = head + tail
  const Expr z = s * s;
  const Expr cube = s_head * s_head * s_head;
  const Expr rest =
      s_tail * 3 + (s_tail * (s_head * (s_head + s) + z) + z * z * s * polynomial(z, format.pow));
  const Expr head = head_of(s_head * 3 + cube + rest);
  const Expr tail = s_head * 3 - head + cube + rest;

  // log2 x = k + (head + tail) * 2 / (3 ln 2)
  const Expr large = head * format.pow_scale[0];
  const Expr small = head * format.pow_scale[1] + tail * (2 / (3 * ln2));
  const Expr total = head_of(large + small + k);
  return {total, k - total + large + small};
}

/// x^y for positive finite x.
Expr positive_power(Expr x, Expr y) {
  const Format& format = format_of(x);
  // So large a y takes every x but 1 out of range already.
  const double huge = std::ldexp(1.0, format.fraction_bits + 14);
  y = limit(y, -huge, huge);
  if (is_quick(x)) return quick_exp2(quick_log(x) * (y * log2e), 1);

  const Pair log2_x = extended_log2(x);
  const Expr y_head = head_of(y);
  const Pair product{y_head * log2_x.head, (y - y_head) * log2_x.head + y * log2_x.tail};
  const Exponent n(limit(product.head + product.tail, -reach_of(format), reach_of(format)), true);
  return n.scale(exp_near_zero(limit(product.head - n.value() + product.tail, -1, 1) * ln2));
}

/// The exponent, if it is a constant for which a few multiplications do.
std::optional<int> small_integer(Expr y) {
  const ir::Graph& graph = ir::Graph::current();
  const ir::Node& node = graph[graph.ref_of(y)];
  const double value = ir::number_of(node.type.lane, node.payload);
  if (node.op != Op::constant || value < 1 || value > 16 || value != std::trunc(value)) return std::nullopt;
  return static_cast<int>(value);
}

Expr repeated_product(Expr x, int count) {
  if (count == 1) return x;
  const Expr root = repeated_product(x, count / 2);
  return count % 2 == 0 ? root * root : root * root * x;
}

}  // namespace

Expr exponential(Expr x) {
  if (is_quick(x)) return quick_exp(x);
  const Format& format = format_of(x);
  const double normal = (format.bias - 2) * ln2;
  const bool wide = !known_within(x, -normal, normal);
  x = limit(x, -reach_of(format) * ln2, reach_of(format) * ln2);
  const Exponent n(x * log2e, wide);
  return n.scale(exp_near_zero(x - n.value() * format.ln2[0] - n.value() * format.ln2[1]));
}

Expr logarithm(Expr x) {
  Expr result = is_quick(x) ? quick_log(x) : careful_log(x);
  result = select(x < infinity, result, x);
  if (known_within(x, std::numeric_limits<double>::min(), infinity)) return result;
  return select(x > 0, result, select(x == 0, like(x, -infinity), not_a_number));
}

Expr power(Expr x, Expr y) {
  if (const std::optional<int> count = small_integer(y); count && is_quick(x))
    return repeated_product(x, *count);

  const Expr size = abs(x);
  const Expr ordinary = size > 0 && size < infinity;
  const Expr limiting = select((size == 0) ^ (y < 0), like(x, 0), infinity);
  // These exponents get correctly rounded results. If y is a constant, only its own case is left.
  Expr result = select(y == 0.5, sqrt(size), select(ordinary, positive_power(size, y), limiting));

  const Expr whole = trunc(y) == y;
  const Expr odd = whole && trunc(y * 0.5) != y * 0.5;
  result = select(odd, flip_sign(result, sign_of(x)), result);
  const Expr complex = !whole && x < 0 && ordinary;
  const Expr defined = size <= infinity && abs(y) <= infinity && !complex;
  result = select(x == 1, 1, select(defined, result, not_a_number));
  return select(y == 0, 1, select(y == 1, x, select(y == 2, x * x, result)));
}

Expr hyperbolic_tangent(Expr x) {
  const Expr size = min(20, abs(x));
  const Expr far = 1 - 2 / (exponential(size + size) + 1);
  return flip_sign(select(size < 0.625, odd_polynomial(size, format_of(x).tanh), far), sign_of(x));
}

}  // namespace loopsmith::math
