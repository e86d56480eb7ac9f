// One walk over the finished graph. Replacements are appended; what they leave unused is dropped afterwards.
#include <algorithm>
#include <numeric>

#include "specializer/optimizer/bits.hpp"
#include "specializer/optimizer/contraction.hpp"
#include "specializer/optimizer/optimizer.hpp"
#include "specializer/optimizer/sums.hpp"
#include "specializer/optimizer/tables.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Ref;

/// Tells which searches can find anything. Most kernels need none, and then never page in their code.
class Census {
 public:
  Census(const ir::Graph& graph, std::span<const std::uint32_t> uses) {
    for (Ref ref = 0; ref < uses.size(); ++ref) {
      const ir::Node& node = graph[ref];
      if (uses[ref] == 0 || !is_integer(node.type.lane)) continue;
      products_ += node.op == Op::mul ? 1 : 0;
      additions_ += is_sum(node) && !graph[node.operands[1]].is_constant() ? 1 : 0;
      masks_ += node.op == Op::bit_and ? 1 : 0;
    }
  }

  [[nodiscard]] bool may_have_sums() const { return additions_ >= 2 || (additions_ == 1 && products_ >= 2); }
  [[nodiscard]] bool may_have_wirings() const { return masks_ >= 3; }

 private:
  int products_ = 0;
  int additions_ = 0;
  int masks_ = 0;
};

/// The back end has better forms for a product that is only summed up.
bool is_summed_up(const ir::Graph& graph, Ref product) {
  return std::ranges::any_of(graph.program().effects, [&](const ir::Effect& effect) {
    const ir::Node& value = graph[effect.value];
    return graph.program().is_sum(effect) &&
           (effect.value == product || (value.op == Op::cast && value.operands[0] == product));
  });
}

}  // namespace

void restructure(ir::Graph& graph) {
  const std::vector<std::uint32_t> uses = graph.count_uses();
  const auto tables = tabulate(graph, uses);
  const Census census(graph, uses);
  const auto sums = census.may_have_sums() ? find_sums(graph, uses) : std::unordered_map<Ref, LinearForm>{};
  const auto wirings =
      census.may_have_wirings() ? find_wirings(graph, uses) : std::unordered_map<Ref, Wiring>{};
  Contraction contract;

  bool any_changed = false;
  std::vector<Ref> replacement(uses.size());
  std::iota(replacement.begin(), replacement.end(), Ref{0});
  for (Ref ref = 0; ref < uses.size(); ++ref) {
    if (uses[ref] == 0) continue;
    const ir::Node before = graph[ref];
    const bool may_change = !tables.empty() || !sums.empty() || !wirings.empty() ||
                            is_float(before.type.lane) ||
                            (before.op == Op::mul && size_of(before.type.lane) == 4);
    if (!may_change && !any_changed) continue;
    const auto rebuilt = [&]() -> Expr {
      if (const auto table = tables.find(ref); table != tables.end()) {
        return table->second.look_up(before.type.lane, graph.expr(replacement[table->second.source]));
      }
      if (const auto wiring = wirings.find(ref); wiring != wirings.end())
        return wiring->second.build(before.type.lane, replacement);
      if (const auto sum = sums.find(ref); sum != sums.end())
        return sum->second.build(before.type, replacement);

      ir::Node node = before;
      for (int i = 0; i < node.arity(); ++i) node.operands[i] = replacement[node.operands[i]];
      const Term now(graph, node.operands == before.operands ? ref : graph.make(node));
      if (now.is(Op::mul) && !is_summed_up(graph, ref)) return widening_product(now).value_or(now);
      return contract(now).value_or(now);
    };
    replacement[ref] = graph.ref_of(rebuilt());
    if (replacement[ref] == ref) continue;
    any_changed = true;
    graph.narrow(replacement[ref], graph.range(ref));
  }
  graph.redirect(replacement);
}

}  // namespace loopsmith::optimizer
