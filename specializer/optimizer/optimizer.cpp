// Applies the rules: the local ones by a table for each operation, the others in walks over the graph.
#include <algorithm>
#include <numeric>

#include "specializer/optimizer/optimizer.hpp"
#include "specializer/optimizer/reductions.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr std::array rule_tables{&channel_rules,   &condition_rules,  &integer_rules,   &select_rules,
                                 &precision_rules, &float_rules,      &lifting_rules,   &saturation_rules,
                                 &product_rules,   &conversion_rules, &narrowing_rules, &division_rules,
                                 &table_rules,     &neighbour_rules,  &bit_count_rules};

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

template <Rewrite (*rule)(const Site&, Uses)>
Rewriter on_each_node(ir::Graph&, Uses uses) {
  return [uses](const Site& site) { return rule(site, uses); };
}

/// For a rule that seldom applies, so that its walk is made only if it does.
template <Op op, const SoleUseRule& rule>
Rewriter on_sole_uses(ir::Graph& graph, Uses uses) {
  std::vector<ir::Ref> found;
  for (ir::Ref ref = 0; ref < uses.size(); ++ref) {
    if (uses[ref] == 0 || graph[ref].op != op || !graph[ref].varying) continue;
    const std::optional<ir::Ref> innermost = rule.match({graph, ref});
    ir::Ref inner = ref;
    while (innermost && inner != *innermost) {
      const ir::Node& node = graph[inner];
      const ir::Ref operand = node.operands[graph[node.operands[0]].varying ? 0 : 1];
      if (uses[operand] != 1) break;
      inner = operand;
    }
    if (inner == innermost) found.push_back(ref);
  }
  if (found.empty()) return {};
  return [found = std::move(found)](const Site& site) {
    const bool applies =
        std::ranges::binary_search(found, site.original) && site.now.is(op) && rule.match(site.now);
    return applies ? rule.rewrite(site.now) : std::nullopt;
  };
}

struct GraphRule {
  int walk;  ///< Each walk sees what the one before leaves.
  std::string_view name;
  Rewriter (*analyse)(ir::Graph&, Uses);
};

constexpr std::array<GraphRule, 26> graph_rules{{
    {0, "unroll_loop", unroll_loops},
    {1, "postpone_conversion", postpone_conversions},
    {1, "merge_arms", merge_arms},
    {1, "narrow_scaled_product", on_sole_uses<Op::shr, narrow_scaled_product>},
    {1, "halve_first", on_sole_uses<Op::shr, halve_first>},
    {1, "abs_of_sample", on_sole_uses<Op::abs, abs_of_sample>},
    {1, "floor_by_saturation", on_sole_uses<Op::cast, floor_by_saturation>},
    {2, "drop_dead_bits", drop_dead_bits},
    {2, "split_into_bytes", split_into_bytes},
    {3, "pack_channels", pack_channels},
    {3, "operate_before_splitting", operate_before_splitting},
    {4, "tabulate_function", tabulate_functions},
    {4, "rewire_bits", rewire_bits},
    {4, "assemble_in_halves", on_each_node<assemble_in_halves>},
    {4, "widen_short_chain", on_each_node<widen_short_chain>},
    {4, "regroup_sum", regroup_sums},
    {4, "move_into_arms", on_each_node<move_into_arms>},
    {4, "flatten_scalings", on_each_node<flatten_scalings>},
    {4, "merge_invariants", on_each_node<merge_invariants>},
    {4, "invert_comparison", on_each_node<invert_comparison>},
    {4, "widening_product", on_products<widening_product>},
    {4, "product_by_shifts", on_products<shifted_sum>},
    {4, "corrected_quotient", correct_quotients},
    {4, "contract_product", contract_products},
    {4, "speculate_conversion", on_each_node<speculate_conversion>},
    {4, "fix_up_conversion", on_each_node<fix_up_conversion>},
}};

/// Rebuilds the graph in order. Replacements are appended; the graph drops what they leave unused.
/// Gives false, and does nothing, if no rule finds anything to do.
bool walk(ir::Graph& graph, Uses uses, std::span<const GraphRule> rules, bool keeps_values) {
  std::array<Rewriter, graph_rules.size()> rewriters;
  for (std::size_t i = 0; i < rules.size(); ++i) rewriters[i] = rules[i].analyse(graph, uses);
  if (std::ranges::none_of(rewriters, &Rewriter::operator bool)) return false;
  std::vector<ir::Ref> replacements(uses.size());
  std::iota(replacements.begin(), replacements.end(), ir::Ref{0});
  for (ir::Ref ref = 0; ref < uses.size(); ++ref) {
    ir::Node node = graph[ref];
    if (uses[ref] == 0 || node.arity() == 0) continue;
    for (int i = 0; i < node.arity(); ++i) node.operands[i] = replacements[node.operands[i]];
    const Site site{
        ref, {graph, node.operands == graph[ref].operands ? ref : graph.make(node)}, replacements};
    Rewrite result;
    for (std::size_t i = 0; i < rules.size() && !result; ++i) {
      if (rewriters[i]) result = rewriters[i](site);
      if (result) FiringCounter::record(rules[i].name);
    }
    replacements[ref] = graph.ref_of(cast(node.type.lane, result.value_or(site.now)));
    if (replacements[ref] != ref && keeps_values) graph.narrow(replacements[ref], graph.range(ref));
  }
  graph.redirect(replacements);
  return true;
}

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

void restructure(ir::Graph& graph) {
  std::vector<std::uint32_t> uses = graph.count_uses();
  for (std::span<const GraphRule> rest(graph_rules); !rest.empty();) {
    const auto rules = rest.first(std::ranges::count(rest, rest[0].walk, &GraphRule::walk));
    rest = rest.subspan(rules.size());
    // Without its dead bits, a value may leave its interval.
    if (walk(graph, uses, rules, rules[0].analyse != drop_dead_bits) && !rest.empty())
      uses = graph.count_uses();
  }
}

std::vector<std::string_view> rule_names() {
  std::vector<std::string_view> names;
  for (const auto* table : rule_tables)
    std::ranges::transform(*table, std::back_inserter(names), &Rule::name);
  for (const GraphRule& rule : graph_rules) names.push_back(rule.name);
  return names;
}

}  // namespace loopsmith::optimizer
