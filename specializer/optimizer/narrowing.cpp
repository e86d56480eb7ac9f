// A register holds more of narrower lanes. A narrowed result is wrapped in an extension, which the next
// operation looks through, so whole expressions narrow one node at a time.
#include <algorithm>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr int most_truncated = 24;  // Operations that one search looks at, so that compile time stays linear.

/// The low bits of the result depend only on the low bits of the operands.
bool is_modular(Op op) {
  return op == Op::add || op == Op::sub || op == Op::mul || op == Op::bit_and || op == Op::bit_or ||
         op == Op::bit_xor || op == Op::and_not || op == Op::select;
}

/// The least lane size: on bytes, products, quotients and shifts cost more than on words.
int least_size(Op op) { return op == Op::mul || op == Op::shr || op == Op::div || op == Op::rem ? 2 : 1; }

int first_value(const Term& t) { return t.is(Op::select) ? 1 : 0; }

/// `t`'s operation on `convert(operand)`, in `lane`.
template <class Convert>
Expr in_lane(Lane lane, const Term& t, Convert convert) {
  std::array<Expr, 3> operands;
  for (int i = 0; i < t.node.arity(); ++i)
    operands[i] = i < first_value(t) ? Expr(t.operand(i)) : convert(t.operand(i));
  return t.with(t.node.type.with(info(t.node.op).result(lane)), std::span(operands).first(t.node.arity()));
}

/// Whether `whole` is loaded or put together from bytes, so that its parts cost no more than it does.
bool is_packed_word(const Term& whole, int depth = 0) {
  const Term t = depth == 0 ? whole : whole.unwrapped();
  if (depth == 0 && (t.is(Op::load) || t.is(Op::gather))) return true;
  if (t.is(Op::bit_or))
    return depth < 3 && is_packed_word(t.a(), depth + 1) && is_packed_word(t.b(), depth + 1);
  const bool moves_bytes = t.is_shift_left() && t.b().log2() % 8 == 0;
  return depth > 0 && (moves_bytes ? t.a().unwrapped() : t).lane() == Lane::u8;
}

/// Lanes of `size` bytes, of which only the lowest `bits` have to be right.
struct Truncation {
  int size;
  int bits;

  /// What the operands need for `t` to be computed in these lanes, if it can be.
  [[nodiscard]] std::optional<Truncation> below(const Term& t) const {
    if (t.is_by_constant(Op::shr) && size > 1 && std::cmp_less_equal(t.b().bits(), 8 * size - bits))
      return Truncation{size, bits + static_cast<int>(t.b().bits())};
    // So small a count is the same number in any lane.
    if (t.is(Op::shl) && size > 1 && t.b().range.within(0, 127)) return Truncation{size, 8 * size};
    // A product of bytes by a factor that stays the same costs less than widening them and packing the
    // result.
    const bool scales_bytes = t.is_shift_left() || (t.is(Op::mul) && t.a().is_free_in(1) && !t.b().varies());
    const bool can = is_modular(t.node.op) && (size >= least_size(t.node.op) || scales_bytes) &&
                     (!t.is(Op::select) || t.a().is_free_in(size));
    return can ? std::optional(*this) : std::nullopt;
  }

  /// Whether `t` can be computed in these lanes, though its operand cannot.
  [[nodiscard]] bool takes_whole(const Term& t) const { return size == 2 && is_scaled_word_product(t); }
};

/// Counts the operations under `t` that would be `narrowed`, and lists the operands to be `packed`.
void survey(const Term& t, Truncation to, int& narrowed, std::vector<ir::Ref>& packed) {
  if (t.is_free_in(to.size) || narrowed > most_truncated) return;
  if (t.is_extension()) {
    survey(t.a(), to, narrowed, packed);
  } else if (const std::optional<Truncation> below = to.below(t)) {
    ++narrowed;
    for (int i = first_value(t); i < t.node.arity(); ++i) survey(t.operand(i), *below, narrowed, packed);
  } else if (to.takes_whole(t)) {
    narrowed += 2;
  } else if (std::ranges::count(packed, t.ref()) == 0) {
    packed.push_back(t.ref());
  }
}

Expr truncated(Lane lane, const Term& t, Truncation to) {
  if (t.is_free_in(to.size)) return cast(lane, t);
  if (t.is_extension()) return truncated(lane, t.a(), to);
  const std::optional<Truncation> below = to.below(t);
  if (!below) return cast(lane, (to.size == 2 ? low_word_of_scaled_product(t) : Rewrite()).value_or(t));
  // The bits that a shift brings in are not wanted, and zeros leave the narrower interval.
  const Lane own = t.is(Op::shr) ? ir::unsigned_of(lane) : lane;
  return cast(lane, in_lane(own, t, [&](const Term& operand) { return truncated(own, operand, *below); }));
}

/// The narrowest lane of `least` bytes or more that holds `range`: signed if there is a choice, except for
/// bytes, which are mostly unsigned.
std::optional<Lane> narrowest_lane(const ir::Range& range, int least) {
  for (const Lane lane : {Lane::u8, Lane::i8, Lane::i16, Lane::u16, Lane::i32, Lane::u32}) {
    if (size_of(lane) >= least && range.fits(lane)) return lane;
  }
  return {};
}

/// `t` in the narrowest lane that its intervals allow and its operands are already available in.
Rewrite narrow(const Term& t) {
  const Op op = t.node.op;
  const bool modular = is_modular(op);
  const Term first = t.operand(first_value(t));
  ir::Range needed = t.lane() == Lane::boolean ? first.range : t.range;
  // A fixed shift of bytes is one of words and a mask, which is no more than widening them would take.
  const bool shifts_bytes =
      op == Op::shr && t.b().is(Op::constant) && first.range.low >= 0 && !first.unwrapped().is(Op::swizzle);
  int least = shifts_bytes ? 1 : least_size(op);
  for (int i = 0; i < t.node.arity(); ++i) {
    const Term operand = t.operand(i);
    while (!operand.is_free_in(least)) least *= 2;
    if (!modular)
      needed = {std::min(needed.low, operand.range.low), std::max(needed.high, operand.range.high)};
  }
  std::optional<Lane> lane = narrowest_lane(needed, least);
  // Bytes that only become signed here would cost more to extend later than is saved now.
  if (lane == Lane::i8 && first.unwrapped().lane() != Lane::i8) lane = Lane::i16;
  if (!lane || size_of(*lane) >= first.size()) return {};

  const Term result = in_lane(*lane, t, [&](const Term& operand) { return cast(*lane, operand); });
  t.graph().narrow(result.ref(), t.range);
  return result;
}

Rewrite in_half_lanes(const Term& t) {
  for (const bool is_signed : {false, true}) {
    const Lane half = integer_lane(t.size() / 2, is_signed);
    if (t.a().fits(half) && t.b().fits(half) && t.b().range.low > 0)
      return in_lane(half, t, [&](const Term& operand) { return cast(half, operand); });
  }
  return {};
}

/// The same number before all the casts that keep it, narrowing ones too, and before it is repeated across
/// channels.
Term uncast(const Term& t) {
  if (t.channel_count() > 1 && t.is(Op::swizzle) && t.is_splat()) return uncast(t[0]);
  return t.is_exact(Op::cast) && is_integer(t.a().lane()) ? uncast(t.a()) : t;
}

/// The constant that `part` and `rest` add up to, if `rest` is written as that less `part`.
std::optional<double> whole_of(const Term& part, const Term& rest) {
  if (rest.is_exact(Op::sub) && rest.a().is(Op::constant) && uncast(rest.b()).same_as(part))
    return rest.a().range.high;
  const bool complements = rest.is_by_constant(Op::bit_xor) && uncast(rest.a()).same_as(part) &&
                           std::has_single_bit(rest.b().bits() + 1) && part.range.high <= rest.b().range.high;
  return complements ? std::optional(rest.b().range.high) : std::nullopt;
}

/// x * w + y * (k - w) lies between k * x and k * y, which is half of what the two intervals add up to.
Rewrite narrow_weighted_mean(Term t) {
  const auto [p, first_offset] = t.a().with_offset();
  const auto [q, second_offset] = t.b().with_offset();
  const auto offset = static_cast<double>(first_offset) + static_cast<double>(second_offset);
  for (int choice = 0; choice < 4 && p.is_exact(Op::mul) && q.is_exact(Op::mul); ++choice) {
    const Term v = uncast(p.operand(choice / 2));
    const Term w = uncast(q.operand(choice % 2));
    const std::optional<double> whole = whole_of(v, w) ? whole_of(v, w) : whole_of(w, v);
    if (!whole || v.range.low < 0 || w.range.low < 0 ||
        p.extent() + q.extent() + t.a().extent() + t.b().extent() > 0x1p52)
      continue;
    const ir::Range x = p.operand(1 - choice / 2).range;
    const ir::Range y = q.operand(1 - choice % 2).range;
    t.range = {*whole * std::min(x.low, y.low) + offset, *whole * std::max(x.high, y.high) + offset};
    return t.range.fits(t.lane()) ? narrow(t) : std::nullopt;
  }
  return {};
}

/// A min or max commutes with the extension of `x`, if the bound is on the side that saturating it keeps.
Rewrite extreme_of_extension(const Term& t, const Term& x, const Term& bound) {
  const ir::Range all = ir::range_of(x.lane());
  if (x.size() >= t.size() || (t.is(Op::min) ? bound.range.low < all.low : bound.range.high > all.high))
    return {};
  return make(t.node.op, x, saturate(x.lane(), bound));
}

/// A narrow number is compared with an invariant one in its own lanes. If the other does not fit those, the
/// answer is the same for all of them.
Rewrite compare_with_saturated(const Term& t, int side) {
  const Term x = t.operand(side).unwrapped();
  const Term bound = t.operand(1 - side);
  if (x.size() >= bound.size() || bound.fits(x.lane())) return {};
  const Expr nearest = saturate(x.lane(), bound);
  const Expr widened = cast(bound.lane(), nearest);
  if (t.is(Op::eq)) return (x == nearest) & (widened == bound);
  return side == 0 ? (x < nearest) | (widened < bound) : (nearest < x) | (bound < widened);
}

/// min(x + c, bound) is min(x, bound - c) + c, where x is narrower than the sum.
Rewrite extreme_before_offset(const Term& t, const Term& sum, const Term& bound) {
  const auto [x, offset] = sum.with_offset();
  const double moved = bound.range.low - static_cast<double>(offset);
  if (x.size() >= sum.size() || !ir::Range{moved, moved}.fits(x.lane())) return {};
  return cast(t.lane(), make(t.node.op, x, x.like(static_cast<std::int64_t>(moved)))) + bound.like(offset);
}

/// Only the bits under a mask have to be computed, if all that they are made from is that narrow.
Rewrite truncate_under_mask(const Term& x, const Term& mask) {
  const std::optional<Lane> lane = narrowest_lane(mask.range, 1);
  for (int size = lane && mask.range.low >= 0 ? size_of(*lane) : 8; size < x.size(); size *= 2) {
    int narrowed = 0;
    std::vector<ir::Ref> packed;
    const Truncation to{size, mask.node.significant_bits};
    survey(x, to, narrowed, packed);
    const Lane narrow = integer_lane(size, false);
    if (narrowed > 0 && narrowed <= most_truncated && packed.empty())
      return truncated(narrow, x, to) & cast(narrow, mask);
  }
  return {};
}

/// (word >> shift) & mask, from the one or two bytes of `word` that hold the field. Above the top field
/// there are only zeros, which need no mask.
Rewrite field(const Term& word, std::uint64_t shift, std::uint64_t mask, bool is_top = false) {
  if (word.channel_count() > 1 || word.size() < 4 || !is_packed_word(word)) return {};
  const auto from = [&](Expr part, std::uint64_t bit) {
    return part >> (shift - bit) & (is_top ? ir::all_ones(part.type().lane) : mask);
  };
  const auto last = shift + std::bit_width(mask) - 1;
  if (mask == 0 || last >= static_cast<std::uint64_t>(word.width())) return {};
  const auto byte = static_cast<int>(shift / 8);
  if (word.size() == 4 && shift % 8 == 0 && mask <= UINT8_MAX)
    return from(bit_cast({Lane::u8, 4}, word)[byte], shift);
  if (shift / 16 == last / 16)
    return from(bit_cast({Lane::u16, word.size() / 2}, word)[byte / 2], shift / 16 * 16);
  if (word.size() != 4 || last / 8 > shift / 8 + 1) return {};
  return from(bit_cast(Lane::u16, swizzle(bit_cast({Lane::u8, 4}, word), std::array{byte, byte + 1})),
              shift / 8 * 8);
}

/// Whether `t` is the upper half of a 32-bit word, as `top_field` leaves `word >> 16`.
bool is_upper_half(const Term& t) {
  return t.is(Op::swizzle) && t.node.type == Lane::u16 && t.node.source_channel(0) == 1 &&
         t.a().is(Op::bit_cast) && t.a().a().node.type.channels == 1 && t.a().a().size() == 4;
}

bool has_wide_operands(const Term& t) { return t.varies() && t.operand(t.node.arity() - 1).size() > 1; }

// clang-format off
constexpr std::array rules{
  RULE(third_byte, bit_and, integers, b.is(Op::constant) && b.fits(Lane::u8) && is_upper_half(a.unwrapped()),
       bit_cast({Lane::u8, 4}, a.unwrapped().a())[2] & b.bits()),
  // Modular operations give the same low bits in any lane; these others the same number in any that fits.
  RULE(narrow_modular, add | sub | mul | bit_and | bit_or | bit_xor | and_not | select, integers,
       has_wide_operands(t), narrow(t)),
  RULE(narrow_weighted_mean, add, integers, has_wide_operands(t), narrow_weighted_mean(t)),
  RULE(narrow_numeric, min | max | abs | abs_diff | average | eq | lt, integers, has_wide_operands(t),
       narrow(t)),
  // Any other divisor is converted to floating point, which has no narrow lanes to gain from.
  RULE(narrow_division, div | rem, integers, has_wide_operands(t) && b.node.is_constant(), narrow(t)),
  // A remainder is several operations, which pay for packing its operand.
  RULE(pack_for_remainder, rem, integers, t.varies() && t.size() >= 4 && b.is(Op::constant) && !b.is_power_of_two(),
       in_half_lanes(t)),
  RULE(narrow_shift, shr, integers, has_wide_operands(t) && b.range.within(0, 127), narrow(t)),
  RULE(extreme_of_extension, min | max, integers, a.varies() && !b.varies(),
       extreme_of_extension(t, a.unwrapped(), b)),
  RULE(compare_with_saturated, eq | lt, integers, a.varies() != b.varies(),
       compare_with_saturated(t, a.varies() ? 0 : 1)),
  RULE(extreme_before_offset, min | max, integers, a.varies() && b.is(Op::constant) && b.extent() < 0x1p52,
       extreme_before_offset(t, a.unwrapped(), b)),
  RULE(truncate_under_mask, bit_and, integers, t.varies() && b.is(Op::constant) && !t.graph().is_deep_in_rules(),
       truncate_under_mask(a, b)),
  RULE(masked_field, bit_and, integers, t.varies() && b.is(Op::constant),
       a.is_by_constant(Op::shr) ? field(a.a(), a.b().bits(), b.bits()) : field(a, 0, b.bits())),
  // A loaded word that is shifted by part of a byte stays whole, so that the rule for rotations can match.
  RULE(top_field, shr, integers, t.varies() && b.is(Op::constant) && a.range.low >= 0 && t.fits(Lane::u16) &&
       (b.bits() % 8 == 0 || a.is(Op::bit_or)),
       field(a, b.bits(), std::bit_ceil(static_cast<std::uint64_t>(t.range.high) + 1) - 1, true)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> narrowing_rules = rules;

/// A 32-bit word that is put together from 16-bit fields need not widen them: each of its halves is put
/// together instead. The rule fires on each `|` of such a word in turn, and looks through what it made of the
/// last.
Rewrite assemble_in_halves(const Site& site, Uses) {
  const Term& t = site.now;
  if (!t.is(Op::bit_or) || !t.varies() || t.size() != 4 || t.channel_count() > 1) return {};
  std::array<Expr, 2> halves{constant(Lane::u16, 0), constant(Lane::u16, 0)};
  for (const Term& part : {t.a(), t.b()}) {
    const Term x = part.is_extension() && part.a().size() == 4 ? part.a() : part;
    const Term field = (x.is_shift_left() ? x.a() : x).unwrapped();
    const int shift = x.is_shift_left() ? x.b().log2() : 0;
    std::array<Expr, 2> own;
    if (x.is(Op::join)) {
      own = {x.a(), x.b()};
    } else if (x.is(Op::constant)) {
      own = {cast(Lane::u16, x), cast(Lane::u16, x >> 16)};
    } else if (field.size() == 2 && field.range.low >= 0) {
      const Expr word = cast(Lane::u16, field);
      own = {word << shift, shift < 16 ? word >> (16 - shift) : word << (shift - 16)};
    } else {
      return {};
    }
    halves = {halves[0] | own[0], halves[1] | own[1]};
  }
  return make(Op::join, halves[0], halves[1]);
}

/// The result needs no pack afterwards, but wide operands do. A select gains by one such pack, since its mask
/// stays narrow. Otherwise each has to be paid for by two operations that halve in width.
Rewrite truncate(Lane lane, const Term& t) {
  for (int size = size_of(lane); size < t.size() && !t.graph().is_deep_in_rules(); size *= 2) {
    int narrowed = 0;
    std::vector<ir::Ref> packed;
    const Truncation to{size, ir::width_of(lane)};
    if (to.below(t) || to.takes_whole(t)) survey(t, to, narrowed, packed);
    const auto affordable = std::max(t.is(Op::select) ? 1 : 0, t.size() == 2 * size ? narrowed / 2 : 0);
    if (narrowed > 0 && narrowed <= most_truncated && std::ssize(packed) <= affordable)
      return truncated(integer_lane(size, is_signed(lane)), t, to);
  }
  return {};
}

}  // namespace loopsmith::optimizer
