#include "specializer/vector/schedule.hpp"

#include <algorithm>
#include <utility>

#include "specializer/vector/ordering.hpp"
#include "specializer/vector/regions.hpp"

namespace loopsmith::vector {
namespace {

using Kind = Inst::Kind;

bool is_computed(const Inst& inst) { return inst.kind != Kind::constant && inst.kind != Kind::carried; }

/// Marks all that the marked instructions depend on.
void mark_sources(const Loop& loop, Scratch<std::uint8_t>& marks) {
  for (auto reg = static_cast<Reg>(marks.size()); reg-- > 0;) {
    if (marks[reg] == 0) continue;
    for (const Reg source : loop.sources_of(reg)) {
      if (source != no_reg) marks[source] = 1;
    }
    if (loop[reg].kind != Kind::region) continue;
    for (const Reg effect : loop.regions[loop[reg].id].effects) marks[effect] = 1;
  }
}

OrderedBody cheapest_order(const Loop& loop, const Sequence& effects) {
  const auto priced = [&](const Sequence& order) {
    OrderedBody body{.sequence = with_accesses(loop, order, effects)};
    body.pressure = pressure_of(loop, body.sequence);
    body.estimate = estimate_of(loop, body.sequence, body.pressure);
    return body;
  };
  const auto cost = [](const OrderedBody& body) {
    return std::pair(body.estimate.spills > 0, body.estimate.cycles);
  };
  const auto is_stalled = [](const OrderedBody& body) { return body.estimate.stalls > 0; };
  const Sequence source_order = in_source_order(loop, effects);
  Sequence order = source_order;
  OrderedBody best = priced(order);
  const auto consider = [&](Sequence other) {
    OrderedBody body = priced(other);
    if (cost(best) <= cost(body)) return;
    best = std::move(body);
    order = std::move(other);
  };
  // Invariants that are left without a register count only if the loop waits for its loads.
  const bool is_bound_by_loads = best.estimate.loads > best.estimate.arithmetic;
  if (best.pressure.spills + best.pressure.reloads + (is_bound_by_loads ? best.pressure.invariant_loads : 0) >
      0) {
    const Sequence apart = depth_first(loop, source_order, effects);
    consider(apart);
    if (is_stalled(best)) consider(in_lockstep(loop, source_order, apart));
  }
  if (is_stalled(best)) {
    consider(hiding_latency(loop, order, best.pressure.room,
                            best.estimate.throughput / static_cast<double>(order.size())));
  }
  return best;
}

}  // namespace

bool sink_invariants(Loop& loop) {
  constexpr std::size_t hoisted_bytes = 8 << 10;
  const std::size_t most = hoisted_bytes / std::max(loop.machine.width, 16);
  if (loop.insts.size() <= most) return false;
  Scratch<std::uint8_t> marks(loop.insts.size());
  for (const Inst& inst : loop.insts) {
    for (const Reg source : inst.sources) {
      if (source != no_reg && loop[source].level < inst.level && is_computed(loop[source])) marks[source] = 1;
    }
  }
  if (std::cmp_less_equal(std::ranges::count(marks, 1), most)) return false;

  // The first ones stay. Users come after their operands, so none of those depends on one that sinks.
  std::ranges::fill(marks, 0);
  for (const Reg reg : loop.setup) marks[reg] = 1;
  for (const Stream& stream : loop.streams) {
    if (stream.start != no_reg) marks[stream.start] = 1;
  }
  mark_sources(loop, marks);
  std::size_t hoisted = 0;
  for (Reg reg = 0; reg < marks.size(); ++reg) {
    Inst& inst = loop.insts[reg];
    const bool may_sink =
        inst.kind == Kind::load || std::ranges::count(inst.sources, no_reg) < std::ssize(inst.sources);
    if (may_sink && inst.level != Level::step && marks[reg] == 0 && ++hoisted > most)
      inst.level = Level::step;
  }
  return true;
}

OrderedBody order_body(Loop& loop, const Sequence& effects) {
  // The tail shares its regions with the shortest body, so they have to serve the effects of both.
  const Sequence& shortest = loop.short_body.empty() ? loop.body : loop.short_body;
  Sequence served = loop.regions.empty() ? Sequence{} : effects;
  if (!served.empty() && (effects == shortest || effects == loop.tail)) {
    served = shortest;
    served.insert(served.end(), loop.tail.begin(), loop.tail.end());
  }
  for (Region* region : fill_regions(loop, served)) {
    // To a region, what it captures is as good as invariant.
    for (const Reg reg : region->captured) loop.insts[reg].level = Level::row;
    const PerBank<int> registers = loop.machine.registers;
    for (const Bank bank : {Bank::narrow, Bank::vector})
      loop.machine.registers[bank] -= std::min(region->enclosing[bank], registers[bank] / 2);
    OrderedBody inner = cheapest_order(loop, region->effects);
    loop.machine.registers = registers;
    for (const Reg reg : region->captured) loop.insts[reg].level = Level::step;
    std::erase_if(inner.pressure.pinned, [&](Reg reg) {
      return std::ranges::count(region->carried, reg, &Region::Carried::value) != 0;
    });
    region->sequence = std::move(inner.sequence);
    region->invariants = std::move(inner.pressure.pinned);
    region->registers = inner.pressure.held;
    region->estimate = inner.estimate;
  }
  return cheapest_order(loop, effects);
}

Schedule schedule(Loop& loop, OrderedBody body) {
  const auto plain = [&](const Sequence& effects) {
    return effects.empty() ? effects : with_accesses(loop, in_source_order(loop, effects), effects);
  };
  Schedule result{.body = std::move(body), .flush = plain(loop.flush), .results = plain(loop.results)};
  // What lies inside a guard depends on the effects, and a region has one sequence for all its uses.
  if (std::ranges::any_of(loop.streams, &Stream::skips_rows) &&
      std::ranges::none_of(loop.regions, &Region::is_guard)) {
    Sequence effects = loop.body;
    std::erase_if(effects, [&](Reg reg) {
      return loop[reg].kind == Kind::store && loop.streams[loop[reg].id].skips_rows;
    });
    result.odd_rows = effects.empty() ? effects : order_body(loop, effects).sequence;
  }
  if (!loop.short_body.empty()) result.short_body = order_body(loop, loop.short_body).sequence;
  result.tail = loop.tail == loop.body         ? result.body.sequence
                : loop.tail == loop.short_body ? result.short_body
                                               : order_body(loop, loop.tail).sequence;

  if (loop.has_singles()) result.single = order_body(loop, loop.single).sequence;

  Scratch<std::uint8_t> live(loop.insts.size());
  for (const Sequence* effects :
       {&loop.setup, &loop.body, &loop.short_body, &loop.tail, &loop.single, &loop.flush, &loop.results}) {
    for (const Reg reg : *effects) live[reg] = 1;
  }
  result.outlives.resize(live.size());
  for (const Stream& stream : loop.streams) {
    if (stream.start != no_reg) live[stream.start] = result.outlives[stream.start] = 1;
  }
  mark_sources(loop, live);
  for (Reg reg = 0; reg < live.size(); ++reg) {
    const Inst& inst = loop[reg];
    if (live[reg] == 0) continue;
    if (is_computed(inst) && inst.level != Level::step)
      (inst.level == Level::call ? result.call : result.row).push_back(reg);
    for (const Reg source : loop.sources_of(reg)) {
      if (source != no_reg && (loop[source].level < inst.level || !is_computed(loop[source])))
        result.outlives[source] = 1;
    }
  }
  return result;
}

}  // namespace loopsmith::vector
