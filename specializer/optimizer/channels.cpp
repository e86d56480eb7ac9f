// Rules on channels. Extensions stay outside swizzles, where narrowing can see them.
#include <algorithm>
#include <ranges>
#include <utility>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// The swizzle of `source` whose channel c is `channel(c)`.
template <class Channel>
Expr swizzled(const Term& source, int count, Channel channel) {
  std::array<int, max_channels> channels{};
  for (int c = 0; c < count; ++c) channels[c] = channel(c);
  return swizzle(source, std::span(channels).first(count));
}

template <class Predicate>
bool all_below(int count, Predicate holds) {
  return std::ranges::all_of(std::views::iota(0, count), holds);
}

Term source_of(const Term& part) { return part.is(Op::swizzle) ? part.a() : part; }
int channel_of(const Term& t, int c) { return t.is(Op::swizzle) ? t.node.source_channel(c) : c; }

/// A swizzle that takes all its channels from one operand of `concat` needs only that.
Rewrite from_one_side(const Term& t, const Term& concat) {
  const int low = concat.a().channel_count();
  const bool is_high = channel_of(t, 0) >= low;
  if (!all_below(t.channel_count(), [&](int c) { return (channel_of(t, c) >= low) == is_high; })) return {};
  return swizzled(concat.operand(is_high ? 1 : 0), t.channel_count(),
                  [&](int c) { return channel_of(t, c) - (is_high ? low : 0); });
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

/// Conversions move outside: saturations then share their packs, and extensions can be seen through. A
/// channel that merely passes through is widened to join them, if saturations outnumber such channels by two.
Rewrite convert_after_combining(const Term& t) {
  const auto is_like = [](const Term& part, const Term& first) {
    // Beside a saturation, a cast of what fits is one too.
    const bool saturates = first.is(Op::saturate) && part.is(Op::cast) && is_integer(part.a().lane()) &&
                           part.a().fits(part.lane());
    return (saturates || ((part.is(Op::saturate) || part.is_extension()) && part.is(first.node.op))) &&
           part.a().lane() == first.a().lane();
  };
  const auto [conversion, count] = parts_alike(t, is_like);
  if (!conversion) return {};
  const Lane from = conversion->a().lane();
  for (int c = 0; c < t.channel_count(); ++c) {
    const Term part = t.operand(c);
    const bool joins =
        part.is(Op::constant) || (2 * count >= t.channel_count() + 2 && conversion->is(Op::saturate));
    if (!is_like(part, *conversion) && !(joins && part.fits(from))) return {};
  }
  const Expr inner = combined(t.channel_count(), [&, first = *conversion](int c) {
    const Term part = t.operand(c);
    return is_like(part, first) ? Expr(part.a()) : cast(from, part);
  });
  return conversion->with(t.node.type, inner);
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
  return {};
}

/// Computes once what would be the same in every channel.
Expr on_first_channel(const Term& t) {
  std::array<Expr, 3> firsts;
  for (int i = 0; i < t.node.arity(); ++i) firsts[i] = t.operand(i)[0];
  return splat(t.with(t.lane(), std::span(firsts).first(t.node.arity())), t.channel_count());
}

/// Whether `t` scales one channel of a record by a product that will fuse with a sum. That product is free in
/// every channel, where doing it once would take the channel out of its record and repeat it again.
bool is_fused_anyway(const Term& t) {
  return t.is(Op::mul) && is_float(t.lane()) && t.is_fast() && t.target().has(Op::fma, t.lane()) &&
         !t.b().varies() && t.a().is(Op::swizzle) && t.a().a().channel_count() > 1;
}

// clang-format off
constexpr std::array rules{
  RULE(identity_swizzle, swizzle, all, t.node.type == a.node.type &&
       all_below(t.channel_count(), [&](int c) { return channel_of(t, c) == c; }), a),
  RULE(swizzle_of_extension, swizzle, integers, a.is_extension(),
       t.with(t.node.type.with(a.a().lane()), a.a())),
  RULE(swizzle_of_combine, swizzle, all, a.is(Op::combine) && t.channel_count() <= ir::max_operands,
       combined(t.channel_count(), [&](int c) { return a.operand(channel_of(t, c)); })),
  RULE(swizzle_of_concat, swizzle, all, a.is(Op::concat), from_one_side(t, a)),
  RULE(merge_swizzles, swizzle, all, a.is(Op::swizzle),
       swizzled(a.a(), t.channel_count(), [&](int c) { return channel_of(a, channel_of(t, c)); })),
  RULE(combine_as_swizzle, combine, all,
       all_below(t.channel_count(), [&](int c) { return source_of(t.operand(c)).same_as(source_of(a)); }),
       swizzled(source_of(a), t.channel_count(), [&](int c) { return channel_of(t.operand(c), 0); })),
  RULE(convert_after_combining, combine, integers, true, convert_after_combining(t)),
  RULE(select_after_combining, combine, all, true, select_after_combining(t)),
  RULE(merge_bit_casts, bit_cast, all, a.is(Op::bit_cast), bit_cast(t.node.type, a.a())),
  RULE(bit_cast_as_cast, bit_cast, integers, is_integer(t.lane()) && t.size() == a.size(), a),
  RULE(sink_splat, OpSet(OpInfo::Kind::lanewise) | guard | cast | saturate | gather | lookup, all,
       t.channel_count() > 1 && a.channel_count() > 1 && !t.is_extension() && !is_fused_anyway(t) &&
       all_below(t.node.arity(), [&](int i) { return t.operand(i).is_splat(); }), on_first_channel(t)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> channel_rules = rules;

}  // namespace loopsmith::optimizer
