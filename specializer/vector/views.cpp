#include "specializer/vector/views.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <ranges>
#include <utility>

#include "specializer/vector/scalars.hpp"

namespace loopsmith::vector {
namespace {

constexpr int smallest_load = 4;

/// Of the copies of a byte that `repeats` allows, the one closest to position `wanted`.
Pick nearest(Reg from, int byte, int repeats, int wanted) {
  return {from, (byte & ~repeats) | (wanted & repeats)};
}

}  // namespace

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

Reg Views::table_register(const View& table, int offset, int period) {
  const std::uint32_t holder = table.bytes[0].holder;
  Addresses wanted(selector_->width());
  for (int i = 0; i < selector_->width(); ++i) {
    if (const int at = offset + i % period; at < holders_[holder].memory->extent) wanted[i] = {holder, at};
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

Reg Views::load(Memory memory, int offset, int size, bool broadcast) {
  // Only a tail needs to know which part of its elements a fetch is for. Elsewhere, equal bytes are one
  // fetch.
  if (memory.address != no_reg && layouts_.geometry().step > selector_->loop().short_step)
    memory.address =
        (Word{selector_, memory.address} + (std::exchange(memory.offset, 0) + std::exchange(offset, 0))).reg;
  return add_access(*selector_, {.kind = memory.address == no_reg ? Inst::Kind::load : Inst::Kind::fetch,
                                 .bank = selector_->bank_for(Lane::u8),
                                 .size = static_cast<std::uint8_t>(size),
                                 .immediate = memory.offset + offset,
                                 .sources = {no_reg, memory.address, no_reg, no_reg},
                                 .id = memory.stream,
                                 .broadcast = broadcast,
                                 .tap = memory.tap,
                                 .level = memory.level});
}

/// Finds whether `wanted` is consecutive bytes of one holder, as they are or with each lane extended.
std::optional<Views::Run> Views::run_in(const Addresses& wanted, bool with_sign) const {
  const int width = selector_->width();
  const Address first = wanted[0];
  if (wanted.size < width || first.holder <= ByteSource::literal_holder) return std::nullopt;
  const auto is = [&](int i, int offset) {
    return wanted[i].holder == first.holder && wanted[i].offset == first.offset + offset;
  };
  const auto is_free = [&](int i) { return wanted[i].holder == ByteSource::no_holder; };
  const auto is_padding = [&](int i) {
    return is_free(i) ||
           (!with_sign && wanted[i].holder == ByteSource::literal_holder && wanted[i].offset == 0);
  };
  int from = 1;
  while (from < width && is(from, from)) ++from;
  int to = from;
  while (to < width && is_free(to)) ++to;
  if (to == width && !with_sign) return Run{from, from, from};

  while (to < width && is_padding(to)) ++to;
  if (to > 8 || to == from || !std::has_single_bit(static_cast<unsigned>(to)) || to % from != 0)
    return std::nullopt;
  int used = width;
  while (used > to && std::ranges::all_of(std::views::iota(used / 2, used), is_free)) used /= 2;
  for (int i = to; i < used; ++i) {
    if (!(i % to < from ? is(i, i / to * from + i % to) : is_padding(i))) return std::nullopt;
  }
  return Run{used / to * from, from, to};
}

std::optional<Reg> Views::extended(Reg narrow, const Run& run, bool with_sign) {
  const std::optional<Vec> wide = selector_->extend(integer_lane(run.to, with_sign),
                                                    {selector_, narrow, integer_lane(run.from, with_sign)});
  if (!wide) return std::nullopt;
  if (!with_sign) {
    const std::uint64_t in_lane = (std::uint64_t{1} << run.to) - (std::uint64_t{1} << run.from);
    for (int at = 0; at < selector_->width(); at += run.to) selector_->note_zeros(wide->reg, in_lane << at);
  }
  return wide->reg;
}

/// A run in memory is a single instruction.
std::optional<Reg> Views::load_whole(const Addresses& wanted, bool with_sign) {
  const Address first = wanted[0];
  const std::optional<Memory> memory = holders_[first.holder].memory;
  const std::optional<Run> run = memory ? run_in(wanted, with_sign) : std::nullopt;
  if (!run) return std::nullopt;
  if (run->from < run->to)
    return run->size < smallest_load
               ? std::nullopt
               : extended(load(*memory, first.offset, run->size, false), *run, with_sign);
  const int size =
      std::max(std::min(smallest_load, power_at_most(memory->extent)), power_at_least(run->size));
  return first.offset + size <= memory->extent ? std::optional(load(*memory, first.offset, size, false))
                                               : std::nullopt;
}

/// A run in a register of several spans is moved to the bottom and extended. With masks, any run but the
/// lowest gets its zeros from the same permute that moves it.
std::optional<Reg> Views::extend_part(const Addresses& wanted, bool with_sign) {
  const int width = selector_->width();
  const Holder& holder = holders_[wanted[0].holder];
  const int start = wanted[0].offset % width;
  if (width == layouts_.geometry().span || holder.memory || holder.reader != 0 ||
      (start != 0 && !with_sign && selector_->has_masks()))
    return std::nullopt;
  const std::optional<Run> run = run_in(wanted, with_sign);
  if (!run || run->from == run->to || start + run->size > width || run->size / run->from * run->to < width)
    return std::nullopt;
  Reg part = reg(holder.registers, wanted[0].offset / width);
  if (start != 0) {
    ByteMap moved{};
    for (int i = 0; i < run->size; ++i) moved[i] = Pick(part, start + i);
    part = selector_->shuffle(moved, width);
  }
  return extended(part, *run, with_sign);
}

/// Loads each of a register's two spans from where its own bytes are, so that no byte has to cross over.
void Views::load_spans(const Addresses& wanted, int first, ByteMap& map) {
  const int span = layouts_.geometry().span;
  const std::uint32_t holder = wanted[first].holder;
  const Memory memory = *holders_[holder].memory;
  const auto is_missing = [&](int i) { return wanted[i].holder == holder && map[i] == Pick::any(); };
  for (;;) {
    std::array<int, 2> low{INT_MAX, INT_MAX};
    for (int i = first; i < 2 * span; ++i) {
      if (is_missing(i)) low[i / span] = std::min(low[i / span], wanted[i].offset);
    }
    if (low[0] == INT_MAX && low[1] == INT_MAX) return;
    ByteMap halves;
    for (int half = 0; half < 2; ++half) {
      low[half] = std::min((low[half] != INT_MAX ? low[half] : low[1 - half]) & -4, memory.extent - span);
      const Reg loaded = load(memory, low[half], span, true);
      for (int i = half * span; i < (half + 1) * span; ++i) halves[i] = {loaded, i};
    }
    const Reg both = selector_->shuffle(halves, 2 * span);
    for (int i = first; i < 2 * span; ++i) {
      if (const int at = wanted[i].offset - low[i / span]; is_missing(i) && at < span)
        map[i] = {both, (i & span) + at};
    }
  }
}

bool Views::are_planes(const Addresses& wanted) {
  std::array<std::uint32_t, 2> seen{};
  std::array<int, 2> bytes{};
  for (const auto [holder, offset] : std::span(wanted).first(wanted.size)) {
    if (holder <= ByteSource::literal_holder) continue;
    const std::size_t place = bytes[0] == 0 || seen[0] == holder ? 0 : 1;
    if (bytes[place]++ > 0 && seen[place] != holder) return true;
    seen[place] = holder;
  }
  return bytes[0] == bytes[1] && 2 * bytes[0] == wanted.size;
}

/// A constant channel is interleaved like the one beside it, if all its bytes are the same.
bool Views::add_constant_plane(const Addresses& wanted, ByteMap& map) {
  const auto is_literal = [](const Address& byte) { return byte.holder == ByteSource::literal_holder; };
  const std::span all = std::span(wanted).first(wanted.size);
  const auto first = std::ranges::find_if(all, is_literal);
  const auto size = static_cast<int>(std::find_if_not(first, all.end(), is_literal) - first);
  const int beside = first == all.begin() ? size : -size;
  ByteMap filled = map;
  for (int i = 0; i < wanted.size; ++i) {
    if (!is_literal(wanted[i])) continue;
    if (wanted[i].offset != first->offset || i + beside < 0 || i + beside >= wanted.size ||
        !map[i + beside].is_byte())
      return false;
    filled[i] = Pick(selector_->splat(Lane::u8, first->offset).reg, map[i + beside].byte());
  }
  map = filled;
  return true;
}

/// Memory is loaded in windows that cover all that a register wants of it. A window of up to a span is
/// broadcast by its load, and then no shuffle of it has to cross spans. Planes that are interleaved are
/// loaded whole instead, so that the registers of the result can share their shuffles.
void Views::load_windows(const Addresses& wanted, int first, ByteMap& map) {
  const int width = selector_->width();
  const int span = layouts_.geometry().span;
  const std::uint32_t holder_index = wanted[first].holder;
  const Holder& holder = holders_[holder_index];
  int size = std::min(width, power_at_most(holder.memory->extent));
  int start = 0;
  if (wanted.size == width) {
    int low = INT_MAX;
    int high = 0;
    bool splits_dwords = false;
    for (int i = first; i < width; ++i) {
      if (wanted[i].holder != holder_index) continue;
      splits_dwords |= (wanted[i].offset - i) % 4 != 0;
      low = std::min(low, wanted[i].offset);
      high = std::max(high, wanted[i].offset);
    }
    // Packed triples never fill whole registers. Nor does a part of each record, unless it is a single
    // channel, whose transposition the others share.
    if (width == 2 * span && splits_dwords && high - low >= size && size >= span &&
        (holder.channels > ir::max_operands ? high - low < 3 * width : holder.memory->extent % 3 == 0))
      return load_spans(wanted, first, map);
    if (holder.order == no_order || high - low >= width / 2 || !are_planes(wanted)) {
      if (width > span || holder.order == no_order)
        size = std::min(std::max(power_at_least(high - low + 1), smallest_load), size);
      start = (low & -size) + size > high || high - low >= size ? low & -size : low;
    }
  }
  const bool broadcast = width > span && size <= span && size >= smallest_load;
  int window = -1;
  Reg loaded = no_reg;
  for (int i = first; i < wanted.size; ++i) {
    if (wanted[i].holder != holder_index) continue;
    if (const int at = std::min(start + ((wanted[i].offset - start) & -size), holder.memory->extent - size);
        at != window) {
      window = at;
      loaded = load(*holder.memory, window, size, broadcast);
    }
    map[i] = nearest(loaded, wanted[i].offset - window, broadcast ? width - size : 0, i);
  }
}

void Views::call_reader(const Addresses& wanted, int first, ByteMap& map) {
  Scratch<Wanted> bytes;
  std::uint64_t zeros = 0;
  for (int i = 0; i < wanted.size; ++i) {
    const auto [holder, offset] = wanted[i];
    if (holder == wanted[first].holder) bytes.push_back({i, offset / longest_reach, offset % longest_reach});
    if (holder == ByteSource::literal_holder && offset != 0xFF) zeros |= std::uint64_t{1} << i;
  }
  readers_[holders_[wanted[first].holder].reader - 1](bytes, zeros, map);
}

Reg Views::assemble(const Addresses& wanted) {
  if (const std::optional<Reg> loaded = load_whole(wanted, false)) return *loaded;
  if (const std::optional<Reg> part = extend_part(wanted, false)) return *part;

  const int width = selector_->width();
  const int shift = log2_of(width);
  ByteMap map{};
  Bytes literals{};
  bool has_literals = false;
  bool has_bytes = false;
  for (int i = 0; i < wanted.size; ++i) {
    const auto [holder, offset] = wanted[i];
    if (holder == ByteSource::literal_holder) {
      literals[i] = static_cast<std::uint8_t>(offset);
      has_literals |= offset != 0;
      if (offset != 0xFF) map[i] = Pick::zero();
    } else if (holder != ByteSource::no_holder && map[i] == Pick::any()) {
      has_bytes = true;
      const Holder& held = holders_[holder];
      if (held.memory) {
        load_windows(wanted, i, map);
      } else if (held.reader != 0) {
        call_reader(wanted, i, map);
      } else {
        map[i] = nearest(reg(held.registers, offset >> shift), offset & (width - 1), held.repeats, i);
      }
    }
  }
  if (has_literals && are_planes(wanted) && add_constant_plane(wanted, map))
    return selector_->shuffle(map, wanted.size);
  const auto constant = [&] {
    for (int at = wanted.size; at < width; at += wanted.size)
      std::copy_n(literals.begin(), wanted.size, &literals[at]);
    return Vec{selector_, selector_->constant(literals), Lane::u8};
  };
  if (!has_bytes) return constant().reg;
  const Vec moved{selector_, selector_->shuffle(map, wanted.size), Lane::u8};
  return has_literals ? (moved | constant()).reg : moved.reg;
}

}  // namespace loopsmith::vector
