// Rules on channels. Extensions stay outside swizzles, where narrowing can see them.
#include <utility>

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

Rewrite combine_as_swizzle(const Term& t) {
  const auto source_of = [](const Term& part) { return part.is(Op::swizzle) ? part.a() : part; };
  const Term source = source_of(t.a());
  Channels channels{};
  for (int c = 0; c < t.channel_count(); ++c) {
    const Term part = t.operand(c);
    if (!source_of(part).same_as(source)) return std::nullopt;
    channels[c] = part.is(Op::swizzle) ? part.node.source_channel(0) : 0;
  }
  return swizzled(source, channels, t.channel_count());
}

/// The first part for which `is_like(part, part)` holds, and how many parts are like it.
template <class Like>
std::pair<std::optional<Term>, int> parts_alike(const Term& t, Like is_like) {
  for (int model = 0; model < t.channel_count(); ++model) {
    const Term first = t.operand(model);
    if (!is_like(first, first)) continue;
    int count = 0;
    for (int c = 0; c < t.channel_count(); ++c) count += is_like(t.operand(c), first) ? 1 : 0;
    return {first, count};
  }
  return {std::nullopt, 0};
}

/// Conversions move outside: saturations then share their packs, and extensions can be seen through. Beside
/// three saturations, it is worth widening a fourth channel that merely passes through.
Rewrite convert_after_combining(const Term& t) {
  const auto is_like = [](const Term& part, const Term& first) {
    // Beside a saturation, a cast of what fits is one too.
    const bool saturates = first.is(Op::saturate) && part.is(Op::cast) && is_integer(part.a().lane()) &&
                           part.a().fits(part.lane());
    return (saturates || ((part.is(Op::saturate) || part.is_extension()) && part.is(first.node.op))) &&
           part.a().lane() == first.a().lane();
  };
  const auto [conversion, count] = parts_alike(t, is_like);
  if (!conversion) return std::nullopt;
  const Lane from = conversion->a().lane();
  for (int c = 0; c < t.channel_count(); ++c) {
    const Term part = t.operand(c);
    const bool joins = part.is(Op::constant) || (count == 3 && conversion->is(Op::saturate));
    if (!is_like(part, *conversion) && !(joins && part.fits(from))) return std::nullopt;
  }
  const Expr inner = combined(t.channel_count(), [&, first = *conversion](int c) {
    const Term part = t.operand(c);
    return is_like(part, first) ? Expr(part.a()) : cast(from, part);
  });
  return conversion->with(t.node.type, {&inner, 1});
}

/// Channels that one mask replaces with constants are combined first, and replaced together.
Rewrite select_after_combining(const Term& t) {
  for (const int replaced : {1, 2}) {
    const auto is_like = [&](const Term& part, const Term& first) {
      return part.is(Op::select) && part.a().same_as(first.a()) && part.operand(replaced).is(Op::constant);
    };
    const auto [first, count] = parts_alike(t, is_like);
    if (count < 3 || t.graph().is_deep_in_rules()) continue;
    const auto arm = [&, model = *first](int i) {
      return combined(t.channel_count(), [&](int c) {
        return is_like(t.operand(c), model) ? t.operand(c).operand(i) : t.operand(c);
      });
    };
    const Expr then = arm(1);
    return select(first->a(), then, arm(2));
  }
  return std::nullopt;
}

Rewrite simplify_combine(const Term& t) {
  if (const Rewrite swizzle = combine_as_swizzle(t)) return swizzle;
  if (const Rewrite converted = convert_after_combining(t)) return converted;
  return select_after_combining(t);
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
