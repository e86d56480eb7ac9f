#include "specializer/vector/keeping.hpp"

#include <algorithm>
#include <utility>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {

namespace {

using Kind = Inst::Kind;

/// Unlike those of an array, a list's stores are not the same in the tail.
Sequence& effects_of(Body& body, bool in_tail) { return in_tail ? body.tail_assignments : body.assignments; }

/// Elements padded to `pitch` bytes, as lanes of `unit` bytes.
View padded(const View& value, int unit, int pitch) {
  const int size = value.bytes.size();
  if (value.lane_size == unit && pitch == size) return value;
  return View::of(unit, pitch / unit, [&](int c, int b) {
    return c * unit + b < size ? value.bytes[c * unit + b] : ByteSource{};
  });
}

/// A bit for each of `count` elements of a mask of bytes, from `first` on.
Word bits_of(Body& body, const View& mask, int first, int count) {
  Selector& selector = body.selector;
  const int run = std::min(body.geometry.step, body.geometry.width);
  const std::array whole{Vec{&selector, body.views.in_sequence(mask, first & -run, run), Lane::u8}};
  if (const std::optional<Reg> bits = selector.bits_of_masks(whole))
    return Word{&selector, *bits} >> first % run & ((1 << count) - 1);
  // A product adds up the bytes in its highest one, once each has only a bit of its own.
  const Vec weights =
      selector.splat(Lane::u64, 0x8040'2010'0804'0201U & ~std::uint64_t{0} >> (64 - 8 * count));
  const Word own =
      lowest_lane(Vec{&selector, body.views.in_sequence(mask, first, count), Lane::u64} & weights);
  return own * lowest_lane(weights.like(0x0101'0101'0101'0101)) >> 56;
}

constexpr std::uint8_t top_bit = 0x80;

/// For each set of lanes, by its bits: a row that begins with their numbers, each with a `mark`; and how
/// much they take, at `unit` for each.
struct Packings {
  Packings(int lanes, int pitch, std::uint8_t mark, std::uint8_t unit)
      : rows(pitch << lanes), sizes(1 << lanes) {
    for (int bits = 0; bits < 1 << lanes; ++bits) {
      for (int lane = 0; lane < lanes; ++lane) {
        if ((bits >> lane & 1) == 0) continue;
        rows[bits * pitch + sizes[bits] / unit] = static_cast<std::uint8_t>(lane | mark);
        sizes[bits] += unit;
      }
    }
  }

  std::vector<std::uint8_t> rows;
  std::vector<std::uint8_t> sizes;
};

/// A byte for each dword of a register, from an offset in a table. Each fills its dword.
Vec fetch_control(Body& body, std::span<const std::uint8_t> table, Word offset) {
  Selector& selector = body.selector;
  const int lanes = selector.width() / 4;
  const Reg bytes = body.fetch_bytes(table, lanes, offset, Bank::vector, true);
  ByteMap map{};
  for (int i = 0; i < selector.width(); ++i) map[i] = Pick(bytes, (i & -lanes) + i / 4);
  return {&selector, selector.shuffle(map, selector.width()), Lane::i32};
}

/// A store at the start or the end of a run of bytes, which is made if the run is long enough.
struct Piece {
  int size;
  bool is_at_end;
};

/// Few pieces that cover a run of any number of items up to `most`.
Scratch<Piece> pieces_for(int item_size, int most, int largest) {
  Scratch<Piece> pieces;
  for (int run = most * item_size; run > 0; run -= item_size) {
    const auto reach = [&](bool is_at_end) {
      int bytes = 0;
      for (const Piece& each : pieces)
        bytes = std::max(bytes, each.is_at_end == is_at_end && each.size <= run ? each.size : 0);
      return bytes;
    };
    const int head = std::min(power_at_most(run), largest);
    if (reach(false) + reach(true) < run && reach(false) < head) pieces.push_back({head, false});
    if (reach(false) + reach(true) < run) pieces.push_back({power_at_least(run - head), true});
  }
  return pieces;
}

}  // namespace

Keeper::Keeper(Body& body, const ir::Effect& effect)
    : effect_(effect),
      size_(body.program[effect.value].type.size()),
      stream_(body.stream_of(effect.argument)) {
  Selector& selector = body.selector;
  selector.loop().streams[stream_].alias_size = size_;
  const std::size_t position = body.program.first_parameter(effect.argument);
  const Word start = parameter(selector, position);
  end_ = body.add_carried(start);
  const std::optional<TableForm> permute = dword_permute(body);
  if (permute && selector.machine().processor->has_slow_lane_stores) open_ring(body, *permute);
  const Word count = compute(Op::div, (ring_ ? end_ + ring_->lanes * 4 : end_) - start, size_);
  selector.loop().results.push_back(
      body.add_store(stream_, 0, selector.machine().word_size, count.reg, parameter(selector, position + 1)));
}

void Keeper::add_store(Body& body, Sequence& effects, Word address, Reg value, Reg mask) const {
  effects.push_back(body.selector.add({.kind = Kind::store,
                                       .size = static_cast<std::uint8_t>(body.geometry.width),
                                       .sources = {no_reg, address.reg, value, mask},
                                       .id = stream_,
                                       .level = Level::step}));
}

View Keeper::chosen(Body& body, int size, bool in_tail) const {
  View mask = mask_view(body, effect_.other, size);
  if (!in_tail) return mask;
  const Layout layout = body.views.layouts().canonical(size, 1, true);
  const Registers all = body.in_layout(mask, layout);
  return body.views.define(layout, 1, [&](int i) {
    const Vec valid = valid_lanes(body, layout, i);
    return (body.vec(all, i, valid.lane) & valid).reg;
  });
}

std::optional<Word> Keeper::by_compressing(Body& body, bool in_tail) const {
  Selector& selector = body.selector;
  const int width = selector.width();
  const int pitch = std::max(power_at_least(size_), 4);
  if (!selector.has_masks() || body.is_single() || pitch > width) return std::nullopt;
  // Elements are padded to whole lanes, and squeezed together again before the store.
  const int unit = std::min(pitch, 8);
  const View value = padded(body.values[effect_.value], unit, pitch);
  const View own = chosen(body, unit, in_tail);
  const View mask =
      pitch == unit ? own : View::of(unit, pitch / unit, [&](int, int b) { return own.at(0, b); });
  const Lane lane = integer_lane(unit, false);
  const int total = body.geometry.step * pitch;
  const int used = std::min(total, width);
  Word end = end_;
  for (int offset = 0; offset < total; offset += width) {
    Vec kept_lanes{&selector, body.views.in_sequence(mask, offset, used), lane};
    if (used < width) kept_lanes = kept_lanes & body.lowest_bytes(used);
    const Reg bits = *selector.condition(kept_lanes);
    Reg kept = selector.compress(bits, {&selector, body.views.in_sequence(value, offset, used), lane}).reg;
    if (pitch != size_) {
      ByteMap map{};
      for (int i = 0; i < used / pitch * size_; ++i) map[i] = Pick(kept, i / size_ * pitch + i % size_);
      kept = selector.shuffle(map, width);
    }
    const Word lanes{&selector, selector.add({.kind = Kind::mask_count,
                                              .bank = Bank::general,
                                              .sources = {no_reg, no_reg, bits, no_reg}})};
    const Word bytes = compute(Op::div, lanes, pitch / unit) * size_;
    const Reg written = selector.add(
        {.kind = Kind::lowest_mask, .bank = Bank::mask, .sources = {no_reg, no_reg, bytes.reg, no_reg}});
    add_store(body, effects_of(body, in_tail), end, kept, written);
    end = end + bytes;
  }
  return end;
}

std::optional<TableForm> Keeper::dword_permute(const Body& body) const {
  const int width = body.geometry.width;
  const int pitch = power_at_least(size_);
  if (!body.selector.machine().stores_lanes || size_ % 4 != 0 || pitch > width ||
      body.geometry.step * pitch % width != 0)
    return std::nullopt;
  return body.selector.table_form(body.program, {.op = Op::gather, .type = Lane::u32}, width);
}

Scratch<Keeper::Dwords> Keeper::dwords_of(Body& body, bool in_tail) const {
  Selector& selector = body.selector;
  const int pitch = power_at_least(size_);
  const View own = chosen(body, 4, in_tail);
  const View mask = size_ == 4 ? own : View::of(4, pitch / 4, [&](int c, int b) {
    return 4 * c < size_ ? own.at(0, b) : ByteSource::literal(0);
  });
  const View value =
      pitch == size_ ? body.values[effect_.value] : padded(body.values[effect_.value], 4, pitch);
  const int total = body.geometry.step * pitch;
  const int used = std::min(total, selector.width());
  Scratch<Dwords> all;
  for (int offset = 0; offset < total; offset += used) {
    const std::array masks{Vec{&selector, body.views.in_sequence(mask, offset, used), Lane::u32}};
    const Word bits{&selector, *selector.bits_of_masks(masks)};
    all.push_back({{&selector, body.views.in_sequence(value, offset, used), Lane::u32},
                   used < selector.width() ? bits & ((1 << used / 4) - 1) : bits});
  }
  return all;
}

/// The bits of the mask choose a permute from a table. Its lanes that are in use have their top bit set too.
std::optional<Word> Keeper::by_permuting(Body& body, bool in_tail) const {
  const std::optional<TableForm> form = dword_permute(body);
  if (!form) return std::nullopt;
  Selector& selector = body.selector;
  const int lanes = selector.width() / 4;
  const Packings packings(lanes, lanes, top_bit, 4);
  Word end = end_;
  for (const auto [values, bits] : dwords_of(body, in_tail)) {
    const Vec control = fetch_control(body, packings.rows, bits * lanes);
    add_store(body, effects_of(body, in_tail), end,
              selector.look_up(*form, std::array{values}, control.as_unsigned()).reg, control.reg);
    end = end + Word{&selector, body.fetch_entry(packings.sizes, 1, bits, Bank::general)};
  }
  return end;
}

/// What the ring holds at the end of the call is all that needs a store of some lanes.
void Keeper::open_ring(Body& body, const TableForm& permute) {
  Selector& selector = body.selector;
  const int lanes = selector.width() / 4;
  ring_ = {body.add_carried(selector.splat(Lane::u32, 0)), body.add_carried(number(selector, 0)), permute};
  std::vector<std::uint8_t> ramp(2 * lanes);
  std::fill_n(ramp.begin(), lanes, top_bit);
  add_store(body, selector.loop().results, end_, ring_->items.reg,
            fetch_control(body, ramp, number(selector, lanes) - ring_->lanes).reg);
}

/// A permute packs the kept lanes and rotates them to follow those of the ring. The ring is stored once it is
/// full, and until then where nothing reads it; the lanes that came round begin the next one.
Word Keeper::through_ring(Body& body, bool in_tail) const {
  Selector& selector = body.selector;
  const int lanes = selector.width() / 4;
  // Each row has its permute twice, so that a load between the two rotates it. The top bit is set in the
  // second, whose lanes do not come round, and the next bit in all that the ring takes.
  constexpr std::uint8_t is_taken = top_bit >> 1;
  Packings packings(lanes, 2 * lanes, is_taken, 1);
  for (auto row = packings.rows.begin(); row != packings.rows.end(); row += 2 * lanes)
    std::transform(row, row + lanes, row + lanes,
                   [](std::uint8_t lane) { return lane | top_bit | is_taken; });
  const Word discarded = leaf(selector, Kind::pointer, body.stream_of(Stream::discard));
  Sequence& effects = effects_of(body, in_tail);
  Word end = end_;
  auto [items, held, permute] = *ring_;
  for (const auto [values, bits] : dwords_of(body, in_tail)) {
    const Vec control = fetch_control(body, packings.rows, bits * (2 * lanes) - held + lanes);
    const Vec rotated = selector.look_up(permute, std::array{values}, control.as_unsigned());
    const Word total = held + Word{&selector, body.fetch_entry(packings.sizes, 1, bits, Bank::general)};
    add_store(body, effects, choose({Op::lt, Lane::u32, total, number(selector, lanes)}, discarded, end),
              select(control < control.like(0), rotated, items).reg, no_reg);
    items = select(control + control < control.like(0), rotated, items);
    end = end + (total & lanes) * 4;
    held = total & (lanes - 1);
  }
  effects.push_back(body.add_assignment(ring_->items.reg, items.reg));
  effects.push_back(body.add_assignment(ring_->lanes.reg, held.reg));
  return end;
}

/// For a few elements at a time, a shuffle from a table gives the first and the last bytes of those that are
/// kept. Stores that may overlap then cover them exactly, and any that is too long goes where nothing reads
/// it.
std::optional<Word> Keeper::in_pieces(Body& body) const {
  Selector& selector = body.selector;
  const int span = body.geometry.span;
  const int group = std::min({body.geometry.step, 8, power_at_most(span / size_)});
  const std::optional<TableForm> form =
      selector.table_form(body.program, {.op = Op::gather, .type = Lane::u8}, span);
  if (group < 4 || !form || body.has_tail()) return std::nullopt;
  const int entry = std::max(power_at_least(group * size_), 8);
  std::vector<std::uint8_t> shuffles(entry << group);
  std::vector<std::uint8_t> sizes(1 << group);
  for (int bits = 0; bits < 1 << group; ++bits) {
    Bytes kept{};
    for (int i = 0; i < group * size_; ++i) {
      if ((bits >> (i / size_) & 1) != 0) kept[sizes[bits]++] = static_cast<std::uint8_t>(i);
    }
    for (int i = 0; i < entry; ++i)
      shuffles[bits * entry + i] = kept[i < entry / 2 ? i : std::max(sizes[bits] - entry + i, 0)];
  }
  const Scratch<Piece> pieces = pieces_for(size_, group, entry / 2);
  const View mask = chosen(body, 1, false);
  const Word discarded = leaf(selector, Kind::pointer, body.stream_of(Stream::discard), span);
  Word end = end_;
  for (int first = 0; first < body.geometry.step; first += group) {
    const Word bits = bits_of(body, mask, first, group);
    const std::array items{
        Vec{&selector, body.views.in_sequence(body.values[effect_.value], first * size_, group * size_),
            Lane::u8}};
    const Reg ends =
        selector
            .look_up(*form, items,
                     {&selector, body.fetch_entry(shuffles, entry, bits, Bank::vector), Lane::u8})
            .reg;
    const Word run{&selector, body.fetch_entry(sizes, 1, bits, Bank::general)};
    const Word start = std::exchange(end, end + run);
    for (const auto [size, is_at_end] : pieces) {
      ByteMap map{};
      for (int i = 0; i < size; ++i) map[i] = Pick(ends, is_at_end ? entry - size + i : i);
      const Word address =
          choose({Op::lt, Lane::u32, run, number(selector, size)}, discarded, is_at_end ? end : start);
      body.assignments.push_back(body.add_store(stream_, is_at_end ? -size : 0, size,
                                                selector.shuffle(map, selector.width()), address));
    }
  }
  return end;
}

/// Every element is stored: at the end of the list if it is kept, and otherwise where nothing reads it.
Word Keeper::one_by_one(Body& body, bool in_tail) const {
  Selector& selector = body.selector;
  const Word discarded = leaf(selector, Kind::pointer, body.stream_of(Stream::discard));
  const View mask = chosen(body, 1, in_tail);
  const int per_word = std::min(selector.machine().word_size, body.geometry.step);
  Word distance = end_ - discarded;
  Word masks;
  for (int e = 0; e < body.geometry.step; ++e) {
    masks = e % per_word != 0 ? masks >> 8
                              : lowest_lane({&selector, body.views.in_sequence(mask, e, per_word),
                                             integer_lane(std::max(per_word, 4), false)});
    const Word is_kept = masks & 1;
    store_items(body, effects_of(body, in_tail), stream_, body.values[effect_.value], {.first = e},
                distance * is_kept + discarded);
    distance = distance + is_kept * size_;
  }
  return distance + discarded;
}

void Keeper::add_step(Body& body) const {
  for (const bool in_tail : {false, true}) {
    if (in_tail && !body.has_tail()) break;
    std::optional<Word> end = ring_ ? through_ring(body, in_tail) : by_compressing(body, in_tail);
    if (!end) end = by_permuting(body, in_tail);
    if (!end) end = in_pieces(body);
    if (!end) end = one_by_one(body, in_tail);
    effects_of(body, in_tail).push_back(body.add_assignment(end_.reg, end->reg));
  }
}

}  // namespace loopsmith::vector
