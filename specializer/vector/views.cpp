#include "specializer/vector/views.hpp"

#include <algorithm>
#include <utility>

namespace loopsmith::vector {

Views::Views(Selector& selector, const Geometry& geometry) : selector_(&selector), layouts_(geometry) {
  holders_.reserve(16);
  holders_.resize(ByteSource::literal_holder + 1, {.periodic = true});  // Those that hold nothing.
  registers_.reserve(64);
  wanted_.reserve(4);
}

std::uint32_t Views::add(Holder holder) {
  const int across = selector_->width() - layouts_.geometry().span;
  holder.periodic =
      holder.order == no_order ? (holder.repeats & across) == across : layouts_.is_periodic(holder.order);
  if (holders_.size() == ByteSource::most_holders) throw Refusal{"it has too many values"};
  holders_.push_back(holder);
  return static_cast<std::uint32_t>(holders_.size() - 1);
}

View Views::held_in(const Layout& layout, int channels, Registers list) {
  const std::uint32_t holder = add({.order = layout.order, .repeats = layout.repeats, .registers = list});
  View view = View::of(layout.lane_size, channels, [&](int c, int b) {
    return ByteSource{holder, static_cast<std::uint32_t>(layout.channel[c] + b)};
  });
  view.ready_layout = layout;
  view.ready = list;
  return view;
}

View Views::in_memory(Type type, ElementOrder order, const Memory& memory, int skipped) {
  const std::uint32_t holder = add({.order = order, .channels = type.channels, .memory = memory});
  // Elements that overlap, as runs do, may reach into the next span.
  holders_[holder].periodic &= order == no_order || skipped + type.size() <= layouts_.geometry().share();
  // So may those of an array with a rate, which can begin anywhere in one.
  const int span = layouts_.geometry().span;
  for (int e = 0; order != no_order && holders_[holder].periodic && e < layouts_.geometry().step; ++e)
    holders_[holder].periodic = layouts_.offsets(order)[e] % span + skipped + type.size() <= span;
  // So may a load that is moved back to end with the last element, where it may not read on.
  holders_[holder].periodic &=
      order == no_order || memory.address == no_reg || memory.extent % selector_->width() == 0;
  const int size = size_of(type.lane);
  return View::of(size, type.channels, [&](int c, int b) {
    return ByteSource{holder, static_cast<std::uint32_t>(skipped + c * size + b)};
  });
}

std::uint32_t Views::add_reader(Reader reader) {
  readers_.push_back(std::move(reader));
  const std::uint32_t holder = add({.order = layouts_.order_of([](int e) { return e * longest_reach; }),
                                    .reader = static_cast<std::uint16_t>(readers_.size())});
  holders_[holder].periodic = false;
  return holder;
}

Views::Address Views::address_of(ByteSource source, int element) const {
  const int start = layouts_.offsets(holders_[source.holder].order)[element];
  return {source.holder, start + static_cast<int>(source.offset)};
}

int Views::period_of(const View& view, const Layout& layout) const {
  const int width = selector_->width();
  const int span = layouts_.geometry().span;
  const bool periodic =
      width > span && layouts_.is_periodic(layout.order) &&
      layout.lane_size * view.channels <= layout.groups * span &&
      std::ranges::all_of(view.bytes, [&](ByteSource source) { return holders_[source.holder].periodic; });
  return periodic ? span : width;
}

void Views::plan(const View& view, const Layout& layout, int period) {
  const int width = selector_->width();
  const int step = layouts_.geometry().step;
  const int shift = log2_of(width);
  wanted_.clear();
  for (int i = 0; i < layout.registers(); ++i) wanted_.emplace_back(period);
  const int elements = layout.order == no_order ? 1 : step;
  const int skipped = period < width ? layouts_.span_bits() : 0;
  const int repeats = layout.repeats & (period - 1);
  const int size = view.lane_size;
  const std::uint16_t* to = layouts_.offsets(layout.order);
  for (int c = 0; c < view.channels; ++c) {
    std::array<const std::uint16_t*, 8> from;
    const ByteSource* bytes = &view.bytes[c * size];
    const int channel = layout.channel[c];
    for (int b = 0; b < size; ++b) from[b] = layouts_.offsets(holders_[bytes[b].holder].order);
    // One count passes over the skipped bits; the other goes through every subset of those that repeat.
    for (int e = 0; e < elements; e = ((e | skipped) + 1) & ~skipped) {
      const int at = to[e] + channel;
      Address* lane = &wanted_[at >> shift][at & (width - 1)];
      for (int b = 0; b < size; ++b)
        lane[b] = {bytes[b].holder, from[b][e] + static_cast<int>(bytes[b].offset)};
      for (int copy = repeats; copy != 0; copy = (copy - 1) & repeats) std::copy_n(lane, size, lane + copy);
    }
  }
}

std::optional<Registers> Views::without_planning(const View& view, const Layout& layout) {
  const int size = view.lane_size;
  const ByteSource first = view.bytes[0];
  if (first.is_literal()) {
    std::uint64_t bits = 0;
    for (int i = 0; i < size * view.channels; ++i) {
      if (!view.bytes[i].is_literal() || view.bytes[i] != view.bytes[i & (size - 1)]) return std::nullopt;
      if (i < size) bits |= std::uint64_t{view.bytes[i].offset} << (8 * i);
    }
    const Reg constant = selector_->splat(integer_lane(size, false), bits).reg;
    return collect(layout.registers(), [&](int) { return constant; });
  }
  if (!first.is_held() || layout.order == no_order || layout.groups > 1) return std::nullopt;
  const Holder holder = holders_[first.holder];
  const int width = selector_->width();
  if (!holder.memory || holder.order != layout.order || holder.memory->extent != layout.registers() * width ||
      layout.repeats != 0)
    return std::nullopt;
  for (int i = 0; i < size * view.channels; ++i) {
    if (view.bytes[i] != ByteSource{first.holder, static_cast<std::uint32_t>(layout.channel[0] + i)})
      return std::nullopt;
  }
  return collect(layout.registers(), [&](int i) { return load(*holder.memory, i * width, width, false); });
}

Registers Views::in_layout(View& view, const Layout& layout) {
  if (view.ready_layout == layout) return view.ready;
  if (const std::optional<Registers> simple = without_planning(view, layout)) return *simple;
  const bool varies = std::ranges::any_of(
      view.bytes, [&](ByteSource source) { return holders_[source.holder].order != no_order; });
  if (!varies && layout.order != no_order) {
    // One register serves a whole group, whatever the order of its elements, if its channels are placed as
    // usual.
    const Layout usual = layouts_.canonical(view.lane_size, view.channels, true);
    if (view.channels == 1 || (layout == usual && !layouts_.is_dense(view.channels, true))) {
      const Registers once = in_layout(view, layouts_.canonical(view.lane_size, view.channels, false));
      return collect(layout.registers(), [&](int i) { return reg(once, i / layout.per_group); });
    }
  }
  plan(view, layout, period_of(view, layout));
  view.ready = collect(layout.registers(), [&](int i) { return assemble(wanted_[i]); });
  view.ready_layout = layout;
  return view.ready;
}

std::optional<Reg> Views::sign_extension(const Addresses& wanted) {
  const std::optional<Reg> loaded = load_whole(wanted, true);
  return loaded ? loaded : extend_part(wanted, true);
}

std::optional<View> Views::sign_extended_directly(const View& view, const Layout& layout) {
  plan(view.resized(layout.lane_size, {}), layout, period_of(view, layout));
  Scratch<Reg> registers;
  for (int i = 0; i < layout.registers(); ++i) {
    const std::optional<Reg> extended = sign_extension(wanted_[i]);
    if (!extended) return std::nullopt;
    registers.push_back(*extended);
  }
  return define(layout, view.channels, [&](int i) { return registers[i]; });
}

View Views::sign_extended(const View& view, const Layout& layout) {
  const int size = layout.lane_size;
  const int gap = size - view.lane_size;
  plan(view.resized(size, {}), layout, period_of(view, layout));
  return define(layout, view.channels, [&](int i) {
    if (const std::optional<Reg> extended = sign_extension(wanted_[i])) return *extended;
    // A word in the low half of a dword is extended by a multiply-add with the weights 1 and 0.
    const bool multiplies = size == 4 && gap == 2 && selector_->has(Op::dot_words, Lane::u32);
    if (const std::optional<Reg> words = multiplies ? in_place(wanted_[i]) : std::nullopt) {
      const Vec pairs{selector_, *words, Lane::u32};
      return apply(Op::dot_words, pairs, pairs.like(1)).reg;
    }
    Addresses raised(wanted_[i].size);
    std::copy_n(wanted_[i].begin(), raised.size - gap, raised.begin() + gap);
    return (Vec{selector_, assemble(raised), integer_lane(size, true)} >> (8 * gap)).reg;
  });
}

Reg Views::in_sequence(const View& view, int offset, int size, Rate rate) {
  const int element_size = view.lane_size * view.channels;
  const int width = selector_->width();
  const bool is_widest = size == width && rate.is_one() && element_size == layouts_.geometry().lead_size &&
                         element_size <= layouts_.geometry().span;
  if (is_widest && view.ready_layout == layouts_.canonical(view.lane_size, view.channels, true)) {
    return reg(view.ready, offset / width);
  }
  Addresses wanted(is_widest ? period_of(view, {}) : width);
  int item = offset / element_size;
  int byte = offset % element_size;
  for (int i = 0; i < std::min(size, wanted.size); ++i) {
    wanted[i] = address_of(view.bytes[byte], rate.is_one() ? item : item * rate.elements / rate.items);
    if (++byte < element_size) continue;
    byte = 0;
    ++item;
  }
  return assemble(wanted);
}

Reg Views::table_register(const View& table, std::span<const int> offsets, int period) {
  const std::uint32_t holder = table.bytes[0].holder;
  Addresses wanted(selector_->width());
  for (int i = 0; i < selector_->width(); ++i) {
    if (i % period < std::ssize(offsets)) wanted[i] = {holder, offsets[i % period]};
  }
  return assemble(wanted);
}

std::optional<Reg> Views::find(const View& view, const Layout& layout, int index) {
  plan(view, layout, period_of(view, layout));
  return in_place(wanted_[index]);
}

std::optional<int> Views::offset_in_memory(const View& view, int channel, int element) const {
  const ByteSource first = view.at(channel, 0);
  const std::optional<Memory>& memory = holders_[first.holder].memory;
  if (!memory || memory->level != Level::step || first.holder != view.bytes[0].holder) return std::nullopt;
  for (int b = 1; b < view.lane_size; ++b) {
    if (view.at(channel, b) != ByteSource{first.holder, static_cast<std::uint32_t>(first.offset + b)})
      return std::nullopt;
  }
  return address_of(first, element).offset;
}

std::optional<int> Views::offset_in_array(const View& view, int channel, int element) const {
  const std::optional<int> offset = offset_in_memory(view, channel, element);
  return offset && holders_[view.bytes[0].holder].memory->address == no_reg ? offset : std::nullopt;
}

std::optional<Word> Views::fetch_lane(const View& view, int element) const {
  const std::optional<int> offset = offset_in_memory(view, 0, element);
  if (!offset) return std::nullopt;
  const Memory& memory = *holders_[view.bytes[0].holder].memory;
  return fetch_word({selector_, memory.address}, memory.stream, memory.offset + *offset, view.lane_size);
}

std::optional<Reg> Views::load_around(const View& view, int& start, int end) {
  const Memory memory = *holders_[view.bytes[0].holder].memory;
  const int size = std::max(power_at_least(end - start), selector_->machine().word_size);
  if (size > std::min(selector_->width(), memory.extent)) return std::nullopt;
  start = std::min(start, memory.extent - size);
  return load(memory, start, size, false);
}

std::optional<Reg> Views::in_place(const Addresses& wanted) {
  const int width = selector_->width();
  std::optional<Address> start;
  for (int i = 0; i < wanted.size; ++i) {
    const auto [holder, offset] = wanted[i];
    if (holder == ByteSource::no_holder) continue;
    if (!start) start = {holder, offset - i};
    if (holder == ByteSource::literal_holder || holder != start->holder || offset - i != start->offset)
      return std::nullopt;
  }
  if (!start || start->offset % width != 0) return std::nullopt;
  const Holder& holder = holders_[start->holder];
  if (holder.reader != 0) return std::nullopt;
  if (!holder.memory) return reg(holder.registers, start->offset / width);
  return start->offset + width <= holder.memory->extent
             ? std::optional(load(*holder.memory, start->offset, width, false))
             : std::nullopt;
}

std::optional<Layout> Views::sparse_layout(const View& view) const {
  const int width = selector_->width();
  const int step = layouts_.geometry().step;
  const ByteSource first = view.bytes[0];
  if (view.channels > 1 || !first.is_held() || first.offset % view.lane_size != 0) return std::nullopt;
  for (int b = 1; b < view.lane_size; ++b) {
    if (view.bytes[b] != ByteSource{first.holder, static_cast<std::uint32_t>(first.offset + b)})
      return std::nullopt;
  }
  const Holder& holder = holders_[first.holder];
  const std::uint16_t* offsets = layouts_.offsets(holder.order);
  // Only the order that whole elements of the lead array have: any other would have to be undone later.
  const int share = layouts_.geometry().share();
  if (holder.order == no_order || holder.repeats != 0 || share <= view.lane_size ||
      layouts_.is_dense(1, true))
    return std::nullopt;
  for (int e = 0; e < step; ++e) {
    if (offsets[e] != e * share) return std::nullopt;
  }
  if (static_cast<int>(first.offset) % width + view.lane_size > share) return std::nullopt;
  return Layout{.order = holder.order,
                .channel = {static_cast<std::uint16_t>(first.offset % width)},
                .lane_size = static_cast<std::uint8_t>(view.lane_size),
                .per_group = static_cast<std::uint16_t>(step * share / width),
                .full = false};
}

}  // namespace loopsmith::vector
