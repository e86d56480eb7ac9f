// Reads of adjacent items of an array become one run.
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;

/// A value that is consecutive lanes of a row, from lane `first` on. Lane 0 begins the element's own item.
struct Stretch {
  Node load;
  int first;
};

std::optional<Stretch> stretch_of(const Term& t) {
  const Term source = t.is(Op::swizzle) ? t.a() : t;
  if (!source.node.is_load()) return {};
  // Where each element has one item of its own, a neighbour is a plain load, which a run cannot better.
  const Argument& array = t.graph().arguments()[source.node.argument];
  if (array.rate.items == 1 && !array.has_positions()) return {};
  const int skipped = t.is(Op::swizzle) ? t.node.source_channel(0) : 0;
  for (int c = 1; t.is(Op::swizzle) && c < t.channel_count(); ++c) {
    if (t.node.source_channel(c) != skipped + c) return {};
  }
  return Stretch{source.node, source.node.dx() * array.type.channels + skipped};
}

/// The run of whole items that `part(0)`, `part(1)` and so on make together, if they do.
template <class Part>
Rewrite as_run(int parts, Part part) {
  const std::optional<Stretch> start = stretch_of(part(0));
  if (!start) return {};
  Node run = start->load;
  int lanes = 0;
  for (int i = 0; i < parts; ++i) {
    const std::optional<Stretch> next = stretch_of(part(i));
    if (!next || next->first != start->first + lanes || next->load.op != run.op ||
        next->load.argument != run.argument || next->load.dy() != run.dy() ||
        next->load.operands != run.operands)
      return {};
    lanes += part(i).channel_count();
  }
  ir::Graph& graph = ir::Graph::current();
  const int channels = graph.arguments()[run.argument].type.channels;
  if (start->first % channels != 0 || lanes % channels != 0) return {};
  run.type = {run.type.lane, lanes};
  run.payload = ir::payload_of(start->first / channels, run.dy());
  return graph.expr(graph.make(run));
}

Rewrite join_as_run(const Term& t) {
  const Rewrite run = as_run(2, [&](int i) {
    const Term half = t.operand(i);
    return half.is_extension() && half.a().size() == half.size() ? half.a() : half;
  });
  return run ? Rewrite(bit_cast(t.node.type, *run)) : std::nullopt;
}

Expr at_fixed_offset(const Term& t) {
  const auto moved = [](int offset, const Term& by) { return offset + static_cast<std::int64_t>(by.bits()); };
  return t.graph().expr(
      t.graph().make({.op = Op::load,
                      .type = t.node.type,
                      .argument = t.node.argument,
                      .payload = ir::payload_of(moved(t.node.dx(), t.a()), moved(t.node.dy(), t.b()))}));
}

// clang-format off
constexpr std::array rules{
  RULE(fixed_neighbour, load_at, all, a.is(Op::constant) && b.is(Op::constant), at_fixed_offset(t)),
  RULE(neighbours_as_run, combine | concat, all, t.varies(),
       as_run(t.node.arity(), [&](int i) { return t.operand(i); })),
  RULE(join_as_run, join, all, t.varies() && t.channel_count() == 1, join_as_run(t)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> neighbour_rules = rules;

}  // namespace loopsmith::optimizer
