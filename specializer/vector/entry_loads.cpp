#include "specializer/vector/entry_loads.hpp"

#include <algorithm>
#include <climits>

#include "specializer/vector/indices.hpp"

namespace loopsmith::vector {
namespace {

/// A lane of the result, and the element and channel whose index it takes.
struct Slot {
  int lane;
  int element;
  int channel;
};

/// An index as at most one operation and an offset on another value.
struct SimpleIndex {
  ir::Ref source;
  std::optional<std::pair<Op, int>> operation;
  std::int64_t skipped;
};

std::optional<SimpleIndex> simple_index(Body& body, const Node& read) {
  const ir::Program& program = body.program;
  const auto [ref, skipped] = split_constant(program, read.operands[0]);
  const Node& last = program[ref];
  if (skipped < 0 || last.may_be_negative()) return std::nullopt;
  if ((last.op != Op::bit_and && last.op != Op::shr) || body.operand(last, 1).op != Op::constant ||
      body.operand(last, 1).payload > INT_MAX || body.views.offset_in_array(body.values[ref], 0, 0))
    return SimpleIndex{ref, std::nullopt, skipped};
  ir::Ref source = last.operands[0];
  if (last.op == Op::shr && program[source].may_be_negative()) return std::nullopt;
  if (!program[source].may_be_negative() && !program[without_casts(program, source)].may_be_negative())
    source = without_casts(program, source);
  return SimpleIndex{source, std::pair(last.op, static_cast<int>(body.operand(last, 1).payload)), skipped};
}

/// Whether narrow indices are parts of the dwords of an array. One load then has those of a register of
/// dwords.
bool has_indices_in_dwords(Body& body, const Node& read) {
  const std::optional<SimpleIndex> index = simple_index(body, read);
  if (!index || body.geometry.step == 1 || body.values[index->source].channels > 1) return false;
  const std::optional<int> first = body.views.offset_in_array(body.values[index->source], 0, 0);
  return first && body.views.offset_in_array(body.values[index->source], 0, 1) == *first + 4;
}

/// Reads the indices of `read` straight from their array, if they are simple ones of it. Gives the load that
/// stands for them. Nothing then has to leave a vector register.
std::optional<Reg> indices_in_array(Body& body, const Node& read, std::span<const Slot> slots, Gather& plan) {
  const std::optional<SimpleIndex> index = simple_index(body, read);
  if (!index || index->skipped > INT_MAX / 2 / plan.pitch) return std::nullopt;
  const auto& [source, operation, skipped] = *index;
  const View& view = body.values[source];
  const int size = view.lane_size;
  Scratch<int> offsets;
  for (const Slot& slot : slots) {
    const std::optional<int> offset = body.views.offset_in_array(view, slot.channel, slot.element);
    if (!offset || size > body.selector.machine().word_size ||
        (operation && operation->first == Op::shr && operation->second >= 8 * size))
      return std::nullopt;
    offsets.push_back(*offset);
  }
  auto [start, last] = std::ranges::minmax(offsets);
  const bool is_sparse = last + size - start > size * std::ssize(slots);
  const std::optional<Reg> load = body.views.load_around(view, start, last + size);
  if (!load || std::ranges::any_of(offsets, [&, from = start](int at) { return (at - from) % size != 0; }))
    return std::nullopt;
  for (std::size_t i = 0; i < slots.size(); ++i)
    plan.indices[slots[i].lane] = static_cast<std::uint8_t>(offsets[i] - start);
  plan.offset += skipped * plan.pitch;
  plan.index_size = size;
  plan.is_sparse = is_sparse;
  plan.operation = operation;
  return load;
}

bool is_own_index(Body& body, const Node& read, const View& index, const Piece& piece) {
  return &index == &body.view(read, 0) && read.varying && piece.counted == 1;
}

/// An entry that fills a register is a plain load, so all those of one index share its word.
Reg fetch_whole(Body& body, const Table& table, const View& index, int element, const Piece& piece) {
  const int first = element & -piece.counted;
  return add_access(body.selector,
                    {.kind = Inst::Kind::fetch,
                     .bank = body.selector.bank_for(Lane::u8),
                     .size = static_cast<std::uint8_t>(piece.size),
                     .immediate = table.skipped() + piece.offset + (element - first) * table.pitch,
                     .sources = {no_reg, entry_address(body, table, index, first, piece).reg, no_reg, no_reg},
                     .id = table.stream});
}

}  // namespace

Word entry_address(Body& body, const Table& table, const View& index, int element, const Piece& piece) {
  Selector& selector = body.selector;
  const int size = index.lane_size;
  // Neighbouring indices leave their register in one word, if each is wanted.
  const int together =
      piece.every > 1 ? 1 : std::clamp(selector.machine().word_size / size, 1, body.geometry.step);
  const int place = element % together;
  const int bytes = together * size;
  Word word = lowest_lane({&selector, body.views.in_sequence(index, (element - place) * size, bytes),
                           integer_lane(bytes, false)});
  if (together > 1) word = bytes_of(word, place * size, size);
  return word * table.pitch +
         (piece.table != no_reg ? Word{&selector, piece.table} : table.address(selector));
}

View gather(Body& body, const Node& node, View& index, const Layout& layout, const Piece& piece) {
  Layouts& layouts = body.views.layouts();
  const int size = piece.every * layout.lane_size;
  const int channels = index.channels;
  const int width = body.geometry.width;
  const Table table(body, node);
  // Narrower indices stay as they are: each register of the result finds all of its own in one of theirs.
  const bool is_dense = node.type.channels > channels && layouts.is_dense(node.type.channels, true);
  const Layout index_layout = is_dense ? layouts.dense(index.lane_size, 1, true)
                                       : layouts.canonical(index.lane_size, channels, node.varying);
  Scratch<Gather>& gathers = body.selector.loop().gathers;
  Scratch<Slot> slots;
  return body.views.define(layout, channels, [&](int i) {
    slots.clear();
    for (int e = 0; e < body.geometry.step; e += piece.every) {
      for (int c = 0; c < channels; ++c) {
        const int at = layouts.offsets(layout.order)[e] + layout.channel[c];
        if (at / width == i) slots.push_back({at % width / size, e, c});
      }
    }
    if (slots.empty()) return body.selector.splat(Lane::u8, 0).reg;
    if (piece.size == width && width > 8 && channels == 1 && node.varying)
      return fetch_whole(body, table, index, slots[0].element, piece);

    Gather plan{.stream = table.stream,
                .offset = static_cast<std::size_t>(table.offset + piece.offset +
                                                   slots[0].element % piece.counted * table.pitch),
                .pitch = table.pitch,
                .entry_size = piece.size,
                .index_size = index.lane_size};
    for (const Slot& slot : slots) plan.lanes |= std::uint64_t{1} << slot.lane;
    std::optional<Reg> indices =
        is_own_index(body, node, index, piece) ? indices_in_array(body, node, slots, plan) : std::nullopt;
    if (!indices) {
      const Registers all = body.views.in_layout(index, index_layout);
      for (const auto [lane, element, channel] : slots) {
        const int place =
            layouts.offsets(index_layout.order)[element & -piece.counted] + index_layout.channel[channel];
        plan.indices[lane] = static_cast<std::uint8_t>(place % width);
        indices = body.views.reg(all, place / width);
      }
    }
    gathers.push_back(plan);
    return body.selector.add({.kind = Inst::Kind::gather,
                              .bank = body.selector.bank_for(Lane::u8),
                              .size = static_cast<std::uint8_t>(size),
                              .sources = {no_reg, piece.table, indices.value_or(no_reg), no_reg},
                              .id = static_cast<std::uint32_t>(gathers.size() - 1)});
  });
}

View gather(Body& body, const Node& node, View& index, const Piece& piece) {
  Layouts& layouts = body.views.layouts();
  const int least = is_own_index(body, node, index, piece) && has_indices_in_dwords(body, node)
                        ? 4
                        : body.selector.machine().narrowest_insert;
  const int size = std::max({piece.size, index.lane_size, least});
  Layout layout = layouts.is_dense(node.type.channels, node.varying)
                      ? layouts.dense(size, index.channels, node.varying)
                      : layouts.canonical(size, index.channels, node.varying);
  layout.repeats = 0;
  layout.full = false;
  return gather(body, node, index, layout, piece).resized(piece.size);
}

View gather_bytes(Body& body, const Node& node, int offset, int size) {
  const int each = std::min(power_at_most(size), body.geometry.width);
  Scratch<View> pieces;
  for (int at = 0; at < size; at += each)
    pieces.push_back(gather(body, node, body.view(node, 0), {each, offset + std::min(at, size - each)}));
  return View::of(1, size,
                  [&](int b, int) { return pieces[b / each].bytes[b - std::min(b & -each, size - each)]; });
}

}  // namespace loopsmith::vector
