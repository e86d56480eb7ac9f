#include "specializer/ir/loop_order.hpp"

#include <algorithm>

namespace loopsmith::ir {
namespace {

struct Scope {
  std::vector<Ref> nodes;
  std::vector<Ref> afters;
};

int phase_of(Op op) { return op == Op::counter ? 0 : op == Op::carry ? 1 : op == Op::yield ? 3 : 2; }

/// A loop takes the place of its first `after`, which all that the loop needs from outside precedes.
void place(const Program& program, std::vector<Scope>& scopes, int id, std::vector<Ref>& order) {
  std::vector<Ref>& nodes = scopes[id].nodes;
  std::ranges::stable_sort(nodes, {}, [&](Ref ref) { return phase_of(program[ref].op); });
  for (const Ref ref : nodes) {
    if (program[ref].op != Op::after) {
      order.push_back(ref);
    } else if (const int inner = program[program[ref].operands[0]].scope;
               scopes[inner].afters.front() == ref) {
      place(program, scopes, inner, order);
      order.insert(order.end(), scopes[inner].afters.begin(), scopes[inner].afters.end());
    }
  }
}

}  // namespace

std::vector<Ref> in_loop_order(const Program& program, std::span<const Ref> live) {
  std::vector<Scope> scopes(1);
  for (const Ref ref : live) {
    const Node& node = program[ref];
    if (node.scope >= scopes.size()) scopes.resize(node.scope + 1);
    scopes[node.scope].nodes.push_back(ref);
    if (node.op == Op::after) scopes[program[node.operands[0]].scope].afters.push_back(ref);
  }
  std::vector<Ref> order;
  order.reserve(live.size());
  place(program, scopes, 0, order);
  return order;
}

}  // namespace loopsmith::ir
