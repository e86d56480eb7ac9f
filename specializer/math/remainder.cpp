// fmod, exactly and without a loop.
//
// With |x| = a 2^(e + d) and |y| = m 2^e for whole a and m, the remainder is (a 2^d mod m) 2^e. The power 2^d
// mod m comes from repeated squaring, so the work grows only as the logarithm of the largest possible d.
#include <algorithm>
#include <cmath>

#include "specializer/ir/graph.hpp"
#include "specializer/math/format.hpp"
#include "specializer/math/functions.hpp"

namespace loopsmith::math {
namespace {

/// Arithmetic modulo a whole number, on doubles. Residues lie within about half the modulus of zero.
class Modulus {
 public:
  /// A `narrow` modulus has at most 24 bits, so that products of residues need no rounding.
  Modulus(Expr value, bool narrow) : value_(value), inverse_(1 / value), narrow_(narrow) {}

  /// Of a whole number below 2 to this power.
  [[nodiscard]] int widest_operand() const { return narrow_ ? 50 : 100; }
  [[nodiscard]] Expr residue(Expr x) const { return narrow_ ? nearest(x) : nearest(roughly(x)); }

  /// a * b * factor, for residues and a factor of 1 or 2.
  [[nodiscard]] Expr product(Expr a, Expr b, Expr factor) const {
    if (narrow_) return nearest(a * b * factor);
    const auto [head, tail] = exact_product(a, b);
    return nearest((residue(head) + tail) * factor);
  }

 private:
  /// Dekker's product, unless an instruction gives the rounding error.
  static Pair exact_product(Expr a, Expr b) {
    const Expr rounded = a * b;
    if (is_native(Op::fma, a)) return {rounded, fma(a, b, -rounded)};
    const Expr a_head = head_of(a);
    const Expr b_head = head_of(b);
    const Expr a_tail = a - a_head;
    const Expr b_tail = b - b_head;
    return {rounded, a_head * b_head - rounded + a_head * b_tail + a_tail * b_head + a_tail * b_tail};
  }

  /// x less the nearest multiple of the modulus, where that multiple is a double.
  [[nodiscard]] Expr nearest(Expr x) const { return x - round(x * inverse_) * value_; }

  /// x less a multiple that need not be a double. The quotient is rounded, so it may not be the nearest.
  [[nodiscard]] Expr roughly(Expr x) const {
    const Expr quotient = round(x * inverse_);
    if (is_native(Op::fma, x)) return fma(quotient, -value_, x);
    const auto [head, tail] = exact_product(quotient, value_);
    return x - head - tail;
  }

  Expr value_;
  Expr inverse_;
  bool narrow_;
};

/// A finite number that is not negative, as significand * 2^(exponent - bias - fraction_bits).
struct Unpacked {
  Expr significand;  ///< A whole f64.
  Expr exponent;     ///< Biased, and 1 for a denormal.
};

Unpacked unpack(Expr x) {
  const Format& format = format_of(x);
  const auto hidden = static_cast<double>(format.hidden_bit());
  const Expr normal =
      from_bits((bits_of(x) & (format.hidden_bit() - 1)) | ir::float_bits(x.type().lane, hidden));
  return {cast<double>(select(x < format.least_normal(), normal - hidden, normal)),
          bits_of(max(x, format.least_normal())) >> format.fraction_bits};
}

/// The most by which the exponent of `a` can exceed that of `b`.
int widest_gap(Expr a, Expr b) {
  const ir::Graph& graph = ir::Graph::current();
  const int bias = format_of(a).bias;
  const auto exponent_of = [bias](double x) {
    return std::clamp(std::ilogb(std::max(x, 0.0)), 1 - bias, bias);
  };
  return exponent_of(graph.range(graph.ref_of(a)).high) - exponent_of(graph.range(graph.ref_of(b)).low);
}

}  // namespace

Expr truncated_remainder(Expr x, Expr y) {
  const Format& format = format_of(x);
  const Lane lane = x.type().lane;
  const Expr size = abs(x);
  const Expr divisor = abs(y);
  const Unpacked a = unpack(size);
  const Unpacked m = unpack(divisor);
  const Modulus modulus(m.significand, lane == Lane::f32);

  int squarings = 0;
  while (widest_gap(size, divisor) >> squarings >= modulus.widest_operand()) ++squarings;
  const Expr gap = cast<std::uint64_t>(a.exponent - m.exponent);
  const auto two_to = [](Expr exponent) { return from_bits((exponent + 1023) << 52); };
  Expr power = modulus.residue(two_to(gap >> squarings));
  if (squarings > 0) {
    while (squarings-- > 0) power = modulus.product(power, power, two_to(gap >> squarings & 1));
    // Most quotients are small enough to need no squaring.
    const Expr is_far = a.exponent >= m.exponent + modulus.widest_operand();
    power = guard(is_far, power, modulus.residue(two_to(gap)));
  }
  const Expr residue = modulus.product(modulus.residue(a.significand), power, like(power, 1));

  const Expr whole = cast(lane, abs(select(residue < 0, residue + m.significand, residue)));
  const Expr rest =
      whole * std::ldexp(1.0, -format.fraction_bits) * from_bits(m.exponent << format.fraction_bits);
  const Expr defined = size < infinity && divisor > 0;
  return select(size < divisor, x, select(defined, flip_sign(rest, sign_of(x)), not_a_number));
}

}  // namespace loopsmith::math
