#include "specializer/vector/analysis.hpp"

#include <algorithm>

#include "specializer/optimizer/reductions.hpp"
#include "specializer/vector/windows.hpp"

namespace loopsmith::vector {
namespace {

using ir::Effect;
using ir::Node;
using ir::Ref;

Scratch<std::uint8_t> channels_read(const ir::Program& program) {
  constexpr std::uint8_t all = 0xF;
  Scratch<std::uint8_t> read(program.nodes.size());
  for (const Effect& effect : program.effects) {
    if (!effect.is_reduction()) {
      read[effect.value] = read[effect.has_other() ? effect.other : effect.value] = all;
      continue;
    }
    const optimizer::Reduction plan = optimizer::plan_reduction(program, effect);
    for (const Ref input : plan.inputs) {
      if (input != optimizer::Reduction::none) read[input] = all;
    }
    for (const Ref ref : plan.postponed()) {
      for (const Ref other : program[ref].inputs().subspan(1)) read[other] = all;
    }
  }
  for (auto ref = static_cast<Ref>(read.size()); ref-- > 0;) {
    const Node& user = program[ref];
    for (const Ref input : user.inputs()) {
      const bool picks = user.op == Op::swizzle && program[input].type.channels <= ir::max_operands;
      for (int c = 0; c < user.type.channels && read[ref] != 0; ++c)
        read[input] |= picks ? 1U << user.source_channel(c) : all;
    }
  }
  return read;
}

/// For each node, how many more operations could come before it and still count as soon.
Scratch<std::uint8_t> widened_soon(const ir::Program& program) {
  constexpr std::uint8_t soon = 3;
  Scratch<std::uint8_t> slack(program.nodes.size(), soon);
  for (const Effect& effect : program.effects) slack[effect.value] = 0;
  for (auto ref = static_cast<Ref>(slack.size()); ref-- > 0;) {
    const Node& user = program[ref];
    const auto varying =
        std::ranges::count_if(user.inputs(), [&](Ref input) { return program[input].varying; });
    for (const Ref input : user.inputs()) {
      const bool widens = user.held_size() > program[input].held_size();
      const bool passes_on = varying == 1 && slack[ref] > 0;
      slack[input] =
          std::min<std::uint8_t>(slack[input], widens      ? soon
                                               : passes_on ? slack[ref] - (user.op == Op::cast ? 0 : 1)
                                                           : 0);
    }
  }
  return slack;
}

Scratch<std::uint8_t> count_uses(const ir::Program& program) {
  Scratch<std::uint8_t> uses(program.nodes.size());
  const auto use = [&](Ref ref) { uses[ref] += uses[ref] < 2 ? 1 : 0; };
  for (const Effect& effect : program.effects) use(effect.value);
  for (const Node& node : program.nodes) std::ranges::for_each(node.inputs(), use);
  return uses;
}

Scratch<std::uint8_t> extended_sizes(const ir::Program& program) {
  Scratch<std::uint8_t> sizes(program.nodes.size());
  for (const Node& node : program.nodes) {
    if (program.is_extension(node)) sizes[node.operands[0]] |= size_of(node.type.lane);
  }
  return sizes;
}

/// Whether the tables of Windows would have to serve a load, and cannot.
bool defeats_windows(const ir::Program& program, const Node& load) {
  const Argument& array = program.signature.arguments[load.argument];
  return Windows::applies(array) &&
         (load.op == Op::load_at || array.edge != EdgeMode::none || load.type.size() > Views::longest_reach);
}

}  // namespace

Analysis analyse(const ir::Program& program, const Machine& machine) {
  Analysis analysis{.channels_read = channels_read(program),
                    .is_widened_soon = widened_soon(program),
                    .uses = count_uses(program),
                    .extended_sizes = extended_sizes(program),
                    .cycles = find_cycles(program, machine)};
  for (const Effect& effect : program.effects) {
    // For these, a few single elements are as quick as a tail that works on copies.
    analysis.has_tail &=
        machine.has_masks() || (effect.kind != Effect::Kind::carry && effect.kind != Effect::Kind::keep);
  }
  // The tail hands on a state from other values than the body does, so they could not share a guard's code.
  analysis.has_tail &=
      analysis.cycles.recurrences.empty() || std::ranges::count(program.nodes, Op::guard, &Node::op) == 0;
  // A chain takes as long for the elements that a tail does not have.
  analysis.has_tail &= analysis.cycles.chains.empty();
  analysis.is_sequential = std::ranges::count(analysis.cycles.chains, Chain::Home::body, &Chain::home) != 0;
  analysis.is_sequential |= std::ranges::any_of(
      program.nodes, [&](const Node& node) { return node.is_load() && defeats_windows(program, node); });
  analysis.is_sequential |= std::ranges::any_of(program.signature.arguments, [&](const Argument& array) {
    // Each element has stores of its own, so a step of many would only be longer code.
    return array.role == Role::out && has_changing_phase(array.rate) && bytes_for(array, 1) > machine.width;
  });
  analysis.has_tail &= std::ranges::none_of(
      program.signature.arguments, [](const Argument& array) { return has_changing_phase(array.rate); });
  // Without masks the tail reads copies, which cannot hold all that a run-time offset may reach.
  analysis.has_tail &= machine.has_masks() || std::ranges::count(program.nodes, Op::load_at, &Node::op) == 0;
  analysis.has_singles =
      !analysis.has_tail || std::ranges::any_of(program.signature.arguments, [](const Argument& array) {
        return array.edge != EdgeMode::none && array.margins.left + array.margins.right > 0;
      });
  return analysis;
}

}  // namespace loopsmith::vector
