// Rules on selects and guards. Most recognize a minimum, a clamp or a distance that is spelled with a
// comparison.
#include "specializer/optimizer/conditions.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// m ? x * y : 0 is x * (m ? y : 0), which saves widening the mask if y is as narrow as it is.
Rewrite select_factor(const Term& mask, const Term& product) {
  const int size = mask.node.mask_size();
  const int narrower = product.a().node.magnitude_bits < product.b().node.magnitude_bits ? 0 : 1;
  for (const int i : {narrower, 1 - narrower}) {
    const Term factor = product.operand(i);
    if (mask.varies() && size < product.size() && factor.varies() && factor.is_free_in(size))
      return product.operand(1 - i) * select(mask, factor, 0);
  }
  return {};
}

/// Whether `x < bound` may as well be `x < value`, in a select that gives the same either way at x = value.
/// For integers that includes a bound that is `beyond` the value by 1, as `<=` and `>=` leave it.
bool is_bound(const Term& bound, const Term& value, int beyond) {
  return is_same_number(bound, value) || (bound.integer() && value.integer() && value.extent() < 0x1p52 &&
                                          bound.integer() == *value.integer() + beyond);
}

/// Whether `test` tells that `lesser` is below `greater`.
bool chooses_between(const Term& test, const Term& lesser, const Term& greater) {
  return (is_same_number(test.a(), lesser) && is_bound(test.b(), greater, 1)) ||
         (is_same_number(test.b(), greater) && is_bound(test.a(), lesser, -1));
}

/// x < low ? low : min(x, high) is a clamp, and so is high < x ? high : max(x, low). With the arms the other
/// way round it is one for integers, which are never NaN.
Rewrite select_clamp(const Term& t, const Term& test) {
  for (const int arm : {2, 1}) {
    const Term inner = t.operand(arm).unwrapped();
    const Term bound = t.operand(3 - arm);
    if ((!inner.is(Op::min) && !inner.is(Op::max)) || (arm == 1 && !is_integer(t.lane()))) continue;
    const int side = inner.is(Op::min) == (arm == 2) ? 0 : 1;
    const Rewrite other = other_operand(inner.node.op, inner, test.operand(side));
    if (other && is_bound(test.operand(1 - side), bound, side == 0 ? 1 : -1) &&
        (inner.is(Op::min) ? is_at_most(bound, *other) : is_at_most(*other, bound)))
      return make(inner.is(Op::min) ? Op::max : Op::min, bound, t.operand(arm));
  }
  return {};
}

/// Whether `t` is `x - y` wherever y < x.
bool is_excess(const Term& t, const Term& x, const Term& y) {
  const Term difference = t.unwrapped();
  return difference.is(Op::sub) && (!difference.range.wrapped || !is_signed(difference.lane())) &&
         is_same_number(difference.a(), x) && is_same_number(difference.b(), y);
}

/// y < x ? x - y : 0 and y < x ? x - y : y - x, with the arms in either order.
Rewrite select_difference(const Term& test, const Term& then, const Term& otherwise) {
  for (const int side : {0, 1}) {
    const Term x = test.operand(1 - side);
    const Term y = test.operand(side);
    const Term other = side == 0 ? otherwise : then;
    if (!is_integer(x.lane()) || !is_excess(side == 0 ? then : otherwise, x, y)) continue;
    const Term difference = (side == 0 ? then : otherwise).unwrapped();
    const bool wraps = difference.range.wrapped;
    if (other.has_bits(0)) return wraps ? sub_sat(difference.a(), difference.b()) : max(difference, 0);
    if (is_excess(other, y, x) && other.unwrapped().lane() == difference.lane())
      return wraps || is_signed(difference.lane()) ? abs_diff(difference.a(), difference.b()) : Rewrite();
  }
  return {};
}

/// x < 0 ? -x : x, or 0 < x ? x : -x.
Rewrite select_magnitude(const Term& test, const Term& then, const Term& otherwise) {
  for (const int side : {0, 1}) {
    const Term x = side == 0 ? otherwise : then;
    const Term negated = (side == 0 ? then : otherwise).unwrapped();
    const std::optional<std::int64_t> bound = test.operand(1 - side).integer();
    if (negated.is_negation() && is_same_number(negated.b(), x) && is_same_number(test.operand(side), x) &&
        is_signed(negated.lane()) && (bound == 0 || bound == (side == 0 ? 1 : -1)))
      return abs(negated.b());
  }
  return {};
}

/// x + y < x ? highest : x + y. Without a sign, only a sum that has wrapped is below one of its terms; and it
/// wraps if ~y < x.
bool catches_carry(const Term& test, const Term& then, const Term& sum) {
  if (is_signed(sum.lane()) || !then.has_bits(UINT64_MAX) || !sum.is(Op::add)) return false;
  const Rewrite y = test.b().lane() == sum.lane() ? other_operand(Op::add, sum, test.b()) : std::nullopt;
  return y && (test.a().same_as(sum) || (test.a().is_complement() && test.a().a().same_as(*y)));
}

/// x < c ? c + k : x + k is max(x, c) + k, and likewise at the upper end.
Rewrite select_offset_clamp(const Term& t) {
  const int arm = t.b().is(Op::constant) ? 1 : 2;
  const Term stop = t.operand(arm);
  const Term moved = t.operand(3 - arm);
  if (!stop.is(Op::constant) || (!moved.is_by_constant(Op::add) && !moved.is_by_constant(Op::sub))) return {};
  const std::optional<Arc> passes = arc_of(t.a());
  if (!passes || !passes->x.same_as(moved.a())) return {};
  const Arc stops = arm == 1 ? *passes : passes->complement();
  const std::uint64_t bound =
      stops.wrapped(stop.bits() + (moved.is(Op::add) ? -moved.b().bits() : moved.b().bits()));
  const bool is_floor = stops.starts_at_lowest() && stops.wrapped(bound - stops.last) <= 1;
  const bool is_ceiling = stops.ends_at_highest() && stops.wrapped(stops.first - bound) <= 1;
  const Op op = is_floor ? Op::max : Op::min;
  if ((!is_floor && !is_ceiling) || !t.target().has(op, t.lane())) return {};
  return make(moved.node.op, make(op, moved.a(), moved.like(bound)), moved.b());
}

/// x < n ? x : x - n, with the arms in either order. Read without a sign, a negative difference is the
/// larger.
Rewrite select_reduced(const Term& t, const Term& test) {
  const Lane lane = ir::unsigned_of(t.lane());
  for (const int side : {0, 1}) {
    const Term x = t.operand(1 + side);
    const Term less = t.operand(2 - side);
    const Term bound = test.operand(1 - side);
    if (!test.operand(side).same_as(x) || x.range.low < 0 || bound.range.low < 0 ||
        (!less.is(Op::sub) && !less.is_by_constant(Op::add)) || !less.a().same_as(x))
      continue;
    // n - 1 < x is how x >= n is kept, if n is a constant.
    const Term n = less.is(Op::sub) ? less.b() : Term(-less.b());
    if (side == 0 ? n.same_as(bound)
                  : bound.is(Op::constant) && !n.has_bits(0) && n.has_bits(bound.bits() + 1))
      return t.target().has(Op::min, lane) ? min(cast(lane, x), cast(lane, less)) : Rewrite();
  }
  return {};
}

/// In an arm of a select, another select by the same mask is decided.
Rewrite decide_inner_select(const Term& t) {
  for (const int arm : {1, 2}) {
    const Term value = t.operand(arm);
    if (!value.node.is_lanewise() || value.node.arity() != 2) continue;
    std::array<Expr, 2> operands{value.a(), value.b()};
    bool is_decided = false;
    for (const int i : {0, 1}) {
      if (!value.operand(i).is(Op::select) || !value.operand(i).a().same_as(t.a())) continue;
      operands[i] = value.operand(i).operand(arm);
      is_decided = true;
    }
    if (!is_decided) continue;
    const Expr decided = value.with(value.node.type, operands);
    return select(t.a(), arm == 1 ? decided : t.b(), arm == 2 ? decided : t.c());
  }
  return {};
}

bool is_flag(const Term& t) { return t.varies() && t.range.within(0, 1); }

/// A factor that is 0 or 1 only chooses.
Expr select_by_flag(const Term& flag, const Term& x) {
  const bool is_mask = flag.is(Op::select) && flag.b().has_bits(1) && flag.c().has_bits(0);
  return select(is_mask ? Expr(flag.a()) : flag != 0, x, 0);
}

bool is_top_bit(const Term& t) {
  return t.varies() && t.is(Op::shr) && !is_signed(t.lane()) && t.b().has_bits(t.width() - 1);
}

// clang-format off
constexpr std::array rules{
  RULE(nothing_to_guard, guard, all, !b.varies() || a.is(Op::constant) || b.same_as(t.c()), select(a, b, t.c())),
  RULE(guard_masks, guard, only(Lane::boolean), true, guard(a, cast(Lane::u8, b), cast(Lane::u8, t.c())) != 0),
  RULE(known_condition, select, all, a.is(Op::constant), a.has_bits(1) ? b : t.c()),
  RULE(equal_arms, select, all, b.same_as(t.c()), b),
  RULE(repeated_else, select, all, t.c().is(Op::select) && t.c().a().same_as(a), select(a, b, t.c().c())),
  RULE(repeated_then, select, all, b.is(Op::select) && b.a().same_as(a), select(a, b.b(), t.c())),
  RULE(decide_inner_select, select, all, true, decide_inner_select(t)),
  RULE(swap_arms, select, all, a.is_complement(), select(a.a(), t.c(), b)),
  RULE(select_masks, select, only(Lane::boolean), true,
       b.has_bits(1) ? a | t.c() : t.c().has_bits(1) ? ~a | b : (a & b) | (~a & t.c())),
  RULE(select_factor, select, integers, b.is(Op::mul) && t.c().has_bits(0), select_factor(a, b)),
  RULE(multiply_by_flag, mul, integers, b.varies() && (is_flag(a) || is_flag(b)),
       is_flag(a) ? select_by_flag(a.unwrapped(), b) : select_by_flag(b.unwrapped(), a)),
  RULE(multiply_by_top_bit, mul, integers, !b.varies() && !b.is_power_of_two() && is_top_bit(a.unwrapped()),
       select(cast(ir::signed_of(a.unwrapped().lane()), a.unwrapped().a()) < 0, b, 0)),
  RULE(fold_constant_arms, add | sub | mul | div | shr | min | max | bit_and | bit_or | bit_xor | eq | lt, numbers,
       b.node.is_constant() && a.is(Op::select) && a.b().node.is_constant() && a.c().node.is_constant(),
       select(a.a(), make(t.node.op, a.b(), b), make(t.node.op, a.c(), b))),
  RULE(select_lesser, select, all, a.is(Op::lt) && chooses_between(a, b, t.c()), min(b, t.c())),
  RULE(select_greater, select, all, a.is(Op::lt) && chooses_between(a, t.c(), b), max(b, t.c())),
  RULE(select_clamp, select, numbers, a.is(Op::lt), select_clamp(t, a)),
  RULE(select_difference, select, integers, a.is(Op::lt), select_difference(a, b, t.c())),
  RULE(select_magnitude, select, integers, a.is(Op::lt), select_magnitude(a, b, t.c())),
  RULE(select_on_carry, select, integers, a.is(Op::lt) && catches_carry(a, b, t.c()) &&
       (t.target().has(Op::add_sat, t.lane()) || t.target().has(Op::min, t.lane())), add_sat(t.c().a(), t.c().b())),
  RULE(select_offset_clamp, select, integers, a.varies(), select_offset_clamp(t)),
  RULE(select_reduced, select, integers, a.is(Op::lt), select_reduced(t, a)),
  RULE(substitute_equal, select, integers, a.is(Op::eq) && b.varies(), substitute_equal(t)),
  RULE(specialize_arms, select, integers, a.is(Op::lt) && a.a().varies() != a.b().varies(), specialize_arms(t)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> select_rules = rules;

}  // namespace loopsmith::optimizer
