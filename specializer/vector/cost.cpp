#include "specializer/vector/cost.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "specializer/vector/ports.hpp"

namespace loopsmith::vector {
namespace {

using Kind = Inst::Kind;

constexpr int cache_line = 64;
constexpr int load_latency = 6;
/// A gather stores its indices, loads each, and then loads the entry.
constexpr int gather_latency = 30;

/// Instructions are never dealt out to the ports perfectly, so even those that are not the bottleneck cost
/// this share of their time.
constexpr double contention = 0.2;

/// The passes that an instruction makes through its port.
double passes_of(const Machine& machine) { return std::max(machine.width / machine.processor->datapath, 1); }

bool reads_array(const Loop& loop, const Inst& inst) {
  return loop[inst.sources[Inst::b]].kind == Kind::load;
}

Cost cost_of(const Loop& loop, const Inst& inst) {
  const bool is_load = inst.instruction->is(Instruction::extends) && reads_array(loop, inst);
  return loop.machine.processor->cost(is_load ? Work::load_extended : inst.instruction->work);
}

void estimate_throughput(const Loop& loop, const Sequence& body, const Pressure& pressure,
                         Estimate& estimate) {
  const Processor& processor = *loop.machine.processor;
  const double passes = passes_of(loop.machine);
  double loads = pressure.spills + pressure.reloads + pressure.invariant_loads;
  double stores = pressure.spills;
  double issued = loads / 2 + stores;  // About half of all loads are an operand of their user.
  double crossing = 0;
  for (const Reg reg : body) {
    const Inst& inst = loop[reg];
    const double may_cross = static_cast<double>(inst.size) / cache_line;
    if (loop.is_structure(inst)) {
      // A load is counted by channel, and a store as a whole.
      const int registers = inst.kind == Kind::load ? 1 : loop.channels_of(inst);
      (inst.kind == Kind::load ? loads : stores) += registers;
      issued += 1.5 * registers;
    } else if (inst.kind == Kind::load || inst.kind == Kind::fetch) {
      const Stream& stream = loop.streams[inst.id];
      const bool is_off_centre =
          inst.kind == Kind::fetch || (inst.immediate + stream.dx * stream.pitch) % inst.size != 0;
      loads += 1 + (is_off_centre ? may_cross : 0);
      crossing += is_off_centre ? 0 : may_cross;
      issued += inst.kind == Kind::load && loop.machine.has_memory_operands ? 0.5 : 1;
    } else if (inst.kind == Kind::store) {
      estimate.misaligned += (1 + may_cross) * passes / processor.stores;
      stores += 1;
      issued += 1;
    } else if (inst.kind == Kind::gather) {
      const int lanes = std::popcount(loop.gathers[inst.id].lanes);
      loads += 1.5 * lanes;
      issued += 2 * lanes;
    } else if (inst.kind != Kind::assign) {
      issued += 1;
    }
  }
  estimate.instructions = static_cast<int>(issued);
  estimate.arithmetic = ports_of(loop, body).busiest();
  estimate.loads = loads * passes / processor.loads;
  estimate.misaligned += (loads + crossing) * passes / processor.loads;
  estimate.throughput = std::max({estimate.arithmetic, estimate.loads, stores * passes / processor.stores,
                                  issued / processor.issue_width});
  estimate.throughput += contention * (issued / processor.issue_width - estimate.throughput / 2);
}

/// When a value is ready, and the carried value that it waits for longest.
struct Arrival {
  int time = -1;
  Reg from = no_reg;
};

struct Pass {
  int end = 0;  ///< When the last carried value is ready.
  bool feeds_another = false;
};

Pass follow_carried_values(const Loop& loop, const Sequence& body, Scratch<Arrival>& arrivals) {
  for (const Reg reg : body) {
    Arrival latest;
    for (const Reg source : loop.sources_of(reg)) {
      if (source == no_reg) continue;
      const bool is_carried = loop[source].kind == Kind::carried && loop[source].level == Level::step &&
                              loop[source].immediate == 0;
      const Arrival each =
          is_carried ? Arrival{std::max(arrivals[source].time, 0), source} : arrivals[source];
      latest = each.time > latest.time ? each : latest;
    }
    if (latest.time >= 0) arrivals[reg] = {latest.time + latency_of(loop, loop[reg]), latest.from};
  }
  Pass pass;
  for (const Reg reg : body) {
    if (loop[reg].kind != Kind::assign || arrivals[reg].time < 0) continue;
    arrivals[loop[reg].id] = arrivals[reg];
    pass.feeds_another |= arrivals[reg].from != loop[reg].id;
    pass.end = std::max(pass.end, arrivals[reg].time);
  }
  return pass;
}

/// The time from one carried value to another is spent only once, so further passes show what each one adds.
double longest_carried_chain(const Loop& loop, const Sequence& body) {
  Scratch<Arrival> arrivals(loop.insts.size());
  const Pass first = follow_carried_values(loop, body, arrivals);
  if (!first.feeds_another) return first.end;
  std::ignore = follow_carried_values(loop, body, arrivals);
  return (follow_carried_values(loop, body, arrivals).end - first.end) / 2.0;
}

/// How many instructions wait for their operands, on average, if a pass enters the window every `cycles`.
/// By Little's law that is the sum of their waits over the time of a pass.
double waiting(const Loop& loop, const Sequence& body, double cycles, Scratch<float>& ready) {
  const auto pace = static_cast<float>(cycles / static_cast<double>(body.size()));
  float now = 0;
  float waits = 0;
  for (const Reg reg : body) {
    float start = now += pace;
    for (const Reg source : loop.sources_of(reg))
      start = std::max(start, source == no_reg ? 0 : ready[source]);
    waits += loop[reg].kind == Kind::assign ? 0 : start - now;
    ready[reg] = start + static_cast<float>(latency_of(loop, loop[reg]));
  }
  return waits / cycles;
}

/// The shortest time of a pass, from `least` up, at which the waiting instructions fit the window.
double window_bound(const Loop& loop, const Sequence& body, double least) {
  const int window = loop.machine.processor->window;
  Scratch<float> ready(loop.insts.size());
  const double crowd = waiting(loop, body, least, ready);
  if (crowd <= window) return least;
  double most = least * crowd / window;
  while (most > 1.03 * least) {
    const double middle = (least + most) / 2;
    (waiting(loop, body, middle, ready) > window ? least : most) = middle;
  }
  return most;
}

}  // namespace

Ports ports_of(const Loop& loop, const Sequence& body) {
  const Processor& processor = *loop.machine.processor;
  const double passes = passes_of(loop.machine);
  Ports ports;
  for (const Reg reg : body) {
    const Inst& inst = loop[reg];
    if (inst.kind == Kind::native) {
      ports.add(cost_of(loop, inst), passes);
      if (inst.instruction->is(Instruction::resizes) && !reads_array(loop, inst))
        ports.add(processor.cost(Work::move_spans), passes);
    } else if (loop.is_structure(inst)) {
      inst.kind == Kind::load ? ports.add(processor.cost(Work::shuffle), 1)
                              : ports.add(processor.cost(Work::permute_bytes), loop.channels_of(inst));
    } else if (inst.kind == Kind::gather) {
      ports.add(processor.cost(Work::shuffle), std::popcount(loop.gathers[inst.id].lanes));
    }
  }
  return ports;
}

int latency_of(const Loop& loop, const Inst& inst) {
  switch (inst.kind) {
    case Kind::native: return cost_of(loop, inst).latency;
    case Kind::gather: return gather_latency;
    case Kind::fetch:
    case Kind::mask_count:
    case Kind::lowest_mask:
    case Kind::transfer: return load_latency;
    case Kind::scalar: return static_cast<Op>(inst.id) == Op::mul ? 3 : 1;
    case Kind::choice: return 2;
    default: return 0;  // A load's address is known long before its value is needed.
  }
}

Estimate estimate_of(const Loop& loop, const Sequence& body, const Pressure& pressure) {
  Estimate estimate{.spills = pressure.spills};
  estimate_throughput(loop, body, pressure, estimate);
  if (!body.empty() && loop[body.back()].kind == Kind::assign)
    estimate.chain = longest_carried_chain(loop, body);
  const double bound = std::max({estimate.throughput, estimate.chain, 1.0});
  estimate.stalls = window_bound(loop, body, bound) - bound;
  // An operation of a chain also waits for its port, so a chain that is as long as the rest is not hidden.
  const double overlap = std::min(estimate.throughput, estimate.chain);
  estimate.cycles =
      bound + contention * overlap * overlap / bound + estimate.stalls + loop.machine.processor->overhead;
  for (const Reg reg : body) {
    if (loop[reg].kind != Kind::region) continue;
    const auto& [inner, passes] =
        std::tie(loop.regions[loop[reg].id].estimate, loop.regions[loop[reg].id].passes);
    // It takes a branch to skip a guard.
    estimate.cycles += passes * inner.cycles + (loop.regions[loop[reg].id].is_guard ? 1 : 0);
    estimate.throughput += passes * inner.throughput;
    estimate.instructions += inner.instructions;
    estimate.spills += passes > 0 ? inner.spills : 0;
  }
  return estimate;
}

}  // namespace loopsmith::vector
