// Sums that are clamped, mostly in wide lanes, become saturating operations on narrow ones.
#include <algorithm>
#include <numeric>
#include <vector>

#include "specializer/optimizer/lifting.hpp"

namespace loopsmith::optimizer {
namespace {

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

/// `saturate(lane, t)` of a sum under one or two bounds, with which saturation commutes.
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

// clang-format off
constexpr std::array rules{
  RULE(saturating_by_extreme, add | sub, only(Lane::u8, Lane::u16), t.varies(), saturating_by_extreme(t, a, b)),
  RULE(clamped_sum, min | max, integers, t.varies() && !b.varies(), clamped_sum(t, t.range)),
  RULE(saturating_sum, saturate, integers, !a.fits(t.lane()), saturate_sum(t.lane(), a.unwrapped())),
  RULE(compare_saturated, eq | lt, integers, t.varies(), compare_saturated(t)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> saturation_rules = rules;

}  // namespace loopsmith::optimizer
