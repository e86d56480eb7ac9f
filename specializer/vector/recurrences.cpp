#include "specializer/vector/recurrences.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// The elements of a value in their order, `pitch` bytes apart through some registers.
struct Elements {
  Sequence registers;
  int pitch;
  int width;

  [[nodiscard]] Pick at(int element, int byte) const {
    const int offset = element * pitch + byte;
    return {registers[offset / width], offset % width};
  }
};

/// With `is_paired`, the even and the odd elements of each two registers have one each.
Layout padded_layout(Body& body, Type type, bool is_paired = false) {
  const int size = size_of(type.lane);
  const int pitch = power_at_least(type.size());
  const int total = body.geometry.step * pitch;
  const int count = body.geometry.width / pitch;
  const auto place_of = [&](int e) {
    return is_paired ? (e & -2 * count) + e % 2 * count + e / 2 % count : e;
  };
  return {.order = body.views.layouts().order_of([&](int e) { return place_of(e) * pitch; }),
          .channel = ChannelOffsets::of(type.channels, [&](int c) { return c * size; }),
          .lane_size = static_cast<std::uint8_t>(size),
          .per_group = static_cast<std::uint16_t>(std::max(total / body.geometry.width, 1)),
          .full = pitch == type.size() && total >= body.geometry.width};
}

Elements elements_of(Body& body, View& view, Type type) {
  const Layout layout = padded_layout(body, type);
  const Registers list = body.views.in_layout(view, layout);
  Elements elements{{}, power_at_least(type.size()), body.geometry.width};
  for (int i = 0; i < layout.registers(); ++i) elements.registers.push_back(body.views.reg(list, i));
  return elements;
}

bool widens(const Body& body, const Node& node) {
  return body.program.is_extension(node) && body.operand(node, 0).type.size() < node.type.size();
}

/// A term is extended straight into the layout of its scan.
Registers term_in(Body& body, ir::Ref term, const Layout& layout) {
  const Node& node = body.program[term];
  if (!widens(body, node) || !body.operand(node, 0).may_be_negative() ||
      !body.selector.has(Op::shr, ir::signed_of(node.type.lane)))
    return body.views.in_layout(body.values[term], layout);
  return body.views.sign_extended(body.view(node, 0), layout).ready;
}

/// Register `index` of `count` elements of `type`, padded, where byte b of element e is `pick(e, b)`.
template <class Function>
Reg rearranged(Selector& selector, Type type, int index, int count, Function pick) {
  const int pitch = power_at_least(type.size());
  ByteMap map{};
  for (int i = 0; i < selector.width(); ++i) {
    const int offset = index * selector.width() + i;
    if (offset / pitch >= count || offset % pitch >= type.size()) continue;
    const Pick source = pick(offset / pitch, offset % pitch);
    map[i] = source.is_byte()
                 ? Pick(selector.in_bank(selector.bank_for(Lane::u8), source.reg()), source.byte())
                 : source;
  }
  const bool is_empty = std::ranges::none_of(map, &Pick::is_byte);
  return is_empty ? selector.splat(Lane::u8, 0).reg : selector.shuffle(map, selector.width());
}

/// An element's bytes again and again, as register `index` of a state holds them.
Reg repeated(Selector& selector, Type type, int index, const Elements& from, int element) {
  return rearranged(selector, type, index, std::max(from.width / from.pitch, 1),
                    [&](int, int b) { return from.at(element, b); });
}

/// Inclusive scans of one register after another, each of which goes on from the one before.
struct Scanner {
  Scratch<Vec> scan(Scratch<Vec> values) {
    // Sliding would round floats differently in each lane.
    if (values.size() > 1 && is_integer(type.lane)) {
      if (count == 2 * per_span()) return scan_by_sliding(std::move(values), per_span());
      if (count > per_span() && pitch() >= 4) return scan_by_sliding(std::move(values), 1);
    }
    for (Vec& each : values) {
      const Vec local = scan_groups(each, count);
      each = apply(op, local, before);
      // From the register's own total, so that only one operation waits for the register before.
      before = apply(op, before, last_of(local));
    }
    return values;
  }

  /// Scans each `group` elements by themselves. In each round, the last element of a run goes to the run
  /// after it. Short runs are moved on whole instead, which takes only a shift.
  [[nodiscard]] Vec scan_groups(Vec x, int group) const {
    for (int distance = 1; distance < group; distance *= 2) {
      const bool shifts = distance < per_span() && pitch() < 4;
      const Vec earlier = moved([&](int e) {
        const bool has_source = shifts ? e % per_span() >= distance : (e & distance) != 0;
        const int source = shifts ? e - distance : (e & -distance) - 1;
        return has_source || is_idempotent() ? Source({x, has_source ? source : e}) : std::nullopt;
      });
      x = apply(op, x, earlier);
    }
    return x;
  }

  /// Each `group` of elements takes in, by doubling, a window of one register's worth that lies before it; a
  /// single element is the last of its own window. All that comes before the window is then in the same lane
  /// of the register before.
  Scratch<Vec> scan_by_sliding(Scratch<Vec> values, int group) {
    Scratch<Vec> windows;
    for (Vec& each : values) {
      each = scan_groups(each, group);
      windows.push_back(moved([&](int e) { return std::pair(each, e | (group - 1)); }));
    }
    // The window of a further register, with nothing in it, gives the total sooner than the last result does.
    const Vec nothing = before.like(ir::identity_of(op, type.lane));
    if (group > 1) windows.push_back(nothing);
    for (int distance = group, lag = group > 1 ? group : 0; distance < count; distance *= 2, lag = 0) {
      Vec previous = nothing;
      for (Vec& each : windows) {
        const auto delayed = [&](int by) {
          return moved([&](int e) { return std::pair(e < by ? previous : each, (e - by + count) % count); });
        };
        const Vec later = delayed(lag);
        previous = std::exchange(each, apply(op, later, delayed(lag + distance)));
      }
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      before = apply(op, windows[i], before);
      values[i] = group > 1 ? apply(op, values[i], before) : before;
    }
    before = group > 1 ? apply(op, windows.back(), before) : last_of(before);
    return values;
  }

  /// One round of Brent and Kung's scan, on sums of integers that have even and odd elements apart:
  /// neighbours are added, and only half as many registers scanned.
  Scratch<Vec> scan_in_pairs(const Scratch<Vec>& values) {
    Scratch<Vec> pairs;
    for (std::size_t i = 0; i < values.size(); i += 2) pairs.push_back(values[i] + values[i + 1]);
    Scratch<Vec> sums;
    for (const Vec through_odd : scan(std::move(pairs))) {
      sums.push_back(through_odd - values[sums.size() + 1]);
      sums.push_back(through_odd);
    }
    return sums;
  }

  /// An element of a register, or none.
  using Source = std::optional<std::pair<Vec, int>>;

  /// A register whose element e is `source(e)`, or zero.
  template <class Function>
  [[nodiscard]] Vec moved(Function source) const {
    const Reg reg = rearranged(*before.selector, type, 0, count, [&](int e, int b) {
      const Source from = source(e);
      return from ? Pick(from->first.reg, from->second * pitch() + b) : Pick::zero();
    });
    return {before.selector, reg, type.lane};
  }

  [[nodiscard]] Vec last_of(Vec x) const {
    return {x.selector, repeated(*x.selector, type, 0, {{x.reg}, pitch(), x.selector->width()}, count - 1),
            x.lane};
  }
  [[nodiscard]] int pitch() const { return power_at_least(type.size()); }
  [[nodiscard]] int per_span() const { return std::max(before.selector->machine().span() / pitch(), 1); }
  [[nodiscard]] bool is_idempotent() const { return op != Op::add && op != Op::bit_xor; }

  Op op;
  Type type;
  int count;   ///< Of the elements in a register.
  Vec before;  ///< What all the registers so far come to, for every element.
};

}  // namespace

void State::create(Body& body) {
  const Node& state = body.program[node()];
  const Type type = state.type;
  const int width = body.geometry.width;
  const int pitch = power_at_least(type.size());
  // Copies of it would only lengthen the chain of a loop that takes one element at a time.
  repeats_ = body.is_single() ? 0 : std::max(width - pitch, 0);
  const Layout layout = body.views.layouts().dense(size_of(type.lane), type.channels, false);
  const std::uint32_t stream = state.is_argument_state() ? body.stream_of(state.argument) : 0;
  const View initial = state.is_argument_state()
                           ? body.views.in_memory(type, no_order, {stream, 0, type.size()})
                           : body.view(state, 0);
  const Registers first = body.in_layout(initial, layout);
  for (int i = 0; i < layout.registers(); ++i) {
    carried_.push_back(
        body.add_carried(body.vec(first, i, type.lane), state.is_argument_state() ? Level::call : Level::row)
            .reg);
  }
  if (state.is_argument_state()) store_items(body, body.selector.loop().results, stream, held(body), {});
}

/// The state before the step, the same for every element.
View State::held(Body& body) {
  const Type type = body.program[node()].type;
  const Layout layout =
      body.views.layouts().dense(size_of(type.lane), type.channels, body.is_single() && repeats_ == 0);
  return body.views.define(layout, type.channels, [&](int i) { return carried_[i]; });
}

void State::assign(Body& body, std::size_t index, Reg value) const {
  body.assignments.push_back(body.add_assignment(carried_[index], value));
}

View State::read(Body& body) {
  if (carried_.empty()) create(body);
  const ir::Effect& effect = recurrence_->effect;
  if (body.is_single() || effect.value == effect.other) return held(body);
  if (!recurrence_->terms.empty()) return scanned(body);

  const Type type = body.program[node()].type;
  const Elements next = elements_of(body, body.values[effect.value], type);
  const Elements before{carried_, next.pitch, next.width};
  const int last_copy = std::max(next.width / next.pitch, 1) - 1;
  return body.views.define(padded_layout(body, type), type.channels, [&](int i) {
    return rearranged(body.selector, type, i, body.geometry.step,
                      [&](int e, int b) { return e == 0 ? before.at(last_copy, b) : next.at(e - 1, b); });
  });
}

View State::scanned(Body& body) {
  Selector& selector = body.selector;
  const auto& [effect, terms, op] = *recurrence_;
  const Type type = body.program[node()].type;
  const int per_register = selector.width() / power_at_least(type.size());
  const bool can_subtract = op == Op::add && is_integer(type.lane);
  // Narrower terms come apart into even and odd ones as they are extended.
  const bool is_paired = can_subtract && body.geometry.step > per_register && per_register >= 4 &&
                         std::ranges::all_of(terms, [&](const Recurrence::Term& term) {
                           return widens(body, body.program[term.value]);
                         });
  const Layout layout = padded_layout(body, type, is_paired);
  Scratch<Vec> own(layout.registers());
  for (std::size_t n = 0; n < terms.size(); ++n) {
    const Registers addends = term_in(body, terms[n].value, layout);
    for (int i = 0; i < layout.registers(); ++i) {
      const Vec term = body.vec(addends, i, type.lane);
      own[i] = terms[n].is_subtracted ? (n == 0 ? term.like(0) : own[i]) - term
               : n == 0               ? term
                                      : apply(op, own[i], term);
    }
  }

  const Vec first{&selector, carried_[0], type.lane};
  Scanner scanner{op, type, std::min(body.geometry.step, per_register), first};
  const Scratch<Vec> inclusive = is_paired ? scanner.scan_in_pairs(own) : scanner.scan(own);
  assign(body, 0, scanner.before.reg);
  body.values[effect.value] =
      body.views.define(layout, type.channels, [&](int i) { return inclusive[i].reg; });
  return body.views.define(layout, type.channels, [&](int i) {
    const auto previous = [&](int e) {
      return e > 0 ? std::pair(inclusive[i], e - 1)
                   : std::pair(i > 0 ? inclusive[i - 1] : first, per_register - 1);
    };
    return (can_subtract ? inclusive[i] - own[i] : scanner.moved(previous)).reg;
  });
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
  if (effect.value == effect.other || (!body.is_single() && !recurrence_->terms.empty())) return;
  const Type type = body.program[node()].type;
  const Elements next = elements_of(body, body.values[effect.value], type);
  for (std::size_t i = 0; i < carried_.size(); ++i) {
    const bool is_as_it_is = body.is_single() && repeats_ == 0;
    assign(body, i,
           is_as_it_is ? next.registers[i]
                       : repeated(body.selector, type, static_cast<int>(i), next, body.geometry.step - 1));
  }
}

}  // namespace loopsmith::vector
