// Patterns match on numbers, not lanes: they look through extensions, and only at operations that did not
// wrap.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// Whether `t` is to be had in `lane` without work.
bool available_in(Lane lane, const Term& t) { return t.fits(lane) && t.is_free_in(size_of(lane)); }

struct Sum {
  Term rest;
  std::int64_t constant;
};

/// `t` as something plus a constant, which may be zero.
Sum split_constant(const Term& whole) {
  const Term t = whole.unwrapped();
  if (!t.is_exact(Op::add) || !t.b().integer()) return {t, 0};
  return {t.a().unwrapped(), *t.b().integer()};
}

/// a * b / 2^shift as a fraction of 2^wanted, by shifting a factor that does not vary.
template <class Multiply>
Rewrite scaled_product(Lane lane, const Term& product, int shift, int wanted, Multiply multiply) {
  const Term a = product.a();
  const Term b = product.b();
  if (!available_in(lane, a) || !available_in(lane, b)) return std::nullopt;
  if (shift == wanted) return multiply(cast(lane, a), cast(lane, b));
  const auto scale = static_cast<double>(std::uint64_t{1} << (wanted - shift));
  if (b.node.varying || !ir::Range{b.range.low * scale, b.range.high * scale}.fits(lane)) return std::nullopt;
  return multiply(cast(lane, a), cast(lane, b) << (wanted - shift));
}

/// Appends the terms of a sum of loaded bytes. False if it is something else, or has more than four.
bool collect_bytes(const Term& whole, std::vector<Expr>& terms, int depth = 0) {
  const Term t = whole.unwrapped();
  if (t.is_exact(Op::add))
    return depth < 3 && collect_bytes(t.a(), terms, depth + 1) && collect_bytes(t.b(), terms, depth + 1);
  terms.push_back(t);
  return t.is(Op::load) && t.lane() == Lane::u8;
}

/// (a + b + c + d + 2) / 4. The average of two averages is one too high if it and one of them were rounded
/// up.
Rewrite average_of_four(const Term& sum) {
  std::vector<Expr> x;
  if (!collect_bytes(sum, x) || x.size() != 4) return std::nullopt;
  std::ranges::sort(x, {}, [](const Term& t) { return t.ref(); });
  const Expr first = average(x[0], x[1]);
  const Expr second = average(x[2], x[3]);
  const Expr either = (x[0] ^ x[1]) | (x[2] ^ x[3]);
  const Expr excess = (first ^ second) & 1 & either;
  return average(first, second) - excess;
}

Rewrite lift_shift(const Term& t, int shift) {
  const auto [rest, constant] = split_constant(t.a());
  if (shift == 1 && constant == 1 && rest.is_exact(Op::add)) {
    for (const Lane lane : {Lane::u8, Lane::u16}) {
      if (available_in(lane, rest.a()) && available_in(lane, rest.b())) {
        return average(cast(lane, rest.a()), cast(lane, rest.b()));
      }
    }
  }
  if (shift == 2 && constant == 2) {
    if (const Rewrite mean = average_of_four(rest)) return mean;
  }
  if (!rest.is_exact(Op::mul)) return std::nullopt;
  if (constant == 0) {
    for (const Lane lane : {Lane::i16, Lane::u16, Lane::i32, Lane::u32}) {
      const int width = ir::width_of(lane);
      if (size_of(lane) > rest.size() || (size_of(lane) == 4 && rest.size() == 4)) break;
      const auto high = [&](Expr a, Expr b) { return mul_high(a, b) >> std::max(shift - width, 0); };
      if (const Rewrite lifted = scaled_product(lane, rest, std::min(shift, width), width, high))
        return lifted;
    }
  }
  if (shift <= 15 && constant == 1 << (shift - 1) && t.fits(Lane::i16) &&
      t.target().has(Op::mul_round, Lane::i16)) {
    const auto rounded = [](Expr a, Expr b) { return mul_round(a, b); };
    if (const Rewrite lifted = scaled_product(Lane::i16, rest, shift, 15, rounded)) return lifted;
  }
  return shift < 32 ? exact_multiplier(t.a(), std::int64_t{1} << shift) : std::nullopt;
}

Rewrite lift_difference(const Term& difference) {
  if (!difference.is_exact(Op::sub)) return std::nullopt;
  for (const Lane lane : {Lane::u8, Lane::u16, Lane::i16}) {
    if (size_of(lane) < difference.size() && available_in(lane, difference.a()) &&
        available_in(lane, difference.b())) {
      return abs_diff(cast(lane, difference.a()), cast(lane, difference.b()));
    }
  }
  return std::nullopt;
}

/// Whether `t` adds up bytes, and no more of them than `budget`.
bool is_sum_of_bytes(const Term& whole, int& budget) {
  const Term t = whole.unwrapped();
  if (available_in(Lane::u8, t)) return true;
  if (--budget <= 0) return false;
  return t.is_exact(Op::add) && is_sum_of_bytes(t.a(), budget) && is_sum_of_bytes(t.b(), budget);
}

bool is_sum_of_bytes(const Term& t) {
  int budget = 32;
  return !available_in(Lane::u8, t) && is_sum_of_bytes(t, budget);
}

/// min(t, 255) of a sum of bytes.
Expr saturating_sum(const Term& whole) {
  const Term t = whole.unwrapped();
  if (available_in(Lane::u8, t)) return cast(Lane::u8, t);
  const Expr first = saturating_sum(t.a());
  return add_sat(first, saturating_sum(t.b()));
}

/// x << n | x >> (width - n), the first being a product by now.
Rewrite lift_rotation(const Term& left, const Term& right) {
  if (is_signed(left.lane()) || !left.is(Op::mul) || !right.is(Op::shr) || !left.a().same_as(right.a()) ||
      !left.b().is(Op::constant) || !std::has_single_bit(left.b().node.payload)) {
    return std::nullopt;
  }
  const int count = std::countr_zero(left.b().node.payload);
  return right.b().has_bits(left.width() - count) ? Rewrite(rotl(left.a(), count)) : std::nullopt;
}

/// Without the rounding multiply, a factor with two bits to spare lets the high half hold all that matters.
Rewrite by_high_product(const Term& t) {
  if (t.lane() != Lane::i16 || t.target().cost(Op::mul_round, Lane::i16) <= 3) return std::nullopt;
  for (const int i : {1, 0}) {
    if (!t.operand(i).range.within(-0x2000, 0x1FFF)) continue;
    const Term halves = mul_high(t.operand(1 - i), t.operand(i) * 4);
    return halves.range.low >= 0 ? average(halves, 0) : (halves + 1) >> 1;
  }
  return std::nullopt;
}

Rewrite lift_any(const Term& t) {
  switch (t.node.op) {
    case Op::shr:
      return t.b().is(Op::constant) ? lift_shift(t, static_cast<int>(t.b().node.payload)) : std::nullopt;
    case Op::abs: {
      const Term x = t.a().unwrapped();
      if (const Rewrite difference = lift_difference(x)) return difference;
      // The one magnitude that wraps is right again when read as unsigned.
      return x.size() < t.size() && is_signed(x.lane()) ? Rewrite(cast(ir::unsigned_of(x.lane()), abs(x)))
                                                        : std::nullopt;
    }
    case Op::mul_round: return by_high_product(t);
    case Op::bit_or:
      if (const Rewrite rotation = lift_rotation(t.a(), t.b())) return rotation;
      return lift_rotation(t.b(), t.a());
    case Op::min:
    case Op::max:
      // A clamp at the bound of a narrower lane is a saturation to it.
      for (const Lane lane : {Lane::u8, Lane::i8, Lane::i16, Lane::u16}) {
        const ir::Range all = ir::range_of(lane);
        const auto bound = static_cast<std::int64_t>(t.is(Op::min) ? all.high : all.low);
        if (t.b().integer() == bound && t.range.fits(lane)) return lift_saturation(lane, t.a().unwrapped());
      }
      return std::nullopt;
    default: return std::nullopt;
  }
}

/// The multiplier m, if any, with (x * m + 2^14) >> 15 == (x * factor + offset) / divisor for x in 0 to
/// `most`.
std::optional<std::int64_t> find_multiplier(std::int64_t most, std::int64_t factor, std::int64_t offset,
                                            std::int64_t divisor) {
  if (factor < 0 || factor > divisor || offset < 0 || offset >= divisor) return std::nullopt;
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
    if (low > high) return std::nullopt;
  }
  return low;
}

}  // namespace

Rewrite lift(const Term& t) {
  if (!t.node.varying || !is_integer(t.lane())) return std::nullopt;
  const Rewrite lifted = lift_any(t);
  return lifted ? Rewrite(cast(t.lane(), *lifted)) : std::nullopt;
}

Rewrite lift_saturation(Lane lane, const Term& t) {
  if (lane == Lane::u8 && is_sum_of_bytes(t)) return saturating_sum(t);
  if (size_of(lane) > 2 || size_of(lane) >= t.size() || (!t.is_exact(Op::add) && !t.is_exact(Op::sub)) ||
      !available_in(lane, t.a())) {
    return std::nullopt;
  }
  const Term b = t.b();
  if (available_in(lane, b))
    return make(t.is(Op::add) ? Op::add_sat : Op::sub_sat, cast(lane, t.a()), cast(lane, b));
  if (b.node.varying) return std::nullopt;
  // An offset that may have either sign: one of the two operations then does nothing.
  const double most = ir::range_of(lane).high;
  if (is_signed(lane) || !is_signed(t.lane()) || !b.range.within(-0x7F00, 0x7F00)) return std::nullopt;
  const Expr offset = t.is(Op::add) ? Expr(b) : -b;
  const auto part = [&](Expr amount) { return cast(lane, clamp(amount, 0, std::min(most, 32767.0))); };
  return sub_sat(add_sat(cast(lane, t.a()), part(offset)), part(-offset));
}

Rewrite lift_comparison(const Term& t) {
  if (!t.node.varying || !is_integer(t.a().lane())) return std::nullopt;
  for (const int side : {0, 1}) {
    const Term bound = t.operand(1 - side);
    if (!bound.range.within(0, 254) || !bound.is_free_in(1) || !is_sum_of_bytes(t.operand(side))) continue;
    std::array<Expr, 2> bytes;
    bytes[side] = saturating_sum(t.operand(side));
    bytes[1 - side] = cast(Lane::u8, bound);
    return t.with(t.node.type, bytes);
  }
  return std::nullopt;
}

Rewrite exact_multiplier(const Term& dividend, std::int64_t divisor) {
  constexpr double most_inputs = 1023;
  const auto [product, offset] = split_constant(dividend);
  if (!dividend.target().has(Op::mul_round, Lane::i16) || !product.is_exact(Op::mul) || divisor > INT32_MAX)
    return std::nullopt;
  const Term x = product.a();
  const Term factor = product.b();
  if (!factor.node.is_constant() || !factor.range.within(0, INT32_MAX) || !x.range.within(0, most_inputs) ||
      !x.is_free_in(2)) {
    return std::nullopt;
  }
  ir::Graph& graph = x.graph();
  const int count = factor.is(Op::constant) ? 1 : factor.channel_count();
  std::array<std::uint64_t, max_channels> multipliers{};
  for (int c = 0; c < count; ++c) {
    const std::optional<std::int64_t> found = find_multiplier(
        static_cast<std::int64_t>(x.range.high),
        static_cast<std::int64_t>(graph.program().constant_bits(factor.node, c)), offset, divisor);
    if (!found) return std::nullopt;
    multipliers[c] = *found;
  }
  const Type words = x.node.type.with(Lane::i16);
  return mul_round(cast(Lane::i16, x),
                   graph.expr(graph.constant(words, std::span(multipliers).first(count))));
}

}  // namespace loopsmith::optimizer
