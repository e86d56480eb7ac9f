// Values that change lane type: extensions, float conversions and saturating packs.
#include <algorithm>
#include <bit>

#include "specializer/targets/x86/lowering.hpp"

namespace loopsmith::x86 {
namespace {

Native conversion_from(Lane lane) {
  switch (lane) {
    case Lane::i32: return Native::from_i32;
    case Lane::u32: return Native::from_u32;
    case Lane::i64: return Native::from_i64;
    case Lane::u64: return Native::from_u64;
    case Lane::f16: return Native::from_f16;
    case Lane::f32: return Native::from_f32;
    default: return Native::from_f64;
  }
}

/// `x` saturated to lanes of half the size, and `y` after it, in each 128 bits.
Vec pack(Lane to, Vec x, Vec y) {
  if (x.selector->has(Native::pack, to)) return native(Native::pack, x.as(to), y);
  // SSE2 has no unsigned pack of dwords: move the range onto the signed one and back.
  const auto centred = [](Vec v) { return apply(Op::max, v, v.like(0)) - v.like(0x8000); };
  return (native(Native::pack, centred(x).as(Lane::i16), centred(y)) ^ 0x8000).as(to);
}

}  // namespace

View Lowering::extended(ir::Ref ref, int size) {
  const Node& node = (*program_)[ref];
  if (size <= values_[ref].lane_size || !node.may_be_negative()) return values_[ref].resized(size);
  View source = values_[ref];
  if (size < 8 || selector_.has(Native::shr_by_immediate, Lane::i64))
    return views_.sign_extended(source, canonical(size, node));

  const Layout dwords = canonical(4, node);
  if (source.lane_size < 4) source = views_.sign_extended(source, dwords);
  const View held = views_.moved_to(source, dwords);
  const View sign = views_.define(dwords, source.channels,
                                  [&](int i) { return (vec(held.ready, i, Lane::i32) >> 31).reg; });
  return View::of(size, source.channels, [&](int c, int b) { return (b < 4 ? held : sign).at(c, b % 4); });
}

View Lowering::convert(const Node& node) {
  const Lane from = operand(node, 0).type.lane;
  const Lane to = node.type.lane;
  const Layout wide = canonical(std::max(size_of(from), size_of(to)), node);
  const auto layout_of = [&](Lane lane) {
    return size_of(lane) < wide.lane_size ? views_.layouts().halved(wide) : wide;
  };
  if (node.op == Op::cast && !selector_.has(conversion_from(from), to))
    selector_.refuse("cast to " + name_of(to), from);

  const Registers source = views_.in_layout(view(node, 0), layout_of(from));
  const View made = views_.define(layout_of(to), node.type.channels, [&](int i) {
    return node.op == Op::cast ? native(conversion_from(from), vec(source, i, to)).reg
                               : apply(node.op, vec(source, i, from)).reg;
  });
  note_zeros(node, made);
  return made;
}

unsigned Lowering::channels_read(const Node& node) {
  constexpr std::uint8_t all = 0xF;
  if (channels_read_.empty()) {
    channels_read_.resize(program_->nodes.size());
    for (const ir::Effect& effect : program_->effects) channels_read_[effect.value] = all;
    for (const Node& user : program_->nodes) {
      for (const ir::Ref input : user.inputs()) {
        for (int c = 0; c < user.type.channels; ++c)
          channels_read_[input] |= user.op == Op::swizzle ? 1U << user.source_channel(c) : all;
      }
    }
  }
  return channels_read_[ref_of(node)];
}

/// Packs neighbouring registers. The result is left in whatever order that gives.
View Lowering::saturate(const Node& node) {
  const Node& source = operand(node, 0);
  const Lane from = source.type.lane;
  const Lane to = node.type.lane;
  const int channels = node.type.channels;
  const int width = geometry_.width;
  Layouts& layouts = views_.layouts();

  // Channels that were computed apart are packed as they are, and interleaved later at their smaller size.
  Layout layout = canonical(size_of(from), node);
  if (const Layout planar = layouts.canonical(size_of(from), 1, node.varying);
      source.op == Op::combine && node.varying && planar.repeats == 0) {
    layout = planar;
    layout.groups = static_cast<std::uint8_t>(power_at_least(channels));
    for (int c = 0; c < channels; ++c)
      layout.channel[c] = static_cast<std::uint16_t>(c * layout.per_group * width);
  }
  const Registers wide = views_.in_layout(view(node, 0), layout);
  const auto clamped = [&](int i) {
    Vec x = vec(wide, i, from);
    if (x.size() == 8 && is_signed(from)) x = apply(Op::max, x, x.like(is_signed(to) ? -ir::top_bit(to) : 0));
    if (x.size() == 8 || (!is_signed(from) && source.significant_bits == x.width()))
      x = apply(Op::min, x, x.like(ir::highest_bits(to)));
    return x.as_signed();
  };
  if (size_of(from) == 8)
    return views_.define(layout, channels, [&](int i) { return clamped(i).reg; }).resized(size_of(to));

  // Channels pair up as 0 with 2 and 1 with 3, which two rounds of unpacking put back in order.
  const int groups = layout.groups;
  const auto place_of = [&](int group) { return groups == 4 ? group / 2 + group % 2 * 2 : group; };
  // A channel that nothing reads would keep its whole computation alive, so another stands in for it.
  const unsigned read = groups == max_channels ? channels_read(node) : ~0U;
  const auto or_stand_in = [&](int group) {
    return (read >> group & 1U) != 0 ? group : std::countr_zero(read);
  };
  const auto packed = [&](const auto& self, Lane lane, int first, int count) -> Vec {
    if (count == 1) {
      const int place = first % layout.registers();
      return clamped(or_stand_in(place_of(place % groups)) * layout.per_group + place / groups);
    }
    const Vec low = self(self, Lane::i16, first, count / 2);
    return pack(lane, low, self(self, Lane::i16, first + count / 2, count / 2));
  };
  const int ratio = size_of(from) / size_of(to);
  const int span = std::min(width, 16);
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
      views_.define(narrow, channels, [&](int i) { return packed(packed, to, i * ratio, ratio).reg; });
  if (!node.varying || channels > 1) made.ready_layout = {};
  return made;
}

}  // namespace loopsmith::x86
