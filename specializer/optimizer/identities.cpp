// Identities on integers and comparisons, and one spelling for each operation that has several.
#include <bit>
#include <cmath>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr std::uint64_t ones = ~std::uint64_t{0};

bool cannot_saturate(const Term& t, const ir::Range& a, const ir::Range& b) {
  const bool adds = t.is(Op::add_sat);
  return t.size() < 8 &&
         ir::Range{a.low + (adds ? b.low : -b.high), a.high + (adds ? b.high : -b.low)}.fits(t.lane());
}

/// ((x + c) >> n) + d is (x + c + (d << n)) >> n, if that sum has room.
Rewrite offset_before_shift(const Term& sum, const Term& count, std::int64_t offset) {
  if (sum.size() == 8 || !sum.is_exact(Op::add) || !sum.b().integer()) return {};
  const double scaled = std::ldexp(static_cast<double>(offset), static_cast<int>(count.bits()));
  if (!ir::Range{sum.range.low + scaled, sum.range.high + scaled}.fits(sum.lane())) return {};
  return (sum + sum.like(static_cast<std::int64_t>(scaled))) >> count;
}

/// The bits of a mask that `x | mask` adds to x, and those of x that `x & mask` leaves out.
Rewrite difference_of_bits(const Term& a, const Term& b) {
  if (const Rewrite mask = other_operand(Op::bit_or, a, b)) return make(Op::and_not, b, *mask);
  if (const Rewrite mask = other_operand(Op::bit_and, b, a)) return a & ~*mask;
  return {};
}

/// Comparing x + y or x - y with x is comparing y with 0. An equation may even wrap.
Rewrite cancel_in_comparison(const Term& t, int side) {
  const Term sum = t.operand(side).unwrapped();
  const Term x = t.operand(1 - side);
  if (sum.range.wrapped && !t.is(Op::eq)) return {};
  const bool subtracts = sum.is(Op::sub) && is_same_number(sum.a(), x);
  const Rewrite y = subtracts ? Rewrite(sum.b()) : other_operand(Op::add, sum, x);
  if (!y) return {};
  return t.is(Op::eq) ? *y == 0 : subtracts == (side == 0) ? 0 < *y : *y < 0;
}

/// x / d < k is x < k * d. The quotient is rounded towards zero, so a negative bound moves one step.
Rewrite compare_dividend(const Term& t, int side) {
  const ir::Node written = t.graph().as_written(t.node.operands[side]);
  const Term limit = t.operand(1 - side);
  if (written.op != Op::div || !limit.is(Op::constant)) return {};
  const Term x(t.graph(), written.operands[0]);
  const Term divisor(t.graph(), written.operands[1]);
  if (!divisor.is(Op::constant) || divisor.range.low <= 0 || divisor.extent() + x.extent() > 0x1p50 ||
      limit.extent() > x.extent() / divisor.range.low ||
      x.unwrapped().size() > t.operand(side).unwrapped().size() * 2)
    return {};
  // The least dividend whose quotient is not on the lower side.
  const auto quotient = static_cast<std::int64_t>(limit.range.low) + side;
  const auto d = static_cast<std::int64_t>(divisor.range.low);
  const std::int64_t bound = quotient > 0 ? quotient * d : (quotient - 1) * d + 1;
  const Expr wide = cast(Lane::i64, x);
  return side == 0 ? wide < bound : bound - 1 < wide;
}

/// (x * (m << k) + c) >> n has fewer bits to keep as (x * m + (c >> k)) >> (n - k).
Expr shift_product(const Term& sum, const Term& count) {
  const auto [product, offset] = sum.with_offset();
  const auto common = std::min<std::uint64_t>(product.b().log2(), count.bits());
  const Expr rest = cast(count.lane(), product.a()) * cast(count.lane(), product.b() >> common);
  return (rest + count.like(offset >> common)) >> (count.bits() - common);
}

/// Whether the factors of two that a shift takes out again are all there is to a product, or make it wider.
bool is_scaled_in_vain(const Term& t, const Term& count) {
  if (!t.is_exact(Op::mul) || !t.b().is(Op::constant) || t.b().log2() == 0) return false;
  const double rest =
      std::ldexp(t.extent(), -static_cast<int>(std::min<std::uint64_t>(t.b().log2(), count.bits())));
  return t.b().is_power_of_two() ||
         (t.size() > 2 && rest < std::ldexp(1.0, t.width() / 2 - (t.range.low < 0 ? 1 : 0)));
}

/// (x << up) >> down takes a field out of x, and can do so in the narrower lanes that x comes from. Without a
/// sign that is one shift and a mask, which the rules on masks narrow.
Rewrite field_between_shifts(const Term& t, int down) {
  const Term raised = t.a().is_extension() && t.a().a().size() == t.size() ? t.a().a() : t.a();
  if (!raised.is_shift_left() || (!raised.range.wrapped && !t.a().range.wrapped)) return {};
  const Term x = cast(t.lane(), raised.a());
  const int up = raised.b().log2();
  if (!is_signed(t.lane())) {
    if (!x.is_free_in(t.size() / 2)) return {};
    return (up > down ? x << (up - down) : x >> (down - up)) & (ir::all_ones(t.lane()) >> down);
  }
  for (const Lane lane : {Lane::i16, Lane::i32}) {
    const int spare = t.width() - ir::width_of(lane);
    if (spare > 0 && spare <= std::min(up, down) && x.is_free_in(size_of(lane)))
      return cast(lane, x) << (up - spare) >> (down - spare);
  }
  return {};
}

// clang-format off
constexpr std::array rules{
  RULE(row_of_line, row, all, t.graph().program().signature.shape == Shape::line, t.like(0)),
  RULE(neutral_zero, add | sub | add_sat | sub_sat | bit_or | bit_xor | shl | shr, bits, b.has_bits(0), a),
  RULE(idempotent, min | max | bit_and | bit_or, bits, a.same_as(b), a),
  RULE(self_inverse, sub | bit_xor, bits, a.same_as(b), t.like(0)),

  RULE(cancel_addend, sub, integers, a.unwrapped().size() == t.size() || !a.unwrapped().range.wrapped,
       other_operand(Op::add, a.unwrapped(), b)),
  RULE(cancel_xor, bit_xor, integers, true, other_operand(Op::bit_xor, b, a)),
  RULE(difference_of_bits, sub, integers, true, difference_of_bits(a, b)),
  RULE(negation, neg, integers, true, 0 - a),
  RULE(add_negation, add | sub, integers, b.is_negation(), t.is(Op::add) ? a - b.b() : a + b.b()),
  RULE(add_to_negation, add, integers, a.is_negation(), b - a.b()),
  RULE(subtract_from_ones, sub, integers, a.has_bits(ones), ~b),
  // Without a sign the sum wraps, which would hide what is known of a difference that does not.
  RULE(subtract_constant, sub, integers, b.node.is_constant() && (is_signed(t.lane()) || t.range.wrapped), a + -b),
  RULE(offset_through_cast, add, integers, b.node.is_constant() && a.is_extension() && !a.range.wrapped &&
       a.a().size() == t.size() && a.a().is_exact(Op::add) && a.a().b().node.is_constant(),
       cast(t.lane(), a.a().a()) + (cast(t.lane(), a.a().b()) + b)),
  RULE(offset_before_shift, add, integers, b.integer() && a.is_by_constant(Op::shr),
       offset_before_shift(a.a(), a.b(), b.integer().value_or(0))),
  RULE(needless_saturation, add_sat | sub_sat, integers, cannot_saturate(t, a.range, b.range),
       t.is(Op::add_sat) ? a + b : a - b),
  RULE(multiply_by_unit, mul, integers, b.has_bits(1) || b.has_bits(ones), b.has_bits(1) ? Expr(a) : -a),
  RULE(abs_of_known_sign, abs, integers, a.range.low >= 0 || a.range.high <= 0,
       a.range.low >= 0 ? Expr(a) : -a),
  RULE(abs_of_abs, abs, integers, a.is(Op::abs), a),
  RULE(ordered_extreme, min | max, integers, is_at_most(a, b) || is_at_most(b, a),
       is_at_most(a, b) == t.is(Op::min) ? a : b),

  RULE(absorbing_mask, bit_and | bit_or, bits, b.has_bits(t.is(Op::bit_or) ? ones : 0), b),
  RULE(needless_mask, bit_and, bits, b.has_bits(ones) ||
       (b.is(Op::constant) && a.node.significant_bits <= std::countr_one(b.bits())), a),
  RULE(absorption, bit_and | bit_or, bits, other_operand(t.is(Op::bit_or) ? Op::bit_and : Op::bit_or, b, a), a),
  RULE(and_complement, bit_and, bits, !b.node.is_constant() && (a.is_complement() || b.is_complement()),
       a.is_complement() ? make(Op::and_not, a.a(), b) : make(Op::and_not, b.a(), a)),
  RULE(and_not_constant, and_not, bits, a.node.is_constant(), ~a & b),
  RULE(merge_constants, add | mul | min | max | bit_and | bit_or | bit_xor, bits,
       a.is(t.node.op) && b.node.is_constant() && a.b().node.is_constant(),
       make(t.node.op, a.a(), make(t.node.op, a.b(), b))),
  RULE(flip_set_bits, bit_xor, integers, b.is(Op::constant) && a.is_by_constant(Op::bit_or) &&
       a.a().is_by_constant(Op::bit_and), (a.a() & ~a.b()) ^ (a.b() ^ b)),
  // Of a clamp that is clamped again, the like bounds come together.
  RULE(merge_clamps, min | max, integers, b.is(Op::constant) && a.is_by_constant(t.is(Op::min) ? Op::max : Op::min) &&
       a.a().is_by_constant(t.node.op),
       make(a.node.op, make(t.node.op, a.a(), b), make(t.node.op, a.b(), b))),

  RULE(shift_out, shl | shr, integers, b.is(Op::constant) && std::cmp_greater_equal(b.bits(), t.width()),
       t.is(Op::shr) && is_signed(t.lane()) ? a >> (t.width() - 1) : t.like(0)),
  // So that the rules on sums of products see it. The back end turns it into a shift again.
  RULE(shift_as_product, shl, integers, b.is(Op::constant), a * t.like(std::uint64_t{1} << b.bits())),
  RULE(shift_back, mul, integers, b.is_power_of_two() && a.is(Op::shr) && a.b().has_bits(b.log2()), a.a() & -b),
  RULE(merge_shifts, shr, integers, b.is(Op::constant) && a.unwrapped().is_by_constant(Op::shr) &&
       a.unwrapped().size() == t.size(), a.unwrapped().a() >> (a.unwrapped().b().bits() + b.bits())),
  RULE(shift_up_and_down, shr, integers, b.is(Op::constant) && t.varies(),
       field_between_shifts(t, static_cast<int>(b.bits()))),
  RULE(shift_product, shr, integers, b.is(Op::constant) && is_scaled_in_vain(a.with_offset().first, b),
       shift_product(a, b)),
  RULE(full_rotation, rotl | rotr, integers, b.is(Op::constant) && b.bits() % t.width() == 0, a),
  RULE(rotate_left, rotl | rotr, integers,
       b.is(Op::constant) && (t.is(Op::rotr) || b.bits() / t.width() != 0),
       rotl(a, (t.is(Op::rotl) ? b.bits() : -b.bits()) % t.width())),
  RULE(swap_one_byte, byte_swap, integers, t.size() == 1, a),

  // Integers are left with `eq` and `lt` alone.
  RULE(compare_masks, eq | ne, only(Lane::boolean), true, t.is(Op::ne) ? a ^ b : ~(a ^ b)),
  RULE(not_equal, ne, integers, true, ~(a == b)),
  RULE(at_most, le, integers, true,
       b.is(Op::constant) && !b.has_bits(ir::highest_bits(b.lane()))       ? a < b + 1
       : a.is(Op::constant) && !a.has_bits(ir::highest_bits(a.lane()) + 1) ? a - 1 < b : ~(b < a)),
  RULE(test_top_bit, eq, integers, b.has_bits(0) && a.is(Op::bit_and) && a.b().has_bits(ir::top_bit(a.lane())),
       -1 < cast(ir::signed_of(a.lane()), a.a())),
  RULE(compare_with_self, eq | ne | lt | le, numbers, a.same_as(b) && !a.range.nan,
       t.like(t.is(Op::eq) || t.is(Op::le) ? 1 : 0)),
  RULE(compare_offsets, eq | lt, integers, a.with_offset().first.same_as(b.with_offset().first),
       t.like(t.is(Op::eq) ? a.with_offset().second == b.with_offset().second
                           : a.with_offset().second < b.with_offset().second)),
  RULE(cancel_in_comparison, eq | lt, integers, true,
       cancel_in_comparison(t, a.unwrapped().ref() > b.unwrapped().ref() ? 0 : 1)),
  RULE(compare_dividend, lt, integers, a.varies() != b.varies(), compare_dividend(t, a.varies() ? 0 : 1)),
  RULE(known_below, eq | ne | lt | le, numbers, is_below(a, b), t.like(t.is(Op::eq) ? 0 : 1)),
  // A NaN is not below anything either.
  RULE(never_below, lt, floats, a.range.low > b.range.high, t.like(0)),
  RULE(known_above, eq | ne | lt | le, numbers, t.is(Op::lt) ? is_at_most(b, a) : is_below(b, a),
       t.like(t.is(Op::ne) ? 1 : 0)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> integer_rules = rules;

}  // namespace loopsmith::optimizer
