#include "specializer/vector/balancing.hpp"

#include <algorithm>
#include <utility>

#include "specializer/vector/ports.hpp"

namespace loopsmith::vector {
namespace {

/// A product takes longer than a sum, so a smaller gain is not worth ordering the body again.
constexpr double least_relief = 1.1;

/// Not those that wait for the step before, since that chain would get longer.
Sequence movable_sums(const Selector& selector, const Loop& loop, const Sequence& body) {
  Sequence sums;
  Scratch<std::uint8_t> is_in_chain(loop.insts.size());
  for (const Reg reg : body) {
    const Inst& inst = loop[reg];
    for (const Reg source : loop.sources_of(reg)) {
      const bool is_state =
          source != no_reg && loop[source].kind == Inst::Kind::carried && loop[source].immediate == 0;
      if (is_state || (source != no_reg && is_in_chain[source] != 0)) is_in_chain[reg] = 1;
    }
    if ((inst.is(Op::add) || inst.is(Op::sub)) && is_float(inst.lane) && inst.sources[Inst::mask] == no_reg &&
        is_in_chain[reg] == 0 && selector.has(Op::fma, inst.lane))
      sums.push_back(reg);
  }
  return sums;
}

/// How many of `most` sums have to move for the busiest ports to have least to do, or none if that gains
/// little.
std::size_t sums_to_move(const Loop& loop, const OrderedBody& body, std::size_t most) {
  const Processor& processor = *loop.machine.processor;
  Ports ports = ports_of(loop, body.sequence);
  double busiest = body.estimate.arithmetic;
  std::size_t count = 0;
  for (; count < most && busiest > body.estimate.loads; ++count) {
    ports.add(processor.cost(Work::float_add), -1);
    ports.add(processor.cost(Work::float_multiply), 1);
    if (ports.busiest() >= busiest) break;
    busiest = ports.busiest();
  }
  return least_relief * busiest <= body.estimate.arithmetic ? count : 0;
}

Inst as_fused(Selector& selector, const Inst sum) {
  const Vec a{&selector, sum.sources[Inst::a], sum.lane};
  const Vec b{&selector, sum.sources[Inst::b], sum.lane};
  const Inst fused = selector[selector.apply(Op::fma, b, b.like_float(sum.is(Op::sub) ? -1 : 1), a).reg];
  Inst changed = sum;
  changed.instruction = fused.instruction;
  changed.sources = fused.sources;
  return changed;
}

}  // namespace

void balance_ports(Selector& selector, Loop& loop, OrderedBody& body) {
  const Sequence sums = movable_sums(selector, loop, body.sequence);
  const std::size_t count = sums.empty() ? 0 : sums_to_move(loop, body, sums.size());
  if (count == 0) return;
  Scratch<std::pair<Reg, Inst>> others;
  selector.resume(std::move(loop));
  for (std::size_t i = 0; i < count; ++i) {
    const Reg reg = sums[i * sums.size() / count];
    others.emplace_back(reg, as_fused(selector, selector[reg]));
  }
  loop = selector.take_loop();
  const auto exchange_all = [&] {
    for (auto& [reg, other] : others) std::swap(loop.insts[reg], other);
  };
  exchange_all();
  OrderedBody balanced = order_body(loop, loop.body);
  if (balanced.estimate.cycles >= body.estimate.cycles || balanced.estimate.spills > body.estimate.spills) {
    exchange_all();
    if (loop.regions.empty()) return;
    // Ordering a body also fills its regions, which have to be put back as they were.
    balanced = order_body(loop, loop.body);
  }
  body = std::move(balanced);
}

}  // namespace loopsmith::vector
