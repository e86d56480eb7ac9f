// What reaches the back end: casts between integers; saturations to a narrower integer; i32 to and from
// floats; f32 to and from f64; and the other conversions that the target has.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "specializer/optimizer/rules.hpp"
#include "specializer/optimizer/speculation.hpp"

namespace loopsmith::optimizer {
namespace {

bool is_clamp(const Term& t) {
  return (t.is(Op::min) || t.is(Op::max)) && !t.b().varies() && !t.graph().is_deep_in_rules();
}

/// A negative number that fits needs no saturation, but a saturating pack is the cheapest way to narrow it.
bool packs_with_sign(Lane lane, const Term& x) {
  return x.varies() && size_of(lane) < x.size() && x.size() < 8 && x.range.low < 0 && x.fits(lane) &&
         ((x.is(Op::shr) && !is_scaled_word_product(x)) || x.is(Op::dot_words) || x.is(Op::to_int) ||
          x.is(Op::round_int));
}

/// Saturation is monotonic, so it can go first, after which the clamp is narrow or not needed.
Expr clamp_after_saturating(Lane lane, const Term& clamp) {
  return make(clamp.node.op, saturate(lane, clamp.a()), saturate(lane, clamp.b()));
}

/// x >> 32, in 32 bits. A constant that has no lower half is added afterwards, in the narrower lane.
Expr upper_half(const Term& x) {
  if (x.is_by_constant(Op::add) && static_cast<std::uint32_t>(x.b().bits()) == 0) {
    const Term rest = upper_half(x.a());
    return rest + rest.like(x.b().bits() >> 32U);
  }
  const Term half = bit_cast({integer_lane(4, is_signed(x.lane())), 2}, x)[1];
  x.graph().narrow(half.ref(), {std::floor(x.range.low * 0x1p-32), std::floor(x.range.high * 0x1p-32)});
  return half;
}

/// Bounds that are whole numbers commute with rounding, so a final `round` still fuses with the conversion.
template <class Bound>
Expr bounded(const Term& x, Bound bound) {
  return x.is(Op::round) || x.is(Op::trunc) ? make(x.node.op, bound(x.a())) : bound(x);
}

/// A clamp of a rounded number, with the rounding done last. Only the sign of a zero may differ.
Rewrite rounded_last(const Term& t) {
  if (t.rounds()) return t;
  if (!is_clamp(t) || !t.b().is(Op::constant) || t.b().range.nan ||
      std::trunc(t.b().range.low) != t.b().range.high)
    return {};
  const Rewrite inner = t.a().rounds() || is_clamp(t.a()) ? rounded_last(t.a()) : std::nullopt;
  if (!inner || !Term(*inner).rounds()) return {};
  return make(Term(*inner).node.op, make(t.node.op, Term(*inner).a(), t.b()));
}

Expr without_nan(Expr x) { return select(x == x, x, 0); }  // NOLINT(misc-redundant-expression)

/// `x` as an i32 that saturates to the narrower `lane` as `x` converts to it. `to_int` gives the lowest value
/// for what does not fit, which is right for a large negative number, and for NaN if the lane is unsigned.
Expr ready_to_saturate(Lane lane, const Term& whole) {
  const ir::Range all = ir::range_of(lane);
  bool is_ready = true;
  const Expr ready = bounded(whole, [&](Term x) {
    // A clamp to the lane's own bounds is done by the saturation. `max` turns NaN into the lower one.
    if (x.is(Op::min) && !x.a().range.nan && x.b().range.within(all.high, 0x1p62)) x = x.a();
    if (x.is(Op::max) && x.b().range.within(all.low, all.low)) {
      x = x.a();
    } else if (is_signed(lane) && x.range.nan) {
      is_ready = x.range.high < 0x1p31 || !can_guard(x);
      x = without_nan(x);
    }
    return x.range.high < 0x1p30 ? Expr(x) : min(all.high, x);  // min passes a NaN second operand on.
  });
  return is_ready ? make(Op::to_int, ready) : cast(Lane::i32, whole);
}

Expr to_i32_with_fix_ups(const Term& x) {
  const Expr whole = make(Op::to_int, bounded(x, without_nan));
  return x.range.high < 0x1p31 ? whole : select(x >= 0x1p31, INT32_MAX, whole);
}

/// Conversion is monotonic, so the invariant bound of `t`, a min or max, can be applied to the float instead,
/// where it makes fix-ups needless.
Rewrite clamp_before_converting(const Term& t, const Term& x, const Term& bound) {
  if (x.lane() == Lane::f64 ? bound.fits(Lane::i32) : bound.range.within(-0x1p24, 0x1p24)) {
    // NaN converts to 0, and min and max give their second operand for it: the bound, if that wins over 0.
    const bool beats_zero = t.is(Op::min) ? bound.range.high <= 0 : bound.range.low >= 0;
    const bool loses = t.is(Op::min) ? bound.range.low >= 0 : bound.range.high <= 0;
    // Fixing up NaN costs more than the check that a guard makes.
    if (x.range.nan && !beats_zero && can_guard(x)) return {};
    const Expr limit = cast(x.lane(), bound);
    const auto clamped = [&](Expr v) {
      return loses && !beats_zero ? make(t.node.op, limit, v)
                                  : make(t.node.op, beats_zero ? v : without_nan(v), limit);
    };
    return cast(Lane::i32, bounded(x, clamped));
  }
  if (!t.is(Op::min) || !x.range.within(0, HUGE_VAL) || bound.range.low < INT32_MIN) return {};
  // Read as unsigned, an overflow is above every bound.
  const Expr limit = saturate(Lane::i32, bound);
  return cast(Lane::i32, min(cast(Lane::u32, make(Op::to_int, x)), cast(Lane::u32, max(limit, 0)))) +
         min(limit, 0);
}

bool is_in_range(Lane lane, const Term& x) {
  return !x.range.nan && ir::Range{std::trunc(x.range.low), x.range.high}.fits(lane);
}

/// A conversion to u32 or a 64-bit lane, as one that is in range.
Expr saturate_before_converting(Lane lane, const Term& x) {
  const ir::Range all = ir::range_of(lane);
  const double below_top = (all.high + 1) * (x.lane() == Lane::f32 ? 1 - 0x1p-24 : 1 - 0x1p-53);
  const Expr safe = clamp(is_signed(lane) ? without_nan(x) : Expr(x), all.low, below_top);
  return select(x >= all.high + 1, ir::highest_bits(lane), cast(lane, safe));
}

Expr to_u32(const Term& x) {
  const Expr large = x >= 0x1p31;
  const Expr low = cast(Lane::u32, make(Op::to_int, x - select(large, constant(x.lane(), 0x1p31), 0)));
  return select(large, low ^ 0x8000'0000U, low);
}

/// Adding 1.5 * 2^52 leaves each half in the low bits of a double.
Expr to_quadword(const Term& x) {
  const auto bits = [&](Expr half) { return bit_cast(x.node.type.with(Lane::u64), half + 0x1.8p52); };
  const Expr high = floor(trunc(x) * 0x1p-32);
  return bits(high) << 32 | (bits(trunc(x) - high * 0x1p32) & UINT32_MAX);
}

/// Whether it fits the significand of a double, with its sign.
bool is_short_quadword(const Term& x) { return x.range.within(-0x1p51, 0x1p51); }

/// Each half becomes the low bits of a double, 2^52 or 2^84, so that their sum is the only rounding.
Expr quadword_to_double(const Term& x) {
  const Type doubles = x.node.type.with(Lane::f64);
  if (is_short_quadword(x)) return bit_cast(doubles, x + x.like(0x4338'0000'0000'0000)) - 0x1.8p52;
  const std::uint64_t bias = is_signed(x.lane()) ? 0x8000'0000 : 0;
  const Expr high = bit_cast(doubles, cast(Lane::u64, x) >> 32 ^ (0x4530'0000'0000'0000 | bias));
  const Expr low = bit_cast(doubles, (x & UINT32_MAX) | 0x4330'0000'0000'0000);
  return high - (0x1p84 + 0x1p52 + 0x1p32 * static_cast<double>(bias)) + low;
}

/// Past 53 bits, the lowest 11 are folded into one sticky bit so that the double is exact.
Expr quadword_to_float(const Term& x) {
  if (is_short_quadword(x)) return quadword_to_double(x);
  const Expr biased = cast(Lane::u64, x) + (is_signed(x.lane()) ? std::uint64_t{1} << 53U : 0);
  const Expr folded = select((biased >> (is_signed(x.lane()) ? 54 : 53)) == 0, x.like(0), x.like(0x7FF));
  return cast(Lane::f64, (x | ((x & folded) + folded)) & ~folded);
}

Expr from_half(const Term& x) {
  const Type words = x.node.type.with(Lane::u32);
  const Type floats = x.node.type.with(Lane::f32);
  const Expr bits = cast<std::uint32_t>(bit_cast(x.node.type.with(Lane::u16), x));
  const Expr rest = bits & 0x7FFF;
  const Expr normal = (rest << 13) + select(rest >= 0x7C00, 224U << 23U, 112U << 23U);
  const Expr subnormal = bit_cast(words, cast<float>(rest) * 0x1p-24);
  return bit_cast(floats, select(rest < 0x0400, subnormal, normal) | (bits & 0x8000) << 16);
}

Expr to_half(const Term& x) {
  const Type words = x.node.type.with(Lane::i32);
  const Expr size = abs(x);
  const Expr bits = bit_cast(words, size);
  const Expr normal = (bits - (112 << 23) + 0xFFF + (bits >> 13 & 1)) >> 13;
  const Expr finite = select(size < 0x1p-14, make(Op::round_int, size * 0x1p24), normal);
  const Expr rest = select(size < 0x1p16, finite, select(size >= 0x1p16, 0x7C00, 0x7E00));
  return bit_cast(x.node.type.with(Lane::f16),
                  cast<std::uint16_t>(rest | (bit_cast(words, x) >> 16 & 0x8000)));
}

bool truncates(const Term& t) { return is_integer(t.lane()) && t.size() < t.a().size() && t.varies(); }
bool converts(const Term& t) { return t.target().has_conversion(t.a().lane(), t.lane()); }
bool needs_fix_ups(const Term& t) { return is_integer(t.lane()) && !t.target().saturates_conversions(); }
bool builds_float(const Term& t) { return is_float(t.lane()) && !converts(t); }
bool builds_wide_integer(const Term& t) {
  return is_integer(t.lane()) && t.lane() != Lane::i32 && t.target().has_ieee_floats() &&
         (needs_fix_ups(t) || !converts(t));
}
bool builds_in_range(const Term& t) {
  return builds_wide_integer(t) && !converts(t) && is_in_range(t.lane(), t.a());
}

/// A target's own conversion to an unsigned lane gives the highest value for what does not fit.
bool saturates_upwards(const Term& t) { return !is_signed(t.lane()) && converts(t); }

/// Whether `t` converts a float that may not fit, which the target does not do as the language says. It stays
/// a cast until the graph is finished.
bool is_fixed_up(const Term& t) {
  if (!t.is(Op::cast) || !lanes::contains(lanes::floats, t.a().lane())) return false;
  if (t.lane() == Lane::i32) return needs_fix_ups(t);
  return builds_wide_integer(t) && !is_in_range(t.lane(), t.a()) &&
         !(saturates_upwards(t) && t.a().range.within(0, HUGE_VAL));
}

Expr with_fix_ups(const Term& t) {
  if (saturates_upwards(t)) return cast(t.lane(), max(t.a(), 0));
  return t.lane() == Lane::i32 ? to_i32_with_fix_ups(t.a()) : saturate_before_converting(t.lane(), t.a());
}

bool builds_half(const Term& t) {
  return !converts(t) && t.target().has_conversion(Lane::i32, Lane::f32) && t.target().has_ieee_floats();
}

/// The operand whose order the float operation `t` keeps, if the other is a finite constant.
std::optional<Term> ordered_operand(const Term& t) {
  const auto is_number = [](const Term& x) {
    return x.is(Op::constant) && x.range.within(-DBL_MAX, DBL_MAX);
  };
  if (t.rounds() || t.is(Op::to_int) || t.is(Op::round_int)) return t.a();
  if (t.is(Op::min) && is_number(t.a())) return t.b();
  const bool rises =
      t.is(Op::add) || t.is(Op::sub) || t.is(Op::min) || (t.is(Op::mul) && t.b().range.low > 0);
  return rises && is_number(t.b()) ? std::optional(t.a()) : std::nullopt;
}

/// The lower bound under a few operations that keep the order, if there is one.
std::optional<Term> floor_under(const Term& t, int depth = 6) {
  if (t.is_by_constant(Op::max)) return t;
  const std::optional<Term> operand = depth > 0 ? ordered_operand(t) : std::nullopt;
  return operand ? floor_under(*operand, depth - 1) : std::nullopt;
}

/// `t`, with `replacement` for the `floor` under it. Each operation then passes NaN on.
Expr replacing_floor(const Term& t, const Term& floor, Expr replacement) {
  if (t.same_as(floor)) return replacement;
  const Term operand = *ordered_operand(t);
  const Expr inner = replacing_floor(operand, floor, replacement);
  if (t.node.arity() == 1) return t.with(t.node.type, inner);
  return t.is(Op::min) ? min(operand.same_as(t.a()) ? t.b() : t.a(), inner) : make(t.node.op, inner, t.b());
}

// clang-format off
constexpr std::array rules{
  RULE(merge_casts, cast, integers, is_integer(t.lane()) && a.is(Op::cast) && is_integer(a.a().lane()) &&
       (t.size() <= a.size() || !a.range.wrapped), a.a()),
  RULE(extend_saturated, cast, integers, is_integer(t.lane()) && a.is(Op::saturate) && a.a().size() == t.size() &&
       a.size() < t.size() && a.a().range.low >= 0, min(a.a(), ir::highest_bits(a.lane()))),
  RULE(narrow_column, cast, integers, a.is(Op::column) && truncates(t), a.with(t.lane(), std::span<Expr>())),
  RULE(shift_upper_half, cast, quadwords, truncates(t) && a.is_by_constant(Op::shr) && a.b().bits() >= 32 &&
       t.channel_count() == 1, upper_half(a.a()) >> (a.b().bits() - 32)),
  // Quadwords have no saturating pack.
  RULE(truncate_clamp, cast, integers, truncates(t) && a.size() < 8 && is_clamp(a) && a.fits(t.lane()),
       clamp_after_saturating(t.lane(), a)),
  RULE(truncate_by_packing, cast, integers, truncates(t) && packs_with_sign(t.lane(), a),
       saturate(t.lane(), a)),
  RULE(truncate_operands, cast, integers, truncates(t), truncate(t.lane(), a)),

  RULE(saturate_in_range, saturate, integers, a.fits(t.lane()) && !packs_with_sign(t.lane(), a), a),
  RULE(saturate_extension, saturate, integers, !a.unwrapped().same_as(a), saturate(t.lane(), a.unwrapped())),
  RULE(saturate_sign, saturate, integers, t.size() >= a.size(),
       is_signed(a.lane()) ? max(a, 0) : min(a, ir::highest_bits(t.lane()))),
  RULE(saturate_clamp, saturate, integers, is_clamp(a), clamp_after_saturating(t.lane(), a)),

  RULE(round_after_clamping, cast, floats, is_integer(t.lane()) && is_clamp(a), rounded_last(a)),
  // What is negative becomes 0 in an unsigned lane, however it is rounded.
  RULE(needless_floor, cast, floats, is_integer(t.lane()) && a.is(Op::floor) &&
       (!is_signed(t.lane()) || a.range.low >= 0), a.a()),
  RULE(float_to_narrow, cast, floats, is_integer(t.lane()) && t.size() < 4,
       saturate(t.lane(), needs_fix_ups(t) ? ready_to_saturate(t.lane(), a) : cast(Lane::i32, a))),
  RULE(float_in_range, cast, floats,
       is_integer(t.lane()) && a.range.within(is_signed(t.lane()) ? -0x1p31 : 0, 0x1p31 - 1),
       make(Op::to_int, a)),
  RULE(clamp_before_converting, min | max, integers, a.varies() && !b.varies() && is_fixed_up(a.unwrapped()) &&
       a.unwrapped().lane() == Lane::i32, clamp_before_converting(t, a.unwrapped().a(), b)),
  RULE(float_to_quadword, cast, only(Lane::f32), t.size() == 8 && builds_wide_integer(t) && !converts(t),
       cast(Lane::f64, a)),
  RULE(float_to_u32, cast, floats, t.lane() == Lane::u32 && builds_in_range(t), to_u32(a)),
  RULE(double_to_quadword, cast, floats, builds_in_range(t), to_quadword(a)),
  RULE(float_from_i32, cast, integers, is_float(t.lane()) && a.lane() != Lane::i32 && a.fits(Lane::i32),
       cast(Lane::i32, a)),
  RULE(float_from_u32, cast, only(Lane::u32), builds_float(t),
       t.size() == 8 ? bit_cast(t.node.type, cast(Lane::u64, a) | 0x4330'0000'0000'0000) - 0x1p52
                     : cast(t.lane(), a >> 16) * 0x1p16 + cast(t.lane(), a & 0xFFFF)),
  RULE(float_from_quadword, cast, quadwords, builds_float(t),
       t.size() == 8 ? quadword_to_double(a) : quadword_to_float(a)),
  RULE(float_from_half, cast, only(Lane::f16), builds_half(t), from_half(a)),
  RULE(float_to_half, cast, floats, t.lane() == Lane::f16 && builds_half(t), to_half(a)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> conversion_rules = rules;

// In u8(clamp(x, 0, 1) * 255 + 0.5), the pack that narrows the result gives 0 for whatever the lower bound
// would have caught, NaN included.
constinit const SoleUseRule floor_by_saturation{
    .match = [](const Term& t) -> std::optional<ir::Ref> {
      if (!lanes::contains(lanes::only(Lane::u8, Lane::u16), t.lane()) || !needs_fix_ups(t) ||
          !t.target().has_ieee_floats() || (!t.a().is(Op::to_int) && !t.a().is(Op::round_int)) ||
          !t.a().fits(t.lane()))
        return {};
      const std::optional<Term> floor = floor_under(t.a());
      return floor ? std::optional(floor->ref()) : std::nullopt;
    },
    .rewrite = [](const Term& t) -> Rewrite {
      const std::optional<Term> floor = floor_under(t.a());
      if (!floor || !Term(replacing_floor(t.a(), *floor, floor->b())).has_bits(0)) return {};
      return saturate(t.lane(), replacing_floor(t.a(), *floor, floor->a()));
    }};

/// Few numbers are out of range, and the quick conversion shows which: so the fix-ups wait behind a guard.
Rewrite speculate_conversion(const Site& site, Uses) {
  const Term& t = site.now;
  if (!is_fixed_up(t) || !can_speculate(t) || !needs_fix_ups(t) || saturates_upwards(t)) return {};
  const Term x = t.a();
  if (t.lane() == Lane::i32 && x.range.high < 0x1p31) return {};
  Expr quick;
  Expr fails;
  if (t.size() == 4 || t.target().has(Op::to_long, x.lane())) {
    const Term whole = make(t.size() == 4 ? Op::to_int : Op::to_long, x);
    quick = whole;
    fails = whole < whole.like(is_signed(t.lane()) ? ir::top_bit(whole.lane()) + 1 : 0);
  } else {
    // A whole number from -2^51 to 2^51 is in the low bits of its sum with 1.5 * 2^52.
    const Term sum = bit_cast(t.node.type.with(Lane::i64), trunc(x) + 0x1.8p52);
    quick = sum - sum.like(ir::float_bits(Lane::f64, 0x1.8p52));
    fails = ~(is_signed(t.lane()) ? abs(x) < 0x1p50 : (0 <= x) & (x < 0x1p50));
  }
  return speculated(cast(t.lane(), quick), fails, with_fix_ups(t));
}

Rewrite fix_up_conversion(const Site& site, Uses) {
  return is_fixed_up(site.now) ? Rewrite(with_fix_ups(site.now)) : std::nullopt;
}

}  // namespace loopsmith::optimizer
