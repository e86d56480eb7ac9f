// Table reads: one load if the index is constant or counts up, shuffles if the table fits registers, and
// otherwise a load for each lane.
#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// One load of `entry_size` bytes for `every` elements. The first of each `counted` has the index of them
/// all.
View gather(Body& body, const Node& node, int entry_size, const Layout& layout, int every, int counted) {
  const int size = every * layout.lane_size;
  // Narrower indices stay as they are: each register of the result finds all of its own in one of theirs.
  const Layout index_layout = body.canonical(body.view(node, 0).lane_size, node);
  const Registers indices = body.views.in_layout(body.view(node, 0), index_layout);

  Gather plan{.stream = body.stream_of(node.op == Op::gather ? node.argument : Stream::baked),
              .pitch = size_of(node.type.lane),
              .entry_size = entry_size,
              .index_size = index_layout.lane_size};
  if (node.op == Op::gather) {
    plan.pitch = body.program.signature.arguments[node.argument].type.size();
  }
  const int width = body.geometry.width;
  Scratch<Gather>& gathers = body.selector.loop().gathers;
  return body.views.define(layout, node.type.channels, [&](int i) {
    plan.lanes = 0;
    int source = 0;
    for (int e = 0; e < body.geometry.step; e += every) {
      for (int c = 0; c < node.type.channels; ++c) {
        const int at = body.views.layouts().offsets(layout.order)[e] + layout.channel[c];
        if (at / width != i) continue;
        const int index =
            body.views.layouts().offsets(index_layout.order)[e & -counted] + index_layout.channel[c];
        plan.offset = node.data_offset() + static_cast<std::size_t>(e % counted) * plan.pitch;
        plan.lanes |= std::uint64_t{1} << (at % width / size);
        plan.indices[at % width / size] = static_cast<std::uint8_t>(index % width);
        source = index / width;
      }
    }
    gathers.push_back(plan);
    return body.selector.add({.kind = Inst::Kind::gather,
                              .bank = body.selector.bank_for(Lane::u8),
                              .size = static_cast<std::uint8_t>(size),
                              .sources = {no_reg, no_reg, body.views.reg(indices, source), no_reg},
                              .id = static_cast<std::uint32_t>(gathers.size() - 1)});
  });
}

View gather(Body& body, const Node& node, int entry_size) {
  const int size =
      std::max({entry_size, body.view(node, 0).lane_size, body.selector.machine().narrowest_insert});
  Layout layout = body.canonical(size, node);
  layout.repeats = 0;
  layout.full = false;
  return gather(body, node, entry_size, layout, 1, 1).resized(entry_size);
}

/// A register of the `period` bytes at `offset` in a table of `size` bytes, again and again.
Reg table_part(Body& body, const Node& node, std::size_t size, int offset, int period) {
  if (node.op == Op::gather) {
    const View all =
        body.views.in_memory(Lane::u8, no_order, {body.stream_of(node.argument), 0, static_cast<int>(size)});
    return body.views.table_register(all, offset, period);
  }
  Bytes bytes{};
  for (int at = 0; at < body.geometry.width; at += period) {
    std::memcpy(&bytes[at], &body.program.data[node.data_offset() + offset],
                std::min<std::size_t>(period, size - offset));
  }
  return body.selector.constant(bytes);
}

std::optional<View> read_fixed_entry(Body& body, const Node& node) {
  if (node.op != Op::gather || body.operand(node, 0).op != Op::constant || node.type.channels > 1)
    return std::nullopt;
  const Argument& table = body.program.signature.arguments[node.argument];
  const std::int64_t total = std::int64_t{table.entries} * table.type.size();
  if (total < 4 || total > INT32_MAX) return std::nullopt;
  // Narrow entries are loaded as part of a dword that lies inside the table.
  const auto at = static_cast<int>(body.operand(node, 0).payload * table.type.size() + node.payload);
  const int extent = std::max(4, node.type.size());
  const int start = std::min(at, static_cast<int>(total) - extent);
  const View window = body.views.in_memory(integer_lane(extent, false), no_order,
                                           {body.stream_of(node.argument), start, extent});
  return View::of(node.type.size(), 1, [&](int, int b) { return window.at(0, at - start + b); });
}

std::optional<View> look_up_in_registers(Body& body, const Node& node) {
  const int size = size_of(node.type.lane);
  const Lane lane = integer_lane(size, false);
  std::size_t entries = node.entries();
  if (node.op == Op::gather) {
    const Argument& table = body.program.signature.arguments[node.argument];
    entries = table.type.size() == size && node.payload == 0 ? table.entries : 0;
  }
  const std::size_t total = entries * size;
  if (!node.varying || total < (node.op == Op::gather ? 4 : 1) || total > 4 * widest_register)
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

/// The length of the aligned runs of elements over which `index` counts up by one, as `base + (x & 63)` does.
int consecutive_indices(const Body& body, const Node& index) {
  const auto fits = [&](int i, int spare_bits) {
    const Node& x = body.operand(index, i);
    return is_integer(x.type.lane) && !x.may_be_negative() &&
           x.significant_bits + spare_bits <= ir::width_of(index.type.lane);
  };
  if (index.op == Op::cast && fits(0, 0)) return consecutive_indices(body, body.operand(index, 0));
  if (index.op == Op::add && !body.operand(index, 1).varying && fits(0, 1) && fits(1, 1))
    return consecutive_indices(body, body.operand(index, 0));
  if (index.op == Op::column && index.type.lane == Lane::u8) return 256;
  if (index.op != Op::bit_and || body.operand(index, 0).op != Op::column ||
      body.operand(index, 1).op != Op::constant)
    return 1;
  return 1 << std::min(std::countr_one(body.operand(index, 1).payload), 30);
}

/// Entries that follow each other along the row, as those of a tile do, are loaded a register at a time.
std::optional<View> read_run(Body& body, const Node& node) {
  const int size = size_of(node.type.lane);
  const int run = std::min(body.geometry.step, body.geometry.width / size);
  const int counted = std::min(consecutive_indices(body, body.operand(node, 0)), body.geometry.step);
  if (node.type.channels > 1 || run * size < 4 || !node.varying ||
      (node.op == Op::gather && body.program.signature.arguments[node.argument].type.size() != size) ||
      counted < run)
    return std::nullopt;
  const Layout in_order{.order = body.views.layouts().order_of([&](int e) { return e * size; }),
                        .lane_size = static_cast<std::uint8_t>(size),
                        .per_group = static_cast<std::uint8_t>(body.geometry.step / run),
                        .full = run * size == body.geometry.width};
  return gather(body, node, run * size, in_order, run, counted);
}

std::optional<View> gather_with_neighbour(Body& body, const Node& node, EntryPairs& pairs) {
  const auto found = pairs.find(body.ref_of(node));
  if (found == pairs.end()) return std::nullopt;
  const int size = size_of(node.type.lane);
  auto& [first, both] = pairs.at(found->second.first);
  if (!both) both = gather(body, body.program[first], 2 * size);
  View half =
      View::of(size, 1, [&, &whole = *both, skipped = first == body.ref_of(node) ? 0 : size](int, int b) {
        return whole.at(0, skipped + b);
      });
  return body.views.moved_to(half, body.canonical(size, node));
}

}  // namespace

EntryPairs find_entry_pairs(const Body& body) {
  Scratch<std::tuple<ir::Ref, int, std::size_t, ir::Ref>> entries;
  for (const Node& node : body.program.nodes) {
    const int size = node.type.size();
    if (node.op == Op::lookup && node.type.channels == 1 && 2 * size <= std::min(8, body.geometry.width / 2))
      entries.emplace_back(node.operands[0], size, node.data_offset(), body.ref_of(node));
  }
  std::ranges::sort(entries);
  EntryPairs pairs;
  for (std::size_t i = 0; i + 1 < entries.size(); ++i) {
    const auto [index, size, offset, first] = entries[i];
    const ir::Ref second = std::get<3>(entries[i + 1]);
    if (pairs.contains(first) || entries[i + 1] != std::tuple(index, size, offset + size, second)) continue;
    pairs[first] = pairs[second] = {first};
  }
  return pairs;
}

View look_up(Body& body, const Node& node, EntryPairs& pairs) {
  if (const std::optional<View> entry = read_fixed_entry(body, node)) return *entry;
  if (const std::optional<View> run = read_run(body, node)) return *run;
  if (const std::optional<View> permuted = look_up_in_registers(body, node)) return *permuted;
  if (const std::optional<View> half = gather_with_neighbour(body, node, pairs)) return *half;
  return gather(body, node, size_of(node.type.lane));
}

}  // namespace loopsmith::vector
