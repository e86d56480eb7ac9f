// Means, distances and clamped sums that are written in wide lanes, as operations on narrow ones.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "specializer/optimizer/lifting.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr std::array narrow_lanes{Lane::u8, Lane::i8, Lane::u16, Lane::i16, Lane::u32, Lane::i32};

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

/// In other lanes an average takes four operations, which is still less than widening.
bool has_quick_average(Lane lane) { return lane == Lane::u8 || lane == Lane::u16; }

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
  for (const Lane lane : narrow_lanes) {
    const std::vector<Expr> x = addends_in(lane, sum);
    if (x.size() != count) continue;
    if (!has_quick_average(lane) && (count > 2 || size_of(lane) >= sum.size() || Term(x[0]).is(Op::swizzle)))
      break;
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
  for (const Lane lane : narrow_lanes) {
    const std::vector<Expr> x = size_of(lane) < sum.size() ? addends_in(lane, sum) : std::vector<Expr>();
    if (x.size() != 2) continue;
    if (!has_quick_average(lane) && lane != Lane::i8)
      return Term(x[0]).is(Op::swizzle) ? Rewrite() : (x[0] & x[1]) + ((x[0] ^ x[1]) >> 1);
    if (sum.b().is(Op::constant) && sum.b().range.low > 0)
      return average(cast(lane, sum.a()), cast(lane, sum.b()) - 1);
    return average_down(x[0], x[1]);
  }
  return {};
}

/// (x - y) >> 1 likewise: half of the bits that differ, less those that only y has.
Rewrite halved_difference(const Term& t) {
  for (const Lane lane : {Lane::u16, Lane::i16, Lane::u32, Lane::i32}) {
    if (!t.is_exact(Op::sub) || size_of(lane) >= t.size() || !available_in(lane, t.a()) ||
        !available_in(lane, t.b()) || t.a().unwrapped().is(Op::swizzle))
      continue;
    const Expr x = cast(lane, t.a());
    const Expr y = cast(lane, t.b());
    const Term half = cast(ir::signed_of(lane), ((x ^ y) >> 1) - (~x & y));
    t.graph().narrow(half.ref(), {std::floor(t.range.low / 2), std::floor(t.range.high / 2)});
    return half;
  }
  return {};
}

/// What the shift `t` scales down, before any half is added to round it.
Term scaled_by(const Term& t) { return rounded_by(t).same_as(t) ? t.a().unwrapped() : rounded_by(t); }

Rewrite absolute_difference(const Term& t) {
  for (const Lane lane : narrow_lanes) {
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

/// `saturate(lane, x * 2^n)`. What has saturated stays so when it is doubled again.
Rewrite saturating_doubles(Lane lane, const Term& t) {
  constexpr int most_instructions = 3;  // Widening, shifting and packing take five.
  if (!t.is_shift_left() || t.b().range.low < 0 || !available_in(lane, t.a()) ||
      t.b().log2() * t.target().cost(Op::add_sat, lane) > most_instructions)
    return {};
  Expr x = cast(lane, t.a());
  for (int i = 0; i < t.b().log2(); ++i) x = add_sat(x, x);
  return x;
}

/// `saturate(lane, t)` without a sign, of x - y - z or x + y - z. Of y - z and z - y, one saturates to zero.
Rewrite saturating_correction(Lane lane, const Term& t) {
  std::array<std::vector<Expr>, 2> added_and_taken;
  const auto gather = [&](const auto& self, const Term& whole, bool is_taken, int depth) -> bool {
    const Term term = whole.unwrapped();
    const bool is_doubled = term.is_exact(Op::mul) && term.b().has_bits(2);
    if (depth < 2 && (is_doubled || term.is_exact(Op::add) || term.is_exact(Op::sub)) &&
        !available_in(lane, term))
      return self(self, term.a(), is_taken, depth + 1) &&
             self(self, is_doubled ? term.a() : term.b(), is_taken != term.is(Op::sub), depth + 1);
    const bool is_negative = term.is(Op::constant) && term.range.within(-ir::range_of(lane).high, -1);
    if (!is_negative && !available_in(lane, term)) return false;
    added_and_taken[is_taken != is_negative ? 1 : 0].push_back(is_negative ? -cast(lane, term)
                                                                           : cast(lane, term));
    return true;
  };
  const auto& [added, taken] = added_and_taken;
  if (is_signed(lane) || t.target().cost(Op::add_sat, lane) > 1 || !gather(gather, t, false, 0)) return {};
  if (added.size() == 1)
    return std::accumulate(taken.begin(), taken.end(), added[0],
                           [](Expr a, Expr b) { return sub_sat(a, b); });
  if (added.size() != 2 || taken.size() != 1) return {};
  return sub_sat(add_sat(added[0], sub_sat(added[1], taken[0])), sub_sat(taken[0], added[1]));
}

/// `saturate(lane, x + y)` or of x - y, where only y has a sign. Flipping its top bit gives x one too.
Rewrite saturating_mixed_signs(Lane lane, const Term& t) {
  const Lane other = ir::signed_of(lane);
  for (int side = 0; side < (t.is(Op::add) ? 2 : 1) && lane != other; ++side) {
    const Term x = t.operand(side);
    const Term y = t.operand(1 - side);
    if (!available_in(lane, x) || x.fits(other) || y.range.low >= 0 || !y.varies() ||
        !available_in(other, y) || t.target().cost(Op::add_sat, other) > 1)
      continue;
    const Expr moved = cast(other, cast(lane, x) ^ ir::top_bit(lane));
    return cast(lane, make(t.is(Op::add) ? Op::add_sat : Op::sub_sat, moved, cast(other, y))) ^
           ir::top_bit(lane);
  }
  return {};
}

/// `saturate(lane, t)` as saturating additions and subtractions in that lane.
Rewrite saturating_sum(Lane lane, const Term& t) {
  if (size_of(lane) >= t.size() || t.range.wrapped) return {};
  if (t.is(Op::shr)) return saturated_scaled_product(lane, t);
  if (!t.is(Op::add) && !t.is(Op::sub)) return saturating_doubles(lane, t);
  // Unsigned terms only push the sum up, so it can saturate at any point.
  if (const std::vector<Expr> x = is_signed(lane) ? std::vector<Expr>() : addends_in(lane, t); !x.empty())
    return std::accumulate(x.begin() + 1, x.end(), x[0], [](Expr a, Expr b) { return add_sat(a, b); });
  const Term b = t.b();
  if (const Rewrite mixed = saturating_mixed_signs(lane, t)) return mixed;
  if (!available_in(lane, t.a()) || (b.varies() && !available_in(lane, b)))
    return saturating_correction(lane, t);
  if (available_in(lane, b))
    return make(t.is(Op::add) ? Op::add_sat : Op::sub_sat, cast(lane, t.a()), cast(lane, b));
  // An invariant offset that may have either sign: one of the two operations then does nothing.
  if (is_signed(lane) || !is_signed(t.lane()) || !b.range.within(-0x7F00, 0x7F00)) return {};
  const Expr offset = t.is(Op::add) ? Expr(b) : -b;
  const auto part = [&](Expr amount) {
    return cast(lane, clamp(amount, 0, std::min(ir::range_of(lane).high, 32767.0)));
  };
  return sub_sat(add_sat(cast(lane, t.a()), part(offset)), part(-offset));
}

/// `saturate(lane, t)` of a sum under any number of clamps, with which saturation commutes.
Rewrite saturating_under_clamps(Lane lane, const Term& t, int depth = 0) {
  if ((!t.is(Op::min) && !t.is(Op::max)) || t.b().varies() || depth == 2) return saturating_sum(lane, t);
  const Term sum = t.a().unwrapped();
  // A constant is better added after the clamp than by a saturating sum of several instructions.
  if (sum.with_offset().second != 0 && t.target().cost(Op::add_sat, lane) > 1) return {};
  const Rewrite inner = saturating_under_clamps(lane, sum, depth + 1);
  return inner ? Rewrite(make(t.node.op, *inner, saturate(lane, t.b()))) : std::nullopt;
}

/// A sum that is clamped to `bounds` may as well saturate in any lane that holds them.
Rewrite clamped_sum(const Term& t, const ir::Range& bounds) {
  for (const Lane lane : {Lane::u8, Lane::i8, Lane::i16, Lane::u16, Lane::i32, Lane::u32}) {
    if (size_of(lane) >= t.size() || !bounds.fits(lane)) continue;
    if (const Rewrite sum = saturating_under_clamps(lane, t)) return sum;
  }
  return {};
}

Rewrite saturate_sum(Lane lane, const Term& t) {
  const Rewrite sum = clamped_sum(t, ir::range_of(lane));
  return sum ? Rewrite(saturate(lane, *sum)) : std::nullopt;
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

/// Without a sign, max(x, y) - y and x - min(x, y) stop at zero, and x + min(y, ~x) at the highest number.
Rewrite saturating_by_extreme(const Term& t, const Term& a, const Term& b) {
  if (t.is(Op::sub)) {
    if (const Rewrite x = other_operand(Op::max, a, b)) return sub_sat(*x, b);
    if (const Rewrite y = other_operand(Op::min, b, a)) return sub_sat(a, *y);
    const bool spans = a.is(Op::max) && b.is(Op::min) && a.a().same_as(b.a()) && a.b().same_as(b.b());
    return spans ? Rewrite(abs_diff(a.a(), a.b())) : std::nullopt;
  }
  if (a.is_by_constant(Op::max) && b.has_bits(-a.b().bits())) return sub_sat(a.a(), a.b());
  for (const auto& [x, limited] : {std::pair(a, b), std::pair(b, a)}) {
    if (const Rewrite y = limited.is(Op::min) ? other_operand(Op::min, limited, ~x) : std::nullopt)
      return add_sat(x, *y);
  }
  return {};
}

/// (x ^ s) - s or (x + s) ^ s, where s is the sign of x in every bit.
Rewrite abs_by_sign(const Term& t) {
  for (int side = 1; side >= (t.is(Op::sub) ? 1 : 0); --side) {
    const Term sign = t.operand(side);
    if (!sign.is(Op::shr) || !is_signed(t.lane()) || !sign.b().has_bits(t.width() - 1)) continue;
    const Rewrite x = other_operand(t.is(Op::sub) ? Op::bit_xor : Op::add, t.operand(1 - side), sign);
    if (x && Term(*x).same_as(sign.a())) return abs(*x);
  }
  return {};
}

/// x << n | x >> (width - n).
bool is_rotation(const Term& left, const Term& right) {
  return left.is_shift_left() && right.is(Op::shr) && !is_signed(left.lane()) &&
         left.a().same_as(right.a()) && right.b().has_bits(left.width() - left.b().log2());
}

// clang-format off
constexpr std::array rules{
  RULE(binomial_mean, shr, integers, shifts_by(t, 2) && b.has_bits(2),
       binomial_mean(scaled_by(t), !rounded_by(t).same_as(t))),
  RULE(rounded_mean, shr, integers, shifts_by(t, 2), rounded_mean(rounded_by(t), 2 * b.bits())),
  RULE(floored_mean, shr, integers, shifts_by(t, 1), floored_mean(a.unwrapped())),
  RULE(halved_difference, shr, integers, shifts_by(t, 1), halved_difference(a.unwrapped())),
  RULE(absolute_difference, abs, integers, t.varies(), absolute_difference(a.unwrapped())),
  RULE(squared_difference, mul, integers, t.varies() && a.ref() == b.ref() && a.unwrapped().size() == 2,
       squared_difference(t)),
  // The one magnitude that wraps is right again when read as unsigned.
  RULE(abs_of_extension, abs, integers,
       t.varies() && a.unwrapped().size() < t.size() && is_signed(a.unwrapped().lane()),
       cast(ir::unsigned_of(a.unwrapped().lane()), abs(a.unwrapped()))),
  RULE(saturating_by_extreme, add | sub, only(Lane::u8, Lane::u16), t.varies(), saturating_by_extreme(t, a, b)),
  RULE(abs_by_sign, sub | bit_xor, integers, t.varies(), abs_by_sign(t)),
  RULE(rotation, bit_or, integers, t.varies() && (is_rotation(a, b) || is_rotation(b, a)),
       rotr(a.a(), (a.is(Op::shr) ? a : b).b())),
  RULE(clamped_sum, min | max, integers, t.varies() && !b.varies(), clamped_sum(t, t.range)),
  RULE(saturating_sum, saturate, integers, !a.fits(t.lane()), saturate_sum(t.lane(), a.unwrapped())),
  RULE(compare_saturated, eq | lt, integers, t.varies(), compare_saturated(t)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> lifting_rules = rules;

// A sum or a difference of two numbers needs wider lanes only until its lowest bit is shifted out.
constinit const SoleUseRule halve_first{
    .match = [](const Term& t) -> std::optional<ir::Ref> {
      if (!shifts_by(t, 15) || t.b().bits() < 2) return {};
      const Term sum = scaled_by(t);
      const bool can = (sum.is_exact(Op::add) || sum.is_exact(Op::sub)) && sum.size() >= 4 &&
                       sum.a().is_free_in(sum.size() / 2) && sum.b().is_free_in(sum.size() / 2);
      return can ? std::optional(sum.ref()) : std::nullopt;
    },
    .rewrite = [](const Term& t) -> Rewrite {
      const Term sum = scaled_by(t);
      const Rewrite half = sum.is(Op::sub) ? halved_difference(sum) : floored_mean(sum);
      if (!half) return {};
      const std::uint64_t shift = t.b().bits() - 1;
      return (cast(t.lane(), *half) + (rounded_by(t).same_as(t) ? 0 : 1U << (shift - 1))) >> shift;
    }};

}  // namespace loopsmith::optimizer
