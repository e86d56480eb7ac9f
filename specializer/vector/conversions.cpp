// Values that change lane type: extensions, float conversions and saturating packs.
#include <algorithm>
#include <bit>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {

View extended(Body& body, ir::Ref ref, int size) {
  const Node& node = body.program[ref];
  if (size <= body.values[ref].lane_size || !node.may_be_negative()) return body.values[ref].resized(size);
  View source = body.values[ref];
  if (size < 8 || body.selector.has(Op::shr, Lane::i64))
    return body.views.sign_extended(source, body.canonical(size, node));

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
  const Layout wide = body.canonical(std::max(size_of(from), size_of(to)), node);
  const auto layout_of = [&](Lane lane) {
    return size_of(lane) < wide.lane_size ? body.views.layouts().halved(wide) : wide;
  };
  const Registers source = body.views.in_layout(body.view(node, 0), layout_of(from));
  const View made = body.views.define(layout_of(to), node.type.channels, [&](int i) {
    return node.op == Op::cast ? body.selector.convert(to, body.vec(source, i, from)).reg
                               : apply(node.op, body.vec(source, i, from)).reg;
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
      source.op == Op::combine && node.varying && planar.repeats == 0) {
    layout = planar;
    layout.groups = static_cast<std::uint8_t>(power_at_least(channels));
    for (int c = 0; c < channels; ++c)
      layout.channel[c] = static_cast<std::uint16_t>(c * layout.per_group * width);
  }
  const Registers wide = body.views.in_layout(body.view(node, 0), layout);
  const auto clamped = [&](int i) {
    Vec x = body.vec(wide, i, from);
    if (x.size() == 8 && is_signed(from)) x = apply(Op::max, x, x.like(is_signed(to) ? -ir::top_bit(to) : 0));
    if (x.size() == 8 || (!is_signed(from) && source.significant_bits == x.width()))
      x = apply(Op::min, x, x.like(ir::highest_bits(to)));
    return x.as_signed();
  };
  if (size_of(from) == 8)
    return body.views.define(layout, channels, [&](int i) { return clamped(i).reg; }).resized(size_of(to));

  // Channels pair up as 0 with 2 and 1 with 3, which two rounds of unpacking put back in order.
  const int groups = layout.groups;
  const auto place_of = [&](int group) { return groups == 4 ? group / 2 + group % 2 * 2 : group; };
  // A channel that nothing reads would keep its whole computation alive, so another stands in for it.
  const unsigned read = groups == ir::max_operands ? body.channels_read[body.ref_of(node)] : ~0U;
  const auto or_stand_in = [&](int group) {
    return (read >> group & 1U) != 0 ? group : std::countr_zero(read);
  };
  const auto packed = [&](const auto& self, Lane lane, int first, int count) -> Vec {
    if (count == 1) {
      const int place = first % layout.registers();
      return clamped(or_stand_in(place_of(place % groups)) * layout.per_group + place / groups);
    }
    const Vec low = self(self, Lane::i16, first, count / 2);
    return body.selector.pack(lane, low, self(self, Lane::i16, first + count / 2, count / 2));
  };
  const int ratio = size_of(from) / size_of(to);
  const int span = body.geometry.span;
  const auto moved = [&](int place, int within) {
    return place / ratio * width + (within & -span) + place % ratio * (span / ratio) +
           (within & (span - 1)) / ratio;
  };
  Layout narrow{.lane_size = static_cast<std::uint8_t>(size_of(to)),
                .per_group = static_cast<std::uint8_t>(std::max(1, layout.registers() / ratio)),
                .full = layout.full && channels != 3};
  if (node.varying) {
    narrow.order = layouts.order_of([&](int e) {
      const int offset = layouts.offsets(layout.order)[e];
      return moved(offset / width * groups, offset % width);
    });
  }
  for (int c = 0; c < channels; ++c)
    narrow.channel[c] = static_cast<std::uint16_t>(moved(place_of(c % groups), layout.channel[c] % width));
  View made =
      body.views.define(narrow, channels, [&](int i) { return packed(packed, to, i * ratio, ratio).reg; });
  if (!node.varying || channels > 1) made.ready_layout = {};
  return made;
}

}  // namespace loopsmith::vector
