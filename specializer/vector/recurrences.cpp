#include "specializer/vector/recurrences.hpp"

#include <algorithm>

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

Layout padded_layout(Body& body, Type type) {
  const int size = size_of(type.lane);
  const int pitch = power_at_least(type.size());
  const int total = body.geometry.step * pitch;
  return {.order = body.views.layouts().order_of([&](int e) { return e * pitch; }),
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

/// The inclusive scan of the `count` elements in one register. Shifts double the distance within each span,
/// and then the last element of each group of spans goes to the group after it.
Vec scan_register(Op op, Type type, Vec x, int count) {
  Selector& selector = *x.selector;
  const int pitch = power_at_least(type.size());
  const int per_span = std::max(selector.machine().span() / pitch, 1);
  const bool is_idempotent = op != Op::add && op != Op::bit_xor;
  for (int distance = 1; distance < count; distance *= 2) {
    const Reg earlier = rearranged(selector, type, 0, count, [&](int e, int b) {
      const bool is_near = distance < per_span;
      const bool has_source = is_near ? e % per_span >= distance : (e & distance) != 0;
      const int source = !has_source ? e : is_near ? e - distance : (e & -distance) - 1;
      return has_source || is_idempotent ? Pick(x.reg, source * pitch + b) : Pick::zero();
    });
    x = apply(op, x, {&selector, earlier, x.lane});
  }
  return x;
}

/// Inclusive scans of one register after another, each of which goes on from the one before.
struct Scanner {
  static constexpr int slots = 4;  // Elements in a span, where whole groups of registers are scanned.

  Vec scan(Vec x) {
    Selector& selector = *x.selector;
    const Vec local = scan_register(op, type, x, count);
    const Vec whole = apply(op, local, before);
    // From the register's own total, so that only one operation waits for the register before.
    const Reg total =
        repeated(selector, type, 0, {{local.reg}, power_at_least(type.size()), selector.width()}, count - 1);
    before = apply(op, before, {&selector, total, type.lane});
    return whole;
  }

  /// Brent and Kung's scan of integer sums: neighbours are added, and only half as many registers scanned.
  /// Pairs stay in their span, so the last register has the total of each span of the four.
  Scratch<Vec> scan_in_pairs(const Scratch<Vec>& values) {
    const int spans = count / slots;
    if (values.size() == 1) {
      const Vec totals =
          scan(moved([&](int e) { return std::pair(values[0], e % spans * slots + e / spans); }));
      return {moved([&](int e) { return std::pair(totals, e % slots * spans + e / slots); })};
    }
    Scratch<Vec> odd;
    Scratch<Vec> pairs;
    for (std::size_t i = 0; i < values.size(); i += 2) {
      const auto every_other = [&](int parity) {
        return moved(
            [&](int e) { return std::pair(values[i + e % slots / 2], (e & -slots) + e % 2 * 2 + parity); });
      };
      const Vec even = every_other(0);
      pairs.push_back(even + odd.emplace_back(every_other(1)));
    }
    Scratch<Vec> sums;
    for (std::size_t i = 0; const Vec through_odd : scan_in_pairs(pairs)) {
      const Vec through_even = through_odd - odd[i++];
      for (const int half : {0, slots / 2}) {
        sums.push_back(moved([&](int e) {
          return std::pair(e % 2 == 0 ? through_even : through_odd, (e & -slots) + half + e % slots / 2);
        }));
      }
    }
    return sums;
  }

  /// A register whose element e is the one that `source(e)` names in another.
  template <class Source>
  [[nodiscard]] Vec moved(Source source) const {
    const Reg reg = rearranged(*before.selector, type, 0, count, [&](int e, int b) {
      return Pick(source(e).first.reg, source(e).second * power_at_least(type.size()) + b);
    });
    return {before.selector, reg, type.lane};
  }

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
  const Layout layout = padded_layout(body, type);
  const int pitch = power_at_least(type.size());
  const int count = std::min(body.geometry.step, selector.width() / pitch);
  Scratch<Elements> addends;
  for (const Recurrence::Term& term : terms)
    addends.push_back(elements_of(body, body.values[term.value], type));

  Scratch<Vec> own(layout.registers());
  for (std::size_t i = 0; i < own.size(); ++i) {
    for (std::size_t n = 0; n < terms.size(); ++n) {
      const Vec term{&selector, addends[n].registers[i], type.lane};
      own[i] = terms[n].is_subtracted ? (n == 0 ? term.like(0) : own[i]) - term
               : n == 0               ? term
                                      : apply(op, own[i], term);
    }
  }

  Scanner scanner{op, type, count, {&selector, carried_[0], type.lane}};
  const bool can_subtract = op == Op::add && is_integer(type.lane);
  // Pairing saves the rounds that cross spans. With more elements in a span, its shuffles cost too much.
  const bool pairs = can_subtract && pitch * Scanner::slots == body.geometry.span && count > Scanner::slots &&
                     own.size() % Scanner::slots == 0;
  Scratch<Vec> inclusive;
  Sequence exclusive;
  for (auto next = own.begin(); next != own.end();) {
    const Vec before = scanner.before;
    for (const Vec whole :
         pairs ? scanner.scan_in_pairs({next, next + Scanner::slots}) : Scratch<Vec>{scanner.scan(*next)}) {
      const auto previous = [&](int e) {
        return e == 0 ? std::pair(before, selector.width() / pitch - 1) : std::pair(whole, e - 1);
      };
      inclusive.push_back(whole);
      exclusive.push_back((can_subtract ? whole - *next : scanner.moved(previous)).reg);
      ++next;
    }
  }
  assign(body, 0, scanner.before.reg);
  body.values[effect.value] =
      body.views.define(layout, type.channels, [&](int i) { return inclusive[i].reg; });
  return body.views.define(layout, type.channels, [&](int i) { return exclusive[i]; });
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
