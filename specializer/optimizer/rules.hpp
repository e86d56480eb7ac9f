// The two kinds of rule: local ones, tried on each node as it is added, and those on the finished graph.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "specializer/optimizer/grains.hpp"
#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

struct OpSet {
  constexpr OpSet(Op op) { members[static_cast<std::size_t>(op)] = true; }
  constexpr explicit OpSet(OpInfo::Kind kind) {
    for (std::size_t op = 0; op < members.size(); ++op) members[op] = operations[op].kind == kind;
  }

  std::array<bool, operations.size()> members = {};
};

constexpr OpSet operator|(OpSet set, Op op) {
  set.members[static_cast<std::size_t>(op)] = true;
  return set;
}

inline constexpr LaneSet quadwords = lanes::only(Lane::u64, Lane::i64);

struct Rule {
  std::string_view name;
  std::pair<OpSet, LaneSet> pattern;
  Rewrite (*apply)(const Term& t, const Term& a, const Term& b);
};

/// A rule for a node `t` that does one of `ops`, and whose last operand has one of `lane_set`. `a` and `b`
/// are its first operands, already simplified, with invariant ones last where they commute. The result is
/// cast to the lane of `t`. It may be std::nullopt, from a search that finds nothing.
// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define RULE(name, ops, lane_set, condition, ...)                                                  \
  Rule{#name, [] { using enum Op; using namespace lanes; return std::pair(OpSet(ops), lane_set); }(),       \
       []([[maybe_unused]] const Term& t, [[maybe_unused]] const Term& a, [[maybe_unused]] const Term& b) {  \
         return (condition) ? Rewrite(__VA_ARGS__) : Rewrite(); }}
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

/// The tables, in the order in which they are tried. The first rule that gives a result wins.
extern const std::span<const Rule> channel_rules, condition_rules, integer_rules, select_rules,
    precision_rules, float_rules, lifting_rules, saturation_rules, product_rules, conversion_rules,
    narrowing_rules, division_rules, table_rules, neighbour_rules, bit_count_rules;

/// A node of the finished graph, as it is rebuilt in order.
struct Site {
  ir::Ref original;
  Term now;  ///< The same operation on what has become of its operands.
  std::span<const ir::Ref> replacements;

  /// What has become of an earlier node.
  [[nodiscard]] Term latest(ir::Ref ref) const { return {now.graph(), replacements[ref]}; }
};

/// A rule on the finished graph analyses it, given each node's count of uses, and returns its rewriter, which
/// may be empty if it found nothing.
using Uses = std::span<const std::uint32_t>;
using Rewriter = std::function<Rewrite(const Site&)>;
Rewriter unroll_loops(ir::Graph& graph, Uses uses);
Rewriter postpone_conversions(ir::Graph& graph, Uses uses);
Rewriter merge_arms(ir::Graph& graph, Uses uses);
Rewriter split_into_bytes(ir::Graph& graph, Uses uses);
Rewriter pack_channels(ir::Graph& graph, Uses uses);
Rewriter operate_before_splitting(ir::Graph& graph, Uses uses);
Rewriter drop_dead_bits(ir::Graph& graph, Uses uses);
Rewriter tabulate_functions(ir::Graph& graph, Uses uses);
Rewriter rewire_bits(ir::Graph& graph, Uses uses);
Rewriter regroup_sums(ir::Graph& graph, Uses uses);
Rewriter correct_quotients(ir::Graph& graph, Uses uses);
Rewriter contract_products(ir::Graph& graph, Uses uses);

/// Those that need no analysis but the counts.
Rewrite merge_invariants(const Site& site, Uses uses);
Rewrite assemble_in_halves(const Site& site, Uses uses);
Rewrite widen_short_chain(const Site& site, Uses uses);
Rewrite move_into_arms(const Site& site, Uses uses);
Rewrite flatten_scalings(const Site& site, Uses uses);
Rewrite invert_comparison(const Site& site, Uses uses);
Rewrite speculate_conversion(const Site& site, Uses uses);
Rewrite fix_up_conversion(const Site& site, Uses uses);

/// A rule that replaces a chain of operations, each on one varying operand, and so pays only if nothing else
/// uses those.
struct SoleUseRule {
  std::optional<ir::Ref> (*match)(const Term& t);  ///< Gives the innermost node of the chain.
  Rewrite (*rewrite)(const Term& t);
};
extern const SoleUseRule narrow_scaled_product, halve_first, abs_of_sample, floor_by_saturation;

/// Whether the float `t` can be shown not to be -0.
bool is_never_minus_zero(const Term& t, int depth = 0);

/// The costs of the loop's work in the divider, and in the units that run beside it.
struct Load {
  int divider = 0;
  int others = 0;
};
Load load_of(ir::Graph& graph, Uses uses);
inline bool divides(const ir::Node& node) { return node.op == Op::div || node.op == Op::sqrt; }

/// Whether `t` is a float division that two products can replace.
bool takes_two_products(const Term& t, Grains& grains);

/// The select `t` with arms that are computed in narrower lanes, given what its condition says.
Rewrite specialize_arms(const Term& t);
/// The select `t` with a constant for its first arm, if the equation that chooses it makes it one.
Rewrite substitute_equal(const Term& t);
/// A 32-bit product of 16-bit numbers by way of 16-bit multiplies.
Rewrite widening_product(const Term& t);
/// The sum of the three or four bytes of `pixel` times `weights`, as an i32, if two multiply-adds can give
/// it.
Rewrite weighted_channels(const Term& pixel, const std::array<std::int64_t, 4>& weights);
/// A product with 2^m + 2^n or 2^m - 2^n as shifts and an addition, where that costs less.
Rewrite shifted_sum(const Term& t);
/// `widening_product` or `shifted_sum` of `t`, whichever applies, or else `t` itself.
Expr cheapest_product(const Term& t);
/// `cast(lane, t)` computed in narrow lanes, since the upper bits are not wanted.
Rewrite truncate(Lane lane, const Term& t);
/// Whether `t` is a wide product of a 16-bit number, shifted right; and if so its lowest 16 bits, as a u16.
bool is_scaled_word_product(const Term& t);
Rewrite low_word_of_scaled_product(const Term& t);
/// `saturate(lane, t)` of such a product, if that needs no wide lanes.
Rewrite saturated_scaled_product(Lane lane, const Term& t);
/// floor(dividend / divisor) as one rounding multiply, if some multiplier is exact for every input.
Rewrite exact_multiplier(const Term& dividend, std::int64_t divisor);

}  // namespace loopsmith::optimizer
