// Narrow lanes are more lanes to a register. A narrowed result is wrapped in an extension, which the next
// operation looks through, so whole expressions narrow one node at a time.
#include <algorithm>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// The low bits of the result depend only on the low bits of the operands.
bool is_modular(Op op) {
  return op == Op::add || op == Op::sub || op == Op::mul || op == Op::bit_and || op == Op::bit_or ||
         op == Op::bit_xor || op == Op::and_not || op == Op::select;
}

/// Products and shifts are not narrowed to bytes.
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

/// Whether `whole` is read from memory or put together from bytes, so that its parts cost no more than it
/// does.
bool is_packed_word(const Term& whole, int depth = 0) {
  const Term t = depth == 0 ? whole : whole.unwrapped();
  if (depth == 0 && (t.is(Op::load) || t.is(Op::gather))) return true;
  if (t.is(Op::bit_or))
    return depth < 3 && is_packed_word(t.a(), depth + 1) && is_packed_word(t.b(), depth + 1);
  const bool moves_bytes = t.is_shift_left() && std::countr_zero(t.b().bits()) % 8 == 0;
  return depth > 0 && (moves_bytes ? t.a().unwrapped() : t).lane() == Lane::u8;
}

/// Works out whether an expression is cheaper to compute in its low bytes.
class Truncation {
 public:
  explicit Truncation(Lane lane) : lane_(lane), size_(size_of(lane)) {}

  /// The result needs no pack afterwards, but wide operands do. A select gains by one such pack, since its
  /// mask stays narrow. Otherwise each has to be paid for by two operations that halve in width.
  [[nodiscard]] bool pays(const Term& t) {
    if (!goes_through(t) || !visit(t)) return false;
    return packed_.size() <= (t.is(Op::select) ? 1U : 0U) ||
           (t.size() == 2 * size_ && operations_ >= 2 * std::ssize(packed_));
  }

  [[nodiscard]] Expr apply(const Term& t) const {
    if (t.is_extension() && !t.is_free_in(size_)) return apply(t.a());
    if (t.is_free_in(size_) || !goes_through(t)) return cast(lane_, t);
    return in_lane(lane_, t, [&](const Term& operand) { return apply(operand); });
  }

 private:
  bool visit(const Term& t) {
    if (t.is_free_in(size_)) return true;
    if (t.is_extension()) return visit(t.a());
    if (!goes_through(t)) {
      if (std::ranges::count(packed_, t.ref()) == 0) packed_.push_back(t.ref());
      return true;
    }
    if (++operations_ > 24) return false;
    for (int i = first_value(t); i < t.node.arity(); ++i) {
      if (!visit(t.operand(i))) return false;
    }
    return true;
  }

  [[nodiscard]] bool goes_through(const Term& t) const {
    return is_modular(t.node.op) && size_ >= least_size(t.node.op) &&
           (!t.is(Op::select) || t.a().is_free_in(size_));
  }

  Lane lane_;
  int size_;
  int operations_ = 0;
  std::vector<ir::Ref> packed_;
};

/// The narrowest lane of `least` bytes or more that holds `range`: signed if there is a choice, except for
/// bytes, which are mostly unsigned.
std::optional<Lane> narrowest_lane(const ir::Range& range, int least) {
  for (const Lane lane : {Lane::u8, Lane::i8, Lane::i16, Lane::u16, Lane::i32, Lane::u32}) {
    if (size_of(lane) >= least && range.fits(lane)) return lane;
  }
  return std::nullopt;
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
  if (!lane || size_of(*lane) >= first.size()) return std::nullopt;

  const Term result = in_lane(*lane, t, [&](const Term& operand) { return cast(*lane, operand); });
  t.graph().narrow(result.ref(), t.range);
  return result;
}

/// A min or max commutes with the extension of `x`, if the bound is on the side that saturating it keeps.
Rewrite extreme_of_extension(const Term& t, const Term& x, const Term& bound) {
  const ir::Range all = ir::range_of(x.lane());
  if (x.size() >= t.size() || (t.is(Op::min) ? bound.range.low < all.low : bound.range.high > all.high))
    return std::nullopt;
  return make(t.node.op, x, saturate(x.lane(), bound));
}

/// (word >> shift) & mask, from the one or two bytes of `word` that hold the field. Above the top field
/// there are only zeros, which need no mask.
Rewrite field(const Term& word, std::uint64_t shift, std::uint64_t mask, bool is_top = false) {
  if (word.channel_count() > 1 || word.size() < 4 || !is_packed_word(word)) return std::nullopt;
  const auto from = [&](Expr part, std::uint64_t bit) {
    return part >> (shift - bit) & (is_top ? ir::all_ones(part.type().lane) : mask);
  };
  const auto last = shift + std::bit_width(mask) - 1;
  if (mask == 0 || last >= static_cast<std::uint64_t>(word.width())) return std::nullopt;
  const auto byte = static_cast<int>(shift / 8);
  if (word.size() == 4 && shift % 8 == 0 && mask <= UINT8_MAX)
    return from(bit_cast({Lane::u8, 4}, word)[byte], shift);
  if (shift / 16 == last / 16)
    return from(bit_cast({Lane::u16, word.size() / 2}, word)[byte / 2], shift / 16 * 16);
  if (word.size() != 4 || last / 8 > shift / 8 + 1) return std::nullopt;
  return from(bit_cast(Lane::u16, swizzle(bit_cast({Lane::u8, 4}, word), std::array{byte, byte + 1})),
              shift / 8 * 8);
}

bool has_wide_operands(const Term& t) { return t.varies() && t.operand(t.node.arity() - 1).size() > 1; }

// clang-format off
constexpr std::array rules{
  // Modular operations give the same low bits in any lane; these others the same number in any that fits.
  RULE(narrow_modular, add | sub | mul | bit_and | bit_or | bit_xor | and_not | select, integers,
       has_wide_operands(t), narrow(t)),
  RULE(narrow_numeric, min | max | abs | abs_diff | average | eq | lt, integers, has_wide_operands(t),
       narrow(t)),
  // Any other divisor is converted to floating point, which has no narrow lanes to gain from.
  RULE(narrow_division, div | rem, integers, has_wide_operands(t) && b.node.is_constant(), narrow(t)),
  RULE(narrow_shift, shr, integers, has_wide_operands(t) && b.range.within(0, 127), narrow(t)),
  RULE(extreme_of_extension, min | max, integers, a.varies() && !b.varies(),
       extreme_of_extension(t, a.unwrapped(), b)),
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

Rewrite truncate(Lane lane, const Term& t) {
  if (t.graph().is_deep_in_rules()) return std::nullopt;
  for (int size = size_of(lane); size < t.size(); size *= 2) {
    Truncation truncation(integer_lane(size, is_signed(lane)));
    if (truncation.pays(t)) return cast(lane, truncation.apply(t));
  }
  return std::nullopt;
}

}  // namespace loopsmith::optimizer
