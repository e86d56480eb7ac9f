// Taking a channel out of its value costs shuffles. Where two values are taken apart only to be put through
// one operation, channel by channel, that is done first, and only its result is taken apart.
#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

/// An operation, and the two whole values that it reads channels of.
using Family = std::tuple<Op, Ref, Ref>;

struct Members {
  std::vector<Ref> nodes;
  std::uint32_t channels = 0;  // A bit for each.
};

/// Whether `node` reads the same one channel of two values of one type.
bool reads_like_channels(const ir::Graph& graph, const Node& node) {
  if (node.arity() != 2 || node.type.channels > 1 || info(node.op).kind != OpInfo::Kind::lanewise)
    return false;
  const Node& a = graph[node.operands[0]];
  const Node& b = graph[node.operands[1]];
  return a.op == Op::swizzle && b.op == Op::swizzle && a.varying && b.varying && a.payload == b.payload &&
         a.operands[0] != b.operands[0] && graph[a.operands[0]].type == graph[b.operands[0]].type &&
         graph[a.operands[0]].type.channels <= ir::max_operands;
}

}  // namespace

Rewriter operate_before_splitting(ir::Graph& graph, Uses uses) {
  std::map<Family, Members> families;
  for (Ref ref = 0; ref < uses.size(); ++ref) {
    const Node& node = graph[ref];
    if (uses[ref] == 0 || !reads_like_channels(graph, node) || uses[node.operands[0]] > 1 ||
        uses[node.operands[1]] > 1)
      continue;
    const Node& a = graph[node.operands[0]];
    const auto [first, second] = std::pair(a.operands[0], graph[node.operands[1]].operands[0]);
    const bool swaps = second < first && lanes::contains(info(node.op).commutes, a.type.lane);
    Members& members = families[{node.op, swaps ? second : first, swaps ? first : second}];
    members.nodes.push_back(ref);
    members.channels |= 1U << a.source_channel(0);
  }
  std::vector<Ref> chosen;
  for (const auto& [family, members] : families) {
    // Idle lanes are worth it only in a cheap operation.
    const Term first(graph, members.nodes[0]);
    if (std::popcount(members.channels) == first.a().a().channel_count() ||
        cost_of(first) <= 3 * first.a().size())
      chosen.insert(chosen.end(), members.nodes.begin(), members.nodes.end());
  }
  if (chosen.empty()) return {};
  std::ranges::sort(chosen);
  return [chosen = std::move(chosen)](const Site& site) -> Rewrite {
    if (!std::ranges::binary_search(chosen, site.original)) return {};
    const Term t(site.now.graph(), site.original);
    const std::array<Expr, 2> wholes{site.latest(t.a().a().ref()), site.latest(t.b().a().ref())};
    return t.with({t.lane(), t.a().a().channel_count()}, wholes)[t.a().node.source_channel(0)];
  };
}

}  // namespace loopsmith::optimizer
