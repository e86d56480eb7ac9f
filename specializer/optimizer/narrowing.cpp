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

/// Gives the same number in any lane that holds its operands and its result.
bool is_numeric(const Term& t) {
  switch (t.node.op) {
    case Op::min:
    case Op::max:
    case Op::abs:
    case Op::abs_diff:
    case Op::average:
    case Op::eq:
    case Op::lt: return true;
    // Any other divisor is converted to floating point, which has no narrow lanes to gain from.
    case Op::div:
    case Op::rem: return t.b().node.is_constant();
    case Op::shr: return t.b().range.within(0, 127);
    default: return false;
  }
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

/// Read from memory, or put together from bytes: either way its parts cost no more than it does.
bool is_packed_word(const Term& whole, int depth = 0) {
  const Term t = depth == 0 ? whole : whole.unwrapped();
  if (depth == 0 && (t.is(Op::load) || t.is(Op::gather))) return true;
  if (t.is(Op::bit_or))
    return depth < 3 && is_packed_word(t.a(), depth + 1) && is_packed_word(t.b(), depth + 1);
  const bool moves_bytes =
      t.is(Op::mul) && (t.b().has_bits(1U << 8U) || t.b().has_bits(1U << 16U) || t.b().has_bits(1U << 24U));
  return depth > 0 && (moves_bytes ? t.a().unwrapped() : t).lane() == Lane::u8;
}

/// Works out whether an expression is cheaper to compute in its low bytes.
class Truncation {
 public:
  explicit Truncation(Lane lane) : lane_(lane), size_(size_of(lane)) {}

  /// Operands may have to be packed in place of the result. One is worth it for a select, and more if enough
  /// operations get narrower for it.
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

}  // namespace

Rewrite narrow(const Term& t) {
  const Op op = t.node.op;
  const bool modular = is_modular(op);
  if (!t.node.varying || (!modular && !is_numeric(t))) return std::nullopt;
  const Term first = t.operand(first_value(t));
  if (!is_integer(first.lane()) || first.size() == 1) return std::nullopt;

  const bool compares = t.lane() == Lane::boolean;
  ir::Range needed = compares ? first.range : t.range;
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
  if (compares) return result;
  t.graph().narrow(result.ref(), t.range);
  return cast(t.lane(), result);
}

Rewrite narrow_field(const Term& t) {
  if (!t.node.varying || t.size() < 4 || t.range.low < 0 || !t.fits(Lane::u16) || !t.b().is(Op::constant))
    return std::nullopt;
  const bool masks = t.is(Op::bit_and);
  const Term word = masks && t.a().is(Op::shr) && t.a().b().is(Op::constant) ? t.a().a() : t.a();
  if ((!masks && !t.is(Op::shr)) || !is_packed_word(word) || word.channel_count() > 1) return std::nullopt;
  const std::uint64_t shift = !masks ? t.b().node.payload : word.same_as(t.a()) ? 0 : t.a().b().node.payload;
  const Lane lane = t.fits(Lane::u8) && shift % 8 == 0 ? Lane::u8 : Lane::u16;
  const std::uint64_t width = ir::width_of(lane);
  const std::uint64_t mask =
      masks ? t.b().node.payload : ir::all_ones(t.lane()) >> std::min<std::uint64_t>(shift, 63);
  const std::uint64_t used = masks ? mask : static_cast<std::uint64_t>(t.range.high);
  // A shift by part of a byte with no mask after it is more likely half of a rotation or a hash.
  if ((!masks && shift % 8 != 0 && !word.is(Op::bit_or)) || shift >= static_cast<std::uint64_t>(t.width()))
    return std::nullopt;
  const auto holds_field_from = [&](std::uint64_t bit) {
    return used <= ir::all_ones(lane) >> (shift - bit);
  };
  const auto field_of = [&](Expr part, std::uint64_t bit) {
    return cast(t.lane(), part >> (shift - bit) & (mask & ir::all_ones(lane)));
  };
  const int parts = t.size() / size_of(lane);
  if (const std::uint64_t bit = shift / width * width; parts <= max_channels && holds_field_from(bit))
    return field_of(bit_cast({lane, parts}, word)[static_cast<int>(shift / width)], bit);
  if (t.size() != 4 || shift / 8 != 1 || !holds_field_from(8)) return std::nullopt;
  return field_of(bit_cast(Lane::u16, swizzle<1, 2>(bit_cast({Lane::u8, 4}, word))), 8);
}

Rewrite truncate(Lane lane, const Term& t) {
  if (t.graph().is_deep_in_rules()) return std::nullopt;
  for (int size = size_of(lane); size < t.size(); size *= 2) {
    Truncation truncation(integer_lane(size, is_signed(lane)));
    if (truncation.pays(t)) return cast(lane, truncation.apply(t));
  }
  return std::nullopt;
}

}  // namespace loopsmith::optimizer
