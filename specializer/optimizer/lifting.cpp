// Recognizes plain arithmetic that a fixed-point operation does. Patterns match on numbers, not lanes: they
// look through extensions, and only at operations that did not wrap.
#include <algorithm>
#include <numeric>
#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// Whether `t` fits `lane`, and can be had there at no cost.
bool available_in(Lane lane, const Term& t) { return t.fits(lane) && t.is_free_in(size_of(lane)); }

/// a * b / 2^shift by `op`, which divides its product by 2^wanted, after scaling a factor that does not vary.
Rewrite scaled_product(Op op, Lane lane, const Term& product, int shift, int wanted) {
  if (!product.is_exact(Op::mul) || !available_in(lane, product.a()) || !available_in(lane, product.b()))
    return {};
  const Term b = product.b();
  const auto scale = static_cast<double>(std::uint64_t{1} << (wanted - shift));
  if (shift != wanted && (b.varies() || !ir::Range{b.range.low * scale, b.range.high * scale}.fits(lane)))
    return {};
  return make(op, cast(lane, product.a()), cast(lane, b) << (wanted - shift));
}

Rewrite high_product(const Term& product, int shift) {
  for (const Lane lane : {Lane::i16, Lane::u16, Lane::i32, Lane::u32}) {
    const int width = ir::width_of(lane);
    if (size_of(lane) > std::max(product.size() / 2, std::min(product.size(), 2))) break;
    if (const Rewrite high = scaled_product(Op::mul_high, lane, product, std::min(shift, width), width))
      return *high >> std::max(shift - width, 0);
  }
  return {};
}

/// The number that `t`, a right shift by a constant, rounds to nearest; or `t` itself, which no pattern
/// takes.
Term rounded_by(const Term& t) {
  const auto [rest, bias] = t.a().with_offset();
  return bias == std::int64_t{1} << (t.b().bits() - 1) ? rest : t;
}

/// x / 2^shift rounded to nearest, in the lanes of x, where adding the half first needs wider ones.
Rewrite rounding_shift(const Term& t) {
  const Term x = rounded_by(t);
  const auto shift = static_cast<int>(t.b().bits());
  if (x.same_as(t) || x.size() >= t.a().unwrapped().size() || shift >= x.width()) return {};
  if (x.lane() == Lane::i16 && t.target().cost(Op::mul_round, Lane::i16) == 1)
    return mul_round(x, 1 << (15 - shift));
  const Expr twice = x >> (shift - 1);
  if (x.size() <= 2 && !is_signed(x.lane())) return average(twice, 0);
  // Its interval would not show that the two halves differ by 1 at most.
  const Term result = twice - (twice >> 1);
  t.graph().narrow(result.ref(), t.range);
  return result;
}

/// The terms of `sum`, in `lane`. Empty unless all are available there, and few enough to be worth a search.
/// Twice and three times a number are so many terms; other products are left to the dot products. Sorted, so
/// that sums of the same terms share their first steps.
std::vector<Expr> addends_in(Lane lane, const Term& sum) {
  constexpr std::size_t most = 32;
  if (!sum.is_exact(Op::add)) return {};
  std::vector<Term> pending{sum.b().unwrapped(), sum.a().unwrapped()};
  std::vector<Expr> terms;
  while (!pending.empty()) {
    const Term t = pending.back();
    pending.pop_back();
    if (available_in(lane, t) && !t.is(Op::mul)) {
      terms.push_back(cast(lane, t));
    } else if (t.is_exact(Op::mul) && (t.b().has_bits(2) || t.b().has_bits(3)) && available_in(lane, t.a()) &&
               !t.a().unwrapped().is(Op::mul)) {
      terms.insert(terms.end(), t.b().bits(), cast(lane, t.a()));
    } else if (t.is_exact(Op::add) && terms.size() + pending.size() < most) {
      pending.insert(pending.end(), {t.b().unwrapped(), t.a().unwrapped()});
    } else {
      return {};
    }
  }
  std::ranges::sort(terms, {}, [](const Term& t) { return t.ref(); });
  return terms;
}

/// The average, less what it was rounded up by.
Expr average_down(Expr x, Expr y) { return average(x, y) - ((x ^ y) & 1); }

/// (x + 2 * y + z) / 4, rounded down or to nearest, is the mean of y and of the mean of the others rounded
/// down.
Rewrite binomial_mean(const Term& sum, bool is_rounded) {
  for (const Lane lane : {Lane::u8, Lane::u16}) {
    std::vector<Expr> x = size_of(lane) < sum.size() ? addends_in(lane, sum) : std::vector<Expr>();
    const auto twice =
        std::ranges::adjacent_find(x, [](const Term& a, const Term& b) { return a.same_as(b); });
    if (x.size() != 4 || twice == x.end() || Term(x[0]).is(Op::swizzle)) continue;
    std::ranges::rotate(x, twice);
    const Expr others = average_down(x[2], x[3]);
    return is_rounded ? average(x[0], others) : average_down(x[0], others);
  }
  return {};
}

/// The rounded mean of 2 or 4 terms, without widening them. The average of two averages is 1 too high if both
/// it and one of them were rounded up. Channels of one element are left to the dot products.
Rewrite rounded_mean(const Term& sum, std::size_t count) {
  for (const Lane lane : {Lane::u8, Lane::u16}) {
    const std::vector<Expr> x = addends_in(lane, sum);
    if (x.size() != count) continue;
    const Expr first = average(x[0], x[1]);
    if (count == 2) return first;
    if (size_of(lane) >= sum.size() || Term(x[0]).is(Op::swizzle)) break;
    const Expr second = average(x[2], x[3]);
    const Expr either = (x[0] ^ x[1]) | (x[2] ^ x[3]);
    const Expr excess = (first ^ second) & 1 & either;
    return average(first, second) - excess;
  }
  return {};
}

/// (x + y) >> 1 without widening. Lanes that have no average take the bits that the two share, and half of
/// the others.
Rewrite floored_mean(const Term& sum) {
  for (const Lane lane : {Lane::u8, Lane::u16, Lane::i16, Lane::u32, Lane::i32}) {
    const std::vector<Expr> x = size_of(lane) < sum.size() ? addends_in(lane, sum) : std::vector<Expr>();
    if (x.size() != 2) continue;
    if (is_signed(lane) || size_of(lane) == 4)
      return Term(x[0]).is(Op::swizzle) ? Rewrite() : (x[0] & x[1]) + ((x[0] ^ x[1]) >> 1);
    if (sum.b().is(Op::constant)) return average(cast(lane, sum.a()), cast(lane, sum.b()) - 1);
    return average_down(x[0], x[1]);
  }
  return {};
}

Rewrite absolute_difference(const Term& t) {
  for (const Lane lane : {Lane::u8, Lane::u16, Lane::i16, Lane::u32, Lane::i32}) {
    if (t.is_exact(Op::sub) && size_of(lane) < t.size() && available_in(lane, t.a()) &&
        available_in(lane, t.b()))
      return abs_diff(cast(lane, t.a()), cast(lane, t.b()));
  }
  return {};
}

/// A square has no use for the sign, and without it a difference stays in the lanes of its operands.
Rewrite squared_difference(const Term& t) {
  const Rewrite distance = absolute_difference(t.a().unwrapped());
  if (!distance) return {};
  const Expr wide = cast(t.lane(), *distance);
  return wide * wide;
}

/// `saturate(lane, t)` as saturating additions and subtractions in that lane.
Rewrite saturating_sum(Lane lane, const Term& t) {
  if (size_of(lane) >= t.size() || (!t.is_exact(Op::add) && !t.is_exact(Op::sub))) return {};
  // Unsigned terms only push the sum up, so it can saturate at any point.
  if (const std::vector<Expr> x = is_signed(lane) ? std::vector<Expr>() : addends_in(lane, t); !x.empty())
    return std::accumulate(x.begin() + 1, x.end(), x[0], [](Expr a, Expr b) { return add_sat(a, b); });
  const Term b = t.b();
  if (!available_in(lane, t.a())) return {};
  if (available_in(lane, b))
    return make(t.is(Op::add) ? Op::add_sat : Op::sub_sat, cast(lane, t.a()), cast(lane, b));
  // An invariant offset that may have either sign: one of the two operations then does nothing.
  if (b.varies() || is_signed(lane) || !is_signed(t.lane()) || !b.range.within(-0x7F00, 0x7F00)) return {};
  const Expr offset = t.is(Op::add) ? Expr(b) : -b;
  const auto part = [&](Expr amount) {
    return cast(lane, clamp(amount, 0, std::min(ir::range_of(lane).high, 32767.0)));
  };
  return sub_sat(add_sat(cast(lane, t.a()), part(offset)), part(-offset));
}

/// A clamp at the bound of a narrower lane is a saturation to it.
Rewrite clamped_sum(const Term& t) {
  for (const Lane lane : {Lane::u8, Lane::i8, Lane::i16, Lane::u16, Lane::i32, Lane::u32}) {
    const ir::Range all = ir::range_of(lane);
    if (t.b().integer() == static_cast<std::int64_t>(t.is(Op::min) ? all.high : all.low) &&
        t.range.fits(lane))
      return saturating_sum(lane, t.a().unwrapped());
  }
  return {};
}

/// A sum compares with a bound inside a narrower lane as its saturation to that lane does.
Rewrite compare_saturated(const Term& t) {
  for (const Lane lane : {Lane::u8, Lane::u16}) {
    for (const int side : {0, 1}) {
      const Term bound = t.operand(1 - side);
      const Term sum = t.operand(side).unwrapped();
      if (!sum.is(Op::add) || !bound.range.within(0, ir::range_of(lane).high - 1) ||
          !bound.is_free_in(size_of(lane)) || sum.size() <= size_of(lane) || addends_in(lane, sum).empty())
        continue;
      std::array<Expr, 2> narrow;
      narrow[side] = saturating_sum(lane, sum).value_or(Expr());
      narrow[1 - side] = cast(lane, bound);
      return t.with(t.node.type, narrow);
    }
  }
  return {};
}

/// x << n | x >> (width - n).
bool is_rotation(const Term& left, const Term& right) {
  return left.is_shift_left() && right.is(Op::shr) && !is_signed(left.lane()) &&
         left.a().same_as(right.a()) && right.b().has_bits(left.width() - left.b().log2());
}

/// If a factor has two bits to spare, the high half of the product can hold the rounding bit too.
Rewrite round_high_product(const Term& a, const Term& b) {
  if (!b.range.within(-0x2000, 0x1FFF)) return {};
  const Term halves = mul_high(a, b * 4);
  return halves.range.low >= 0 ? average(halves, 0) : (halves + 1) >> 1;
}

/// The multiplier m, if any, with (x * m + 2^14) >> 15 == (x * factor + offset) / divisor for x in 0 to
/// `most`.
std::optional<std::int64_t> find_multiplier(std::int64_t most, std::int64_t factor, std::int64_t offset,
                                            std::int64_t divisor) {
  if (factor < 0 || factor > divisor || offset < 0 || offset >= divisor) return {};
  // The multipliers that serve one x are an interval; those that serve all are what is left of [low, high].
  constexpr std::int64_t reach = 64;
  std::int64_t low = std::max<std::int64_t>((factor << 15) / divisor - reach, 0);
  std::int64_t high = std::min<std::int64_t>(low + 2 * reach, INT16_MAX);
  std::int64_t quotient = 0;
  std::int64_t remainder = offset;
  for (std::int64_t x = 1; x <= most; ++x) {
    remainder += factor;
    const std::int64_t carry = remainder >= divisor ? 1 : 0;
    quotient += carry;
    remainder -= carry * divisor;
    while (low <= high && (x * low + 0x4000) >> 15 < quotient) ++low;
    while (low <= high && (x * high + 0x4000) >> 15 > quotient) --high;
    if (low > high) return {};
  }
  return low;
}

bool shifts_by(const Term& t, std::uint64_t most) {
  return t.varies() && t.b().is(Op::constant) && t.b().bits() <= most;
}

// clang-format off
constexpr std::array rules{
  RULE(binomial_mean, shr, integers, shifts_by(t, 2) && b.has_bits(2),
       rounded_by(t).same_as(t) ? binomial_mean(a.unwrapped(), false) : binomial_mean(rounded_by(t), true)),
  RULE(rounded_mean, shr, integers, shifts_by(t, 2), rounded_mean(rounded_by(t), 2 * b.bits())),
  RULE(floored_mean, shr, integers, shifts_by(t, 1), floored_mean(a.unwrapped())),
  RULE(high_product, shr, integers, shifts_by(t, 63),
       high_product(a.unwrapped(), static_cast<int>(b.bits()))),
  RULE(rounding_product, shr, integers,
       shifts_by(t, 15) && t.fits(Lane::i16) && t.target().has(Op::mul_round, Lane::i16),
       scaled_product(Op::mul_round, Lane::i16, rounded_by(t), static_cast<int>(b.bits()), 15)),
  RULE(shift_by_rounding_product, shr, integers, shifts_by(t, 30),
       exact_multiplier(a, std::int64_t{1} << b.bits())),
  RULE(rounding_shift, shr, integers, shifts_by(t, 31), rounding_shift(t)),
  RULE(round_high_product, mul_round, only(Lane::i16),
       t.varies() && t.target().cost(Op::mul_round, t.lane()) > 3,
       b.range.within(-0x2000, 0x1FFF) ? round_high_product(a, b) : round_high_product(b, a)),
  RULE(absolute_difference, abs, integers, t.varies(), absolute_difference(a.unwrapped())),
  RULE(squared_difference, mul, integers, t.varies() && a.ref() == b.ref() && a.unwrapped().size() == 2,
       squared_difference(t)),
  // The one magnitude that wraps is right again when read as unsigned.
  RULE(abs_of_extension, abs, integers,
       t.varies() && a.unwrapped().size() < t.size() && is_signed(a.unwrapped().lane()),
       cast(ir::unsigned_of(a.unwrapped().lane()), abs(a.unwrapped()))),
  RULE(rotation, bit_or, integers, t.varies() && (is_rotation(a, b) || is_rotation(b, a)),
       rotr(a.a(), (a.is(Op::shr) ? a : b).b())),
  RULE(clamped_sum, min | max, integers, t.varies() && b.is(Op::constant), clamped_sum(t)),
  RULE(saturating_sum, saturate, integers, !a.fits(t.lane()), saturating_sum(t.lane(), a.unwrapped())),
  RULE(compare_saturated, eq | lt, integers, t.varies(), compare_saturated(t)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> lifting_rules = rules;

Rewrite exact_multiplier(const Term& dividend, std::int64_t divisor) {
  constexpr double most_inputs = 1023;  // The search tries every one.
  const auto [product, offset] = dividend.with_offset();
  if (!dividend.target().has(Op::mul_round, Lane::i16) || !product.is_exact(Op::mul) || divisor > INT32_MAX)
    return {};
  const Term x = product.a();
  const Term factor = product.b();
  if (!factor.node.is_constant() || !factor.range.within(0, INT32_MAX) || !x.range.within(0, most_inputs) ||
      !x.is_free_in(2))
    return {};
  ir::Graph& graph = x.graph();
  const int count = factor.is(Op::constant) ? 1 : factor.channel_count();
  std::array<std::uint64_t, max_channels> multipliers{};
  for (int c = 0; c < count; ++c) {
    const std::optional<std::int64_t> found = find_multiplier(
        static_cast<std::int64_t>(x.range.high),
        static_cast<std::int64_t>(graph.program().constant_bits(factor.node, c)), offset, divisor);
    if (!found) return {};
    multipliers[c] = *found;
  }
  const ir::Ref constant = graph.constant(x.node.type.with(Lane::i16), std::span(multipliers).first(count));
  return mul_round(cast(Lane::i16, x), graph.expr(constant));
}

}  // namespace loopsmith::optimizer
