// Table reads: one load if the index is the same for a whole row or counts along it, shuffles if the table
// fits registers, and otherwise a load for each element, which takes neighbouring entries too.
#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "specializer/vector/clamped_entries.hpp"
#include "specializer/vector/entry_loads.hpp"
#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// The value of `node`, which is `skipped` bytes into `bytes`.
View value_in(const View& bytes, int skipped, const Node& node) {
  const int size = size_of(node.type.lane);
  return View::of(size, node.type.channels,
                  [&](int c, int b) { return bytes.bytes[skipped + c * size + b]; });
}

/// A register of the `period` bytes at `offset` in the `size` that `node` reads from, again and again.
Reg table_part(Body& body, const Node& node, std::size_t size, int offset, int period) {
  if (node.op == Op::gather) {
    const Table table(body, node);
    const int field = size_of(node.type.lane);
    const int total = static_cast<int>(size);
    const View all = body.views.in_memory(Lane::u8, no_order, {table.stream, 0, total / field * table.pitch});
    Scratch<int> places;
    for (int at = offset; at < std::min(offset + period, total); ++at)
      places.push_back(at / field * table.pitch + table.skipped() + at % field);
    return body.views.table_register(all, places, period);
  }
  Bytes bytes{};
  for (int at = 0; at < body.geometry.width; at += period) {
    std::memcpy(&bytes[at], &body.program.data[node.data_offset() + offset],
                std::min<std::size_t>(period, size - offset));
  }
  return body.selector.constant(bytes);
}

/// An index that is the same for a whole row gives one address.
std::optional<View> read_one_entry(Body& body, const Node& node) {
  const Node& index = body.operand(node, 0);
  if (node.varying || index.type.channels > 1) return std::nullopt;
  const Table table(body, node);
  const std::int64_t total = table.entries * table.pitch;
  const int size = node.type.size();
  if (!table.is_baked && index.op == Op::constant && total >= 4 && total <= INT_MAX) {
    // Narrow entries are loaded as part of a dword that lies inside the table.
    const auto at = static_cast<int>(index.payload * table.pitch + node.payload);
    const int extent = std::max(4, size);
    const int start = std::min(at, static_cast<int>(total) - extent);
    return body.views.in_memory(node.type, no_order, {table.stream, start, extent}, at - start);
  }
  const Word entry = word_of(body, node.operands[0]) * table.pitch + table.address(body.selector);
  return body.views.in_memory(
      node.type, no_order,
      {.stream = table.stream, .offset = table.skipped(), .extent = size, .address = entry.reg});
}

std::optional<View> look_up_in_registers(Body& body, const Node& node) {
  const int size = size_of(node.type.lane);
  const Lane lane = integer_lane(size, false);
  std::size_t entries = node.op == Op::gather ? body.program.entries_to_hold(node) : node.entries();
  // The entries that the index cannot reach are left out.
  if (const int bits = body.operand(node, 0).significant_bits; bits < 16 && size << bits >= 4)
    entries = std::min(entries, std::size_t{1} << bits);
  const std::size_t total = entries * size;
  if (!node.varying || body.operand(node, 0).type.channels != node.type.channels ||
      total < (node.op == Op::gather ? 4 : 1) || total > 4 * widest_register)
    return std::nullopt;

  const std::optional<TableForm> form = body.selector.table_form(body.program, node, static_cast<int>(total));
  if (!form) return std::nullopt;
  Scratch<Vec> parts;
  for (int part = 0; part < form->parts; ++part)
    parts.push_back({&body.selector, table_part(body, node, total, part * form->period, form->period), lane});

  const Layout layout = body.canonical(size, node);
  const Registers indices = body.in_layout(
      body.view(node, 0).resized(size, form->wraps ? ByteSource{} : ByteSource::literal(0)), layout);
  return body.views.define(layout, node.type.channels, [&](int i) {
    return body.selector.look_up(*form, parts, body.vec(indices, i, lane)).reg;
  });
}

/// Every step starts at a multiple of this. Elements that go singly at the start of a row move them all.
int alignment_of_steps(const Body& body) {
  return 1 << log2_of(body.selector.loop().leading | body.geometry.step);
}

/// An entry that serves a whole register of elements, as the scale of a block does, is loaded once for them.
std::optional<View> read_shared_entries(Body& body, const Node& node) {
  if (!node.varying || node.type.channels > 1) return std::nullopt;
  const int size = size_of(node.type.lane);
  const int width = body.geometry.width;
  const int run = std::min(equal_indices(body.program, node.operands[0]), alignment_of_steps(body));
  if (run < 2 || run * size < body.geometry.span) return std::nullopt;
  const Table table(body, node);
  Layouts& layouts = body.views.layouts();
  const Layout repeated{.order = layouts.order_of([&](int e) { return e / run * width + e * size % width; }),
                        .lane_size = static_cast<std::uint8_t>(size),
                        .per_group = static_cast<std::uint16_t>(body.geometry.step / run)};
  return body.views.define(repeated, 1, [&](int i) {
    const Word address = entry_address(body, table, body.view(node, 0), i * run, {.every = run});
    const View entry = body.views.in_memory(
        node.type, no_order,
        {.stream = table.stream, .offset = table.skipped(), .extent = size, .address = address.reg});
    return body.views.reg(body.in_layout(entry, layouts.canonical(size, 1, false)), 0);
  });
}

/// Entries that follow each other along the row, as those of a tile do, are loaded a register at a time.
std::optional<View> read_run(Body& body, const Node& node) {
  const int size = size_of(node.type.lane);
  const int run = std::min(body.geometry.step, body.geometry.width / size);
  const int counted = std::min(consecutive_indices(body, body.operand(node, 0)), alignment_of_steps(body));
  if (node.type.channels > 1 || run * size < 4 || !node.varying ||
      (node.op == Op::gather && body.program.signature.arguments[node.argument].type.size() != size) ||
      counted < run)
    return std::nullopt;
  const Layout in_order{.order = body.views.layouts().order_of([&](int e) { return e * size; }),
                        .lane_size = static_cast<std::uint8_t>(size),
                        .per_group = static_cast<std::uint16_t>(body.geometry.step / run),
                        .full = run * size == body.geometry.width};
  // Reads that are a constant apart share one index.
  auto [index, constant] = split_constant(body.program, node.operands[0]);
  if (constant <= 0 || constant > INT_MAX / 16 || body.program[index].may_be_negative())
    std::tie(index, constant) = std::pair(node.operands[0], 0);
  const int offset = static_cast<int>(constant) * size;
  View& indices = body.values[index];
  if (counted < body.geometry.step)
    return gather(body, node, indices, in_order,
                  {.size = run * size, .offset = offset, .every = run, .counted = counted});

  const Table table(body, node);
  const Registers held = body.views.in_layout(indices, body.canonical(indices.lane_size, node));
  const Word first = lowest_lane(body.vec(held, 0, integer_lane(indices.lane_size, false)));
  return body.views.in_memory(node.type, in_order.order,
                              {.stream = table.stream,
                               .offset = offset + table.skipped(),
                               .extent = counted * size,
                               .address = (first * size + table.address(body.selector)).reg});
}

/// An index that is a multiple of the column plus an invariant reads the table as if it were an array.
std::optional<View> read_as_array(Body& body, const Node& node, TableReads& reads) {
  constexpr int most_stack_bytes = 4 << 10;
  const int step = body.geometry.step;
  if (!node.varying || step == 1 || body.operand(node, 0).type.channels > 1) return std::nullopt;
  const Table table(body, node);
  const int record = table.skipped() + node.type.size();
  const int spanned = (record + table.pitch - 1) / table.pitch;
  const bool is_fixed = table.entries != 0 && table.entries <= INT_MAX;
  std::optional<AffineIndex> index =
      affine_index(body, node.operands[0],
                   is_fixed ? std::optional(static_cast<int>(table.entries) - spanned) : std::nullopt);
  if (!index) return std::nullopt;

  // Where a register holds less than two of the entries that are wanted, each may as well have its own load.
  const int distance = std::abs(index->stride);
  if (distance < spanned || distance > std::max(2 * record, body.geometry.width / 2) / table.pitch)
    return std::nullopt;
  const int pitch = distance * table.pitch;
  if (reads.stack_bytes + step * pitch > most_stack_bytes) return std::nullopt;

  const bool descends = index->stride < 0;
  if (descends) index->first = index->first + index->stride * (step - 1);
  // Single entries take those between them too, so that all the phases of one stride share their loads.
  const bool takes_all = spanned == 1;
  if (!takes_all) index->first = index->first + std::exchange(index->phase, 0);
  index->stride = takes_all ? 1 : distance;
  const std::size_t known = body.selector.loop().insts.size();
  const Word entries = clamped_entries(table.address(body.selector), table.pitch, *index,
                                       takes_all ? step * distance : step, takes_all ? table.pitch : record);
  if (entries.reg >= known) reads.stack_bytes += step * pitch;
  const ElementOrder order =
      body.views.layouts().order_of([&](int e) { return (descends ? step - 1 - e : e) * pitch; });
  return body.views.in_memory(node.type, order,
                              {.stream = table.stream, .extent = step * pitch, .address = entries.reg},
                              index->phase * table.pitch + table.skipped());
}

std::optional<View> gather_with_neighbours(Body& body, const Node& node, TableReads& reads) {
  const auto found = reads.members.find(body.ref_of(node));
  if (found == reads.members.end()) return std::nullopt;
  auto& [begin, end, bytes] = reads.groups[found->second.group];
  const auto skipped = static_cast<int>(found->second.begin - begin);
  if (end - begin == node.type.size()) return std::nullopt;
  if (!bytes) bytes = gather_bytes(body, node, -skipped, static_cast<int>(end - begin));
  return value_in(*bytes, skipped, node);
}

/// Loads the two entries from the first's index, or the last two of the table. The first read is then the
/// upper of those only at that end. The second is always the upper, unless its own index is 0.
std::optional<View> gather_clamped_pair(Body& body, const Node& node, TableReads& reads) {
  const auto found = reads.pairs.find(body.ref_of(node));
  if (found == reads.pairs.end()) return std::nullopt;
  Selector& selector = body.selector;
  auto& [first, loaded] = reads.pairs.at(found->second.first);
  const Table table(body, node);
  const Lane index_lane = ir::unsigned_of(body.operand(node, 0).type.lane);
  const Layout indices = body.canonical(size_of(index_lane), node);
  const auto on_indices = [&](Op op, Lane lane, View& a, View b) {
    const Registers x = body.views.in_layout(a, indices);
    const Registers y = body.views.in_layout(b, indices);
    return body.views.define(
        indices, 1, [&](int i) { return apply(op, body.vec(x, i, lane), body.vec(y, i, lane)).reg; });
  };
  const View zeros = View::of(size_of(index_lane), 1, [](int, int) { return ByteSource::literal(0); });
  const int size = table.pitch;
  if (!loaded) {
    const Word zero = number(selector, 0);
    const Word entries = table.entries != 0
                             ? number(selector, static_cast<int>(table.entries))
                             : parameter(selector, body.program.first_parameter(node.argument) + 1);
    const Word last = compute(Op::min, compute(Op::max, entries, 1) - 1,
                              compute(Op::shl, number(selector, 1), ir::width_of(index_lane)) - 1);
    const ir::Ref wanted = unclamped(body.program, body.program[first]);
    View start = body.values[wanted];
    if (body.program[wanted].may_be_negative())
      start = on_indices(Op::max, ir::signed_of(index_lane), start, zeros);
    start = on_indices(Op::min, index_lane, start,
                       body.from_word(compute(Op::max, last, 1) - 1, size_of(index_lane)));
    // A table of one entry is replaced by a copy that has it twice.
    const Word address =
        clamped_entries(table.address(selector), size,
                        {.stride = 1, .first = zero, .low = zero, .high = last, .bias = zero}, 2, size);
    loaded = {gather(body, node, start, {.size = 2 * size, .table = address.reg}), start};
  }
  auto& [both, start] = *loaded;
  const bool is_first = first == body.ref_of(node);
  const View is_lower = on_indices(Op::eq, index_lane, body.view(node, 0), is_first ? start : zeros);
  const Layout layout = body.canonical(size, node);
  const Registers masks = body.in_layout(is_lower.as_mask_of(size), layout);
  const Registers lower = body.in_layout(
      is_first ? value_in(both, 0, node)
               : body.views.in_memory(node.type, no_order, {.stream = table.stream, .extent = size}),
      layout);
  const Registers upper = body.in_layout(value_in(both, size, node), layout);
  const Lane lane = integer_lane(size, false);
  return body.views.define(layout, 1, [&](int i) {
    return select(body.vec(masks, i, lane), body.vec(lower, i, lane), body.vec(upper, i, lane)).reg;
  });
}

void find_clamped_pairs(const Body& body, TableReads& reads) {
  const ir::Program& program = body.program;
  std::map<std::tuple<int, ir::Ref, Lane>, ir::Ref>
      singles;  // By table, unclamped index and the index's lane.
  for (const auto& [ref, member] : reads.members) {
    const Node& node = program[ref];
    const int size = node.type.size();
    if (node.op != Op::gather || node.data_offset() != 0 || body.channels_read[ref] == 0 ||
        reads.groups[member.group].end - reads.groups[member.group].begin > size ||
        size != program.signature.arguments[node.argument].type.size() || 2 * size > body.geometry.span ||
        sizeof(void*) < 8 || size_of(body.operand(node, 0).type.lane) > 4)
      continue;
    singles.try_emplace({node.argument, unclamped(program, node), body.operand(node, 0).type.lane}, ref);
  }
  for (const auto& [key, second] : singles) {
    const auto [table, index, lane] = key;
    const Node& sum = program[index];
    if (sum.op != Op::add || body.operand(sum, 1).op != Op::constant || body.operand(sum, 1).payload != 1 ||
        size_of(sum.type.lane) != size_of(lane))
      continue;
    const auto first = singles.find({table, sum.operands[0], lane});
    if (first == singles.end() || reads.pairs.contains(first->second) || reads.pairs.contains(second))
      continue;
    reads.pairs[first->second] = reads.pairs[second] = {first->second};
  }
}

}  // namespace

TableReads::TableReads(const Body& body) {
  const ir::Program& program = body.program;
  struct Read {
    std::tuple<ir::Ref, int, int> family;  // The index less its constant, the table, and the pitch.
    std::int64_t begin;
    ir::Ref node;
  };
  Scratch<Read> reads;
  for (const Node& node : program.nodes) {
    if ((node.op != Op::lookup && node.op != Op::gather) || node.type.channels > 1 || !node.varying) continue;
    const bool is_baked = node.op == Op::lookup;
    const int pitch = is_baked ? node.type.size() : program.signature.arguments[node.argument].type.size();
    const auto [index, constant] = split_constant(program, node.operands[0]);
    if (constant < INT_MIN || constant > INT_MAX) continue;
    reads.push_back({{index, is_baked ? -1 : node.argument, pitch},
                     constant * pitch + static_cast<std::int64_t>(node.data_offset()),
                     body.ref_of(node)});
  }
  std::ranges::sort(reads, {}, [](const Read& read) { return std::tie(read.family, read.begin, read.node); });
  const int most = body.geometry.span;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    const auto& [family, begin, node] = reads[i];
    const std::int64_t end = begin + program[node].type.size();
    if (i == 0 || family != reads[i - 1].family || begin > groups.back().end ||
        end - groups.back().begin > most)
      groups.push_back({begin, end});
    groups.back().end = std::max(groups.back().end, end);
    members[node] = {groups.size() - 1, begin};
  }
  find_clamped_pairs(body, *this);
}

View look_up(Body& body, const Node& node, TableReads& reads) {
  if (const std::optional<View> entry = read_one_entry(body, node)) return *entry;
  if (const std::optional<View> shared = read_shared_entries(body, node)) return *shared;
  if (const std::optional<View> run = read_run(body, node)) return *run;
  if (const std::optional<View> permuted = look_up_in_registers(body, node)) return *permuted;
  if (const std::optional<View> entries = read_as_array(body, node, reads)) return *entries;
  if (const std::optional<View> part = gather_with_neighbours(body, node, reads)) return *part;
  if (const std::optional<View> half = gather_clamped_pair(body, node, reads)) return *half;
  if (body.operand(node, 0).type.channels < node.type.channels)
    return value_in(gather_bytes(body, node, 0, node.type.size()), 0, node);
  return gather(body, node, body.view(node, 0), {size_of(node.type.lane)});
}

}  // namespace loopsmith::vector
