// Powers and roots.
#include <cmath>
#include <numbers>
#include <optional>

#include "specializer/ir/graph.hpp"
#include "specializer/math/exponential.hpp"
#include "specializer/math/functions.hpp"

namespace loopsmith::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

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
  const Exponent n(limit(product.head + product.tail, -format.reach(), format.reach()),
                   Exponent::Reach::wide);
  return n.scale(exp_near_zero(limit(product.head - n.value() + product.tail, -1, 1) * ln2));
}

/// The exponent, if it is a whole constant for which a few multiplications or divisions do.
std::optional<int> small_integer(Expr y) {
  const ir::Graph& graph = ir::Graph::current();
  const ir::Node& node = graph[graph.ref_of(y)];
  if (node.op == Op::swizzle) return small_integer(graph.expr(node.operands[0]));
  const double value = ir::number_of(node.type.lane, node.payload);
  if (node.op != Op::constant || value < -4 || value > 16 || value == 0 || value != std::trunc(value))
    return std::nullopt;
  return static_cast<int>(value);
}

/// x^count by repeated squaring.
template <class Number>
Number repeated_product(const Number& x, int count) {
  if (count == 1) return x;
  const Number root = repeated_product(x, count / 2);
  return count % 2 == 0 ? root * root : root * root * x;
}

/// A positive number whose head has half the digits. Heads are cut rather than rounded, so that their product
/// overflows only if the true one does.
struct Precise {
  static Precise of(Expr large, Expr small) {
    const int dropped = (format_of(large).fraction_bits + 2) / 2;
    const Expr sum = large + small;
    const Expr head = from_bits(bits_of(sum) & -(std::int64_t{1} << dropped));
    return {head, large - head + small, sum};
  }

  friend Precise operator*(const Precise& a, const Precise& b) {
    const Expr cross = &a == &b ? a.tail * (a.head + a.rounded) : a.head * b.tail + a.tail * b.rounded;
    return of(a.head * b.head, cross);
  }

  Expr head;
  Expr tail;
  Expr rounded;
};

/// Each rounding costs at most one unit in the last place, and pow has four to spend.
Expr whole_power(Expr x, int count) {
  if (count < 0) {
    // 1 / x^n would overflow in between where the result is a denormal.
    const Expr inverse = 1 / x;
    return count == -1   ? inverse
           : count == -2 ? inverse * inverse
           : count == -3 ? inverse * inverse / x
                         : inverse / x / x / x;
  }
  if (count <= 5 || is_quick(x)) return repeated_product(x, count);
  const Expr size = abs(x);
  // An overflow in between leaves NaN, which `min` turns into its second operand.
  const Expr result = min(repeated_product(Precise::of(size, like(x, -0.0)), count).rounded, size + infinity);
  return count % 2 == 0 ? result : flip_sign(result, sign_of(x));
}

/// Most targets' estimates read a denormal as zero and flush such a result. Arithmetic that is not IEEE has
/// no denormals.
bool estimates_flush(Expr x) {
  const ir::Capabilities& capabilities = ir::Graph::current().capabilities();
  return is_quick(x) && is_native(Op::rsqrt, x) && !capabilities.estimates_denormals() &&
         capabilities.has_ieee_floats();
}

/// The lanewise operation itself, which `operate` would record as the composite one.
Expr estimate(Op op, Expr x) {
  ir::Graph& graph = ir::Graph::current();
  return graph.expr(graph.make({.op = op, .type = x.type(), .operands = {graph.ref_of(x)}}));
}

}  // namespace

Expr baked_power(Expr x, Expr y) {
  const std::optional<int> count = small_integer(y);
  return count ? whole_power(x, *count) : power(x, y);
}

Expr power(Expr x, Expr y) {
  if (const std::optional<int> count = small_integer(y); count && is_quick(x)) return whole_power(x, *count);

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

/// With x = w 2^(3n), a guess y at the root of w is cut so short that its cube is exact. The root is then
/// y (1 + e)^(1/3) for a small e that is known to full precision.
Expr cube_root(Expr x) {
  constexpr double root_of_two = 1.2599210498948732;
  const Expr size = abs(x);
  const auto [f, k] = decompose(size);
  const Exponent n(k * (1.0 / 3), Exponent::Reach::normal);
  const Expr left = k - n.value() * 3;  // -1, 0 or 1
  const Expr w = Exponent(left, Exponent::Reach::normal).scale(f + 1);
  // The parabola through 2^(left / 3) at those three points.
  const Expr factor = polynomial(
      left, std::array{1.0, (root_of_two - 1 / root_of_two) / 2, (root_of_two + 1 / root_of_two) / 2 - 1});
  const Expr y = head_of((f * polynomial(f, format_of(x).cbrt) + 1) * factor, 3);
  const Expr cube = y * y * y;
  const Expr e = (w - cube) / cube;
  const Expr root = y * e * polynomial(e, std::array{1.0 / 3, -1.0 / 9, 5.0 / 81}) + y;
  return select(size > 0 && size < infinity, flip_sign(n.scale(root), sign_of(x)), x);
}

/// Both sides are scaled by the power of two that brings the longer near 1, so no square overflows or
/// vanishes.
Expr hypotenuse(Expr x, Expr y) {
  const Format& format = format_of(x);
  const Expr a = abs(x);
  const Expr b = abs(y);
  const Expr longer = clamp(max(a, b), format.least_normal(), 1 / format.least_normal());
  const Expr unit = bits_of(longer) & -static_cast<std::int64_t>(format.hidden_bit());
  const Expr inverse = from_bits(2 * ir::float_bits(x.type().lane, 1) - unit);
  const Expr u = a * inverse;
  const Expr v = b * inverse;
  return select(a == infinity || b == infinity, infinity, sqrt(u * u + v * v) * from_bits(unit));
}

/// Scaling both ends of the range costs as much as dividing.
Expr safe_reciprocal(Expr x) {
  const auto is_moderate = [x] { return known_within(abs(x), 0x1p-126, 0x1p125); };
  return !estimates_flush(x) || is_moderate() ? estimate(Op::reciprocal, x) : 1 / x;
}

Expr safe_reciprocal_root(Expr x) {
  if (!estimates_flush(x) || known_within(x, 0x1p-126, infinity)) return estimate(Op::rsqrt, x);
  const Expr scale = select(x < 0x1p-126, like(x, 0x1p12), 1);
  return estimate(Op::rsqrt, x * scale * scale) * scale;
}

}  // namespace loopsmith::math
