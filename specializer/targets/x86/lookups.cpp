// Table reads: a load if the index is constant, a permute if the table fits registers, else a load for each
// lane. The gather instructions are no quicker on AMD or on patched Intel processors, and read whole dwords.
#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <tuple>

#include "specializer/targets/x86/lowering.hpp"

namespace loopsmith::x86 {
namespace {

/// From a table of up to four whole registers.
Vec permuted(std::span<const Vec> table, Vec index) {
  Selector& selector = *index.selector;
  const Lane lane = index.lane;
  if (table.size() == 1) return native(Native::permute, index, table[0]);
  if (table.size() == 2 && selector.has(Native::permute_pair_by_tied, lane)) {
    return selector.native(Native::permute_pair_by_tied, lane,
                           {.tied = index.reg, .a = table[0].reg, .b = table[1].reg});
  }
  const std::size_t half = (table.size() + 1) / 2;
  const Vec last_of_half = index.like(half * selector.width() / index.size() - 1);
  const Vec is_upper = index.size() == 1 ? last_of_half < index : last_of_half.as_signed() < index;
  const Vec lower = permuted(table.first(half), index);
  return select(is_upper, permuted(table.subspan(half), index), lower);
}

/// From a table of bytes in parts of 16. pshufb gives zero for a negative index, so counting the index down
/// by 16 at each part picks up the differences between parts as far as its own.
Vec shuffled(std::span<const Vec> table, Vec index) {
  constexpr std::size_t positive_parts = 8;
  Vec found = native(Native::shuffle_bytes, table[0], index);
  Vec rest = index.as_signed();
  for (std::size_t part = 1; part < std::min(table.size(), positive_parts); ++part) {
    rest = apply(Op::sub_sat, rest, rest.like(16));
    found = found ^ native(Native::shuffle_bytes, table[part - 1] ^ table[part], rest);
  }
  return table.size() > positive_parts ? found ^ shuffled(table.subspan(positive_parts), index ^ 0x80)
                                       : found;
}

/// Whether computing `index` ends in clearing its upper bits, as a shift of bytes does too.
bool is_masked(const ir::Node& index) { return index.op == Op::bit_and || index.op == Op::shr; }

/// `index` or what it is masked from, if the two agree in the bits that are `needed`.
Vec without_mask(Vec index, std::uint64_t needed) {
  const Inst& inst = (*index.selector)[index.reg];
  if (!inst.is(Op::bit_and) || inst.sources[Inst::mask] != no_reg) return index;
  for (const auto& [value, mask] : {std::pair(Inst::a, Inst::b), std::pair(Inst::b, Inst::a)}) {
    const std::optional<std::uint64_t> bits =
        index.selector->splat_bits({index.selector, inst.sources[mask], index.lane});
    if (bits && (*bits & needed) == needed) return {index.selector, inst.sources[value], index.lane};
  }
  return index;
}

}  // namespace

View Lowering::look_up(const Node& node) {
  if (const std::optional<View> entry = read_fixed_entry(node)) return *entry;
  if (const std::optional<View> run = read_run(node)) return *run;
  if (const std::optional<View> permuted = look_up_in_registers(node)) return *permuted;
  if (const std::optional<View> half = gather_with_neighbour(node)) return *half;
  return gather(node, size_of(node.type.lane));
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
  const View window =
      views_.in_memory(integer_lane(extent, false), no_order, {stream_of(node.argument), start, extent});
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

  const int parts = (static_cast<int>(total) + width - 1) / width;
  const bool in_pairs = selector_.has(Native::permute_pair_by_tied, lane);
  const bool permutes = selector_.has(Native::permute, lane) && parts <= (in_pairs ? 4 : 2) &&
                        (size > 1 || total > 16 || (node.op == Op::lookup && is_masked(operand(node, 0))));
  if (!permutes && (size > 1 || !selector_.has(Native::shuffle_bytes, lane))) return std::nullopt;

  // A permute looks at no more of an index than a register or two need, and a small table can be repeated.
  const int repeat = node.op == Op::lookup ? std::min(power_at_least(static_cast<int>(total)), width) : width;
  const int period = permutes ? repeat : 16;
  const int count = (static_cast<int>(total) + period - 1) / period;
  const bool wraps = permutes && count <= (in_pairs ? 2 : 1);
  std::array<Vec, 16> table{};
  for (int part = 0; part < count; ++part)
    table[part] = {&selector_, table_part(node, total, part * period, period), lane};

  const Layout layout = canonical(size, node);
  const Registers indices =
      in_layout(view(node, 0).resized(size, wraps ? Whence{} : Whence::literal(0)), layout);
  return views_.define(layout, node.type.channels, [&](int i) {
    const Vec index = vec(indices, i, lane);
    const std::span<const Vec> all = std::span(table).first(count);
    if (!permutes) return shuffled(all, index).reg;
    return permuted(all, wraps ? without_mask(index, count * period / size - 1) : index).reg;
  });
}

/// A register of the `period` bytes at `offset` in a table of `size` bytes, again and again.
Reg Lowering::table_part(const Node& node, std::size_t size, int offset, int period) {
  if (node.op == Op::gather) {
    const View all =
        views_.in_memory(Lane::u8, no_order, {stream_of(node.argument), 0, static_cast<int>(size)});
    return views_.table_register(all, offset, period);
  }
  Bytes bytes{};
  for (int at = 0; at < geometry_.width; at += period) {
    std::memcpy(&bytes[at], &program_->data[node.data_offset() + offset],
                std::min<std::size_t>(period, size - offset));
  }
  return selector_.constant(bytes);
}

/// The length of the aligned runs of elements over which `index` counts up by one, as `base + (x & 63)` does.
int Lowering::consecutive_indices(const Node& index) const {
  const auto fits = [&](int i, int spare_bits) {
    const Node& x = operand(index, i);
    return is_integer(x.type.lane) && !x.may_be_negative() &&
           x.significant_bits + spare_bits <= ir::width_of(index.type.lane);
  };
  if (index.op == Op::cast && fits(0, 0)) return consecutive_indices(operand(index, 0));
  if (index.op == Op::add && !operand(index, 1).varying && fits(0, 1) && fits(1, 1))
    return consecutive_indices(operand(index, 0));
  if (index.op == Op::column && index.type.lane == Lane::u8) return 256;
  if (index.op != Op::bit_and || operand(index, 0).op != Op::column || operand(index, 1).op != Op::constant)
    return 1;
  return 1 << std::min(std::countr_one(operand(index, 1).payload), 30);
}

/// Entries that follow each other along the row, as those of a tile do, are loaded a register at a time.
std::optional<View> Lowering::read_run(const Node& node) {
  const int size = size_of(node.type.lane);
  const int run = std::min(geometry_.step, geometry_.width / size);
  const int counted = std::min(consecutive_indices(operand(node, 0)), geometry_.step);
  if (node.type.channels > 1 || run * size < 4 || !node.varying ||
      (node.op == Op::gather && program_->signature.arguments[node.argument].type.size() != size) ||
      counted < run)
    return std::nullopt;
  const Layout in_order{.order = views_.layouts().order_of([&](int e) { return e * size; }),
                        .lane_size = static_cast<std::uint8_t>(size),
                        .per_group = static_cast<std::uint8_t>(geometry_.step / run),
                        .full = run * size == geometry_.width};
  return gather(node, run * size, in_order, run, counted);
}

Lowering::EntryPairs Lowering::find_entry_pairs() const {
  Scratch<std::tuple<ir::Ref, int, std::size_t, ir::Ref>> entries;
  for (const Node& node : program_->nodes) {
    const int size = node.type.size();
    if (node.op == Op::lookup && node.type.channels == 1 && 2 * size <= std::min(8, geometry_.width / 2))
      entries.emplace_back(node.operands[0], size, node.data_offset(), ref_of(node));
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

std::optional<View> Lowering::gather_with_neighbour(const Node& node) {
  if (!entry_pairs_) entry_pairs_ = find_entry_pairs();
  const auto found = entry_pairs_->find(ref_of(node));
  if (found == entry_pairs_->end()) return std::nullopt;
  const int size = size_of(node.type.lane);
  auto& [first, both] = entry_pairs_->at(found->second.first);
  if (!both) both = gather((*program_)[first], 2 * size);
  View half = View::of(size, 1, [&, &whole = *both, skipped = first == ref_of(node) ? 0 : size](int, int b) {
    return whole.at(0, skipped + b);
  });
  return views_.moved_to(half, canonical(size, node));
}

View Lowering::gather(const Node& node, int entry_size) {
  // Before SSE4.1, lanes are put together from whole dwords.
  const int size =
      std::max({entry_size, view(node, 0).lane_size, program_->target.has(Feature::sse41) ? 1 : 4});
  Layout layout = canonical(size, node);
  layout.repeats = 0;
  layout.full = false;
  return gather(node, entry_size, layout, 1, 1).resized(entry_size);
}

View Lowering::gather(const Node& node, int entry_size, const Layout& layout, int every, int counted) {
  const int size = every * layout.lane_size;
  // Narrower indices stay as they are: each register of the result finds all of its own in one of theirs.
  const Layout index_layout = canonical(view(node, 0).lane_size, node);
  const Registers indices = views_.in_layout(view(node, 0), index_layout);

  Gather plan{
      .pitch = size_of(node.type.lane), .entry_size = entry_size, .index_size = index_layout.lane_size};
  if (node.op == Op::gather) {
    plan.stream = stream_of(node.argument);
    plan.pitch = program_->signature.arguments[node.argument].type.size();
  }
  const int width = geometry_.width;
  Scratch<Gather>& gathers = selector_.loop().gathers;
  return views_.define(layout, node.type.channels, [&](int i) {
    plan.lanes = 0;
    int source = 0;
    for (int e = 0; e < geometry_.step; e += every) {
      for (int c = 0; c < node.type.channels; ++c) {
        const int at = views_.layouts().offsets(layout.order)[e] + layout.channel[c];
        if (at / width != i) continue;
        const int index =
            views_.layouts().offsets(index_layout.order)[e & -counted] + index_layout.channel[c];
        plan.offset = node.data_offset() + static_cast<std::size_t>(e % counted) * plan.pitch;
        plan.lanes |= std::uint64_t{1} << (at % width / size);
        plan.indices[at % width / size] = static_cast<std::uint8_t>(index % width);
        source = index / width;
      }
    }
    gathers.push_back(plan);
    return selector_.add({.kind = Inst::Kind::gather,
                          .bank = selector_.bank_for(Lane::u8),
                          .size = static_cast<std::uint8_t>(size),
                          .sources = {no_reg, no_reg, views_.reg(indices, source), no_reg},
                          .id = static_cast<std::uint32_t>(gathers.size() - 1)});
  });
}

}  // namespace loopsmith::x86
