// The part of Views that makes one register from the bytes that it wants: by loads, extensions and a shuffle.
#include <algorithm>
#include <bit>
#include <climits>
#include <ranges>
#include <utility>

#include "specializer/vector/views.hpp"

namespace loopsmith::vector {
namespace {

constexpr int smallest_load = 4;

/// Of the copies of a byte that `repeats` allows, the one closest to position `wanted`.
Pick nearest(Reg from, int byte, int repeats, int wanted) {
  return {from, (byte & ~repeats) | (wanted & repeats)};
}

}  // namespace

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
