// What reaches the back end: casts between integers; saturations to a narrower integer; i32 to and from
// floats; f32 to and from f64; and the other conversions that the target has.
#include <cmath>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

bool is_clamp(const Term& t) {
  return (t.is(Op::min) || t.is(Op::max)) && !t.b().node.varying && !t.graph().is_deep_in_rules();
}

/// A negative number that fits needs no saturation, but the instruction that does it is the cheapest to
/// narrow it.
bool packs_with_sign(Lane lane, const Term& x) {
  return x.node.varying && size_of(lane) < x.size() && x.size() < 8 && x.range.low < 0 && x.fits(lane) &&
         (x.is(Op::shr) || x.is(Op::to_int) || x.is(Op::round_int));
}

/// Saturation is monotonic, so it can go first, after which the clamp is narrow or not needed.
Expr clamp_after_saturating(Lane lane, const Term& clamp) {
  return make(clamp.node.op, saturate(lane, clamp.a()), saturate(lane, clamp.b()));
}

/// A constant that has no lower half, as for rounding, is added afterwards.
Expr upper_half(const Term& x) {
  if (x.is(Op::add) && x.b().is(Op::constant) && static_cast<std::uint32_t>(x.b().node.payload) == 0) {
    const Term rest = upper_half(x.a());
    return rest + rest.like(x.b().node.payload >> 32U);
  }
  const Term half = bit_cast({integer_lane(4, is_signed(x.lane())), 2}, x)[1];
  x.graph().narrow(half.ref(), {std::floor(x.range.low * 0x1p-32), std::floor(x.range.high * 0x1p-32)});
  return half;
}

Rewrite cast_integer(Lane lane, const Term& x) {
  if (x.is(Op::cast) && is_integer(x.a().lane()) && (size_of(lane) <= x.size() || !x.range.wrapped)) {
    return cast(lane, x.a());
  }
  if (size_of(lane) >= x.size() || !x.node.varying) return std::nullopt;
  if (x.is(Op::column)) return x.with(lane, {});
  // Of a quadword shifted right by 32 or more, only the upper half is needed.
  if (x.is(Op::shr) && x.size() == 8 && x.channel_count() == 1 && x.b().is(Op::constant) &&
      x.b().node.payload >= 32) {
    return cast(lane, upper_half(x.a()) >> (x.b().node.payload - 32));
  }
  if (is_clamp(x) && x.fits(lane)) return clamp_after_saturating(lane, x);
  if (packs_with_sign(lane, x)) return saturate(lane, x);
  return truncate(lane, x);
}

Rewrite saturate_integer(Lane lane, const Term& wide) {
  if (wide.fits(lane)) return packs_with_sign(lane, wide) ? std::nullopt : Rewrite(cast(lane, wide));
  const Term x = wide.unwrapped();
  if (!x.same_as(wide)) return saturate(lane, x);
  if (const Rewrite lifted = lift_saturation(lane, x)) return lifted;
  if (size_of(lane) < x.size()) return is_clamp(x) ? Rewrite(clamp_after_saturating(lane, x)) : std::nullopt;
  return cast(lane, is_signed(x.lane()) ? max(x, 0) : min(x, ir::highest_bits(lane)));
}

/// Bounds that are whole numbers commute with rounding, so a final `round` still fuses with the conversion.
template <class Bound>
Expr bounded(const Term& x, Bound bound) {
  return x.is(Op::round) || x.is(Op::trunc) ? make(x.node.op, bound(x.a())) : bound(x);
}

Expr without_nan(Expr x) { return select(x == x, x, 0); }  // NOLINT(misc-redundant-expression)

/// What to convert to i32 so that saturating it to the narrower `lane` converts `x`. Whatever does not fit 32
/// bits becomes the lowest value, which is right for a large negative number, and for NaN if the lane is
/// unsigned.
Expr ready_to_saturate(Lane lane, Term x) {
  const ir::Range all = ir::range_of(lane);
  // A clamp to the lane's own bounds is done by the saturation. `max` turns NaN into the lower one.
  if (x.is(Op::min) && !x.a().range.nan && x.b().range.within(all.high, 0x1p62)) x = x.a();
  if (x.is(Op::max) && x.b().range.within(all.low, all.low)) {
    x = x.a();
  } else if (is_signed(lane)) {
    x = without_nan(x);
  }
  return x.range.high < 0x1p30 ? Expr(x) : min(all.high, x);  // min passes a NaN second operand on.
}

Rewrite float_to_integer(Lane lane, const Term& x) {
  const double past_top = ir::range_of(lane).high + 1;
  if (size_of(lane) < 4) {
    return saturate(lane,
                    make(Op::to_int, bounded(x, [&](const Term& v) { return ready_to_saturate(lane, v); })));
  }
  if (x.range.within(is_signed(lane) ? -0x1p31 : 0, 0x1p31 - 1)) return cast(lane, make(Op::to_int, x));
  if (lane == Lane::i32) return select(x >= past_top, INT32_MAX, make(Op::to_int, bounded(x, without_nan)));

  const double bottom = ir::range_of(lane).low;
  const bool in_range = x.range.within(bottom, past_top) && x.range.high < past_top;
  if (!x.target().has_ieee_floats()) return std::nullopt;
  if (size_of(lane) == 8 && x.lane() == Lane::f32) return cast(lane, cast<double>(x));
  if (!in_range) {
    const double below_top = x.lane() == Lane::f32 ? past_top * (1 - 0x1p-24) : past_top * (1 - 0x1p-53);
    const Expr safe = clamp(is_signed(lane) ? without_nan(x) : Expr(x), bottom, below_top);
    return select(x >= past_top, ir::highest_bits(lane), cast(lane, safe));
  }
  if (x.target().has_conversion(x.lane(), lane)) return std::nullopt;
  if (lane == Lane::u32) {
    const Expr large = x >= 0x1p31;
    const Expr low = cast<std::uint32_t>(make(Op::to_int, x - select(large, constant(x.lane(), 0x1p31), 0)));
    return select(large, low ^ 0x8000'0000U, low);
  }
  const Expr whole = trunc(x);
  const Expr high = floor(whole * 0x1p-32);
  const Expr high_bits = cast<std::uint32_t>(cast(integer_lane(4, is_signed(lane)), high));
  return cast(lane, make(Op::join, cast<std::uint32_t>(whole - high * 0x1p32), high_bits));
}

Rewrite integer_to_float(Lane lane, const Term& x) {
  if (x.lane() == Lane::i32) return std::nullopt;
  if (x.fits(Lane::i32)) return cast(lane, cast<std::int32_t>(x));
  if (x.target().has_conversion(x.lane(), lane)) return std::nullopt;

  // In each case the parts convert exactly, so that their sum is the only rounding.
  if (x.lane() == Lane::u32) {
    if (lane == Lane::f64) return cast<double>(cast<std::int32_t>(x ^ 0x8000'0000U)) + 0x1p31;
    return cast<float>(x >> 16) * 0x1p16 + cast<float>(x & 0xFFFF);
  }
  if (lane == Lane::f64) {
    const Expr high = cast(integer_lane(4, is_signed(x.lane())), cast<std::uint64_t>(x) >> 32);
    return cast<double>(high) * 0x1p32 + cast<double>(cast<std::uint32_t>(x));
  }
  // Past 53 bits, the lowest 11 are folded into one sticky bit so that the double is exact.
  const Expr sticky = (x | ((x & 0x7FF) + 0x7FF)) & ~0x7FF;
  return cast<float>(cast<double>(select(abs(cast<double>(x)) < 0x1p53, x, sticky)));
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

}  // namespace

Rewrite convert(const Term& t) {
  const Term x = t.a();
  const Lane lane = t.lane();
  if (t.is(Op::saturate)) return saturate_integer(lane, x);
  if (is_integer(lane)) return is_integer(x.lane()) ? cast_integer(lane, x) : float_to_integer(lane, x);
  if (is_integer(x.lane())) return integer_to_float(lane, x);
  if (lane == Lane::f32 && x.lane() == Lane::f64 && x.is(Op::cast) && x.a().lane() == Lane::f32) return x.a();
  if (t.target().has_conversion(x.lane(), lane) || !t.target().has_conversion(Lane::i32, Lane::f32) ||
      !t.target().has_ieee_floats())
    return std::nullopt;
  if (x.lane() == Lane::f16) return from_half(x);
  return lane == Lane::f16 ? Rewrite(to_half(x)) : std::nullopt;
}

}  // namespace loopsmith::optimizer
