#include "specializer/targets/x86/alignment.hpp"

#include <algorithm>

namespace loopsmith::x86 {
namespace {

/// A misaligned load takes about as long as three and a half instructions, and a store twice that.
bool waits_for_memory(const Loop& loop, const Sequence& body) {
  std::size_t accesses = 0;
  for (const Reg reg : body)
    accesses += loop[reg].kind == Inst::Kind::store ? 2 : loop[reg].kind == Inst::Kind::load ? 1 : 0;
  return loop.gathers.empty() && 2 * body.size() <= 7 * accesses;
}

bool steps_may_begin_anywhere(const ir::Program& program) {
  const auto rounds_in_order = [&](const ir::Effect& effect) {
    return program.is_reduction(effect) && is_float(program[effect.value].type.lane);
  };
  return std::ranges::none_of(program.effects, rounds_in_order) &&
         std::ranges::none_of(program.nodes, [](const ir::Node& node) { return node.op == Op::column; }) &&
         std::ranges::none_of(program.signature.arguments,
                              [](const Argument& each) { return each.x_shift > 0; });
}

}  // namespace

std::optional<std::uint32_t> stream_to_align(const ir::Program& program, const Loop& loop,
                                             const Sequence& body) {
  if (loop.width < 32 || program.signature.shape != Shape::line || !waits_for_memory(loop, body) ||
      !steps_may_begin_anywhere(program))
    return std::nullopt;
  std::optional<std::uint32_t> best;
  for (std::uint32_t i = 0; i < loop.streams.size(); ++i) {
    const Argument& argument = program.signature.arguments[loop.streams[i].argument];
    const bool fills_register = argument.is_array() && argument.type.size() * loop.short_step == loop.width;
    if (fills_register && (!best || loop.streams[i].stores)) best = i;
  }
  return best;
}

}  // namespace loopsmith::x86
