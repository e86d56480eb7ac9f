// Operations that a tier lacks, written with those it has. Expansions may use each other.
#include <bit>

#include "specializer/targets/x86/selector.hpp"
#include "specializer/vector/expansions.hpp"

namespace loopsmith::x86 {
namespace {

using ir::all_ones;
using ir::top_bit;

/// In the immediate of a rounding: without an exception for what it drops.
constexpr int quietly = 8;

Lane doubled(Lane lane) { return integer_lane(2 * size_of(lane), is_signed(lane)); }
Vec equal(Vec a, Vec b) { return apply(Op::eq, a, b); }
Vec swapped_dwords(Vec x) {
  return native(Native::shuffle_dwords, x.as(Lane::u32), 0b10'11'00'01).as(x.lane);
}

/// A shift by all but the sign, which bytes and quadwords may lack.
Vec spread_sign(Vec x) {
  const Vec value = x.as_signed();
  if (x.size() == 1 || (x.size() == 8 && x.selector->has(Native::gt, value.lane)))
    return (value < value.like(0)).as(x.lane);
  const Vec upper = x.as(Lane::i32) >> 31;
  if (x.selector->width() == 8) return native(Native::unpack_high, upper.as(Lane::u32), upper).as(x.lane);
  return native(Native::shuffle_dwords, upper.as(Lane::u32), 0b11'11'01'01).as(x.lane);
}

/// The even and the odd lanes, each extended to lanes of twice the width.
Vec evens(Vec x) {
  const Vec wide = x.as(doubled(x.lane));
  return is_signed(x.lane) ? wide << x.width() >> x.width() : wide & all_ones(x.lane);
}
Vec odds(Vec x) { return x.as(doubled(x.lane)) >> x.width(); }

/// The low halves of `even` and the high halves of `odd`, as lanes of `lane`.
Vec merge_halves(Lane lane, Vec even, Vec odd) {
  Selector& selector = *even.selector;
  const Lane unit =
      size_of(lane) == 4 && selector.has(Native::blend_by_immediate, Lane::u32) ? Lane::u32 : Lane::u16;
  if (size_of(lane) > 1 && !selector.has_masks() && selector.has(Native::blend_by_immediate, unit)) {
    return native(Native::blend_by_immediate, even.as(unit), odd,
                  size_of(lane) == size_of(unit) ? 0xAA : 0xCC)
        .as(lane);
  }
  const Vec low = even.like(all_ones(lane));
  if (selector.has_masks()) {
    constexpr int tied_where_b_else_a = 0xE4;
    return selector
        .native(Native::ternary_logic, even.lane, {.tied = even.reg, .a = odd.reg, .b = low.reg},
                tied_where_b_else_a)
        .as(lane);
  }
  return ((even & low) | (odd & ~all_ones(lane))).as(lane);
}

bool upper_half_is_zero(Vec x) {
  const std::uint64_t uppers = 0xF0F0'F0F0'F0F0'F0F0 >> (widest_register - x.selector->width());
  return ((*x.selector)[x.reg].zeros & uppers) == uppers;
}

Vec mul_even(Vec a, Vec b) { return native(Native::mul_even, a.as(Lane::u64), b); }

Vec product(Vec a, Vec b) {
  const Lane lane = a.lane;
  if (a.size() == 1) {
    const Vec x = a.as(Lane::u16);
    const Vec y = b.as(Lane::u16);
    return (((x * y) & 0xFF) | (x >> 8) * (y & 0xFF00)).as(lane);
  }
  if (a.size() == 8) {
    const Vec x = a.as(Lane::u64);
    const Vec y = b.as(Lane::u64);
    if (upper_half_is_zero(a)) return (mul_even(x, y) + (mul_even(x, y >> 32) << 32)).as(lane);
    if (upper_half_is_zero(b)) return product(b.as(lane), a);
    return (mul_even(x, y) + ((mul_even(x >> 32, y) + mul_even(x, y >> 32)) << 32)).as(lane);
  }
  if (a.selector->has(Native::mul_even, Lane::u64)) {
    const Vec lows = native(Native::shuffle_pair, mul_even(a, b).as(Lane::u32),
                            mul_even(swapped_dwords(a), swapped_dwords(b)), 0b10'00'10'00);
    return native(Native::shuffle_dwords, lows, 0b11'01'10'00).as(lane);
  }
  // The low words' full product, plus the two cross products moved up by a word.
  const Vec x = a.as(Lane::u16);
  const Vec y = b.as(Lane::u16);
  const Vec cross = apply(Op::dot_words, a, apply(Op::rotl, b, b.like(16)));
  return ((x * y).as(lane) & 0xFFFF) | (apply(Op::mul_high, x, y).as(lane) + cross) << 16;
}

Vec high_product(Vec a, Vec b) {
  const Lane lane = a.lane;
  Selector& selector = *a.selector;
  if (a.size() == 1) return merge_halves(lane, (evens(a) * evens(b)).as_unsigned() >> 8, odds(a) * odds(b));
  if (a.size() == 4 && selector.has(Native::mul_even, doubled(lane))) {
    const auto wide = [&](Vec x, Vec y) { return native(Native::mul_even, x.as(doubled(lane)), y); };
    const Vec even = wide(a, b);
    const Vec odd = wide(swapped_dwords(a), selector.splat_bits(b) ? b : swapped_dwords(b));
    if (selector.has_masks()) {
      return selector
          .native(Native::shuffle_dwords, Lane::u32,
                  {.tied = odd.reg, .b = even.reg, .mask = selector.mask_constant(0x5555)}, 0b10'11'00'01)
          .as(lane);
    }
    return merge_halves(lane, even.as_unsigned() >> 32, odd);
  }
  if (lane == Lane::u64) return high_product_in_halves(a, b, mul_even);
  if (lane == Lane::u32) selector.refuse("mul_high", lane);
  return high_product_by_other_sign(a, b);
}

/// Bit i of each byte is bit `source(i)` of that in `a`, or zero if there is no such bit.
template <class Source>
Vec with_bits_moved(Vec a, Source source) {
  std::uint64_t matrix = 0;
  for (int bit = 0; bit < 8; ++bit) {
    if (const int from = source(bit); from >= 0 && from < 8)
      matrix |= std::uint64_t{1} << (8 * (7 - bit) + from);
  }
  return native(Native::map_bits, a, a.as(Lane::u64).like(matrix));
}

Vec shift_by_immediate(Op op, Vec a, int count) {
  const Native opcode = op == Op::shl ? Native::shl_by_immediate : Native::shr_by_immediate;
  if (count == 0) return a;
  if (op == Op::shl && count == 1 && a.selector->has(Op::add, a.lane)) return a + a;
  // Of a shift one way and another back, one can be a mask, which more ports take.
  const Inst before = (*a.selector)[a.reg];
  const bool goes_back = op == Op::shl ? before.is(Native::shr_by_immediate)
                                       : before.is(Native::shl_by_immediate) && !is_signed(a.lane);
  if (goes_back && size_of(before.lane) == a.size() && before.level == Level::step && !before.is_shared &&
      before.sources[Inst::mask] == no_reg) {
    const Vec x{a.selector, before.sources[Inst::b], before.lane};
    const int left = (op == Op::shl ? 1 : -1) * (count - before.immediate);
    const Vec moved = left > 0 ? shift_by_immediate(Op::shl, x, left)
                               : shift_by_immediate(Op::shr, op == Op::shl ? x : x.as_unsigned(), -left);
    return moved.as(a.lane) & (op == Op::shl ? all_ones(a.lane) << count : all_ones(a.lane) >> count);
  }
  if (a.selector->has(opcode, a.lane)) return native(opcode, a, count);
  if (a.selector->has(Native::map_bits, a.lane)) {
    return with_bits_moved(a, [&](int bit) {
      return op == Op::shl ? bit - count : is_signed(a.lane) ? std::min(bit + count, 7) : bit + count;
    });
  }
  if (op == Op::shr && is_signed(a.lane)) {
    if (count == a.width() - 1) return spread_sign(a);
    const Vec sign = a.like(top_bit(a.lane) >> count);
    return ((a.as_unsigned() >> count).as(a.lane) ^ sign) - sign;
  }
  const Vec words = native(opcode, a.as(Lane::u16), count).as(a.lane);
  return words & (op == Op::shl ? 0xFFU << count : 0xFFU >> count);
}

/// A shift by a count for each lane.
Vec shift(Op op, Vec a, Vec count) {
  const Lane lane = a.lane;
  if (op == Op::shr && lane == Lane::i64) {
    return apply(op, (a ^ sign_of(a)).as_unsigned(), count.as_unsigned()).as(lane) ^ sign_of(a);
  }
  if (a.size() < 8 && a.selector->has(op, doubled(lane))) {
    const Vec wide = a.as(doubled(lane));
    const Vec even = apply(op, op == Op::shl ? wide : evens(a), evens(count.as_unsigned()).as(wide.lane));
    return merge_halves(
        lane, even,
        apply(op, op == Op::shl ? wide & ~all_ones(lane) : wide, odds(count.as_unsigned()).as(wide.lane)));
  }
  for (int bit = 1; bit < a.width(); bit *= 2)
    a = select(equal(count & bit, count.like(0)), a, shift_by_immediate(op, a, bit));
  const Vec in_range = equal(count & -static_cast<std::uint64_t>(a.width()), count.like(0));
  return select(in_range, a, op == Op::shr && is_signed(lane) ? sign_of(a) : a.like(0));
}

Vec bit_count(Vec a) {
  Selector& selector = *a.selector;
  if (a.size() == 8 && selector.has(Native::sum_abs_diff, Lane::u8))
    return native(Native::sum_abs_diff, apply(Op::popcount, a.as(Lane::u8)), a.like(0)).as(a.lane);
  if (a.size() > 1) {
    const Lane half = integer_lane(a.size() / 2, false);
    const Vec counts = bit_count(a.as(half));
    if (const Op dot = a.size() == 2 ? Op::dot_bytes : Op::dot_words;
        a.size() < 8 && selector.has(dot, a.lane))
      return apply(dot, counts.as(a.lane), counts.like(1));
    return (evens(counts).as(half) + odds(counts).as(half)).as(a.lane);
  }
  const Vec x = a.as(Lane::u8);
  if (selector.has(Native::shuffle_bytes, Lane::u8)) {
    Bytes counts;
    for (unsigned i = 0; i < counts.size(); ++i) counts[i] = static_cast<std::uint8_t>(std::popcount(i % 16));
    const Vec table{&selector, selector.constant(counts), Lane::u8};
    return (native(Native::shuffle_bytes, table, x & 0x0F) + native(Native::shuffle_bytes, table, x >> 4))
        .as(a.lane);
  }
  const auto down = [](Vec v, int count) { return (v.as(Lane::u16) >> count).as(Lane::u8); };
  const Vec twos = x - (down(x, 1) & 0x55);
  const Vec fours = (twos & 0x33) + (down(twos, 2) & 0x33);
  return ((fours + down(fours, 4)) & 0x0F).as(a.lane);
}

/// Maps the unsigned order onto the signed one. A constant that was just added takes the change.
Vec with_top_bit_flipped(Vec x) {
  Selector& selector = *x.selector;
  if (const std::optional<std::uint64_t> bits = selector.splat_bits(x))
    return x.as_signed().like(*bits ^ top_bit(x.lane));
  const Inst inst = selector[x.reg];
  if ((inst.is(Op::sub) || inst.is(Op::add)) && is_integer(inst.lane) && size_of(inst.lane) == x.size()) {
    if (const std::optional<ByConstant> offset = by_constant(selector, inst, x.lane)) {
      return apply(inst.is(Op::add) ? Op::add : Op::sub, offset->value,
                   x.like(offset->bits ^ top_bit(x.lane)))
          .as_signed();
    }
  }
  return (x ^ top_bit(x.lane)).as_signed();
}

/// By a signed comparison. A test of the top bit alone is one of the sign.
Vec unsigned_less(Vec a, Vec b) {
  const Vec x = a.as_signed();
  const Vec y = b.as_signed();
  if (a.selector->splat_bits(y) == top_bit(a.lane)) return x.like(all_ones(a.lane)) < x;
  if (a.selector->splat_bits(x) == top_bit(a.lane) - 1) return y < y.like(0);
  return with_top_bit_flipped(a) < with_top_bit_flipped(b);
}

Vec less(Vec a, Vec b) {
  if (a.selector->has(Native::gt, a.lane)) return native(Native::gt, b.as(a.lane), a);
  if (is_float(a.lane)) a.selector->refuse("comparison", a.lane);
  if (!is_signed(a.lane)) return unsigned_less(a, b.as(a.lane)).as(a.lane);
  const Vec difference = a - b;
  return sign_of(difference ^ ((a ^ b) & (difference ^ a)));
}

Vec negated(Vec a) { return a ^ top_bit(a.lane); }

Vec opposite_of(Vec a) {
  if (const std::optional<std::uint64_t> bits = a.selector->splat_bits(a))
    return a.like(is_float(a.lane) ? *bits ^ top_bit(a.lane) : -*bits);
  return is_float(a.lane) ? negated(a) : a.like(0) - a;
}

Vec magnitude(Vec a) { return a & ~top_bit(a.lane); }

Vec rounded(Op op, Vec a) {
  if (a.selector->has(Native::round_by_mode, a.lane)) {
    return native(Native::round_by_mode, a,
                  quietly | (op == Op::round   ? 0
                             : op == Op::floor ? 1
                             : op == Op::ceil  ? 2
                                               : 3));
  }
  const Vec sign = a & top_bit(a.lane);
  switch (op) {
    case Op::round: {
      // From this size on every float is whole, so adding it rounds the fraction away.
      const Vec whole = a.like_float(a.size() == 4 ? 0x1p23 : 0x1p52);
      const Vec offset = (magnitude(a) < whole) & whole;
      return (magnitude(a) + offset - offset) | sign;
    }
    case Op::floor: return rounded(Op::round, a) - ((a < rounded(Op::round, a)) & a.like_float(1));
    case Op::ceil: return (rounded(Op::round, a) + ((rounded(Op::round, a) < a) & a.like_float(1))) | sign;
    default: return rounded(Op::floor, magnitude(a)) | sign;
  }
}

/// 3DNow! estimates one lane at a time.
Vec estimate(Native opcode, Vec a) {
  const Vec upper = native(Native::unpack_high, a.as(Lane::u32), a).as(a.lane);
  return native(Native::unpack_low, native(opcode, a).as(Lane::u32), native(opcode, upper)).as(a.lane);
}

Vec expand_float(Op op, Vec a, Vec b) {
  switch (op) {
    case Op::neg: return negated(a);
    case Op::abs: return magnitude(a);
    case Op::floor:
    case Op::ceil:
    case Op::round:
    case Op::trunc: return rounded(op, a);
    default: break;
  }
  if (!a.selector->has(Native::low_reciprocal, a.lane)) a.selector->refuse(info(op).name, a.lane);
  switch (op) {
    case Op::ne: return ~equal(a, b);
    case Op::lt: return less(a, b);
    case Op::le: return ~less(b, a);
    case Op::round_int: return apply(Op::to_int, rounded(Op::round, a));
    case Op::reciprocal: return estimate(Native::low_reciprocal, a);
    case Op::rsqrt: return estimate(Native::low_rsqrt, a);
    case Op::div: {
      const Vec guess = estimate(Native::low_reciprocal, b);
      return a * native(Native::finish_refinement, native(Native::refine_reciprocal, b, guess), guess);
    }
    case Op::sqrt: {
      const Vec guess = estimate(Native::low_rsqrt, a);
      const Vec inverse =
          native(Native::finish_refinement, native(Native::refine_rsqrt, guess * guess, a), guess);
      return (a * inverse) & (a.like(0) < a);
    }
    default: a.selector->refuse(info(op).name, a.lane);
  }
}

/// Negations fold into the sign variants of the instruction.
Vec fused(Vec a, Vec b, Vec c) {
  Selector& selector = *a.selector;
  const auto strip_negation = [](Vec& x) {
    const std::optional<Vec> opposite = unflipped(x, top_bit(x.lane));
    x = opposite.value_or(x);
    return opposite.has_value();
  };
  const bool negative = strip_negation(a) != strip_negation(b);
  const Opcode opcode = strip_negation(c) ? Opcode(negative ? Native::neg_mul_sub : Native::mul_sub)
                        : negative        ? Opcode(Native::neg_mul_add)
                                          : Opcode(Op::fma);
  return selector.native(opcode, a.lane, {.tied = c.reg, .a = a.reg, .b = b.reg});
}

/// `total + (m ? x : 0)` is a masked addition where there are masks. Elsewhere `total + (m & 1)` is `total -
/// m`.
std::optional<Vec> conditional_sum(Op op, Vec total, Vec addend) {
  Selector& selector = *total.selector;
  const Inst inst = selector[addend.reg];
  const auto source = [&](Inst::Source which) { return Vec{&selector, inst.sources[which], total.lane}; };
  if (inst.level != Level::step) return std::nullopt;
  if (inst.is(Native::blend_by_mask) && size_of(inst.lane) == total.size() &&
      selector.splat_bits(source(Inst::a)) == 0)
    return select(from_mask(selector, inst.sources[Inst::mask], total.lane),
                  apply(op, total, source(Inst::b)), total);
  if (!inst.is(Op::bit_and) || inst.sources[Inst::mask] != no_reg) return std::nullopt;
  for (const auto& [mask, one] : {std::pair(Inst::a, Inst::b), std::pair(Inst::b, Inst::a)}) {
    const Inst& test = selector[inst.sources[mask]];
    const bool compares =
        test.is(Op::eq) || test.is(Op::ne) || test.is(Op::lt) || test.is(Op::le) || test.is(Native::gt);
    if (compares && size_of(test.lane) >= total.size() && selector.splat_bits(source(one)) == 1)
      return apply(op == Op::add ? Op::sub : Op::add, total, source(mask));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Vec> specialize(Op op, Vec a, Vec b, Vec c) {
  Selector& selector = *a.selector;
  if (op == Op::fma && selector.has(op, a.lane)) return fused(a, b, c);
  // A conversion can say how it rounds.
  if (const Inst inst = selector[a.reg]; (op == Op::to_int || op == Op::to_long) &&
                                         inst.is(Native::round_by_mode) && inst.lane == a.lane &&
                                         inst.sources[Inst::mask] == no_reg && selector.has_masks()) {
    return selector.native(op == Op::to_int ? Native::rounded_int : Native::rounded_long, a.lane,
                           {.b = inst.sources[Inst::b]}, inst.immediate);
  }
  // Only a sum can read its first operand from memory.
  if (op == Op::sub && selector[a.reg].kind == Inst::Kind::load && selector[a.reg].level == Level::step &&
      selector[b.reg].level != Level::step && selector.width() > 16)
    return a + opposite_of(b.as(a.lane));
  if (is_float(a.lane) || b.reg == no_reg) return std::nullopt;
  if (op == Op::mul && a.size() == 8 && upper_half_is_zero(a) && upper_half_is_zero(b))
    return mul_even(a, b).as(a.lane);

  if (op == Op::add && selector.has(Native::accumulate_words, a.lane) && selector.splat_bits(b) != 0) {
    for (const auto& [total, pairs] : {std::pair(a.reg, b.reg), std::pair(b.reg, a.reg)}) {
      const Inst dot = selector[pairs];
      const bool is_of_bytes = dot.is(Native::accumulate_bytes) &&
                               selector.splat_bits({&selector, dot.sources[Inst::tied], a.lane}) == 0;
      if ((!dot.is(Op::dot_words) && !is_of_bytes) || dot.level != Level::step || dot.is_shared) continue;
      return selector.native(is_of_bytes ? Native::accumulate_bytes : Native::accumulate_words, a.lane,
                             {.tied = total, .a = dot.sources[Inst::a], .b = dot.sources[Inst::b]});
    }
  }

  // A dot product with constants is taken away by accumulating that with their opposites.
  if (const Inst dot = selector[b.reg]; op == Op::sub && dot.is(Op::dot_words) && dot.level == Level::step &&
                                        !dot.is_shared && selector.has(Native::accumulate_words, a.lane)) {
    const std::optional<ByConstant> product = by_constant(selector, dot, Lane::u32);
    if (product && (product->bits & 0xFFFF) != 0x8000 && product->bits >> 16U != 0x8000) {
      const auto [words, factors] = *product;
      const Vec opposites = words.like((-factors & 0xFFFF) | -(factors >> 16U) << 16U);
      return a + apply(Op::dot_words, words, opposites).as(a.lane);
    }
  }

  if (op == Op::add || op == Op::sub) {
    if (const std::optional<Vec> counted = conditional_sum(op, a, b)) return counted;
    if (const std::optional<Vec> counted =
            op == Op::add ? conditional_sum(op, b.as(a.lane), a) : std::nullopt)
      return counted;
  }

  const std::optional<std::uint64_t> bits = selector.splat_bits(b);
  if (!bits) return std::nullopt;
  switch (op) {
    case Op::dot_words: {
      // The sum of two sums of two products.
      const Inst pairs = selector[a.reg];
      if (*bits != 0x1'0001 || !pairs.is(Op::dot_bytes) || pairs.is_shared ||
          !selector.has(Native::accumulate_bytes, Lane::i32))
        return std::nullopt;
      return selector.native(
          Native::accumulate_bytes, Lane::i32,
          {.tied = a.like(0).reg, .a = pairs.sources[Inst::a], .b = pairs.sources[Inst::b]});
    }
    case Op::add:
    case Op::sub: return *bits == 0 ? std::optional(a) : std::nullopt;
    case Op::mul:
      if (*bits == 0) return b.as(a.lane);
      return std::has_single_bit(*bits)
                 ? std::optional(shift_by_immediate(Op::shl, a, std::countr_zero(*bits)))
                 : std::nullopt;
    case Op::shl:
    case Op::shr:
      if (*bits < static_cast<std::uint64_t>(a.width()))
        return shift_by_immediate(op, a, static_cast<int>(*bits));
      return op == Op::shr && is_signed(a.lane) ? sign_of(a) : a.like(0);
    case Op::rotl:
      if (selector.has(Native::map_bits, a.lane))
        return with_bits_moved(a, [&](int bit) { return static_cast<int>((bit - *bits) % 8); });
      if (!selector.has(Native::rotl_by_immediate, a.lane)) return std::nullopt;
      return native(Native::rotl_by_immediate, a, static_cast<int>(*bits % a.width()));
    default: return std::nullopt;
  }
}

Vec expand(Op op, Vec a, Vec b) {
  if (is_float(a.lane)) return expand_float(op, a, b);
  switch (op) {
    case Op::mul: return product(a, b);
    case Op::mul_high: return high_product(a, b);
    case Op::shl:
    case Op::shr: return shift(op, a, b);
    case Op::popcount: return bit_count(a);
    case Op::abs:
      // Only the top bit of a blend's mask counts.
      if (a.lane != Lane::i64 || a.selector->width() != 32) return vector::expand(op, a, b);
      return a.selector->native(Native::blend_by_vector, a.lane,
                                {.a = a.reg, .b = opposite_of(a).reg, .mask = a.reg}, 0);
    case Op::eq: {
      const Vec halves = equal(a.as(Lane::u32), b.as(Lane::u32));
      return (halves & swapped_dwords(halves)).as(a.lane);
    }
    case Op::lt: return less(a, b);
    default: return vector::expand(op, a, b);
  }
}

}  // namespace loopsmith::x86
