// Table reads: a load if the index is constant, a permute if the table fits registers, else a load for each
// lane. The gather instructions are no quicker on AMD or on patched Intel processors, and read whole dwords.
#include <algorithm>
#include <cstring>

#include "specializer/x86/lowering.hpp"

namespace loopsmith::x86 {

View Lowering::look_up(const Node& node) {
  if (const std::optional<View> entry = read_fixed_entry(node)) return *entry;
  if (const std::optional<View> permuted = look_up_in_registers(node)) return *permuted;
  return gather(node);
}

std::optional<View> Lowering::read_fixed_entry(const Node& node) {
  if (node.op != Op::gather || operand(node, 0).op != Op::constant || node.type.channels > 1)
    return std::nullopt;
  const Argument& table = program_->signature.arguments[node.argument];
  const std::int64_t total = std::int64_t{table.entries} * table.type.size();
  if (total < 4 || total > INT32_MAX) return std::nullopt;
  // Narrow entries are loaded as part of a dword that lies inside the table.
  const auto at = static_cast<int>(operand(node, 0).payload * table.type.size() + node.payload);
  const int extent = std::max(4, node.type.size());
  const int start = std::min(at, static_cast<int>(total) - extent);
  const View window = views_.in_memory(integer_lane(extent, false), no_order, stream_of(node.argument), start,
                                       extent, Level::call);
  return View::of(node.type.size(), 1, [&](int, int b) { return window.at(0, at - start + b); });
}

std::optional<View> Lowering::look_up_in_registers(const Node& node) {
  const int size = size_of(node.type.lane);
  const int width = geometry_.width;
  const Lane lane = integer_lane(size, false);
  std::size_t entries = node.entries();
  if (node.op == Op::gather) {
    const Argument& table = program_->signature.arguments[node.argument];
    entries = table.type.size() == size && node.payload == 0 ? table.entries : 0;
  }
  const std::size_t total = entries * size;
  if (!node.varying || total < (node.op == Op::gather ? 4 : 1) || total > 4 * widest_register)
    return std::nullopt;

  const bool within_lanes = size == 1 && total <= 16 && selector_.has(Native::shuffle_bytes, lane);
  const int parts = within_lanes ? 1 : (static_cast<int>(total) + width - 1) / width;
  const bool in_pairs = selector_.has(Native::permute_pair_by_tied, lane);
  if (!within_lanes && !(selector_.has(Native::permute, lane) && parts <= (in_pairs ? 4 : 2)))
    return std::nullopt;

  const int period = within_lanes ? 16 : width;
  std::array<Reg, 4> table{};
  for (int part = 0; part < 4; ++part) {
    if (part >= parts) {
      table[part] = table[0];
    } else if (node.op == Op::gather) {
      const View all = views_.in_memory(Lane::u8, no_order, stream_of(node.argument), 0,
                                        static_cast<int>(total), Level::call);
      table[part] = views_.table_register(all, part * width, period);
    } else {
      Bytes bytes{};
      const std::size_t offset = static_cast<std::size_t>(part) * width;
      for (int at = 0; at < width; at += period) {
        std::memcpy(&bytes[at], &program_->data[node.data_offset() + offset],
                    std::min<std::size_t>(period, total - offset));
      }
      table[part] = selector_.constant(bytes);
    }
  }

  const Layout layout = canonical(size, node);
  const Registers indices = in_layout(view(node, 0).resized(size), layout);
  return views_.define(layout, node.type.channels, [&](int i) {
    const Vec index = vec(indices, i, lane);
    if (within_lanes) return native(Native::shuffle_bytes, Vec{&selector_, table[0], lane}, index).reg;
    const int reach = in_pairs && parts > 1 ? 2 : 1;
    const auto from = [&](int part) {
      return reach == 2 ? selector_.native(Native::permute_pair_by_tied, lane,
                                           {.tied = index.reg, .a = table[part], .b = table[part + 1]})
                        : selector_.native(Native::permute, lane, {.a = index.reg, .b = table[part]});
    };
    if (parts <= reach) return from(0).reg;
    return select(index.like(reach * width / size - 1).as(size == 1 ? lane : ir::signed_of(lane)) < index,
                  from(reach), from(0))
        .reg;
  });
}

View Lowering::gather(const Node& node) {
  const int entry_size = size_of(node.type.lane);
  // Before SSE4.1, lanes are put together from whole dwords.
  const int size =
      std::max({entry_size, view(node, 0).lane_size, program_->target.has(Feature::sse41) ? 1 : 4});
  Layout layout = canonical(size, node);
  layout.repeats = 0;
  layout.full = false;
  const Registers indices = in_layout(view(node, 0).resized(size), canonical(size, node));

  Gather plan{.offset = node.data_offset(), .pitch = entry_size, .entry_size = entry_size};
  if (node.op == Op::gather) {
    plan.stream = stream_of(node.argument);
    plan.pitch = program_->signature.arguments[node.argument].type.size();
  }
  const int width = geometry_.width;
  Scratch<Gather>& gathers = selector_.loop().gathers;
  View made = views_.define(layout, node.type.channels, [&](int i) {
    plan.lanes = 0;
    for (int e = 0; e < geometry_.step; ++e) {
      for (int c = 0; c < node.type.channels; ++c) {
        const int at = views_.layouts().offsets(layout.order)[e] + layout.channel[c];
        if (at / width == i) plan.lanes |= std::uint64_t{1} << (at % width / size);
      }
    }
    gathers.push_back(plan);
    return selector_.add({.kind = Inst::Kind::gather,
                          .bank = selector_.bank_for(Lane::u8),
                          .size = static_cast<std::uint8_t>(size),
                          .sources = {no_reg, no_reg, views_.reg(indices, i), no_reg},
                          .id = static_cast<std::uint32_t>(gathers.size() - 1)});
  });
  return made.resized(entry_size);
}

}  // namespace loopsmith::x86
