// A short inner loop with a baked count is written out. Each pass then has constant offsets and indices, its
// accumulators have intervals, and the other rules see all the passes together.
#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

/// These bound the code and the time to compile it, however long a filter is.
constexpr std::uint64_t most_passes = 16;
constexpr std::uint64_t most_operations = 256;
/// No loop is written out in a graph that has grown to so many nodes, so that many loops are bounded too.
constexpr std::size_t most_nodes = 4096;

std::optional<std::uint64_t> passes_of(const ir::Graph& graph, const Node& counter) {
  const Node& count = graph[counter.operands[0]];
  return count.op == Op::constant && count.payload <= most_passes ? std::optional(count.payload)
                                                                  : std::nullopt;
}

/// Those of the loops around it count too. In one that stays, its offsets would not become constants.
std::optional<std::uint64_t> passes_in_all(const ir::Graph& graph, const Node& counter) {
  const Node& outer = graph[counter.operands[1]];
  const std::optional<std::uint64_t> own = passes_of(graph, counter);
  const std::optional<std::uint64_t> around = outer.op == Op::counter ? passes_in_all(graph, outer) : 1;
  return own && around ? std::optional(*own * *around) : std::nullopt;
}

/// The nodes of the loop that ends with `last_yield`, in order. None if it has another loop inside.
std::optional<std::set<Ref>> nodes_of(const ir::Graph& graph, Ref last_yield) {
  const int scope = graph[last_yield].scope;
  std::set<Ref> nodes{last_yield};
  for (auto each = nodes.rbegin(); each != nodes.rend(); ++each) {
    const Node& node = graph[*each];
    if (node.op == Op::after) return std::nullopt;
    for (const Ref input : node.inputs()) {
      if (graph[input].scope == scope) nodes.insert(input);
    }
  }
  return nodes;
}

/// By carry, its final value. Empty if the loop stays one.
using Finals = std::map<Ref, Ref>;

Finals written_out(ir::Graph& graph, const Node& after) {
  if (graph.program().nodes.size() > most_nodes) return {};
  const Node counter = graph[graph[after.operands[0]].operands[1]];
  const std::optional<std::uint64_t> passes = passes_in_all(graph, counter);
  const std::optional<std::set<Ref>> nodes = passes ? nodes_of(graph, after.operands[1]) : std::nullopt;
  const auto is_work = [&](Ref ref) { return graph[ref].varying && !graph[ref].is_recurrent(); };
  if (!nodes || *passes * std::max<std::uint64_t>(std::ranges::count_if(*nodes, is_work), nodes->size() / 4) >
                    most_operations)
    return {};

  Finals carried;
  for (const Ref ref : *nodes) {
    if (graph[ref].op == Op::carry) carried[ref] = graph[ref].operands[0];
  }
  for (std::uint64_t pass = 0; pass < passes_of(graph, counter); ++pass) {
    std::map<Ref, Ref> now = carried;
    for (const Ref ref : *nodes) {
      Node node = graph[ref];
      if (node.op == Op::carry) continue;
      const Ref first = node.operands[0];
      for (Ref& input : std::span(node.operands).first(node.arity()))
        input = now.contains(input) ? now[input] : input;
      if (node.op == Op::yield) {
        carried[first] = node.operands[1];
      } else {
        now[ref] = node.op == Op::counter ? graph.constant(node.type, std::array{pass}) : graph.make(node);
        graph.narrow(now[ref], graph.range(ref));
      }
    }
  }
  return carried;
}

}  // namespace

Rewriter unroll_loops(ir::Graph& graph, Uses uses) {
  const auto is_short = [&](const Node& node) { return node.op == Op::counter && passes_of(graph, node); };
  if (std::ranges::none_of(std::span(graph.program().nodes).first(uses.size()), is_short)) return {};
  return [&graph, loops = std::map<Ref, Finals>()](const Site& site) mutable -> Rewrite {
    const Node after = site.now.node;
    if (after.op != Op::after) return {};
    const auto [loop, is_new] = loops.try_emplace(after.operands[1]);
    if (is_new) loop->second = written_out(graph, after);
    return loop->second.empty() ? Rewrite() : graph.expr(loop->second.at(after.operands[0]));
  };
}

}  // namespace loopsmith::optimizer
