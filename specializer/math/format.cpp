#include "specializer/math/format.hpp"

#include "specializer/ir/graph.hpp"
#include "specializer/math/coefficients.hpp"

namespace loopsmith::math {

const Format& format_of(Expr x) {
  static constexpr Format single{
      23,        127,      f32::exp,     f32::exp2,    f32::expm1,      f32::log,      f32::pow,  f32::cbrt,
      f32::sin,  f32::cos, f32::tan,     f32::asin,    f32::atan,       f32::sinh,     f32::tanh, f32::erf,
      f32::erfc, f32::ln2, f32::log10_2, f32::half_pi, f32::quarter_pi, f32::pow_scale};
  static constexpr Format twice{
      52,        1023,     f64::exp,     f64::exp2,    f64::expm1,      f64::log,      f64::pow,  f64::cbrt,
      f64::sin,  f64::cos, f64::tan,     f64::asin,    f64::atan,       f64::sinh,     f64::tanh, f64::erf,
      f64::erfc, f64::ln2, f64::log10_2, f64::half_pi, f64::quarter_pi, f64::pow_scale};
  return x.type().lane == Lane::f32 ? single : twice;
}

bool is_quick(Expr x) { return x.type().lane == Lane::f32 && target().fast(); }

bool known_within(Expr x, double low, double high) {
  const ir::Graph& graph = ir::Graph::current();
  const ir::Range& range = graph.range(graph.ref_of(x));
  return range.low >= low && range.high <= high;
}

bool is_native(Op op, Expr x) { return ir::Graph::current().capabilities().has(op, x.type().lane); }

Expr like(Expr x, double number) { return constant(x.type(), number); }

Expr bits_of(Expr x) { return bit_cast(x.type().with(ir::unsigned_of(x.type().lane)), x); }

Expr from_bits(Expr bits) {
  return bit_cast(bits.type().with(bits.type().lane == Lane::u32 ? Lane::f32 : Lane::f64), bits);
}

Expr sign_of(Expr x) { return bits_of(x) & ir::top_bit(x.type().lane); }

Expr flip_sign(Expr x, Expr sign) { return from_bits(bits_of(x) ^ sign); }

Expr head_of(Expr x, int parts) {
  const int digits = format_of(x).fraction_bits + 1;
  const std::int64_t unit = std::int64_t{1} << (digits - digits / parts);
  return from_bits((bits_of(x) + unit / 2) & -unit);
}

Expr limit(Expr x, double low, double high) {
  if (!known_within(x, low, infinity)) x = max(low, x);
  return known_within(x, -infinity, high) ? x : min(high, x);
}

Expr polynomial(Expr x, Terms terms) {
  Expr value = like(x, terms.back());
  for (std::size_t i = terms.size() - 1; i-- > 0;) value = value * x + terms[i];
  return value;
}

Expr odd_polynomial(Expr x, Terms terms) {
  const Expr square = x * x;
  return x * square * polynomial(square, terms) + x;
}

}  // namespace loopsmith::math
