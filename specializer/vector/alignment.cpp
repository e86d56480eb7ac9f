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
  // Of the arrays that fill a register in one short step, the narrowest: that aligns wider ones too, if they
  // begin as it does.
  std::optional<std::uint32_t> best;
  int least = loop.machine.width;
  for (std::uint32_t i = 0; i < loop.streams.size(); ++i) {
    if (!loop.streams[i].advances) continue;
    const Argument& array = program.signature.arguments[loop.streams[i].argument];
    const int size = array.type.size();
    if (!array.rate.is_one() || size != power_at_most(size) || size * loop.short_step < loop.machine.width ||
        size > least || (size == least && best && !loop.streams[i].stores))
      continue;
    best = i;
    least = size;
  }
  return best;
}

int shortest_line_to_align(const Loop& loop, const Estimate& estimate) {
  // Without masks the head goes through copies, and takes long to earn back.
  if (!loop.machine.has_masks()) return 64 * loop.short_step;
  constexpr double cycles_of_head = 8;
  constexpr double most = 256;
  const double saved = (estimate.misaligned - estimate.cycles) / loop.step;
  return std::max(static_cast<int>(cycles_of_head / std::max(saved, cycles_of_head / most)),
                  2 * loop.short_step);
}

std::optional<int> period_of_overlap(const ir::Program& program, const Loop& loop, const Sequence& tail) {
  constexpr std::size_t longest = 256;
  constexpr std::size_t most_streams = 12;  // Each output is compared with each input.
  if (loop.machine.has_masks() || loop.numbers_lanes || loop.reads_position || tail.size() > longest ||
      loop.streams.size() > most_streams)
    return std::nullopt;
  int period = 1;
  for (const Argument& each : program.signature.arguments) {
    if (each.role == Role::in_out || each.is_packed() || (each.is_written() && each.y_shift > 0))
      return std::nullopt;
    period = std::max<int>(period, each.rate.elements);
  }
  return period;
}

}  // namespace loopsmith::vector
