// A comparison of some function of one integer with a constant is a test of that integer: `x * 7 < 70` is
// `x < 10`, and `abs(f32(x) / 32768) > 0.9` asks whether x lies outside an interval. Bisection finds where
// the answer changes, with interval arithmetic to settle whole stretches at once.
#include <algorithm>
#include <span>
#include <vector>

#include "specializer/optimizer/conditions.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr std::size_t longest_chain = 12;
constexpr int most_stretches = 300;  // Enough to find two edges among 2^52 numbers.

/// The operand that varies, if the other is a constant or there is none.
std::optional<Term> sole_variable(const Term& t) {
  if (!t.node.is_lanewise() || t.node.arity() > 2) return {};
  if (t.node.arity() == 1 || t.b().is(Op::constant)) return t.a();
  return t.a().is(Op::constant) ? std::optional(t.b()) : std::nullopt;
}

/// Whether numbers that are close give results that are, so that intervals stay tight.
bool is_smooth(const Term& t) {
  const bool moves_bits = t.is(Op::bit_and) || t.is(Op::bit_or) || t.is(Op::bit_xor) || t.is(Op::and_not) ||
                          t.is(Op::popcount) || t.is(Op::rotl) || t.is(Op::rotr) || t.is(Op::byte_swap);
  return !moves_bits && (!t.range.wrapped || t.is(Op::add) || t.is_extension()) && t.lane() != Lane::f16;
}

/// Where a comparison holds. `chain` leads from it to the integer, by the operands that vary.
class Solver {
 public:
  struct Run {
    std::int64_t first;
    bool holds;
  };

  explicit Solver(std::span<const Term> chain) : chain_(chain) {}

  /// Adds the runs from `low` to `high`. False if there are more than one test can tell apart.
  bool solve(std::int64_t low, std::int64_t high) {
    if (++stretches_ > most_stretches) return false;
    std::optional<bool> holds = for_all(low, high);
    if (!holds && low < high) {
      const std::int64_t middle = low + (high - low) / 2;
      return solve(low, middle) && solve(middle + 1, high);
    }
    if (!holds) holds = folded(low);
    if (runs.empty() || runs.back().holds != *holds) runs.push_back({low, *holds});
    return runs.size() <= 3;
  }

  std::vector<Run> runs;

 private:
  /// The answer, if intervals show that it is the same throughout.
  [[nodiscard]] std::optional<bool> for_all(std::int64_t low, std::int64_t high) const {
    const ir::Graph& graph = chain_[0].graph();
    ir::Range value{static_cast<double>(low), static_cast<double>(high)};
    ir::Ranges in{};
    for (std::size_t i = chain_.size() - 1; i-- > 0;) {
      const ir::Node& node = chain_[i].node;
      const auto operand = [&](ir::Ref ref) { return graph[ref].varying ? value : graph.range(ref); };
      in = {operand(node.operands[0]), node.arity() > 1 ? operand(node.operands[1]) : ir::Range{}};
      value = ir::range_of(node, graph, in);
    }
    const auto& [a, b, c, d] = in;
    if (a.nan || b.nan) return {};
    if (a.high < b.low || b.high < a.low) return a.high < b.low && !chain_[0].is(Op::eq);
    // Many integers may give the very constant.
    const bool ties = is_integer(chain_[1].lane()) && std::abs(a.low) < 0x1p53;
    if (ties && chain_[0].is(Op::lt) && a.low == b.high) return false;
    return ties && a.low == a.high && b.low == b.high ? std::optional(true) : std::nullopt;
  }

  /// Intervals of floats leave a tie open, which the constant folder decides.
  [[nodiscard]] bool folded(std::int64_t x) const {
    Expr value = chain_.back().like(x);
    for (std::size_t i = chain_.size() - 1; i-- > 0;) {
      const Term& t = chain_[i];
      std::array<Expr, 2> operands;
      for (int n = 0; n < t.node.arity(); ++n) operands[n] = t.operand(n).varies() ? value : t.operand(n);
      value = t.with(t.node.type, std::span(operands).first(t.node.arity()));
    }
    return Term(value).has_bits(1);
  }

  std::span<const Term> chain_;
  int stretches_ = 0;
};

/// From a comparison down to the deepest integer that is no wider than what it compares. Nothing else uses
/// the values in between.
std::vector<Term> chain_below(const Term& test, Uses uses) {
  std::vector<Term> chain{test};
  std::size_t length = 0;
  for (std::optional<Term> next = sole_variable(test); next && chain.size() < longest_chain;) {
    chain.push_back(*next);
    if (is_integer(next->lane()) && next->extent() < 0x1p52 && next->size() <= test.a().size())
      length = chain.size();
    next = uses[next->ref()] == 1 && is_smooth(*next) ? sole_variable(*next) : std::nullopt;
  }
  chain.erase(chain.begin() + static_cast<std::ptrdiff_t>(length), chain.end());
  return chain;
}

}  // namespace

Rewrite invert_comparison(const Site& site, Uses uses) {
  const Term t(site.now.graph(), site.original);
  if ((!t.is(Op::lt) && !t.is(Op::le) && !t.is(Op::eq)) || !t.varies()) return {};
  const std::vector<Term> chain = chain_below(t, uses);
  const auto is_work = [](const Term& each) { return !each.is_extension(); };
  const auto saved = chain.empty() ? 0 : std::count_if(chain.begin() + 1, chain.end() - 1, is_work);
  if (saved == 0) return {};
  const Term& source = chain.back();
  Solver solver(chain);
  if (!solver.solve(static_cast<std::int64_t>(source.range.low),
                    static_cast<std::int64_t>(source.range.high)))
    return {};
  const std::vector<Solver::Run>& runs = solver.runs;
  if (runs.size() == 1) return t.like(runs[0].holds ? 1 : 0);
  const Term x = site.latest(source.ref());
  const std::uint64_t last = runs.size() == 2 ? ir::highest_bits(x.lane()) : runs[2].first - 1;
  const Arc second{x, runs[1].first & ir::all_ones(x.lane()), last & ir::all_ones(x.lane())};
  // An interval takes a subtraction besides.
  if (runs.size() == 3 && second.first != second.last && saved == 1) return {};
  return test_for(runs[1].holds ? second : second.complement());
}

}  // namespace loopsmith::optimizer
