#include "specializer/vector/elements.hpp"

#include <algorithm>

namespace loopsmith::vector {

Layout padded_layout(Body& body, Type type, bool is_paired) {
  const int size = size_of(type.lane);
  const int pitch = power_at_least(type.size());
  const int total = body.geometry.step * pitch;
  const int count = body.geometry.width / pitch;
  const auto place_of = [&](int e) {
    return is_paired ? (e & -2 * count) + e % 2 * count + e / 2 % count : e;
  };
  return {.order = body.views.layouts().order_of([&](int e) { return place_of(e) * pitch; }),
          .channel = ChannelOffsets::of(type.channels, [&](int c) { return c * size; }),
          .lane_size = static_cast<std::uint8_t>(size),
          .per_group = static_cast<std::uint16_t>(std::max(total / body.geometry.width, 1)),
          .full = pitch == type.size() && total >= body.geometry.width};
}

Elements elements_of(Body& body, View& view, Type type) {
  const Layout layout = padded_layout(body, type);
  const Registers list = body.views.in_layout(view, layout);
  Elements elements{{}, power_at_least(type.size()), body.geometry.width};
  for (int i = 0; i < layout.registers(); ++i) elements.registers.push_back(body.views.reg(list, i));
  return elements;
}

Reg shuffled(Selector& selector, const ByteMap& map) {
  Bytes bytes{};
  for (int i = 0; i < selector.width(); ++i) {
    if (!map[i].is_byte()) continue;
    const Bytes* source = selector.bytes_of(map[i].reg());
    if (source == nullptr) return selector.shuffle(map, selector.width());
    bytes[i] = (*source)[map[i].byte()];
  }
  return selector.constant(bytes);
}

Reg repeated(Selector& selector, Type type, int index, const Elements& from, int element) {
  return rearranged(selector, type, index, std::max(from.width / from.pitch, 1),
                    [&](int, int b) { return from.at(element, b); });
}

View delayed(Body& body, Type type, const Elements& next, const Elements& before, int last) {
  return picked(body, type, [&](int e, int b) { return e == 0 ? before.at(last, b) : next.at(e - 1, b); });
}

}  // namespace loopsmith::vector
