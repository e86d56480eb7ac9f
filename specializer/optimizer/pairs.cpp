#include "specializer/optimizer/pairs.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr int deepest = 4;

/// Gives zero for zeros, so a half that is only padding can go through it.
bool keeps_zero(const Term& t) {
  return t.is_extension() || t.is(Op::add) || t.is(Op::sub) || t.is(Op::mul) || t.is(Op::abs_diff);
}

/// Whether the two differ only in constants and in which channels they read. A missing `high` is zero.
bool are_alike(const Term& low, const std::optional<Term>& high, int depth) {
  if (!low.node.varying) return !high || !high->node.varying;
  if (high && (!high->is(low.node.op) || high->node.type != low.node.type)) return false;
  if (low.is(Op::swizzle)) return low.a().channel_count() > 1 && (!high || high->a().same_as(low.a()));
  if (depth == deepest || !keeps_zero(low) || (high && high->a().lane() != low.a().lane())) return false;
  for (int i = 0; i < low.node.arity(); ++i) {
    if (!are_alike(low.operand(i), high ? std::optional(high->operand(i)) : std::nullopt, depth + 1))
      return false;
  }
  return true;
}

Expr as_two_channels(const Term& low, const std::optional<Term>& high) {
  if (!low.node.varying || low.is(Op::swizzle)) return combine(low, high ? Expr(*high) : low.like(0));
  std::array<Expr, 2> operands;
  for (int i = 0; i < low.node.arity(); ++i)
    operands[i] = as_two_channels(low.operand(i), high ? std::optional(high->operand(i)) : std::nullopt);
  return low.with({low.lane(), 2}, std::span(operands).first(low.node.arity()));
}

}  // namespace

bool reads_channel(const Term& t) {
  return t.node.varying && t.channel_count() == 1 && are_alike(t, std::nullopt, 0);
}

Expr joined(Lane half, const Term& low, const Term& high) {
  const Term first = cast(half, low);
  const Term second = cast(half, high);
  const std::optional<Term> other = second.has_bits(0) ? std::nullopt : std::optional(second);
  if (!reads_channel(first) || !are_alike(first, other, 0)) return make(Op::join, first, second);
  return bit_cast(integer_lane(2 * size_of(half), false), as_two_channels(first, other));
}

}  // namespace loopsmith::optimizer
