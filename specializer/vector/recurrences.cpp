#include "specializer/vector/recurrences.hpp"

#include <algorithm>

#include "specializer/vector/chains.hpp"
#include "specializer/vector/elements.hpp"
#include "specializer/vector/operations.hpp"
#include "specializer/vector/scans.hpp"

namespace loopsmith::vector {

const Chain* State::chain(const Body& body) const {
  return recurrence_->chain ? &body.analysis.cycles.chains[*recurrence_->chain] : nullptr;
}

bool State::is_in_words(const Body& body) const {
  return chain(body) != nullptr && chain(body)->home == Chain::Home::words;
}

bool State::solves_cycle(const Body& body) const {
  return is_in_words(body) || (!body.is_single() && (recurrence_->scan || recurrence_->chain));
}

void State::create(Body& body) {
  const Node& state = body.program[node()];
  const Type type = state.type;
  const int width = body.geometry.width;
  // Copies of it would only lengthen a chain.
  is_repeated_ = !body.is_single() && chain(body) == nullptr && power_at_least(type.size()) < width;
  const Layout layout = body.views.layouts().dense(size_of(type.lane), type.channels, false);
  const Level level = state.is_argument_state() ? Level::call : Level::row;
  const std::uint32_t stream = state.is_argument_state() ? body.stream_of(state.argument) : 0;
  const View initial = state.is_argument_state()
                           ? body.views.in_memory(type, no_order, {stream, 0, type.size()})
                           : body.view(state, 0);
  if (is_in_words(body)) {
    const Word first =
        lowest_lane({&body.selector, body.views.in_sequence(initial, 0, type.size()), type.lane});
    carried_.push_back(body.add_carried(first, level).reg);
    if (state.is_argument_state()) body.add_result(recurrence_->effect, type.size(), carried_[0]);
    return;
  }
  const Registers first = body.in_layout(initial, layout);
  for (int i = 0; i < layout.registers(); ++i) {
    Vec part = body.vec(first, i, type.lane);
    // In the lanes that have no input, a filter's state would decay to denormals, which are slow.
    if (const int used = type.size() - i * width; !is_repeated_ && is_float(type.lane) && used < width)
      part = (part.as(Lane::u8) & body.lowest_bytes(used)).as(type.lane);
    carried_.push_back(body.add_carried(part, level).reg);
  }
  if (state.is_argument_state()) store_items(body, body.selector.loop().results, stream, held(body), {});
}

/// The state before the step, the same for every element.
View State::held(Body& body) {
  const Type type = body.program[node()].type;
  const bool is_own = !is_repeated_ && (body.is_single() || chain(body) != nullptr);
  Layout layout = body.views.layouts().dense(size_of(type.lane), type.channels, is_own);
  if (is_own) layout.per_group = static_cast<std::uint16_t>(carried_.size());
  return body.views.define(layout, type.channels, [&](int i) { return carried_[i]; });
}

void State::assign(Body& body, std::span<const Reg> values) const {
  for (std::size_t i = 0; i < carried_.size(); ++i)
    body.assignments.push_back(body.add_assignment(carried_[i], values[i]));
}

void State::lower_chain_of(Body& body, std::span<State> all) const {
  Scratch<Link> links;
  for (State& state : all) {
    if (state.chain(body) != chain(body)) continue;
    if (state.carried_.empty()) state.create(body);
    links.push_back({state.recurrence_->effect, state.carried_});
  }
  lower_chain(body, *chain(body), links);
  for (const Link& link : links)
    std::ranges::find(all, link.effect.other, &State::node)->assign(body, link.registers);
}

void State::lower(Body& body, std::span<State> all) {
  if (carried_.empty()) create(body);
  const ir::Effect& effect = recurrence_->effect;
  if (solves_cycle(body)) {
    if (!recurrence_->scan) return lower_chain_of(body, all);
    return assign(body, std::array{lower_scan(body, *recurrence_->scan, effect, carried_[0])});
  }
  if (body.is_single() || effect.value == effect.other) {
    body.values[node()] = held(body);
    return;
  }
  const Type type = body.program[node()].type;
  const Elements next = elements_of(body, body.values[effect.value], type);
  const int last_copy = std::max(next.width / next.pitch, 1) - 1;
  body.values[node()] = delayed(body, type, next, {carried_, next.pitch, next.width}, last_copy);
}

/// All elements but the last of the tail are cleared, and that one is then spread over the register.
void State::advance_in_tail(Body& body) const {
  Selector& selector = body.selector;
  selector.loop().numbers_lanes = true;
  const Node& state = body.program[node()];
  if (!state.is_argument_state() && !body.analysis.has_singles) return;  // It ends with the row.
  const auto [registers, pitch, width] =
      elements_of(body, body.values[recurrence_->effect.value], state.type);
  const Vec count = elements_left(body);
  for (int part = 0; part < std::ssize(carried_); ++part) {
    Vec last = count.like(0);
    for (int i = part; i < std::ssize(registers); i += std::max(pitch / width, 1)) {
      Bytes ordinals{};
      for (int b = 0; b < width; ++b) ordinals[b] = static_cast<std::uint8_t>((i * width + b) / pitch + 1);
      const Vec is_last = apply(Op::eq, count, {&selector, selector.constant(ordinals), count.lane});
      last = last | (is_last & Vec{&selector, registers[i], count.lane});
    }
    for (int half = width / 2; half >= pitch; half /= 2) {
      ByteMap swapped{};
      for (int b = 0; b < width; ++b) swapped[b] = Pick(last.reg, b ^ half);
      last = last | Vec{&selector, selector.shuffle(swapped, width), last.lane};
    }
    body.tail_assignments.push_back(body.add_assignment(carried_[part], last.reg));
  }
}

void State::advance(Body& body) {
  const ir::Effect& effect = recurrence_->effect;
  if (effect.value != effect.other && body.has_tail()) advance_in_tail(body);
  if (effect.value == effect.other || solves_cycle(body)) return;
  const Type type = body.program[node()].type;
  const Elements next = elements_of(body, body.values[effect.value], type);
  if (body.is_single() && !is_repeated_) return assign(body, next.registers);
  Sequence last;
  for (int i = 0; i < std::ssize(carried_); ++i)
    last.push_back(repeated(body.selector, type, i, next, body.geometry.step - 1));
  assign(body, last);
}

}  // namespace loopsmith::vector
