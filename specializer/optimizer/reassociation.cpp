// Moves work from an operand that varies to one that does not, and so out of the loop. That pays only if
// nothing else needs the value in between.
#include <cstring>

#include "specializer/ir/evaluate.hpp"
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

/// Whether `t` is a function of its first operand that never falls, on numbers that a double holds.
bool is_monotonic(const Term& t) {
  const bool may_be = is_sum(t) || t.is(Op::add_sat) || t.is(Op::sub_sat) || t.is(Op::min) || t.is(Op::max) ||
                      t.is(Op::shr) || t.is(Op::average);
  const bool scales = t.is(Op::mul) || t.is(Op::mul_high);
  return (may_be || scales) && is_integer(t.lane()) && t.b().integer() && !t.range.wrapped &&
         (!scales || t.b().range.low > 0) && t.a().extent() < 0x1p52;
}

/// The least operand for which the monotonic `t` reaches `bound`, by bisection. One more than any, if none
/// does.
std::int64_t least_reaching(const Term& t, std::int64_t bound) {
  const ir::Evaluator evaluate = ir::evaluator_of(t.node.op, t.lane());
  const ir::Node one_lane{.op = t.node.op, .type = t.lane()};
  const std::uint64_t constant = t.b().bits();
  auto low = static_cast<std::int64_t>(t.a().range.low);
  auto high = static_cast<std::int64_t>(t.a().range.high) + 1;
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    std::array<std::array<std::byte, 8>, 3> lanes{};
    std::memcpy(lanes[0].data(), &middle, sizeof middle);
    std::memcpy(lanes[1].data(), &constant, sizeof constant);
    const std::array<const void*, 2> operands{lanes[0].data(), lanes[1].data()};
    evaluate(one_lane, lanes[2].data(), operands.data(), 1);
    if (ir::number_of(t.lane(), std::bit_cast<std::uint64_t>(lanes[2])) >= static_cast<double>(bound)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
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

/// x * 7 < 70 is x < 10, and so for any chain of monotonic operations that does not narrow x. An equation
/// moves for as long as it has one solution.
Rewrite invert_comparison(const Site& site, Uses uses) {
  const Term t(site.now.graph(), site.original);
  if ((!t.is(Op::lt) && !t.is(Op::eq)) || !t.varies() || !is_integer(t.a().lane())) return {};
  const bool is_below = t.a().varies();
  const Term limit = t.operand(is_below ? 1 : 0);
  if (!limit.is(Op::constant) || limit.extent() >= 0x1p52) return {};
  // The value is below `bound`, or else it is not; or it equals it.
  auto bound = static_cast<std::int64_t>(limit.range.low) + (is_below ? 0 : 1);
  Term value = t.operand(is_below ? 0 : 1);
  const int size = value.size();
  bool has_moved = false;
  while (uses[value.ref()] == 1) {
    if (value.is_extension() && !value.range.wrapped) {
      value = value.a();
      continue;
    }
    if (!is_monotonic(value) || value.a().unwrapped().size() > size) break;
    const std::int64_t least = least_reaching(value, bound);
    const std::int64_t solutions = t.is(Op::eq) ? least_reaching(value, bound + 1) - least : 1;
    if (solutions == 0) return t.like(0);
    if (solutions > 1) break;
    bound = least;
    value = value.a();
    has_moved = true;
  }
  if (!has_moved) return {};
  const Term x = site.latest(value.ref());
  const bool is_always_below = static_cast<double>(bound) > value.range.high;
  if (t.is(Op::eq))
    return is_always_below || static_cast<double>(bound) < value.range.low ? t.like(0) : x == x.like(bound);
  if (is_always_below || static_cast<double>(bound) <= value.range.low)
    return t.like(is_always_below == is_below ? 1 : 0);
  return is_below ? x < x.like(bound) : x.like(bound - 1) < x;
}

}  // namespace loopsmith::optimizer
