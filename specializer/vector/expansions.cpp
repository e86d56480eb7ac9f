#include "specializer/vector/expansions.hpp"

namespace loopsmith::vector {
namespace {

Vec rotated_left(Vec a, Vec count) {
  const Vec x = a.as_unsigned();
  if (const std::optional<std::uint64_t> bits = a.selector->splat_bits(count)) {
    const int left = static_cast<int>(*bits % a.width());
    return left == 0 ? a : (x << left | x >> (a.width() - left)).as(a.lane);
  }
  const Vec left = count.as_unsigned() & (a.width() - 1);
  return (apply(Op::shl, x, left) | apply(Op::shr, x, left.like(a.width()) - left)).as(a.lane);
}

Vec extreme(Op op, Vec a, Vec b) {
  if (!is_signed(a.lane) && a.size() <= 2) {
    const Vec excess = apply(Op::sub_sat, a, b);
    return op == Op::min ? a - excess : b + excess;
  }
  if (op == Op::max && a.selector->splat_bits(b) == 0)
    return is_signed(a.lane) ? apply(Op::and_not, sign_of(a), a) : a;
  return op == Op::min ? select(a < b, a, b) : select(a < b, b, a);
}

Vec saturating(Op op, Vec a, Vec b) {
  if (!is_signed(a.lane)) return op == Op::add_sat ? apply(Op::min, a, ~b) + b : apply(Op::max, a, b) - b;
  const Vec wrapped = op == Op::add_sat ? a + b : a - b;
  // It has overflowed if it moved against the sign of `b`. Ternary logic tells that from the signs alone.
  const bool compares = a.size() < 8 && !a.selector->has_masks();
  const Vec overflow = compares ? (op == Op::add_sat ? wrapped < a : a < wrapped) ^ b
                                : (a ^ wrapped) & (op == Op::add_sat ? b ^ wrapped : a ^ b);
  return select(sign_of(overflow), sign_of(a) ^ ir::highest_bits(a.lane), wrapped);
}

}  // namespace

Vec sign_of(Vec x) { return (x.as_signed() >> (x.width() - 1)).as(x.lane); }

Vec high_product_by_other_sign(Vec a, Vec b) {
  const Lane lane = a.lane;
  // Reading an operand with the other signedness changes the high half by the other operand.
  const std::optional<std::uint64_t> bits = a.selector->splat_bits(b);
  const Vec change = bits && *bits < ir::top_bit(lane) ? sign_of(a) & b : (sign_of(a) & b) + (sign_of(b) & a);
  const Lane other = integer_lane(a.size(), !is_signed(lane));
  return apply(is_signed(lane) ? Op::sub : Op::add, apply(Op::mul_high, a.as(other), b.as(other)).as(lane),
               change);
}

Vec high_product_in_halves(Vec a, Vec b, Vec (*multiply)(Vec, Vec)) {
  const Vec first = multiply(a >> 32, b) + (multiply(a, b) >> 32);
  const Vec second = multiply(a, b >> 32) + (first & UINT32_MAX);
  return multiply(a >> 32, b >> 32) + (first >> 32) + (second >> 32);
}

Vec expand(Op op, Vec a, Vec b) {
  switch (op) {
    case Op::mul_round: {
      const Vec halves = (a * b).as_unsigned() >> (a.width() - 2);
      return (apply(Op::mul_high, a, b) << 1) + ((halves + halves.like(1)) >> 1).as(a.lane);
    }
    case Op::abs: return is_signed(a.lane) ? (a ^ sign_of(a)) - sign_of(a) : a;
    case Op::min:
    case Op::max: return extreme(op, a, b);
    case Op::rotl: return rotated_left(a, b);
    case Op::rotr: return apply(Op::rotl, a, b.like(0) - b);
    case Op::add_sat:
    case Op::sub_sat: return saturating(op, a, b);
    case Op::average:
      // Signed bytes have no shift, but with their top bits flipped they are in the order of unsigned ones.
      if (a.lane == Lane::i8 && a.selector->has(op, Lane::u8))
        return apply(op, (a ^ 0x80).as_unsigned(), (b ^ 0x80).as_unsigned()).as(a.lane) ^ 0x80;
      return (a | b) - ((a ^ b) >> 1);
    case Op::abs_diff:
      if (!is_signed(a.lane) && a.size() <= 2) return apply(Op::sub_sat, a, b) | apply(Op::sub_sat, b, a);
      return apply(Op::max, a, b) - apply(Op::min, a, b);
    default: a.selector->refuse(info(op).name, a.lane);
  }
}

}  // namespace loopsmith::vector
