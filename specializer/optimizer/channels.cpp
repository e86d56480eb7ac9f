// Rules on channels. Extensions stay outside swizzles, where narrowing can see them.
#include <algorithm>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using Channels = std::array<int, max_channels>;

Expr swizzled(const Term& source, const Channels& channels, int count) {
  return swizzle(source, std::span(channels).first(count));
}

/// `combine` of `part(c)` for each channel.
template <class Part>
Expr combined(int count, Part part) {
  std::array<Operand, max_channels> parts{0, 0, 0, 0};
  for (int c = 0; c < count; ++c) parts[c] = Expr(part(c));
  return combine(std::span<const Operand>(parts).first(count));
}

Rewrite simplify_swizzle(const Term& t) {
  const Term source = t.a();
  const int count = t.channel_count();
  Channels channels{};
  bool identity = count == source.channel_count();
  for (int c = 0; c < count; ++c) {
    channels[c] = t.node.source_channel(c);
    identity &= channels[c] == c;
  }
  if (identity) return source;
  if (source.is_extension()) return cast(t.lane(), swizzled(source.a(), channels, count));
  if (source.is(Op::combine)) return combined(count, [&](int c) { return source.operand(channels[c]); });
  if (!source.is(Op::swizzle)) return std::nullopt;
  for (int c = 0; c < count; ++c) channels[c] = source.node.source_channel(channels[c]);
  return swizzled(source.a(), channels, count);
}

Rewrite simplify_combine(const Term& t) {
  const int count = t.channel_count();
  const auto source_of = [](const Term& part) { return part.is(Op::swizzle) ? part.a() : part; };
  const Term source = source_of(t.a());
  Channels channels{};
  bool one_source = true;
  // Conversions move outside: saturations then share their packs, and extensions can be seen through.
  std::optional<Term> conversion;
  bool one_conversion = true;
  for (int c = 0; c < count; ++c) {
    const Term part = t.operand(c);
    one_source &= source_of(part).same_as(source);
    channels[c] = part.is(Op::swizzle) ? part.node.source_channel(0) : 0;
    if (part.is(Op::constant)) continue;
    if (!conversion) conversion = part;
    one_conversion &= (part.is(Op::saturate) || part.is_extension()) && part.is(conversion->node.op) &&
                      part.a().lane() == conversion->a().lane();
  }
  if (one_source) return swizzled(source, channels, count);
  if (!one_conversion) return std::nullopt;

  const Lane from = conversion->a().lane();
  for (int c = 0; c < count; ++c) {
    if (t.operand(c).is(Op::constant) && !t.operand(c).fits(from)) return std::nullopt;
  }
  const Expr inner = combined(count, [&](int c) {
    const Term part = t.operand(c);
    return part.is(Op::constant) ? cast(from, part) : Expr(part.a());
  });
  return conversion->with(t.node.type, {&inner, 1});
}

bool is_splat(const Term& t) {
  if (t.is_extension()) return is_splat(t.a());
  if (!t.is(Op::swizzle)) return t.is(Op::constant);
  for (int c = 1; c < t.channel_count(); ++c) {
    if (t.node.source_channel(c) != t.node.source_channel(0)) return false;
  }
  return true;
}

}  // namespace

Rewrite rearrange(const Term& t) {
  if (t.is(Op::swizzle)) return simplify_swizzle(t);
  if (t.is(Op::combine)) return simplify_combine(t);
  const Term source = t.a();
  if (source.is(Op::bit_cast)) return bit_cast(t.node.type, source.a());
  if (is_integer(t.lane()) && is_integer(source.lane()) && t.size() == source.size())
    return cast(t.lane(), source);
  return std::nullopt;
}

Rewrite sink_splats(const Term& t) {
  if (t.channel_count() == 1 || t.is_extension()) return std::nullopt;
  const int arity = t.node.arity();
  for (int i = 0; i < arity; ++i) {
    if (!is_splat(t.operand(i))) return std::nullopt;
  }
  std::array<Expr, 3> firsts;
  for (int i = 0; i < arity; ++i) firsts[i] = t.operand(i)[0];
  return splat(t.with(t.lane(), std::span(firsts).first(arity)), t.channel_count());
}

}  // namespace loopsmith::optimizer
