// Moves work from an operand that varies to one that does not, and so out of the loop. That pays only if
// nothing else needs the value in between.
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

bool is_sum(const Term& t) { return t.is(Op::add) || t.is(Op::sub); }

bool associates(const Term& outer, const Term& inner) {
  const bool is_associative = outer.is(Op::mul) || outer.is(Op::min) || outer.is(Op::max) ||
                              outer.is(Op::bit_and) || outer.is(Op::bit_or) || outer.is(Op::bit_xor);
  return is_integer(outer.lane()) &&
         (is_sum(outer) ? is_sum(inner) : is_associative && inner.is(outer.node.op));
}

}  // namespace

/// (x + p) - q is x + (p - q), and so for the other associative operations.
Rewrite merge_invariants(const Site& site, Uses uses) {
  const Term& t = site.now;
  if (!t.varies() || t.node.arity() != 2 || t.b().varies() || !associates(t, t.a()) ||
      uses[t.graph()[site.original].operands[0]] > 1)
    return {};
  const Term inner = t.a();
  if (inner.b().varies() || inner.b().node.scope != t.b().node.scope) return {};
  const Op op = !is_sum(t) ? t.node.op : inner.is(t.node.op) ? Op::add : Op::sub;
  return make(inner.node.op, inner.a(), make(op, inner.b(), t.b()));
}

/// However many constants x is multiplied by and offset by in turn, one of each will do.
Rewrite flatten_scalings(const Site& site, Uses uses) {
  const Term t(site.now.graph(), site.original);
  if (!t.varies() || !is_integer(t.lane())) return {};
  std::uint64_t factor = 1;
  std::uint64_t offset = 0;
  int steps = 0;
  Term x = t;
  // In narrower lanes, a step is the same step only if it does not wrap.
  for (Term next = t; next.same_as(t) || uses[next.ref()] == 1; next = next.a()) {
    if (next.size() != t.size() && next.range.wrapped) break;
    if (next.is_extension() && steps > 0) continue;
    if ((!is_sum(next) && !next.is(Op::mul)) || !next.b().is(Op::constant) || steps == 8) break;
    const std::uint64_t by = next.b().integer().value_or(next.b().bits());
    if (next.is(Op::mul)) {
      factor *= by;
    } else {
      offset += (next.is(Op::add) ? by : -by) * factor;
    }
    ++steps;
    x = next.a();
  }
  const bool has_offset = (offset & ir::all_ones(t.lane())) != 0;
  if (factor == 1 || steps <= (has_offset ? 2 : 1)) return {};
  const Term product = cast(t.lane(), site.latest(x.ref())) * t.like(factor);
  return cast(t.lane(), cheapest_product(product)) + t.like(offset);
}

}  // namespace loopsmith::optimizer
