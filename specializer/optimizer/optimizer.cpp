// Applies the rules: the local ones by a table for each operation, the others in one walk over the graph.
#include <algorithm>
#include <numeric>

#include "specializer/optimizer/optimizer.hpp"
#include "specializer/optimizer/reductions.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr std::array rule_tables{&channel_rules,  &integer_rules,    &float_rules,
                                 &lifting_rules,  &conversion_rules, &narrowing_rules,
                                 &division_rules, &table_rules,      &neighbour_rules};

/// For each operation, its rules in order and then null. No destructor: kernels compile during exit too.
auto rules_by_operation() {
  std::array<std::array<const Rule*, 32>, operations.size()> index{};
  std::array<std::size_t, operations.size()> counts{};
  for (const auto* table : rule_tables) {
    for (const Rule& rule : *table) {
      for (std::size_t op = 0; op < index.size(); ++op) {
        if (rule.pattern.first.members[op]) index[op].at(counts[op]++) = &rule;
      }
    }
  }
  return index;
}

/// Products stay whole until sums have been regrouped, and for good if a reduction computes them.
template <Rewrite (*rule)(const Term&)>
Rewriter on_products(ir::Graph& graph, Uses) {
  return [&graph](const Site& site) {
    return site.now.is(Op::mul) && !is_absorbed(graph.program(), site.original) ? rule(site.now)
                                                                                : std::nullopt;
  };
}

constexpr std::array<std::pair<std::string_view, Rewriter (*)(ir::Graph&, Uses)>, 6> graph_rules{{
    {"tabulate_function", tabulate_functions},
    {"tabulate_bit_moves", tabulate_bit_moves},
    {"regroup_sum", regroup_sums},
    {"widening_product", on_products<widening_product>},
    {"product_by_shifts", on_products<shifted_sum>},
    {"contract_product", contract_products},
}};

}  // namespace

Expr simplify(const ir::Node& node, const ir::Range& range) {
  static const auto index = rules_by_operation();
  const Term t(node, range);
  const Term a = node.arity() > 0 ? t.a() : t;
  const Term b = node.arity() > 1 ? t.b() : a;
  const Lane lane = node.arity() > 2 ? t.c().lane() : b.lane();
  for (const Rule* rule : index[static_cast<std::size_t>(node.op)]) {
    if (rule == nullptr) break;
    if (const Rewrite result =
            lanes::contains(rule->pattern.second, lane) ? rule->apply(t, a, b) : Rewrite()) {
      FiringCounter::record(rule->name);
      return cast(t.lane(), *result);
    }
  }
  return {};
}

/// Replacements are appended; the graph drops what they leave unused.
void restructure(ir::Graph& graph) {
  const std::vector<std::uint32_t> uses = graph.count_uses();
  std::array<Rewriter, graph_rules.size()> rewriters;
  for (std::size_t i = 0; i < rewriters.size(); ++i) rewriters[i] = graph_rules[i].second(graph, uses);

  std::vector<ir::Ref> replacements(uses.size());
  std::iota(replacements.begin(), replacements.end(), ir::Ref{0});
  for (ir::Ref ref = 0; ref < uses.size(); ++ref) {
    ir::Node node = graph[ref];
    if (uses[ref] == 0 || node.arity() == 0) continue;
    for (int i = 0; i < node.arity(); ++i) node.operands[i] = replacements[node.operands[i]];
    const Site site{
        ref, {graph, node.operands == graph[ref].operands ? ref : graph.make(node)}, replacements};
    Rewrite result;
    for (std::size_t i = 0; i < rewriters.size() && !result; ++i) {
      if (rewriters[i]) result = rewriters[i](site);
      if (result) FiringCounter::record(graph_rules[i].first);
    }
    replacements[ref] = graph.ref_of(cast(node.type.lane, result.value_or(site.now)));
    if (replacements[ref] != ref) graph.narrow(replacements[ref], graph.range(ref));
  }
  graph.redirect(replacements);
}

std::vector<std::string_view> rule_names() {
  std::vector<std::string_view> names;
  for (const auto* table : rule_tables)
    std::ranges::transform(*table, std::back_inserter(names), &Rule::name);
  for (const auto& [name, analyse] : graph_rules) names.push_back(name);
  return names;
}

}  // namespace loopsmith::optimizer
