#include "specializer/vector/alignment.hpp"

#include <algorithm>

namespace loopsmith::vector {
namespace {

bool steps_may_begin_anywhere(const ir::Program& program) {
  const auto rounds_in_order = [&](const ir::Effect& effect) {
    return effect.is_reduction() && is_float(program[effect.value].type.lane);
  };
  return std::ranges::none_of(program.effects, rounds_in_order) &&
         std::ranges::none_of(program.signature.arguments, [](const Argument& each) {
           return each.rate.elements > 1 || each.is_packed();
         });
}

}  // namespace

std::optional<std::uint32_t> stream_to_align(const ir::Program& program, const Loop& loop,
                                             const Estimate& estimate) {
  if (loop.machine.width <= loop.machine.span() || program.signature.shape != Shape::line ||
      estimate.misaligned < estimate.cycles || !loop.gathers.empty() || loop.numbers_lanes ||
      loop.reads_position || loop.has_singles() || !steps_may_begin_anywhere(program))
    return std::nullopt;
  std::optional<std::uint32_t> best;
  for (std::uint32_t i = 0; i < loop.streams.size(); ++i) {
    const bool fills_register =
        loop.streams[i].advances && program.signature.arguments[loop.streams[i].argument].rate.is_one() &&
        program.signature.arguments[loop.streams[i].argument].type.size() * loop.short_step ==
            loop.machine.width;
    if (fills_register && (!best || loop.streams[i].stores)) best = i;
  }
  return best;
}

}  // namespace loopsmith::vector
