#include "specializer/vector/cycles.hpp"

#include <numeric>
#include <utility>
#include <vector>

#include "specializer/ir/components.hpp"
#include "specializer/vector/numbers.hpp"

namespace loopsmith::vector {
namespace {

using ir::Effect;
using ir::Ref;
using Scaling = Scan::Scaling;

/// With fewer elements in a register, the rounds of a scan with factors take longer than a chain.
constexpr int fewest_scaled_elements = 4;

/// The nodes in an order that has the operands of each cycle before it, and the cycles.
struct Sorted {
  Scratch<Ref> order;
  Scratch<Cycle> cycles;
};

Sorted sort_nodes(const ir::Program& program, const std::vector<ir::Dependence>& edges) {
  const std::vector<std::uint32_t> component = ir::components_of(program.nodes.size(), edges);
  Sorted sorted{.order = Scratch<Ref>(component.size()), .cycles = {}};
  std::iota(sorted.order.begin(), sorted.order.end(), Ref{0});
  std::ranges::sort(sorted.order, {}, [&](Ref ref) { return std::pair(component[ref], ref); });
  for (auto first = sorted.order.begin(); first != sorted.order.end();) {
    const auto last =
        std::find_if(first, sorted.order.end(), [&](Ref ref) { return component[ref] != component[*first]; });
    if (last - first > 1) sorted.cycles.push_back({{first, last}});
    first = last;
  }
  return sorted;
}

/// Whether lowering the node takes no more than the values of its operands.
bool stands_alone(const Node& node) {
  return !node.is_recurrent() && node.scope == 0 && node.op != Op::guard && node.op != Op::gather &&
         node.op != Op::lookup;
}

/// Takes a node of the cycle into the scan, unless it is not linear in the state.
bool extend(Scan& scan, bool& has_op, const ir::Program& program, const Node& node) {
  const auto is_in_cycle = [&](int i) { return i < node.arity() && scan.nodes.contains(node.operands[i]); };
  const bool has_both = is_in_cycle(0) && is_in_cycle(1);
  Op op = Op::add;
  bool multiplies = false;
  switch (node.op) {
    case Op::cast: return program.is_extension(node) && size_of(node.type.lane) == size_of(scan.lane);
    case Op::select:
      if (is_in_cycle(1) && is_in_cycle(2)) return true;
      // A product with zero would not clear an infinity.
      if (scan.scaling == Scaling::product) return is_integer(scan.lane);
      scan.scaling = Scaling::mask;
      return true;
    case Op::add: multiplies = has_both; break;
    case Op::sub: multiplies = is_in_cycle(1); break;
    case Op::neg: multiplies = true; break;
    case Op::mul:
    case Op::fma:
      if (has_both) return false;
      multiplies = is_in_cycle(0) || is_in_cycle(1);
      break;
    case Op::min:
    case Op::max:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      if (has_both || is_float(scan.lane) || (has_op && node.op == scan.op && node.type.lane != scan.lane))
        return false;
      op = node.op;
      break;
    default: return false;
  }
  if (std::exchange(has_op, true) && op != scan.op) return false;
  if (is_float(scan.lane) && (!program.target.fast() || (multiplies && scan.scaling == Scaling::mask)))
    return false;
  scan.op = op;
  scan.lane = node.type.lane;
  scan.scaling = multiplies ? Scaling::product : scan.scaling;
  // No processor multiplies bytes.
  return !multiplies || size_of(scan.lane) > 1;
}

std::optional<Scan> as_linear_scan(const ir::Program& program, const Cycle& cycle) {
  Scan scan{.nodes = cycle, .lane = program[cycle[0]].type.lane};
  bool has_op = false;
  for (const Ref ref : std::span(cycle).subspan(1)) {
    if (!extend(scan, has_op, program, program[ref])) return std::nullopt;
  }
  if (!has_op) scan.lane = ir::unsigned_of(scan.lane);
  return scan;
}

std::optional<Scan> as_flag_scan(const ir::Program& program, const Cycle& cycle, const Effect& effect) {
  const Node& next = program[effect.value];
  const auto only_tests = [&](Ref ref) {
    const Node& node = program[ref];
    const auto is_zero = [&](const Node& other) { return other.op == Op::constant && other.payload == 0; };
    const bool tests = (node.op == Op::eq || node.op == Op::ne) && is_zero(program[node.operands[1]]);
    // One channel cannot depend on another.
    return stands_alone(node) && node.is_lanewise() &&
           (tests || std::ranges::count(node.inputs(), effect.other) == 0);
  };
  if (!is_integer(next.type.lane) || next.significant_bits > 1 ||
      !std::ranges::all_of(std::span(cycle).subspan(1), only_tests))
    return std::nullopt;
  return Scan{cycle, Op::bit_xor, ir::unsigned_of(next.type.lane), Scaling::mask, true};
}

std::optional<Scan> as_scan(const ir::Program& program, const Cycle& cycle, const Effect& effect,
                            const Machine& machine) {
  std::optional<Scan> scan = as_linear_scan(program, cycle);
  if (!scan) scan = as_flag_scan(program, cycle, effect);
  const int elements = machine.width / power_at_least(program[effect.other].type.size());
  return scan && elements >= (scan->scaling == Scaling::none ? 1 : fewest_scaled_elements) ? scan
                                                                                           : std::nullopt;
}

Chain as_chain(const ir::Program& program, const Cycle& cycle, const Machine& machine) {
  const auto all_are = [&](auto test) {
    return std::ranges::all_of(cycle, [&](Ref ref) { return test(program[ref]); });
  };
  // Processors with 8-byte vectors may lack a conditional move, and 32-bit code has too few registers.
  if (machine.word_size == 8 && machine.width > 8 &&
      all_are([&](const Node& node) { return fits_words(program, node); }))
    return {cycle, Chain::Home::words};
  const bool can_be_apart =
      all_are([](const Node& node) { return node.op == Op::state || stands_alone(node); });
  return {cycle, can_be_apart ? Chain::Home::lowest : Chain::Home::body};
}

std::shared_ptr<const ir::Program> set_apart(const ir::Program& program, const Cycle& cycle) {
  auto apart = std::make_shared<ir::Program>(program);
  for (const Ref ref : cycle) {
    for (const Ref input : program[ref].inputs()) {
      if (!cycle.contains(input) && !program[input].is_constant()) apart->nodes[input].op = Op::state;
    }
  }
  return apart;
}

/// Fills in everything but the effects.
void classify(Cycles& cycles, const ir::Program& program, Sorted sorted, const Machine& machine) {
  cycles.order = std::move(sorted.order);
  cycles.chains.clear();
  for (const Cycle& cycle : sorted.cycles) {
    const Effect& first = std::ranges::find_if(cycles.recurrences, [&](const Recurrence& each) {
                            return each.effect.other == cycle[0];
                          })->effect;
    const std::optional<Scan> scan = as_scan(program, cycle, first, machine);
    for (Recurrence& each : cycles.recurrences) {
      if (cycle.contains(each.effect.other))
        each = {each.effect, scan, scan ? std::nullopt : std::optional(cycles.chains.size())};
    }
    if (!scan) cycles.chains.push_back(as_chain(program, cycle, machine));
  }
}

}  // namespace

Cycles find_cycles(const ir::Program& program, const Machine& machine) {
  Cycles cycles;
  std::vector<ir::Dependence> edges;
  for (const Effect& effect : program.effects) {
    if (effect.kind != Effect::Kind::carry) continue;
    cycles.recurrences.push_back({effect});
    edges.emplace_back(effect.other, effect.value);
  }
  if (edges.empty()) return cycles;
  for (Ref ref = 0; ref < program.nodes.size(); ++ref) {
    for (const Ref input : program[ref].inputs()) edges.emplace_back(ref, input);
  }
  classify(cycles, program, sort_nodes(program, edges), machine);

  // Chains of one kind are made one, with all that lies between them, so that their latencies overlap.
  const std::size_t own_edges = edges.size();
  for (const Chain& chain : cycles.chains) {
    const Ref other = std::ranges::find(cycles.chains, chain.home, &Chain::home)->nodes[0];
    if (other != chain.nodes[0])
      edges.insert(edges.end(), {{other, chain.nodes[0]}, {chain.nodes[0], other}});
  }
  if (edges.size() > own_edges) classify(cycles, program, sort_nodes(program, edges), machine);
  for (Chain& chain : cycles.chains) {
    if (chain.home == Chain::Home::lowest) chain.apart = set_apart(program, chain.nodes);
  }
  return cycles;
}

}  // namespace loopsmith::vector
