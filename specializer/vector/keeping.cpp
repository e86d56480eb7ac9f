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
  const Word count = compute(Op::div, end_ - start, size_);
  selector.loop().results.push_back(
      body.add_store(stream_, 0, selector.machine().word_size, count.reg, parameter(selector, position + 1)));
}

void Keeper::add_store(Body& body, bool in_tail, Word address, Reg value, Reg mask) const {
  effects_of(body, in_tail)
      .push_back(body.selector.add({.kind = Kind::store,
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
    add_store(body, in_tail, end, kept, written);
    end = end + bytes;
  }
  return end;
}

/// The bits of the mask choose a permute from a table. Its lanes that are in use have their top bit set too.
std::optional<Word> Keeper::by_permuting(Body& body, bool in_tail) const {
  Selector& selector = body.selector;
  const int width = selector.width();
  const int pitch = power_at_least(size_);
  const int total = body.geometry.step * pitch;
  if (!selector.machine().stores_lanes || size_ % 4 != 0 || pitch > width || total % width != 0)
    return std::nullopt;
  const int lanes = width / 4;
  const std::optional<TableForm> form =
      selector.table_form(body.program, {.op = Op::gather, .type = Lane::u32}, width);
  if (!form) return std::nullopt;
  std::vector<std::uint8_t> permutes(lanes << lanes);
  std::vector<std::uint8_t> sizes(1 << lanes);
  for (int bits = 0; bits < 1 << lanes; ++bits) {
    for (int lane = 0; lane < lanes; ++lane) {
      if ((bits >> lane & 1) == 0) continue;
      permutes[bits * lanes + sizes[bits] / 4] = static_cast<std::uint8_t>(lane - lanes);
      sizes[bits] += 4;
    }
  }
  const View own = chosen(body, 4, in_tail);
  const View mask = size_ == 4 ? own : View::of(4, pitch / 4, [&](int c, int b) {
    return 4 * c < size_ ? own.at(0, b) : ByteSource::literal(0);
  });
  const View value =
      pitch == size_ ? body.values[effect_.value] : padded(body.values[effect_.value], 4, pitch);
  Word end = end_;
  for (int offset = 0; offset < total; offset += width) {
    const std::array masks{Vec{&selector, body.views.in_sequence(mask, offset, width), Lane::u32}};
    const Word bits{&selector, *selector.bits_of_masks(masks)};
    const Vec control = *selector.extend(
        Lane::i32, {&selector, body.fetch_entry(permutes, lanes, bits, Bank::vector), Lane::i8});
    const std::array values{Vec{&selector, body.views.in_sequence(value, offset, width), Lane::u32}};
    add_store(body, in_tail, end, selector.look_up(*form, values, control.as_unsigned()).reg, control.reg);
    end = end + Word{&selector, body.fetch_entry(sizes, 1, bits, Bank::general)};
  }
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
    std::optional<Word> end = by_compressing(body, in_tail);
    if (!end) end = by_permuting(body, in_tail);
    if (!end) end = in_pieces(body);
    if (!end) end = one_by_one(body, in_tail);
    effects_of(body, in_tail).push_back(body.add_assignment(end_.reg, end->reg));
  }
}

}  // namespace loopsmith::vector
