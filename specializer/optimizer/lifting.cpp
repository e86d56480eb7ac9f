// Means, distances and rotations that are written with simpler operations, often in wider lanes.
#include <algorithm>
#include <cmath>
#include <vector>

#include "specializer/optimizer/lifting.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr std::array narrow_lanes{Lane::u8, Lane::i8, Lane::u16, Lane::i16, Lane::u32, Lane::i32};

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
  RULE(abs_by_sign, sub | bit_xor, integers, t.varies(), abs_by_sign(t)),
  RULE(rotation, bit_or, integers, t.varies() && (is_rotation(a, b) || is_rotation(b, a)),
       rotr(a.a(), (a.is(Op::shr) ? a : b).b())),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> lifting_rules = rules;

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
