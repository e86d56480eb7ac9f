#include "specializer/x86/layout.hpp"

#include <algorithm>
#include <bit>

namespace loopsmith::x86 {
namespace {

using ir::Node;

int rounded_up(int size) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(size))); }
int log2_of(int power) { return std::countr_zero(static_cast<unsigned>(power)); }

/// SSE has 128-bit floats but only MMX integers, so a kernel with both runs at the width of the integers.
bool is_all_single_floats(const ir::Program& program) {
  const auto fits = [&](const Node& node) {
    if (node.op == Op::gather) return node.type == Lane::f32 && program[node.operands[0]].op == Op::constant;
    if (node.op == Op::load && program.signature.arguments[node.argument].x_shift > 0) return false;
    return node.type == Lane::f32 || node.type == Lane::boolean ||
           (node.op == Op::constant && node.type.channels == 1);
  };
  return std::ranges::all_of(program.nodes, fits) &&
         std::ranges::all_of(program.effects, [&](const ir::Effect& effect) {
           return !program.is_reduction(effect) && program[effect.value].type == Lane::f32;
         });
}

int register_width(const ir::Program& program) {
  switch (program.target.isa) {
    case Isa::avx512: return 64;
    case Isa::avx2: return 32;
    case Isa::sse: return is_all_single_floats(program) ? 16 : 8;
    case Isa::mmx:
    case Isa::amd3dnow: return 8;
    default: return 16;
  }
}

/// The bytes that one element of `node` is computed in, or 0 if it only renames bytes.
int working_size(const Node& node, const ir::Program& program) {
  if (node.op == Op::swizzle || node.op == Op::combine || node.op == Op::bit_cast) return 0;
  const Type type = node.type.lane == Lane::boolean ? program[node.operands[0]].type : node.type;
  return type.lane == Lane::boolean ? 0 : rounded_up(type.size());
}

}  // namespace

Geometry choose_geometry(const ir::Program& program) {
  const int width = register_width(program);
  int anchor = 1;
  int shortest = 1;
  int narrowest = 8;
  std::array<int, 6> work{};  // Instructions for each register, by log2 of the bytes in an element.
  const auto add_stream = [&](Type type, int shift) {
    anchor = std::max(anchor, rounded_up(type.size()));
    // The smallest load or store of a vector register is 4 bytes.
    shortest = std::max(shortest, 4 << shift >> std::min(log2_of(type.size()), 2));
    // Three channels are loaded in whole registers that overlap.
    if (type.channels == 3) shortest = std::max(shortest, rounded_up(width / type.size() + 1) << shift);
  };
  for (const Node& node : program.nodes) {
    if (node.op == Op::load) add_stream(node.type, program.signature.arguments[node.argument].x_shift);
    if (node.varying && node.type.lane != Lane::boolean)
      narrowest = std::min(narrowest, size_of(node.type.lane));
    if (const int size = node.varying ? working_size(node, program) : 0; size > 0) {
      work[log2_of(size)] += node.op == Op::gather || node.op == Op::lookup ? 2 : 1;
    }
  }
  int overhead = 2;
  for (const ir::Effect& effect : program.effects) {
    const Type type = program[effect.value].type;
    ++work[log2_of(rounded_up(type.size()))];
    if (program.is_reduction(effect)) {
      // Every lane is added up, so none may be idle. More accumulators hide the latency of each.
      shortest =
          std::max(shortest, width / std::min(narrowest, type.lane == Lane::boolean ? 1 : type.size()));
      overhead = std::max(overhead, is_float(type.lane) ? 6 : 4);
    } else {
      add_stream(type, 0);
    }
  }

  // One channel of an element can be worked on in place, for as long as the step is the shortest.
  int step = std::max({shortest, width / std::min(anchor, 16), 1});
  const auto crossings = std::ranges::count_if(program.nodes, [&](const Node& node) {
    return node.varying && node.op == Op::swizzle && size_of(node.type.lane) < anchor &&
           (node.type.channels == 1) != (program[node.operands[0]].type.channels == 1);
  });
  const auto cost = [&](int length) {
    double total = overhead;
    for (std::size_t rank = 0; rank < work.size(); ++rank)
      total += work[rank] * std::max(1, (length << rank) / width);
    if (length * anchor > width) total += 0.5 * static_cast<double>(crossings) * length * anchor / width;
    return total / length;
  };
  int widest = anchor;
  for (std::size_t rank = 0; rank < work.size(); ++rank)
    widest = std::max(widest, work[rank] > 0 ? 1 << rank : 0);
  const int most_registers = width == 8 ? 4 : 8;
  while (step < longest_step && 2 * step * widest <= most_registers * width &&
         cost(2 * step) < 0.9 * cost(step))
    step *= 2;
  return {width, step, anchor};
}

Layouts::Layouts(const Geometry& geometry)
    : geometry_(geometry),
      span_bits_((std::max(geometry.width / 16, 1) - 1) * (16 / std::min(geometry.anchor, 16))) {
  periodic_.reserve(16);
  periodic_.push_back(1);
  offsets_.reserve(8 * static_cast<std::size_t>(geometry.step));
  offsets_.resize(geometry.step);
}

Order Layouts::intern(std::span<const std::uint16_t> list) {
  const auto count = static_cast<Order>(periodic_.size());
  // Not from no_order: with one element in the step, an order of zeros may still vary.
  for (Order order = 1; order < count; ++order) {
    if (std::ranges::equal(list, std::span(offsets(order), list.size()))) return order;
  }
  offsets_.resize(offsets_.size() + list.size());
  std::ranges::copy(list, offsets_.end() - std::ssize(list));
  const int element_size = std::min(geometry_.anchor, 16);
  bool periodic = true;
  for (int e = 0; e < geometry_.step; ++e) {
    const int first = list[e & ~span_bits_];
    periodic &= (first & (geometry_.width - 1)) < 16 && list[e] == first + (e & span_bits_) * element_size;
  }
  periodic_.push_back(periodic ? 1 : 0);
  return count;
}

Layout Layouts::canonical(int lane_size, int channels, bool varying) {
  const auto [width, step, anchor] = geometry_;
  const int span = std::min(width, 16);
  const int share = std::min(anchor, span);  // Of one element of the widest stream.
  const int padded = rounded_up(channels);
  const int together = std::clamp(share >> log2_of(lane_size), 1, padded);
  const int footprint = together * lane_size;
  const int per_span = step * span >> log2_of(width);
  const int pitch = std::max(footprint, span >> log2_of(per_span));

  Layout layout{.lane_size = static_cast<std::uint8_t>(lane_size),
                .groups = static_cast<std::uint8_t>(padded >> log2_of(together)),
                .per_group = static_cast<std::uint8_t>(varying ? per_span * pitch >> log2_of(span) : 1),
                .repeats = static_cast<std::uint8_t>((varying ? pitch : width) - footprint),
                .full = channels == padded || together == 1};
  for (int c = 0; c < channels; ++c) {
    layout.channel[c] = static_cast<std::uint16_t>((c & (layout.groups - 1)) * layout.per_group * width +
                                                   (c >> log2_of(layout.groups)) * lane_size);
  }
  if (!varying) return layout;

  Order& order = canonical_orders_[log2_of(pitch)];
  if (order == no_order) {
    const int run = log2_of(span / share);  // Consecutive elements in one span of the widest stream.
    const int spans = log2_of(width / span);
    order = order_of([&, register_size = width](int e) {
      const int at = ((e >> (run + spans) << run) + (e & ((1 << run) - 1))) * pitch;
      return (at >> log2_of(span)) * register_size + (e >> run & ((1 << spans) - 1)) * span +
             (at & (span - 1));
    });
  }
  layout.order = order;
  return layout;
}

Layout Layouts::halved(const Layout& layout) {
  const int within = geometry_.width - 1;
  const auto halve = [&](int offset) {
    return static_cast<std::uint16_t>((offset & ~within) + (offset & within) / 2);
  };
  Layout half = layout;
  if (layout.order != no_order) half.order = order_of([&](int e) { return halve(offsets(layout.order)[e]); });
  std::ranges::transform(layout.channel, half.channel.begin(), halve);
  half.lane_size /= 2;
  half.repeats /= 2;
  half.full = false;
  return half;
}

}  // namespace loopsmith::x86
