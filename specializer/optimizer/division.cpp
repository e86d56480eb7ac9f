// Vector units do not divide integers. Constants divide by multiplying, other divisors in floating point.
#include <bit>
#include <cmath>

#include "specializer/ir/arithmetic.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// One low multiply and a shift, if the product has room. For wide lanes that beats a high multiply.
Rewrite by_low_product(const Term& x, std::uint64_t most, std::uint64_t divisor) {
  if (most > UINT32_MAX || divisor > UINT32_MAX) return std::nullopt;
  for (int shift = 1; shift < x.width(); ++shift) {
    const std::uint64_t scale = std::uint64_t{1} << shift;
    const std::uint64_t multiplier = scale / divisor + 1;
    if (multiplier > UINT32_MAX || multiplier * most > ir::all_ones(x.lane())) break;
    if ((multiplier * divisor - scale) * most < scale) return x * multiplier >> shift;
  }
  return std::nullopt;
}

/// A product with the reciprocal rounded up is never below a whole quotient. In any rounding mode it is too
/// large by about 2^-22 of itself at most, which does not reach the next one.
Rewrite by_float_product(const Term& x, std::uint64_t most, std::uint64_t divisor) {
  constexpr std::uint64_t largest = 4'000'000;
  if (x.size() != 4 || most > largest || divisor > largest || !x.target().has_ieee_floats() ||
      x.target().cost(Op::mul_high, x.lane()) <=
          2 * x.target().conversion_price(Lane::i32, Lane::f32).cost + 1)
    return std::nullopt;
  const double exact = 1 / static_cast<double>(divisor);
  auto reciprocal = static_cast<float>(exact);
  if (reciprocal < exact) reciprocal = std::nextafter(reciprocal, 1.0F);
  return cast(x.lane(), make(Op::to_int, cast<float>(x) * reciprocal));
}

/// With m = 2^(width + shift) / divisor rounded up, the high half of x * m, shifted, is the quotient as long
/// as x times the rounding error stays below 2^(width + shift). Rounded down, the same holds for x + 1. At
/// shift = floor(log2(divisor)), one of the two errors is small enough for any x.
Expr by_high_product(const Term& x, std::uint64_t most, std::uint64_t divisor) {
  const std::uint64_t all = ir::all_ones(x.lane());
  std::uint64_t multiplier = all / divisor;
  std::uint64_t remainder = all % divisor + 1;
  for (int shift = 0;; ++shift) {
    const auto tolerates = [&](std::uint64_t value, std::uint64_t error) {
      const std::uint64_t high =
          x.size() == 8 ? ir::arithmetic::high_product(value, error) : value * error >> x.width();
      return high >> shift == 0;
    };
    if (tolerates(most, divisor - remainder)) return mul_high(x, multiplier + 1) >> shift;
    if (most < all && tolerates(most + 1, remainder)) return mul_high(x + 1, multiplier) >> shift;
    // The largest value has the same quotient as the one before it whenever rounding up has failed here.
    if (divisor >> shift == 1) return mul_high(add_sat(x, 1), multiplier) >> shift;
    const bool carry = remainder >= divisor - remainder;
    multiplier = 2 * multiplier + (carry ? 1 : 0);
    remainder = 2 * remainder - (carry ? divisor : 0);
  }
}

/// `x` is unsigned.
Expr unsigned_quotient(const Term& x, std::uint64_t divisor) {
  if (std::has_single_bit(divisor)) return x >> std::countr_zero(divisor);
  if (x.size() == 1) return cast(x.lane(), unsigned_quotient(cast(Lane::u16, x), divisor));
  if (const Rewrite product =
          divisor <= INT32_MAX ? exact_multiplier(x, static_cast<std::int64_t>(divisor)) : std::nullopt) {
    return cast(x.lane(), *product);
  }
  const std::uint64_t most =
      x.range.high < 0x1p63 ? static_cast<std::uint64_t>(x.range.high) : ~std::uint64_t{0};
  if (const Rewrite product = x.size() > 2 ? by_low_product(x, most, divisor) : std::nullopt) return *product;
  if (const Rewrite product = by_float_product(x, most, divisor)) return *product;
  return by_high_product(x, most, divisor);
}

Expr constant_quotient(const Term& x, std::uint64_t bits) {
  const Lane lane = x.lane();
  if (bits == 0) return x.like(0);
  if (!is_signed(lane)) return unsigned_quotient(x, bits);

  const bool negative = (bits & ir::top_bit(lane)) != 0;
  const std::uint64_t divisor = (negative ? -bits : bits) & ir::all_ones(lane);
  const auto of_magnitude = [&] {
    return cast(lane, unsigned_quotient(cast(ir::unsigned_of(lane), abs(x)), divisor));
  };
  const Expr sign = x >> (x.width() - 1);
  const Expr quotient = x.range.low >= 0 ? of_magnitude()
                        : std::has_single_bit(divisor)
                            ? (x + (sign & (divisor - 1))) >> std::countr_zero(divisor)
                            : (of_magnitude() ^ sign) - sign;
  return negative ? -quotient : quotient;
}

/// Half way between two dividends, there is room for the error of a reciprocal, which quotients can share.
Expr midpoint_product(const Term& dividend, Expr reciprocal) {
  return dividend.target().has(Op::fma, dividend.lane()) ? fma(dividend, reciprocal, reciprocal * 0.5)
                                                         : (dividend + 0.5) * reciprocal;
}

/// A quotient that is not whole is at least 1 / |x| away from one, relatively, so rounding never reaches it.
Rewrite float_quotient(const Term& t, const Term& x, const Term& divisor) {
  if (!t.target().has_ieee_floats()) return std::nullopt;
  const auto within = [&](double bound) {
    return x.range.within(-bound, bound) && divisor.range.within(-bound, bound);
  };
  if (!within(0x1p32)) return std::nullopt;
  const Lane real = within(0x1p21) ? Lane::f32 : Lane::f64;
  const Expr quotient = x.range.low >= 0 ? midpoint_product(cast(real, x), 1 / cast(real, divisor))
                                         : cast(real, x) / cast(real, divisor);
  // An infinity, NaN, and the one quotient too large for i32, convert to the lowest value.
  const bool small = t.lane() == Lane::i32 || within(0x1p31 - 1);
  const Expr whole = small ? make(Op::to_int, quotient) : cast(t.lane(), quotient);
  if (t.size() < 4) return cast(t.lane(), whole);
  if (small && x.range.low >= 0 && divisor.range.low == 0) return cast(t.lane(), max(whole, 0));
  return select(divisor == 0, 0, cast(t.lane(), whole));
}

Rewrite quotient(const Term& t, const Term& x, const Term& divisor) {
  if (divisor.is(Op::constant)) return constant_quotient(x, divisor.node.payload);
  if (!divisor.is(Op::constants)) return float_quotient(t, x, divisor);
  std::array<Operand, max_channels> parts{0, 0, 0, 0};
  for (int c = 0; c < t.channel_count(); ++c) parts[c] = x[c] / divisor[c];
  return combine(std::span<const Operand>(parts).first(t.channel_count()));
}

Expr normalized_product(const Term& t, const Term& a, const Term& b) {
  const std::uint64_t one = ir::all_ones(t.lane());
  if (b.has_bits(one)) return a;
  const Lane wide = integer_lane(2 * t.size(), false);
  if (t.lane() == Lane::u8 && t.is_fast() && t.target().has(Op::mul_round, Lane::i16) &&
      !b.node.is_constant()) {
    // b as a fraction of 2^15 is ceil(128.5 * b). That overflows at 255 but its negative does not, so the
    // other factor is negated too. The factor with fewer distinct lanes is the cheaper one to convert.
    const bool a_is_cheaper = a.is(Op::swizzle) && b.node.varying && !b.is(Op::swizzle);
    const Expr complement = ~(a_is_cheaper ? a : b);
    const Expr fraction = cast(Lane::i16, average(make(Op::join, complement, complement), 0) ^ 0x8000);
    return cast(t.lane(), mul_round(-cast(Lane::i16, a_is_cheaper ? b : a), fraction));
  }
  const Expr product = cast(wide, a) * cast(wide, b);
  if (t.lane() == Lane::u8 && b.node.is_constant()) return cast(t.lane(), (product + one / 2) / one);
  // Dividing by 2^n - 1 is multiplying by 2^n + 1 and dropping 2n bits.
  const Expr rounded = product + (one / 2 + 1);
  return cast(t.lane(),
              t.lane() == Lane::u8 ? mul_high(rounded, one + 2) : (rounded + (rounded >> 16)) >> 16);
}

}  // namespace

Rewrite divide(const Term& t) {
  switch (t.node.op) {
    case Op::div: return quotient(t, t.a(), t.b());
    case Op::rem:
      if (t.b().is(Op::constant) && t.a().range.low >= 0 && t.b().range.low > 0 &&
          std::has_single_bit(t.b().node.payload)) {
        return t.a() & (t.b().node.payload - 1);
      }
      return t.a() - t.a() / t.b() * t.b();
    case Op::mul_norm: return normalized_product(t, t.a(), t.b());
    default: return std::nullopt;
  }
}

}  // namespace loopsmith::optimizer
