// Both arms of a select are computed in every lane. These rules make them cheaper: each needs to be right
// only where it is chosen, and what they have in common needs to be done only once.
#include <algorithm>
#include <map>
#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

constexpr int most_operations = 24;  // That one search looks at, so that compile time stays linear.

/// Describes values again as they were written, with one of the nodes under them replaced.
class Substitution {
 public:
  Substitution(const Term& old, const Term& replacement)
      : graph_(&old.graph()), old_(old.ref()), known_{{old.ref(), replacement.ref()}} {}

  Ref operator()(Ref ref) {
    if (const auto found = known_.find(ref); found != known_.end()) return found->second;
    Node node = graph_->as_written(ref);
    if (ref < old_ || !node.varying || !node.is_lanewise() || ++visited_ > most_operations) return ref;
    const auto before = node.operands;
    for (int i = 0; i < node.arity(); ++i) node.operands[i] = (*this)(node.operands[i]);
    return known_[ref] = node.operands == before ? ref : graph_->make(node);
  }

 private:
  ir::Graph* graph_;
  Ref old_;
  std::map<Ref, Ref> known_;
  int visited_ = 0;
};

/// The work for the nodes after `first` that `roots` need. Extensions are not counted.
struct Survey {
  Survey(ir::Graph& graph, std::vector<Ref> pending, Ref first) {
    std::vector<Ref> seen;
    while (!pending.empty() && std::ssize(seen) < 4 * most_operations) {
      const Term t(graph, pending.back());
      pending.pop_back();
      if (t.ref() <= first || !t.varies() || !t.node.is_lanewise() || std::ranges::count(seen, t.ref()) > 0)
        continue;
      seen.push_back(t.ref());
      pending.insert(pending.end(), t.node.inputs().begin(), t.node.inputs().end());
      if (t.is_extension()) continue;
      cost += cost_of(t);
      if (t.is(Op::mul) || t.is(Op::mul_high)) widest_product = std::max(widest_product, t.size());
    }
  }

  int cost = 0;
  int widest_product = 0;
};

/// Finds where selecting operands costs less than selecting results.
class Merger {
 public:
  Merger(const Term& mask, Uses uses) : mask_(mask), uses_(uses) {}

  /// What is saved if the select of `p` and `q` moves to their operands.
  int gain(const Term& p, const Term& q) {
    if (!are_alike(p, q) || ++visited_ > most_operations) return 0;
    int total = select_cost(p) + (p.is_extension() ? p.size() - p.a().size() : cost_of(p));
    for (int i = 0; i < p.node.arity(); ++i) {
      if (!p.operand(i).same_as(q.operand(i)))
        total += gain(p.operand(i), q.operand(i)) - select_cost(p.operand(i));
    }
    if (total > 0) merged_.emplace_back(p.ref(), q.ref());
    return std::max(total, 0);
  }

  [[nodiscard]] Expr build(const Site& site, const Term& p, const Term& q) const {
    if (std::ranges::count(merged_, std::pair(p.ref(), q.ref())) == 0)
      return select(site.latest(mask_.ref()), site.latest(p.ref()), site.latest(q.ref()));
    std::array<Expr, 3> operands;
    for (int i = 0; i < p.node.arity(); ++i) operands[i] = build(site, p.operand(i), q.operand(i));
    const Term both = p.with(p.node.type, std::span(operands).first(p.node.arity()));
    p.graph().narrow(both.ref(), {std::min(p.range.low, q.range.low), std::max(p.range.high, q.range.high)});
    return both;
  }

  [[nodiscard]] bool is_private(const Term& t) const {
    return t.varies() && uses_[t.ref()] == 1 && t.node.scope == mask_.node.scope;
  }

 private:
  /// A mask has to be resized for lanes of another size.
  [[nodiscard]] int select_cost(const Term& t) const {
    return t.size() * (t.size() == mask_.node.mask_size() ? 1 : 2);
  }

  [[nodiscard]] bool are_alike(const Term& p, const Term& q) const {
    if (p.same_as(q) || !p.is(q.node.op) || !is_private(p) || !is_private(q) || p.node.type != q.node.type ||
        p.node.payload != q.node.payload || p.node.argument != q.node.argument || p.lane() == Lane::boolean ||
        !(p.node.is_lanewise() || p.is(Op::gather) || p.is(Op::lookup)) ||
        p.a().node.type != q.a().node.type || p.a().channel_count() != p.channel_count())
      return false;
    // These are far cheaper with a second operand that is the same in every lane.
    const bool wants_invariant = p.is(Op::shl) || p.is(Op::shr) || p.is(Op::rotl) || p.is(Op::rotr) ||
                                 p.is_shift_left() || q.is_shift_left() ||
                                 (p.is(Op::div) && is_integer(p.lane()));
    return !wants_invariant || p.b().same_as(q.b());
  }

  Term mask_;
  Uses uses_;
  std::vector<std::pair<Ref, Ref>> merged_;
  int visited_ = 0;
};

/// m ? f(x) : f(y) is f(m ? x : y). One arm may have one more operation, by a constant, which is then done to
/// the merged value and selected again.
Rewrite merge(const Site& site, Uses uses) {
  const Term t(site.now.graph(), site.original);
  if (!t.is(Op::select) || !t.a().varies()) return {};
  if (Merger merger(t.a(), uses); merger.gain(t.b(), t.c()) > 0) return merger.build(site, t.b(), t.c());
  // m ? x + k : x - l is x + (m ? k : -l).
  const auto is_offset = [&](const Term& arm) {
    return (arm.is(Op::add) || arm.is(Op::sub)) && !arm.b().varies() && arm.a().same_as(t.b().a()) &&
           Merger(t.a(), uses).is_private(arm);
  };
  if (is_offset(t.b()) && is_offset(t.c()) && t.a().is_free_in(t.size())) {
    const auto offset = [&](const Term& arm) {
      const Term k = site.latest(arm.b().ref());
      return arm.is(Op::add) ? Expr(k) : -k;
    };
    return site.latest(t.b().a().ref()) + select(site.latest(t.a().ref()), offset(t.b()), offset(t.c()));
  }
  for (const int longer : {1, 2}) {
    Merger merger(t.a(), uses);
    const Term last = t.operand(longer);
    if (!last.node.is_lanewise() || last.node.arity() != 2 || !merger.is_private(last) ||
        last.a().varies() == last.b().varies() || last.a().node.type != last.node.type)
      continue;
    const int side = last.a().varies() ? 0 : 1;
    const Term p = longer == 1 ? last.operand(side) : t.b();
    const Term q = longer == 2 ? last.operand(side) : t.c();
    if (merger.gain(p, q) <= 2 * t.size()) continue;
    const Expr common = merger.build(site, p, q);
    std::array<Expr, 2> operands{common, common};
    operands[1 - side] = site.latest(last.node.operands[1 - side]);
    const Expr further = last.with(last.node.type, operands);
    return select(site.latest(t.a().ref()), longer == 1 ? further : common, longer == 2 ? further : common);
  }
  return {};
}

}  // namespace

/// In `x < 128 ? f(x) : g(x)`, f may as well be given min(x, 127), and g max(x, 128).
Rewrite specialize_arms(const Term& t) {
  ir::Graph& graph = t.graph();
  const Term test = t.a();
  const bool is_below = test.a().varies();
  const Term x = test.operand(is_below ? 0 : 1);
  const Term bound = test.operand(is_below ? 1 : 0);
  if (!is_integer(x.lane()) || !bound.is(Op::constant) || graph.rule_depth() > 1) return {};
  const Survey before(graph, {t.b().ref(), t.c().ref()}, x.ref());
  if (before.widest_product < 4 || before.widest_product <= x.size()) return {};
  const Expr on_true = is_below ? min(x, bound - 1) : max(x, bound + 1);
  const Expr on_false = is_below ? max(x, bound) : min(x, bound);
  const Term then(graph, Substitution(x, on_true)(t.b().ref()));
  const Term otherwise(graph, Substitution(x, on_false)(t.c().ref()));
  if (Survey(graph, {then.ref(), otherwise.ref()}, x.ref()).cost >= before.cost * 3 / 4) return {};
  return select(test, then, otherwise);
}

/// In `x == k ? f(x) : y`, f(x) is f(k).
Rewrite substitute_equal(const Term& t) {
  const Term x = t.a().a();
  const Term k = t.a().b();
  if (!is_integer(x.lane()) || !k.is(Op::constant)) return {};
  int budget = most_operations;
  const auto at_k = [&](const auto& self, const Term& value) -> Rewrite {
    if (value.same_as(x)) return k;
    if (value.node.is_constant()) return value;
    if (value.ref() < x.ref() || !value.node.is_lanewise() || --budget < 0) return {};
    std::array<Expr, 3> operands;
    for (int i = 0; i < value.node.arity(); ++i) {
      const Rewrite operand = self(self, value.operand(i));
      if (!operand) return {};
      operands[i] = *operand;
    }
    return value.with(value.node.type, std::span(operands).first(value.node.arity()));
  };
  const Rewrite then = at_k(at_k, t.b());
  return then ? Rewrite(select(t.a(), *then, t.c())) : std::nullopt;
}

/// An operation by a constant on a select with a constant arm is done to each arm. That is no more work, and
/// it may then merge with the arm that varies, or take the mask of the select.
Rewrite move_into_arms(const Site& site, Uses uses) {
  const Term& t = site.now;
  const bool by_constant = t.node.arity() == 2 && t.b().is(Op::constant) && t.node.is_lanewise();
  if (!t.varies() || !is_integer(t.lane()) || (!by_constant && !t.is(Op::saturate))) return {};
  const Term written = Term(t.graph(), site.original);
  const Term choice = t.a();
  if (!written.is(t.node.op) || uses[written.node.operands[0]] > 1 || !choice.is(Op::select) ||
      choice.b().is(Op::constant) == choice.c().is(Op::constant) || !choice.a().is_free_in(t.size()))
    return {};
  const auto arm = [&](int i) -> Term {
    const std::array<Expr, 2> operands{choice.operand(i), by_constant ? Expr(t.b()) : Expr()};
    return t.with(t.node.type, std::span(operands).first(t.node.arity()));
  };
  // Without mask registers, zero is the one constant that needs no blend.
  const int fixed = choice.b().is(Op::constant) ? 1 : 2;
  if (choice.operand(fixed).has_bits(0) && !arm(fixed).has_bits(0)) return {};
  // An arm that becomes narrower than the mask would have to be widened again.
  if (!choice.a().is_free_in(arm(3 - fixed).unwrapped().size())) return {};
  return select(choice.a(), arm(1), arm(2));
}

Rewriter merge_arms(ir::Graph& graph, Uses uses) {
  for (Ref ref = 0; ref < uses.size(); ++ref) {
    const Node& node = graph[ref];
    if (uses[ref] > 0 && node.op == Op::select && uses[node.operands[1]] == 1 &&
        uses[node.operands[2]] == 1 && graph[node.operands[1]].varying && graph[node.operands[2]].varying)
      return [uses](const Site& site) { return merge(site, uses); };
  }
  return {};
}

}  // namespace loopsmith::optimizer
