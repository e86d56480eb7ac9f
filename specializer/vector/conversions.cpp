// Values that change lane type: extensions, float conversions and saturating packs.
#include <algorithm>
#include <bit>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

bool is_dense(Body& body, const Node& node) {
  return body.views.layouts().is_dense(node.type.channels, node.varying);
}

/// The bytes that one step of `node` has in lanes of `size`.
int bytes_of(const Body& body, const Node& node, int size) {
  return size * node.type.channels * (node.varying ? body.geometry.step : 1);
}

/// A dense value that has no copies of its lanes, whose register i is `make(i)`.
template <class Make>
View define_dense(Body& body, const Node& node, Make make) {
  Layout layout = body.canonical(size_of(node.type.lane), node);
  layout.full &= layout.repeats == 0;
  layout.repeats = 0;
  return body.views.define(layout, node.type.channels, make);
}

/// A dense value whose byte n, counted through all its elements, is `pick_of(n)`.
template <class Function>
View collected(Body& body, const Node& node, Function pick_of) {
  const int width = body.geometry.width;
  const int total = bytes_of(body, node, size_of(node.type.lane));
  return define_dense(body, node, [&](int i) {
    ByteMap map{};
    for (int b = 0; b < std::min(width, total - i * width); ++b) map[b] = pick_of(i * width + b);
    return body.selector.shuffle(map, width);
  });
}

Reg converted(Body& body, const Node& node, Reg source) {
  const Vec x{&body.selector, source, body.operand(node, 0).type.lane};
  return node.op == Op::cast ? body.selector.convert(node.type.lane, x).reg : apply(node.op, x).reg;
}

/// Between lanes of two sizes, half a register of the smaller at a time.
View convert_dense(Body& body, const Node& node) {
  View& source = body.view(node, 0);
  const int half = body.geometry.width / 2;
  if (source.lane_size < size_of(node.type.lane)) {
    const int total = bytes_of(body, node, source.lane_size);
    return define_dense(body, node, [&](int i) {
      return converted(body, node,
                       body.views.in_sequence(source, i * half, std::min(half, total - i * half)));
    });
  }
  const Layout layout = body.canonical(source.lane_size, node);
  const Registers wide = body.views.in_layout(source, layout);
  Scratch<Reg> halves;
  for (int i = 0; i < layout.registers(); ++i)
    halves.push_back(converted(body, node, body.views.reg(wide, i)));
  return collected(body, node, [&](int n) { return Pick(halves[n / half], n % half); });
}

/// A register of the operand of a saturation, as signed lanes that a pack or a truncation will do for.
Vec clamped(Body& body, const Node& node, Reg reg) {
  const Node& source = body.operand(node, 0);
  const Lane to = node.type.lane;
  Vec x{&body.selector, reg, source.type.lane};
  if (x.size() == 8 && is_signed(x.lane)) x = apply(Op::max, x, x.like(is_signed(to) ? -ir::top_bit(to) : 0));
  if (x.size() == 8 || (!is_signed(x.lane) && source.significant_bits == x.width()))
    x = apply(Op::min, x, x.like(ir::highest_bits(to)));
  return x.as_signed();
}

/// `count` registers from `source(first)` on, packed into one.
template <class Source>
Vec packed(Lane lane, int first, int count, const Source& source) {
  if (count == 1) return source(first);
  const Vec low = packed(Lane::i16, first, count / 2, source);
  return low.selector->pack(lane, low, packed(Lane::i16, first + count / 2, count / 2, source));
}

View saturate_dense(Body& body, const Node& node, const Layout& layout, Registers wide) {
  const int size = size_of(node.type.lane);
  const int ratio = layout.lane_size / size;
  const int width = body.geometry.width;
  Scratch<Reg> packs;
  for (int first = 0; first < layout.registers(); first += ratio) {
    packs.push_back(packed(node.type.lane, first, ratio, [&](int i) {
                      return clamped(body, node, body.views.reg(wide, std::min(i, layout.registers() - 1)));
                    }).reg);
  }
  return collected(body, node, [&](int n) {
    const int from = (n & -size) * ratio;
    const int at = packed_offset(body.geometry, ratio, from / width, from % width) + n % size;
    return Pick(packs[at / width], at % width);
  });
}

}  // namespace

int packed_offset(const Geometry& geometry, int ratio, int place, int within) {
  const int span = geometry.span;
  return place / ratio * geometry.width + (within & -span) + place % ratio * (span / ratio) +
         (within & (span - 1)) / ratio;
}

View extended(Body& body, ir::Ref ref, int size) {
  const Node& node = body.program[ref];
  if (size <= body.values[ref].lane_size || !node.may_be_negative()) return body.values[ref].resized(size);
  View source = body.values[ref];
  if (size < 8 || body.selector.has(Op::shr, Lane::i64))
    return body.views.sign_extended(source, body.canonical(size, node));
  if (const std::optional<View> direct =
          body.views.sign_extended_directly(source, body.canonical(size, node)))
    return *direct;

  const Layout dwords = body.canonical(4, node);
  if (source.lane_size < 4) source = body.views.sign_extended(source, dwords);
  const View held = body.views.moved_to(source, dwords);
  const View sign = body.views.define(dwords, source.channels,
                                      [&](int i) { return (body.vec(held.ready, i, Lane::i32) >> 31).reg; });
  return View::of(size, source.channels, [&](int c, int b) { return (b < 4 ? held : sign).at(c, b % 4); });
}

View convert(Body& body, const Node& node) {
  const Lane from = body.operand(node, 0).type.lane;
  const Lane to = node.type.lane;
  if (size_of(from) != size_of(to) && is_dense(body, node))
    return body.with_known_zeros(node, convert_dense(body, node));
  const Layout wide = body.canonical(std::max(size_of(from), size_of(to)), node);
  const auto layout_of = [&](Lane lane) {
    return size_of(lane) < wide.lane_size ? body.views.layouts().halved(wide) : wide;
  };
  const Registers source = body.views.in_layout(body.view(node, 0), layout_of(from));
  const View made = body.views.define(layout_of(to), node.type.channels, [&](int i) {
    return converted(body, node, body.views.reg(source, i));
  });
  return body.with_known_zeros(node, made);
}

/// Packs neighbouring registers. The result is left in whatever order that gives.
View saturate(Body& body, const Node& node) {
  const Node& source = body.operand(node, 0);
  const Lane from = source.type.lane;
  const Lane to = node.type.lane;
  const int channels = node.type.channels;
  const int width = body.geometry.width;
  Layouts& layouts = body.views.layouts();

  // Channels that were computed apart are packed as they are, and interleaved later at their smaller size.
  Layout layout = body.canonical(size_of(from), node);
  if (const Layout planar = layouts.canonical(size_of(from), 1, node.varying);
      source.op == Op::combine && node.varying && planar.repeats == 0 && !is_dense(body, node)) {
    layout = planar;
    layout.groups = static_cast<std::uint8_t>(power_at_least(channels));
    layout.channel = ChannelOffsets::of(channels, [&](int c) { return c * layout.per_group * width; });
  }
  const Registers wide = body.views.in_layout(body.view(node, 0), layout);
  const auto operand = [&](int i) { return clamped(body, node, body.views.reg(wide, i)); };
  if (size_of(from) == 8)
    return body.views.define(layout, channels, [&](int i) { return operand(i).reg; }).resized(size_of(to));
  if (is_dense(body, node)) return saturate_dense(body, node, layout, wide);

  // Where the result keeps its channels apart too, each packs its own registers.
  if (const Layout apart = body.canonical(size_of(to), node); body.selector.machine().has_structures &&
                                                              node.varying && apart.groups >= channels &&
                                                              apart.repeats == 0) {
    const int ratio = size_of(from) / size_of(to);
    return body.views.define(apart, channels,
                             [&](int i) { return packed(to, i * ratio, ratio, operand).reg; });
  }

  // Channels pair up as 0 with 2 and 1 with 3, which two rounds of unpacking put back in order.
  const int groups = layout.groups;
  const auto place_of = [&](int group) { return groups == 4 ? group / 2 + group % 2 * 2 : group; };
  // A channel that nothing reads would keep its whole computation alive, so another stands in for it.
  const unsigned read = groups == ir::max_operands ? body.channels_read[body.ref_of(node)] : ~0U;
  const auto or_stand_in = [&](int group) {
    return (read >> group & 1U) != 0 ? group : std::countr_zero(read);
  };
  const auto in_order = [&](int i) {
    const int place = i % layout.registers();
    return operand(or_stand_in(place_of(place % groups)) * layout.per_group + place / groups);
  };
  const int ratio = size_of(from) / size_of(to);
  const auto moved = [&](int place, int within) {
    return packed_offset(body.geometry, ratio, place, within);
  };
  Layout narrow{.lane_size = static_cast<std::uint8_t>(size_of(to)),
                .per_group = static_cast<std::uint16_t>(std::max(1, layout.registers() / ratio)),
                .full = layout.full && channels != 3};
  if (node.varying) {
    narrow.order = layouts.order_of([&](int e) {
      const int offset = layouts.offsets(layout.order)[e];
      return moved(offset / width * groups, offset % width);
    });
  }
  narrow.channel = ChannelOffsets::of(
      channels, [&](int c) { return moved(place_of(c % groups), layout.channel[c] % width); });
  View made =
      body.views.define(narrow, channels, [&](int i) { return packed(to, i * ratio, ratio, in_order).reg; });
  if (!node.varying || channels > 1) made.ready_layout = {};
  return made;
}

}  // namespace loopsmith::vector
