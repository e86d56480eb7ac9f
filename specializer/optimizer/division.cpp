// Vector units do not divide integers. Constants divide by multiplying, other divisors in floating point.
// Every result is exact in every rounding mode.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "specializer/ir/arithmetic.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr int largest_float_dividend = 4'000'000;

std::uint64_t highest(const Term& x) {
  return x.range.high < 0x1p64 ? static_cast<std::uint64_t>(x.range.high) : UINT64_MAX;
}

/// Divides magnitudes, as unsigned numbers, and gives the quotient its sign.
template <class Divide>
Expr by_magnitudes(const Term& x, const Term& divisor, Divide divide) {
  const Lane lane = ir::unsigned_of(x.lane());
  const Expr size = cast(lane, abs(x));
  const Expr quotient = cast(x.lane(), divide(size, cast(lane, abs(divisor))));
  const Expr sign = (x >> (x.width() - 1)) ^ (divisor >> (x.width() - 1));
  return is_signed(x.lane()) ? (quotient ^ sign) - sign : quotient;
}

/// A product with one signed factor has the sign of that, and its magnitude may fit narrower lanes than it
/// does.
Rewrite by_factor_magnitude(const Term& product, const Term& divisor) {
  for (const int i : {0, 1}) {
    const Term x = product.operand(i);
    if (product.operand(1 - i).range.low < 0 || product.size() < 4 ||
        !ir::Range{0, product.extent()}.fits(integer_lane(product.size() / 2, false)))
      continue;
    const Expr sign = x >> (x.width() - 1);
    return (abs(x) * product.operand(1 - i) / divisor ^ sign) - sign;
  }
  return {};
}

/// A shift rounds down, so a negative quotient that is not whole is 1 too low. Putting that right afterwards
/// pays if the shift can be done in narrower lanes.
Rewrite by_narrow_shift(const Term& x, const Term& divisor) {
  const Term floored = Term(x >> divisor.log2()).unwrapped();
  if (floored.size() >= x.unwrapped().size() || !is_signed(floored.lane()) ||
      divisor.log2() >= floored.width())
    return {};
  const Term rest = Term(x & (divisor - 1)).unwrapped();
  if (rest.size() > floored.size()) return {};
  return floored - select(rest == 0, 0, floored >> (floored.width() - 1));
}

/// One low multiply and a shift, if the product has room.
Rewrite by_low_product(const Term& x, std::uint64_t divisor) {
  const std::uint64_t most = highest(x);
  for (int shift = 1; shift < x.width() && most <= UINT32_MAX && divisor <= UINT32_MAX; ++shift) {
    const std::uint64_t scale = std::uint64_t{1} << shift;
    const std::uint64_t multiplier = scale / divisor + 1;
    if (multiplier > UINT32_MAX || multiplier * most > ir::all_ones(x.lane())) break;
    if ((multiplier * divisor - scale) * most < scale) return x * multiplier >> shift;
  }
  return {};
}

/// A product with the reciprocal rounded up is never below a whole quotient. It is too large by about 2^-22
/// of itself at most, which up to `largest_float_dividend` does not reach the next one. Either sign will do,
/// since the conversion rounds towards zero.
Rewrite by_float_product(const Term& x, std::uint64_t divisor) {
  const int cost = 2 * x.target().conversion_price(Lane::i32, Lane::f32).cost + 1;
  if (x.extent() > largest_float_dividend || divisor > largest_float_dividend ||
      cost >= x.target().cost(Op::mul_high, ir::unsigned_of(x.lane())))
    return {};
  const double exact = 1 / static_cast<double>(divisor);
  const auto nearest = static_cast<float>(exact);
  return make(Op::to_int, cast<float>(x) * (nearest < exact ? std::nextafter(nearest, 1.0F) : nearest));
}

/// 1 / (2^n - 1) is 2^-n + 2^-2n + ..., and below 2^2n - 1 those two terms are enough.
Rewrite by_series(const Term& x, int n) {
  const double sum = x.range.high + std::floor(std::ldexp(x.range.high, -n)) + 1;
  if (x.range.high >= std::ldexp(1.0, 2 * n) - 1 || sum > 0x1p52 || !ir::Range{0, sum}.fits(x.lane()))
    return {};
  return (x + (x >> n) + 1) >> n;
}

/// The upper half of x * m + addend, from products of 32-bit halves. The middle terms are added at once if
/// their intervals show that they cannot carry.
Expr upper_product(Expr x, Expr m, Expr addend) {
  const auto low = [](Expr v) { return v & UINT32_MAX; };
  const Expr first = (x >> 32) * low(m) + ((low(x) * low(m) + low(addend)) >> 32) + (addend >> 32);
  const Expr second = low(x) * (m >> 32);
  const Term middle = first + second;
  const Expr carried = middle.range.wrapped ? (first >> 32) + ((low(first) + second) >> 32) : middle >> 32;
  return (x >> 32) * (m >> 32) + carried;
}

/// With m = 2^(width + shift) / divisor rounded up, the high half of x * m, shifted, is the quotient as long
/// as x times the rounding error stays below 2^(width + shift). Rounded down, the same holds for x + 1. At
/// shift = floor(log2(divisor)), one of the two errors is small enough for any x.
Expr by_high_product(const Term& x, std::uint64_t divisor) {
  const std::uint64_t all = ir::all_ones(x.lane());
  const std::uint64_t most = highest(x);
  const bool in_halves = x.size() == 8 && !x.target().has(Op::mul_high, x.lane());
  std::uint64_t multiplier = all / divisor;
  std::uint64_t remainder = all % divisor + 1;
  for (int shift = 0;; ++shift) {
    const auto tolerates = [&](std::uint64_t value, std::uint64_t error) {
      return ir::arithmetic::high_product(value << (64 - x.width()), error) >> shift == 0;
    };
    if (tolerates(most, divisor - remainder)) return mul_high(x, multiplier + 1) >> shift;
    if (most < all && tolerates(most + 1, remainder)) return mul_high(x + 1, multiplier) >> shift;
    // The largest value has the same quotient as the one before it whenever rounding up has failed here.
    const Expr m = x.like(multiplier);
    if (divisor >> shift == 1)
      return (in_halves ? upper_product(x, m, m) : mul_high(add_sat(x, 1), m)) >> shift;
    const bool carry = remainder >= divisor - remainder;
    multiplier = 2 * multiplier + (carry ? 1 : 0);
    remainder = 2 * remainder - (carry ? divisor : 0);
  }
}

/// The same product of signed numbers rounds down, which for a negative x is always 1 too low. A multiplier
/// that is too large for the lane acts as 2^width less, so x is added back.
Rewrite by_signed_product(const Term& x, std::uint64_t divisor) {
  // Small magnitudes have quicker ways.
  if (x.extent() <= (x.size() == 2 ? UINT8_MAX : largest_float_dividend) ||
      x.target().cost(Op::mul_high, x.lane()) > x.target().cost(Op::mul_high, ir::unsigned_of(x.lane())))
    return {};
  for (int shift = 0;; ++shift) {
    const std::uint64_t scale = std::uint64_t{1} << (x.width() + shift);
    const std::uint64_t multiplier = scale / divisor + 1;
    if ((multiplier * divisor - scale) * static_cast<std::uint64_t>(x.extent()) >= scale) continue;
    const Expr high = mul_high(x, x.like(multiplier));
    return ((multiplier < ir::top_bit(x.lane()) ? high : high + x) >> shift) - (x >> (x.width() - 1));
  }
}

/// A quotient that is not whole is at least 1 / |x| away from one, relatively, so rounding never reaches it.
/// Nor does a product with a reciprocal that is one step too large, which is never below a whole quotient.
/// That reciprocal may be computed outside the loop, or be shared by several channels.
Rewrite float_quotient(const Term& x, const Term& divisor) {
  const double most = std::max(x.extent(), divisor.extent());
  if (most > 0x1p32) return {};
  const Lane real = most <= 0x1p21 ? Lane::f32 : Lane::f64;
  const double above_one = 1 + (real == Lane::f32 ? 0x1p-23 : 0x1p-52);
  const Expr quotient = x.range.low >= 0 || !divisor.varies()
                            ? cast(real, x) * (above_one / cast(real, divisor))
                            : cast(real, x) / cast(real, divisor);
  const bool small = most < 0x1p31;
  if (x.target().saturates_conversions())
    return select(divisor == 0, 0, cast(small ? Lane::i32 : Lane::i64, quotient));
  if (!small && x.lane() != Lane::i32) return select(divisor == 0, 0, cast(x.lane(), quotient));
  // An infinity, NaN, and the one quotient too large for i32, convert to the lowest value.
  const Expr whole = make(Op::to_int, quotient);
  if (x.size() < 4) return whole;
  return x.range.low >= 0 && divisor.range.low == 0 ? max(whole, 0) : select(divisor == 0, 0, whole);
}

/// The quotient of unsigned numbers, from one that is at most 1 too low and leaves `rest`. 0 if the divisor
/// is.
Expr corrected(Expr quotient, Expr rest, Expr divisor) {
  return quotient + cast(quotient.type().lane, divisor - 1 < rest);
}

/// A digit of a long division of u64 numbers: about `rest` / `divisor` / 2^place, which has to be below 2^40,
/// or below 2^32 if the place is positive. The reciprocal is made too small by more than all the roundings
/// together, so that no remainder is negative.
Expr estimated_digit(const Term& rest, Expr divisor, int place) {
  const Expr real = cast(Lane::f64, divisor);
  const Expr reciprocal = select(real == 0, 0, (1 - 0x1p-46) / max(real, 1));
  const Expr estimate = cast(Lane::f64, rest) * (reciprocal * std::ldexp(1.0, -place));
  if (rest.target().has_conversion(Lane::f64, Lane::u64)) return cast(Lane::u64, estimate);
  // Adding 2^52 leaves a whole number in the low bits, which may have been rounded up.
  const bool floors = rest.target().has(Op::floor, Lane::f64);
  const Expr sum = (floors ? floor(estimate) : estimate) + 0x1p52;
  const Expr bits = bit_cast(sum.type().with(Lane::u64), sum);
  return (floors ? bits : bits - cast(Lane::u64, estimate < sum - 0x1p52)) &
         (UINT64_MAX >> (place > 0 ? 32 : 24));
}

/// In two digits. With a conversion to u64, the first can have any size.
Expr long_quotient(const Term& x, Expr divisor) {
  const int shift = x.target().has_conversion(Lane::f64, Lane::u64) ? 0 : 32;
  const Expr first = estimated_digit(x, divisor, shift);
  const Expr rest = x - (first * (divisor & (UINT64_MAX >> shift)) << shift);
  const Expr second = estimated_digit(rest, divisor, 0);
  return corrected((first << shift) + second, rest - second * divisor, divisor);
}

/// The reciprocal, floor((2^64 - 1) / divisor), is computed outside the loop.
Expr reciprocal_quotient(const Term& x, Expr divisor) {
  const Expr estimate = mul_high(x, long_quotient(x.like(UINT64_MAX), divisor));
  return corrected(estimate, x - estimate * divisor, divisor);
}

/// Likewise with the multiplier of by_high_product(), rounded down. For magnitudes, which are at most 2^63,
/// that needs no correction.
Expr multiplier_quotient(const Term& x, const Term& divisor) {
  const Expr shift = 63 - countl_zero(divisor | 1);
  Expr rest = divisor.like(1) << shift;
  Expr multiplier = divisor.like(0);
  for (int round = 0; round < 2; ++round) {
    const Expr digit = estimated_digit(rest, divisor, -32);
    multiplier = (multiplier << 32) + digit;
    rest = (rest << 32) - digit * divisor;
  }
  return mul_high(x + 1, corrected(multiplier, rest - 1, divisor)) >> shift;
}

/// By a reciprocal for words too, twice as many of which fit a register as floats do. The product of x + 1 is
/// not too low at all while x times the divisor fits a word; a divisor above x gives 0 in any case.
Expr word_quotient(const Term& dividend, const Term& divisor) {
  const Expr x = cast(Lane::u16, dividend);
  const Expr d = cast(Lane::u16, divisor);
  const Expr reciprocal = UINT16_MAX / d;
  const double most = dividend.range.high;
  const Term quotient = most < UINT16_MAX && (most + 1) * std::min(most, divisor.range.high) <= 0x1p16
                            ? mul_high(x + 1, reciprocal)
                            : corrected(mul_high(x, reciprocal), x - mul_high(x, reciprocal) * d, d);
  dividend.graph().narrow(quotient.ref(), {0, most});
  return quotient;
}

/// The divisor, if `rest` is the remainder of its first operand by a constant. Its interval tells which that
/// would be, and equal expressions are one node.
std::optional<std::uint64_t> divisor_of(const Term& rest) {
  if (!rest.is(Op::sub) || !rest.varies() || rest.extent() >= 0x1p31) return {};
  const Term multiple = rest.b().unwrapped();
  const auto divisor = static_cast<std::uint64_t>(rest.extent()) + 1;
  const bool may_be = (multiple.is(Op::mul) && multiple.b().has_bits(divisor)) ||
                      (multiple.is(Op::bit_and) && multiple.b().has_bits(-divisor));
  return may_be && is_same_number(rest.a() % rest.like(divisor), rest) ? std::optional(divisor)
                                                                       : std::nullopt;
}

/// Multiplying by the inverse of an odd number takes its multiples, and only those, to their quotients.
/// Factors of two are rotated to the top (Granlund and Montgomery).
Rewrite is_multiple(const Term& rest) {
  const std::optional<std::uint64_t> divisor = divisor_of(rest);
  if (!divisor) return {};
  const int twos = std::countr_zero(*divisor);
  const std::uint64_t odd = *divisor >> twos;
  if (odd == 1) return (rest.a() & (*divisor - 1)) == 0;
  std::uint64_t inverse = odd;
  while (inverse * odd != 1) inverse *= 2 - inverse * odd;
  const Term size = cast(ir::unsigned_of(rest.lane()), abs(rest.a()));
  return rotr(size * size.like(inverse), twos) <= ir::all_ones(size.lane()) / *divisor;
}

/// A remainder by a power of two is positive only if the dividend is, and is then its low bits.
Rewrite has_low_bits(const Term& rest, const Term& wanted) {
  const std::optional<std::uint64_t> divisor = divisor_of(rest);
  if (!divisor || !std::has_single_bit(*divisor) || wanted.bits() >= *divisor) return {};
  const Term x = rest.a();
  return (x & x.like(ir::top_bit(x.lane()) | (*divisor - 1))) == x.like(wanted.bits());
}

/// (x * (k * g) + c) / (d * g) is (x * k + c / g) / d, unless c or the product is negative. Words are better
/// off with their offset, which may make the quotient one rounding product.
Rewrite cancel_factor(const Term& dividend, const Term& divisor) {
  const auto [product, offset] = dividend.with_offset();
  if (!product.is_exact(Op::mul) ||
      (offset != 0 && (offset < 0 || product.range.low < 0 || dividend.fits(Lane::u16))))
    return {};
  const std::int64_t factor = product.b().integer().value_or(1);
  const std::int64_t common =
      product.b().extent() < 0x1p52 ? std::gcd(factor, divisor.integer().value_or(1)) : 1;
  if (common == 1) return {};
  return (cast(divisor.lane(), product.a()) * divisor.like(factor / common) + offset / common) /
         (divisor / common);
}

/// (x * (w * d + r) + c) / d is x * w + (x * r + c) / d, whose dividend may fit narrower lanes.
Rewrite split_ratio(const Term& dividend, const Term& divisor) {
  const auto [product, offset] = dividend.with_offset();
  const Lane half = integer_lane(std::max(dividend.size() / 2, 2), false);
  if (!product.is_exact(Op::mul) || !product.b().is(Op::constant) || dividend.fits(half) || offset < 0 ||
      product.a().range.low < 0 || product.b().range.low <= divisor.range.high)
    return {};
  const std::uint64_t rest = product.b().bits() % divisor.bits();
  if (!ir::Range{0, product.a().range.high * static_cast<double>(rest) + static_cast<double>(offset)}.fits(
          half))
    return {};
  const Expr x = cast(divisor.lane(), product.a());
  return x * (product.b().bits() / divisor.bits()) + (x * rest + offset) / divisor;
}

/// x + c need not be wider than x, if all that lies beyond the lanes of x has one quotient with their
/// highest.
Rewrite saturate_dividend(const Term& dividend, const Term& divisor) {
  const auto [x, offset] = dividend.with_offset();
  const Lane lane = ir::unsigned_of(x.lane());
  if (x.size() < 2 || x.size() >= dividend.unwrapped().size() || x.range.low < 0 || offset < 0 ||
      std::cmp_greater(offset, ir::all_ones(lane)) ||
      highest(dividend) / divisor.bits() != ir::all_ones(lane) / divisor.bits())
    return {};
  return cast(divisor.lane(), add_sat(cast(lane, x), offset)) / divisor;
}

/// b as a fraction of 2^15 is ceil(128.5 * b). That overflows at 255 but its negative does not, so a is
/// negated too.
Expr approximate_byte_product(Expr a, Expr b) {
  const Expr fraction = cast(Lane::i16, average(make(Op::join, ~b, ~b), 0) ^ 0x8000);
  return mul_round(-cast(Lane::i16, a), fraction);
}

/// For each byte b, the fraction of 2^15 whose rounded product with every byte a is that of a * b / 255. It
/// is floor(128.5 * b) or the next number, and no formula tells which.
constexpr auto byte_fractions = [] {
  std::array<std::int16_t, 256> fractions{};
  for (int b = 0; b < 256; ++b) {
    int fraction = b * 257 / 2;
    for (int a = 0; a < 256; ++a) fraction += (a * fraction + 0x4000) >> 15 < (a * b + 127) / 255 ? 1 : 0;
    fractions[b] = static_cast<std::int16_t>(fraction);
  }
  return fractions;
}();

/// Dividing by 2^n - 1 is multiplying by 2^n + 1 and dropping 2n bits.
Expr normalized_product(const Term& a, const Term& b) {
  const Lane wide = integer_lane(2 * a.size(), false);
  const Expr product = cast(wide, a) * cast(wide, b);
  if (a.size() == 1) return b.node.is_constant() ? (product + 127) / 255 : mul_high(product + 128, 257);
  return (product + 0x8000 + ((product + 0x8000) >> 16)) >> 16;
}

/// x / c / d is x / (c * d). If the first quotient is much narrower than x, the second is the cheaper for it.
Rewrite merge_divisors(const Term& quotient, const Term& d) {
  const ir::Node written = quotient.graph().as_written(quotient.ref());
  if (written.op != Op::div) return {};
  const Term x(quotient.graph(), written.operands[0]);
  const Term c(quotient.graph(), written.operands[1]);
  const double both = c.range.low * d.range.low;
  if (!c.is(Op::constant) || c.range.low <= 0 || both > std::min(x.extent(), 0x1p52) ||
      !ir::Range{both, both}.fits(x.lane()) || quotient.extent() < std::ldexp(1.0, x.width() / 2))
    return {};
  return x / (c * d);
}

constexpr LaneSet unsigned_lanes = lanes::joinable | lanes::only(Lane::u64);
bool must_emulate(const Term& t) {
  return !t.target().compiles(Op::div, t.lane()) && t.target().compiles(Op::div, Lane::f64);
}

// clang-format off
constexpr std::array rules{
  RULE(remainder_by_mask, rem, integers, b.is_power_of_two() && a.range.low >= 0 && b.range.low > 0,
       a & (b - 1)),
  RULE(divide_by_shifted_one, div | rem, integers, b.is(Op::shl) && b.a().has_bits(1) && a.range.low >= 0,
       t.is(Op::div) ? a >> b.b() : a & (b - 1)),
  // Without a sign, a difference that is negative is the larger.
  RULE(remainder_by_subtracting, rem, integers, b.is(Op::constant) && a.range.low >= 0 && b.extent() < 0x1p52 &&
       a.range.high < 2 * b.range.low && t.target().has(Op::min, ir::unsigned_of(t.lane())),
       min(cast(ir::unsigned_of(t.lane()), a), cast(ir::unsigned_of(t.lane()), a - b))),
  RULE(test_divisibility, eq, integers, b.has_bits(0) && a.unwrapped().size() >= 4, is_multiple(a.unwrapped())),
  RULE(test_low_bits, eq, integers, b.is(Op::constant) && b.range.low > 0 && a.range.low < 0, has_low_bits(a.unwrapped(), b)),
  RULE(remainder_from_quotient, rem, integers, true, a - a / b * b),
  RULE(divide_each_channel, div, integers, b.is(Op::constants),
       combined(t.channel_count(), [&](int c) { return a[c] / b[c]; })),
  RULE(divide_by_zero, div, integers, b.has_bits(0), b),
  RULE(merge_divisors, div, integers, b.is(Op::constant) && b.range.low > 0 && !b.is_power_of_two() &&
       t.graph().rule_depth() == 1, merge_divisors(a, b)),
  RULE(cancel_factor, div, integers, b.is(Op::constant) && b.range.within(2, 0x1p52), cancel_factor(a, b)),
  RULE(divide_by_shift, div, unsigned_lanes, b.is_power_of_two(), a >> b.log2()),
  RULE(divide_by_comparing, div, unsigned_lanes, b.is(Op::constant) && a.range.high < 2 * b.range.low &&
       b.extent() < 0x1p52, select(a < b, t.like(0), t.like(1))),
  RULE(divide_bytes_as_words, div, only(Lane::u8), b.is(Op::constant), cast(Lane::u16, a) / b.bits()),
  RULE(divide_by_rounding_product, div, unsigned_lanes, b.is(Op::constant) && b.fits(Lane::i32),
       exact_multiplier(a, static_cast<std::int64_t>(b.bits()))),
  RULE(split_ratio, div, unsigned_lanes, b.is(Op::constant) && b.fits(Lane::u32), split_ratio(a, b)),
  RULE(saturate_dividend, div, unsigned_lanes, b.is(Op::constant), saturate_dividend(a, b)),
  RULE(divide_by_low_product, div, unsigned_lanes, b.is(Op::constant) && t.size() > 2,
       by_low_product(a, b.bits())),
  RULE(divide_by_float_product, div, only(Lane::u32), b.is(Op::constant) && t.target().has_ieee_floats(),
       by_float_product(a, b.bits())),
  RULE(divide_by_series, div, only(Lane::u32) | only(Lane::u64), b.is(Op::constant) &&
       std::has_single_bit(b.bits() + 1), by_series(a, std::countr_one(b.bits()))),
  // A smaller dividend leaves the partial products room for their carries.
  RULE(divide_by_even, div, only(Lane::u64), b.is(Op::constant) && b.log2() > 0 && a.range.high > 0x1.8p63,
       (a >> b.log2()) / (b >> b.log2())),
  RULE(divide_by_high_product, div, unsigned_lanes, b.is(Op::constant), by_high_product(a, b.bits())),
  RULE(high_product_in_halves, mul_high, only(Lane::u64), !t.is_native(), upper_product(a, b, t.like(0))),
  // Only signed lanes get this far with a constant divisor.
  RULE(divide_by_negative, div, integers, b.is(Op::constant) && b.range.low < 0 && !b.is_power_of_two(),
       -(a / -b)),
  RULE(divide_by_narrow_shift, div, integers, b.is_power_of_two() && b.range.low > 0 && a.range.low < 0 &&
       a.varies(), by_narrow_shift(a, b)),
  RULE(halve_signed, div, integers, b.has_bits(2) && a.range.low < 0, (a - (a >> (t.width() - 1))) >> 1),
  RULE(divide_by_signed_shift, div, integers, b.is_power_of_two() && b.range.low > 0 && a.range.low < 0,
       (a + ((a >> (t.width() - 1)) & (b - 1))) >> b.log2()),
  RULE(divide_factor_magnitude, div, integers, b.is(Op::constant) && b.range.low > 0 && a.range.low < 0 &&
       a.is_exact(Op::mul), by_factor_magnitude(a, b)),
  // A magnitude of 16 bits is divided in lanes half as wide.
  RULE(divide_signed_as_floats, div, only(Lane::i32), b.is(Op::constant) && b.range.low > 0 && a.range.low < 0 &&
       a.extent() > UINT16_MAX && t.target().has_ieee_floats(), by_float_product(a, b.bits())),
  RULE(divide_by_signed_product, div, only(Lane::i16) | only(Lane::i32), b.is(Op::constant) && b.range.low > 0 &&
       a.range.low < 0 && a.range.high > 0, by_signed_product(a, b.bits())),
  RULE(divide_magnitudes, div, integers, b.is(Op::constant), by_magnitudes(a, b, std::divides{})),

  RULE(divide_words_by_reciprocal, div, integers, a.varies() && !b.varies() && a.fits(Lane::u16) && a.is_free_in(2) &&
       b.fits(Lane::u16) && t.target().cost(Op::mul_high, Lane::u16) == 1, word_quotient(a, b)),
  RULE(divide_as_floats, div, integers, t.target().has_ieee_floats(), float_quotient(a, b)),
  RULE(divide_by_reciprocal, div, quadwords, must_emulate(t) && a.varies() && !b.varies() &&
       !t.target().has_conversion(Lane::f64, Lane::u64),
       is_signed(t.lane()) ? by_magnitudes(a, b, multiplier_quotient) : reciprocal_quotient(a, b)),
  RULE(long_division, div, quadwords, must_emulate(t), by_magnitudes(a, b, long_quotient)),

  RULE(normalized_one, mul_norm, normalized, b.has_bits(UINT64_MAX), a),
  RULE(scale_by_fraction, mul_norm, only(Lane::u8), a.varies() && !b.varies() && !b.node.is_constant() &&
       !t.is_native() && t.target().has(Op::mul_round, Lane::i16),
       mul_round(cast(Lane::i16, a), lookup(Lane::i16, std::as_bytes(std::span(byte_fractions)), b))),
  // A factor that is repeated across channels is the cheaper one to convert.
  RULE(approximate_byte_product, mul_norm, only(Lane::u8),
       t.is_fast() && !t.is_native() && !b.node.is_constant() && t.target().has(Op::mul_round, Lane::i16),
       a.is(Op::swizzle) && b.varies() && !b.is(Op::swizzle) ? approximate_byte_product(b, a)
                                                             : approximate_byte_product(a, b)),
  RULE(normalized_product, mul_norm, normalized, !t.is_native(), normalized_product(a, b)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> division_rules = rules;

}  // namespace loopsmith::optimizer
