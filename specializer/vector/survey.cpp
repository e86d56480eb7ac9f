#include "specializer/vector/survey.hpp"

#include <algorithm>
#include <bit>

#include "specializer/vector/reductions.hpp"
#include "specializer/vector/windows.hpp"

namespace loopsmith::vector {
namespace {

using ir::Node;

/// How much more work an element may be in the short step than in a full one.
constexpr double most_idling = 1.6;

}  // namespace

Survey::Survey(const ir::Program& program, const Analysis& analysis, Selector& selector)
    : program_(&program), selector_(&selector) {
  shortest = {.width = selector.width(), .span = selector.machine().span(), .step = 1, .lead_size = 1};
  for (ir::Ref ref = 0; ref < program.nodes.size(); ++ref) {
    if (analysis.channels_read[ref] != 0 && program[ref].varying) add_node(program[ref]);
  }
  widest_input = shortest.lead_size;
  for (const ir::Effect& effect : program.effects) add_effect(effect);
  // With an element in each span, a wide value is halved down to one channel by the cheapest shuffles.
  if (has_records) shortest.lead_size = std::max(shortest.lead_size, shortest.span);
  // A chain's code is repeated for each element of the step.
  if (!analysis.cycles.chains.empty())
    shortest.lead_size = std::max(shortest.lead_size, shortest.width / longest_chain);
  rest = shortest;
  shortest = led_by(shortest.lead_size, shortest);
  // Rows are often a multiple of 16 bytes long. Without masks, one span is much quicker than the tail.
  const bool takes_span = program.signature.shape == Shape::plane && !selector.has_masks() &&
                          shortest.width == 2 * rest.span && rest.lead_size == 1 && rest.step <= rest.span;
  // What is left of a row is done sooner in a shorter step, if most of the work fills its registers even
  // there.
  int rest_lead = takes_span ? 2 : rest.lead_size;
  while (2 * rest_lead <= std::min(widest, 4) && rest.step <= shortest.width / (2 * rest_lead) &&
         !has_windows && work_at(shortest.width / (2 * rest_lead)) <= most_idling * work_at(shortest.step))
    rest_lead *= 2;
  rest = rest_lead > rest.lead_size ? led_by(rest_lead, rest) : shortest;
}

void Survey::add_array(Type type, const Argument& argument) {
  // What windows read is permuted into any layout.
  has_windows |= Windows::applies(argument);
  if (Windows::applies(argument)) return sizes_.push_back(power_at_least(type.size()));
  const Rate rate = argument.rate;
  const int period = argument.type.size() * rate.items;  // The bytes of `rate.elements` elements.
  const int size = std::max(type.size(), period / rate.elements);
  shortest.lead_size = std::max(shortest.lead_size, power_at_least(size));
  // A step is whole periods, and loads or stores of fewer than 4 bytes go through a general register.
  const int elements =
      std::has_single_bit(rate.elements) && rate.elements <= longest_step / 4 ? rate.elements : 1;
  shortest.step = std::max(shortest.step, 4 * elements >> std::min(log2_of(period), 2));
  has_fields |= argument.is_packed();
  if (argument.is_packed()) shortest.step = std::max(shortest.step, 8);
  if (type.channels > 1 && (narrowest_channel == 0 || size_of(type.lane) < narrowest_channel))
    narrowest_channel = size_of(type.lane);
  sizes_.push_back(std::max(size / (rate.items == 1 ? rate.elements : 1), 1));
  narrowest_element = std::min(narrowest_element, size);
  narrowest_lane = std::min(narrowest_lane, size_of(type.lane));
  if (size > type.size() || type.channels > ir::max_operands) {
    has_records = true;
    widest = std::max(widest, power_at_least(size));
  }
}

void Survey::add_node(const Node& node) {
  const int size = power_at_least(node.held_size());
  widest = std::max(widest, size);
  if (node.op == Op::mul && is_integer(node.type.lane) && size_of(node.type.lane) == 8) {
    const Node& factor = (*program_)[node.operands[1]];
    has_long_products_ |= factor.op != Op::constant || !std::has_single_bit(factor.payload);
  }
  has_records |= node.type.channels > ir::max_operands;
  has_swizzles |= node.op == Op::swizzle || node.op == Op::combine;
  has_triples |= node.type.channels == 3;
  extends_loads |= node.op == Op::cast && (*program_)[node.operands[0]].is_load() &&
                   size > (*program_)[node.operands[0]].type.size();
  if (node.is_load()) {
    ++inputs;
    add_array(node.type, program_->signature.arguments[node.argument]);
  } else if (node.op == Op::swizzle) {
    crossings += (node.type.channels == 1) != ((*program_)[node.operands[0]].type.channels == 1) ? 1 : 0;
  } else if (node.op != Op::combine && node.op != Op::concat && node.op != Op::bit_cast) {
    // A table that is held in registers takes several shuffles.
    sizes_.insert(sizes_.end(), node.op == Op::lookup || node.op == Op::gather ? 8 : 1, size);
  }
}

void Survey::add_effect(const ir::Effect& effect) {
  const Type type = (*program_)[effect.value].type;
  if (effect.kind == ir::Effect::Kind::store)
    return add_array(type, program_->signature.arguments[effect.argument]);
  if (effect.kind == ir::Effect::Kind::keep)
    shortest.lead_size = std::max(shortest.lead_size, power_at_least(type.size()));
  if (effect.kind == ir::Effect::Kind::keep || effect.kind == ir::Effect::Kind::carry) return;
  // Every lane is folded, so none may be idle.
  const Lane lane = effect.is_reduction() ? Reducer(*program_, effect, *selector_).input() : type.lane;
  shortest.step = std::max(shortest.step, shortest.width / size_of(lane));
  reductions += effect.kind == ir::Effect::Kind::locate ? 1 : 0;
  ++reductions;
}

Geometry Survey::led_by(int lead_size, Geometry geometry) const {
  geometry.lead_size = lead_size;
  geometry.step = std::max(geometry.step, shortest.width / geometry.share());
  geometry.widens_even_odd =
      has_long_products_ && lead_size == 4 && geometry.span >= 16 && !selector_->machine().widens_halves;
  return geometry;
}

double Survey::work_at(int step) const {
  // In one register of the lead array, a channel is worked on where it is. In more, it is packed and
  // unpacked.
  const int lead_registers = step * shortest.lead_size / shortest.width;
  double total = lead_registers > 1 ? 0.5 * crossings * lead_registers : 0;
  for (const int size : sizes_) {
    const int pieces =
        step * size / shortest.width + std::popcount(static_cast<unsigned>(step * size % shortest.width));
    total += pieces;
  }
  return sizes_.empty() ? 1 : total / step;
}

}  // namespace loopsmith::vector
