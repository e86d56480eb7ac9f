// Register pressure. Registers go to carried values first, then to the values of the step, then to
// invariants.
#include <algorithm>
#include <tuple>
#include <utility>

#include "specializer/vector/cost.hpp"

namespace loopsmith::vector {
namespace {

using Kind = Inst::Kind;

/// For an instruction's result, and for one operand that has to be loaded.
constexpr int operand_registers = 2;
/// A gather puts its result together from halves.
constexpr int gather_registers = 2;

struct Value {
  int uses = 0;    // In the body. Those still to come, for a value of the step.
  int weight = 0;  // What a register would save a value from outside the step.
  int loads = 0;   // What it takes without one.
  int position = -reuse_distance - 1;
  bool is_live = false;
};

/// Counts the uses, and lists the values from outside the step, the most deserving first.
Sequence invariants_of(const Loop& loop, const Sequence& body, Scratch<Value>& values) {
  Sequence invariants;
  for (int position = 0; position < std::ssize(body); ++position) {
    const Inst& inst = loop[body[position]];
    // An inner loop loads its invariants before its first pass. A guard has only the one.
    if (const Region* guard = inst.kind == Kind::region ? &loop.regions[inst.id] : nullptr;
        guard != nullptr && guard->is_guard && !guard->is_cold()) {
      for (const Reg reg : guard->invariants) {
        if (loop[reg].level != Level::step && ++values[reg].uses == 1) invariants.push_back(reg);
      }
    }
    const std::span<const Reg> sources = loop.sources_of(body[position]);
    for (int i = 0; i < std::ssize(sources); ++i) {
      const Reg source = sources[i];
      if (source != no_reg && loop[source].kind == Kind::number) continue;
      // The next value of an accumulator is computed in its register. A recurrence, which takes one element
      // in a step, may still read its state then.
      if (source == no_reg || (inst.kind == Kind::assign && loop.is_in_step(source) && loop.step > 1))
        continue;
      if (++values[source].uses == 1 && !loop.is_in_step(source)) invariants.push_back(source);
      const bool may_be_memory =
          loop.machine.has_memory_operands && inst.instruction != nullptr &&
          (i == Inst::b || inst.instruction->is(Instruction::commutes | Instruction::fused));
      values[source].loads +=
          position - std::exchange(values[source].position, position) > reuse_distance ? 1 : 0;
      values[source].weight += may_be_memory ? 1 : 2;
    }
  }
  std::ranges::sort(invariants, {}, [&](Reg reg) {
    return std::tuple(loop[reg].kind != Kind::carried, -values[reg].weight, reg);
  });
  return invariants;
}

/// A region's values come on top of those that are held across it. One that almost never runs can spill
/// those, and so keeps no register from an invariant.
void add_region(const Loop& loop, const Region& region, PerBank<int> needed, Pressure& pressure) {
  if (region.is_cold()) return;
  for (const Region::Carried& each : region.carried) {
    const bool replaces_first =
        loop.is_in_step(each.first) && !std::ranges::binary_search(region.captured, each.first);
    needed[loop[each.value].bank] += each.is_needed && !replaces_first ? 1 : 0;
  }
  ++needed[Bank::general];  // For the count.
  PerBank<int> invariants{};
  for (const Reg reg : region.invariants) invariants[loop[reg].bank] += region.is_guard ? 0 : 1;
  for (const Bank bank : {Bank::general, Bank::narrow, Bank::vector, Bank::mask}) {
    needed[bank] += region.registers[bank];
    pressure.spills += std::max(0, needed[bank] - pressure.room[bank]);
    pressure.held[bank] =
        std::max(pressure.held[bank], needed[bank] + (bank == Bank::general ? invariants[bank] : 0));
    pressure.cached[bank] = std::max(pressure.cached[bank], needed[bank] + invariants[bank]);
  }
}

}  // namespace

Pressure pressure_of(const Loop& loop, const Sequence& body) {
  Scratch<Value> values(loop.insts.size());
  Pressure result{.room = loop.machine.registers, .pinned = invariants_of(loop, body, values)};
  const PerBank<int>& registers = loop.machine.registers;
  for (const Bank bank : {Bank::general, Bank::narrow, Bank::vector}) result.room[bank] -= operand_registers;
  // A comparison does not write the register that masks it.
  if (loop.machine.has_masks()) --result.room[Bank::mask];
  for (const Reg reg : result.pinned) {
    if (loop[reg].kind != Kind::carried) break;
    int& room = result.room[loop[reg].bank];
    2 * room > registers[loop[reg].bank] - 2 * operand_registers ? --room : ++result.spills;
  }

  PerBank<int> held{};
  PerBank<int> loaded{};
  for (const Reg reg : body) {
    const Inst& inst = loop[reg];
    if (inst.kind == Kind::region) add_region(loop, loop.regions[inst.id], held, result);
    for (const Reg source : loop.sources_of(reg)) {
      if (!loop.is_in_step(source) || inst.kind == Kind::assign || inst.kind == Kind::result) continue;
      Value& value = values[source];
      const Bank bank = loop[source].bank;
      const bool is_load = loop[source].kind == Kind::load;
      if (is_load && !std::exchange(value.is_live, true)) {
        ++loaded[bank];
      } else if (is_load && held[bank] + loaded[bank] > result.room[bank]) {
        ++result.reloads;
      }
      if (--value.uses == 0) --(is_load ? loaded : held)[bank];
    }
    const int defined = inst.kind != Kind::load && inst.kind != Kind::region && values[reg].uses > 0 ? 1 : 0;
    const int now = (held[inst.bank] += defined) + (inst.kind == Kind::gather ? gather_registers : 0);
    if (now > result.room[inst.bank]) result.spills += defined;
    result.held[inst.bank] = std::max(result.held[inst.bank], now);
    result.cached[inst.bank] = std::max(result.cached[inst.bank], now + loaded[inst.bank]);
  }

  PerBank<int> wanted{};
  for (const Reg reg : result.pinned) ++wanted[loop[reg].bank];
  PerBank<int> taken{};
  std::erase_if(result.pinned, [&](Reg reg) {
    const Bank bank = loop[reg].bank;
    // An instruction may need all its operands loaded. No register is kept for invariants if all are pinned.
    const bool pins_all = wanted[bank] + result.cached[bank] + 1 <= registers[bank];
    int reserved = std::max(result.cached[bank] + (pins_all ? 1 : operand_registers), 4);
    if (loop[reg].kind == Kind::carried) reserved = std::min(reserved, registers[bank] / 2);
    const bool is_left_out = ++taken[bank] > registers[bank] - reserved;
    result.invariant_loads += is_left_out ? values[reg].loads : 0;
    return is_left_out;
  });
  return result;
}

}  // namespace loopsmith::vector
