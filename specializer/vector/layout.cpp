#include "specializer/vector/layout.hpp"

#include <algorithm>

namespace loopsmith::vector {

Layouts::Layouts(const Geometry& geometry)
    : geometry_(geometry),
      span_bits_((geometry.width - geometry.span) / geometry.share()),
      is_all_dense_(geometry.is_dense || geometry.step == 1 ||
                    geometry.step * geometry.share() < geometry.width) {
  periodic_.reserve(16);
  periodic_.push_back(1);
  offsets_.reserve(8 * static_cast<std::size_t>(geometry.step));
  offsets_.resize(geometry.step);
}

ElementOrder Layouts::intern(std::span<const std::uint16_t> list) {
  const auto count = static_cast<ElementOrder>(periodic_.size());
  // Not from no_order: with one element in the step, an order of zeros may still vary.
  for (ElementOrder order = 1; order < count; ++order) {
    if (std::ranges::equal(list, std::span(offsets(order), list.size()))) return order;
  }
  offsets_.resize(offsets_.size() + list.size());
  std::ranges::copy(list, offsets_.end() - std::ssize(list));
  const int element_size = geometry_.share();
  bool periodic = !is_all_dense_;
  for (int e = 0; e < geometry_.step; ++e) {
    const int first = list[e & ~span_bits_];
    periodic &= (first & (geometry_.width - 1)) < geometry_.span &&
                list[e] == first + (e & span_bits_) * element_size;
  }
  periodic_.push_back(periodic ? 1 : 0);
  return count;
}

Layout Layouts::dense(int lane_size, int channels, bool varying) {
  const int width = geometry_.width;
  const int size = lane_size * channels;
  const int total = varying ? geometry_.step * size : size;
  if (total > largest_value)
    throw Refusal{"one step of a value takes more than " + std::to_string(largest_value) + " bytes"};
  const int repeats = varying ? 0 : std::max(width - power_at_least(size), 0);
  return {.order = varying ? order_of([&](int e) { return e * size; }) : no_order,
          .channel = ChannelOffsets::of(channels, [&](int c) { return c * lane_size; }),
          .lane_size = static_cast<std::uint8_t>(lane_size),
          .per_group = static_cast<std::uint16_t>((total + width - 1) / width),
          .repeats = static_cast<std::uint8_t>(repeats),
          .full = (total + repeats) % width == 0};
}

Layout Layouts::canonical(int lane_size, int channels, bool varying) {
  if (is_dense(channels, varying)) return dense(lane_size, channels, varying);
  const int width = geometry_.width;
  const int span = geometry_.span;
  const int share = geometry_.share();
  const int padded = power_at_least(channels);
  const int together = std::clamp(share >> log2_of(lane_size), 1, padded);
  const int footprint = together * lane_size;
  const int per_span = std::max(geometry_.step * span >> log2_of(width), 1);
  const int pitch = std::max(footprint, span >> log2_of(per_span));

  Layout layout{.lane_size = static_cast<std::uint8_t>(lane_size),
                .groups = static_cast<std::uint8_t>(padded >> log2_of(together)),
                .per_group = static_cast<std::uint16_t>(varying ? per_span * pitch >> log2_of(span) : 1),
                .repeats = static_cast<std::uint8_t>((varying ? pitch : width) - footprint),
                .full = channels == padded || together == 1};
  layout.channel = ChannelOffsets::of(channels, [&](int c) {
    return (c & (layout.groups - 1)) * layout.per_group * width + (c >> log2_of(layout.groups)) * lane_size;
  });
  if (!varying) return layout;

  ElementOrder& order = canonical_orders_[log2_of(pitch)];
  if (order == no_order) {
    const int run = log2_of(span / share);  // Consecutive elements in one span of the lead array.
    const int spans = log2_of(width / span);
    order = order_of([&, register_size = width](int e) {
      int place = (e >> (run + spans) << run) + (e & ((1 << run) - 1));

      if (pitch == 8 && geometry_.widens_even_odd) place = (place & ~3) | (place & 1) << 1 | (place >> 1 & 1);
      const int at = place * pitch;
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
  half.channel = ChannelOffsets::of(most_split_channels, [&](int c) { return halve(layout.channel[c]); });
  half.lane_size /= 2;
  half.repeats /= 2;
  half.full = false;
  return half;
}

}  // namespace loopsmith::vector
