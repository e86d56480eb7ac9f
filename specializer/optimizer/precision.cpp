// Floating-point work that gives the same result in narrower lanes: doubles that hold floats, and floats that
// hold small integers or short binary fractions.
#include <algorithm>
#include <cmath>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// Narrow integers are added or multiplied before they are converted, if no float would have to round.
Rewrite before_converting(const Term& t, const Term& x, const Term& y) {
  const bool may_give_minus_zero = t.is(Op::mul) && (x.range.low < 0 || y.range.low < 0);
  const double most = t.is(Op::mul) ? x.extent() * y.extent() : x.extent() + y.extent();
  if (may_give_minus_zero || most >= (t.lane() == Lane::f64 ? 0x1p31 : 0x1p24) || x.same_as(y) ||
      2 * std::max(x.unwrapped().size(), y.unwrapped().size()) > t.size())
    return {};
  return make(t.node.op, cast(Lane::i32, x), cast(Lane::i32, y));
}

/// An unsigned extension of a negative number is free in narrow lanes too, but is not that number.
bool is_narrow_integer(const Term& t) { return t.is_free_in(2) && t.extent() < INT32_MAX; }

/// value / 2^shift.
struct FixedPoint {
  Term value;
  int shift = 0;

  [[nodiscard]] Expr with_shift(int larger) const { return value << (larger - shift); }

  /// As `floor`, `ceil`, `trunc` or `round` does it. The last takes a tie to the even number.
  [[nodiscard]] Expr rounded(Op op) const {
    if (shift == 0 || op == Op::trunc) return value / (1 << shift);
    if (op == Op::round) return (value + (value >> shift & 1) + ((1 << (shift - 1)) - 1)) >> shift;
    return (value + (op == Op::ceil ? (1 << shift) - 1 : 0)) >> shift;
  }
};

constexpr int longest_fraction = 8;

std::optional<FixedPoint> fixed_constant(const Term& t) {
  for (int shift = 0; shift <= longest_fraction && t.extent() < 0x1p16; ++shift) {
    const double scaled = std::ldexp(ir::number_of(t.lane(), t.bits()), shift);
    if (scaled == std::trunc(scaled))
      return FixedPoint{constant(t.node.type.with(Lane::i32), static_cast<int>(scaled)), shift};
  }
  return {};
}

/// `t` in integers, if every value on the way to it fits 16 bits. No float then had to round.
std::optional<FixedPoint> fixed_point_of(const Term& t, int& budget) {
  const auto if_narrow = [](const Term& value, int shift) {
    const bool fits = (value.fits(Lane::i16) || value.fits(Lane::u16)) && shift <= longest_fraction;
    return fits ? std::optional(FixedPoint{value, shift}) : std::nullopt;
  };
  if (t.is(Op::constant)) return fixed_constant(t);
  if (t.is_whole()) return is_narrow_integer(t.a()) ? if_narrow(cast(Lane::i32, t.a()), 0) : std::nullopt;
  const bool is_unary = t.is(Op::abs) || t.is(Op::neg) || t.rounds();
  if ((!is_unary && !t.is(Op::add) && !t.is(Op::sub) && !t.is(Op::mul) && !t.is(Op::min) && !t.is(Op::max)) ||
      t.extent() > 0x1p16 || --budget < 0)
    return {};
  // A constant comes last, and is the likeliest not to suit.
  const std::optional<FixedPoint> y = fixed_point_of(t.operand(t.node.arity() - 1), budget);
  if (!y) return {};
  if (is_unary)
    return t.rounds() ? if_narrow(y->rounded(t.node.op), 0) : if_narrow(make(t.node.op, y->value), y->shift);
  const std::optional<FixedPoint> x = fixed_point_of(t.a(), budget);
  if (!x) return {};
  if (t.is(Op::mul))
    return x->value.extent() * y->value.extent() > 0x1p16
               ? std::nullopt
               : if_narrow(x->value * y->value, x->shift + y->shift);
  const int shift = std::max(x->shift, y->shift);
  return x->value.extent() + y->value.extent() > 0x1p22
             ? std::nullopt
             : if_narrow(make(t.node.op, x->with_shift(shift), y->with_shift(shift)), shift);
}

Rewrite in_fixed_point(Lane lane, const Term& x) {
  int budget = 24;  // Operations, so that compile time stays linear.
  const std::optional<FixedPoint> fixed = fixed_point_of(x, budget);
  if (!fixed) return {};
  // What is negative saturates to 0 however it is rounded.
  return saturate(lane, fixed->rounded(is_signed(lane) ? Op::trunc : Op::floor));
}

/// An integer of up to 32 bits is compared with an invariant float by way of the next whole number. That is
/// wrong only if the float is NaN or beyond the lane, and then the answer is the same for every integer.
Expr compare_as_integers(const Term& t, int side) {
  const Term converted = t.operand(side);
  const Term bound = t.operand(1 - side);
  const auto compare = [&](Expr a, Expr b) {
    return side == 0 ? make(t.node.op, a, b) : make(t.node.op, b, a);
  };
  const Lane lane = converted.a().fits(Lane::i32) ? Lane::i32 : Lane::u32;
  const Expr whole = cast(lane, (side == 0) == t.is(Op::lt) ? ceil(bound) : floor(bound));
  const auto [least, most] = std::pair(converted.a().range.low, converted.a().range.high);
  const Expr result = compare(cast(lane, converted.a()), whole) &
                      compare(constant(bound.node.type, side == 0 ? least : most), bound);
  if (t.is(Op::le) || converted.extent() < INT32_MAX) return result;
  return result | compare(constant(bound.node.type, side == 0 ? most : least), bound);
}

bool is_narrow_whole(const Term& t) { return t.varies() && t.is_whole() && is_narrow_integer(t.a()); }
bool is_wider_than_its_integer(const Term& t) {
  return t.is_whole() && t.a().is_free_in(t.size() / 2) && (t.a().fits(Lane::i32) || t.a().fits(Lane::u32));
}

/// Whether `t` gives a float of floats, in whichever precision it is done.
bool never_rounds(const Term& t) {
  return t.rounds() || t.is(Op::min) || t.is(Op::max) || t.is(Op::abs) || t.is(Op::neg);
}

bool is_normal_float(double value) { return std::abs(value) > 0x1p-126 && std::abs(value) < 0x1p127; }

/// Whether the double `t` is a float too, at no cost. Rounding keeps the order, so if `t` is only to be
/// rounded, the bounds that it is clamped to can be rounded first.
bool holds_float(const Term& t, bool is_rounded = false, int depth = 0) {
  if (t.is(Op::constant)) {
    const double value = ir::number_of(Lane::f64, t.bits());
    return value == 0 || (is_normal_float(value) && (is_rounded || static_cast<float>(value) == value));
  }
  if (t.is(Op::cast)) return t.a().lane() == Lane::f32 || (t.is_whole() && t.extent() <= 0x1p24);
  const auto holds = [&](int i) { return holds_float(t.operand(i), is_rounded && !t.rounds(), depth + 1); };
  return never_rounds(t) && depth < 4 && holds(0) && (t.node.arity() == 1 || holds(1));
}

/// A double has more than twice the digits of a float, so one operation rounds the same by way of either.
Rewrite in_single_precision(const Term& t) {
  // Rounding to nearest takes no notice of the sign.
  if ((t.is(Op::abs) || t.is(Op::neg)) && !t.a().is(Op::abs) && !t.a().is(Op::neg)) {
    if (const Rewrite inner = in_single_precision(t.a())) return make(t.node.op, *inner);
  }
  const bool rounds_alike =
      t.is(Op::add) || t.is(Op::sub) || t.is(Op::mul) || t.is(Op::div) || t.is(Op::sqrt);
  if (!rounds_alike && !never_rounds(t) && t.lane() != Lane::boolean) return {};
  for (int i = 0; i < t.node.arity(); ++i) {
    if (!holds_float(t.operand(i), never_rounds(t) && !t.rounds())) return {};
  }
  std::array<Expr, 2> operands;
  for (int i = 0; i < t.node.arity(); ++i) operands[i] = cast(Lane::f32, t.operand(i));
  return t.with(t.node.type.with(info(t.node.op).result(Lane::f32)),
                std::span(operands).first(t.node.arity()));
}

// clang-format off
constexpr std::array rules{
  RULE(integer_round_trip, cast | to_int | round_int, floats, is_integer(t.lane()) && a.is_whole(), saturate(t.lane(), a.a())),
  RULE(fixed_point, cast, floats, is_integer(t.lane()) && t.varies(), in_fixed_point(t.lane(), a)),
  RULE(float_round_trip, cast, only(Lane::f64), t.lane() == Lane::f32 && a.is(Op::cast) &&
       (a.a().lane() == Lane::f32 || (a.is_whole() && a.a().fits(Lane::i32))), a.a()),
  RULE(single_precision, cast, only(Lane::f64), t.lane() == Lane::f32 && t.target().has_ieee_floats(),
       in_single_precision(a)),
  RULE(compare_in_single_precision, eq | ne | lt | le, only(Lane::f64), t.target().has_ieee_floats(),
       in_single_precision(t)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> precision_rules = rules;

/// Narrow integers are added, multiplied or compared as they are, unless something else needs them as floats.
Rewriter postpone_conversions(ir::Graph& graph, Uses uses) {
  std::vector<std::uint32_t> other_uses(uses.begin(), uses.end());
  const auto is_candidate = [](const Term& t) {
    if (t.is(Op::lt) || t.is(Op::le))
      return t.a().varies() != t.b().varies() && is_wider_than_its_integer(t.a().varies() ? t.a() : t.b());
    return (t.is(Op::add) || t.is(Op::sub) || t.is(Op::mul)) && is_narrow_whole(t.a()) &&
           is_narrow_whole(t.b());
  };
  bool has_any = false;
  for (ir::Ref ref = 0; ref < uses.size(); ++ref) {
    const ir::Node& node = graph[ref];
    if (uses[ref] == 0 || node.arity() != 2 || !is_float(graph[node.operands[0]].type.lane) ||
        !is_candidate({graph, ref}))
      continue;
    has_any = true;
    for (const ir::Ref input : node.inputs()) --other_uses[input];
  }
  if (!has_any) return {};
  return [=, others = std::move(other_uses)](const Site& site) -> Rewrite {
    const Term& t = site.now;
    if (!is_candidate(t)) return {};
    const Term original(t.graph(), site.original);
    // An operand that has only just become a conversion has no other use as one.
    const auto is_spared = [&](int i) {
      return !t.operand(i).varies() || original.node.arity() != 2 || !original.operand(i).is(Op::cast) ||
             others[original.node.operands[i]] == 0 || !is_candidate(original);
    };
    if (!is_spared(0) || !is_spared(1)) return {};
    return t.lane() == Lane::boolean ? compare_as_integers(t, t.a().varies() ? 0 : 1)
                                     : before_converting(t, t.a().a(), t.b().a());
  };
}

}  // namespace loopsmith::optimizer
