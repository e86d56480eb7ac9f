// Values with their elements in order, as a recurrence needs them: each is padded to a power of two.
#pragma once

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// The elements of a value in their order, `pitch` bytes apart through some registers.
struct Elements {
  Sequence registers;
  int pitch;
  int width;

  [[nodiscard]] Pick at(int element, int byte) const {
    const int offset = element * pitch + byte;
    return {registers[offset / width], offset % width};
  }
};

/// With `is_paired`, the even and the odd elements of each two registers have one each.
[[nodiscard]] Layout padded_layout(Body& body, Type type, bool is_paired = false);
[[nodiscard]] Elements elements_of(Body& body, View& view, Type type);

/// A constant, if all that it picks from are.
[[nodiscard]] Reg shuffled(Selector& selector, const ByteMap& map);

/// Register `index` of `count` elements of `type`, padded, where byte b of element e is `pick(e, b)`.
template <class Function>
[[nodiscard]] Reg rearranged(Selector& selector, Type type, int index, int count, Function pick) {
  const int pitch = power_at_least(type.size());
  ByteMap map{};
  for (int i = 0; i < selector.width(); ++i) {
    const int offset = index * selector.width() + i;
    if (offset / pitch >= count || offset % pitch >= type.size()) continue;
    const Pick source = pick(offset / pitch, offset % pitch);
    map[i] = source.is_byte()
                 ? Pick(selector.in_bank(selector.bank_for(Lane::u8), source.reg()), source.byte())
                 : source;
  }
  return shuffled(selector, map);
}

/// A value of the step whose byte b of element e is `pick(e, b)`.
template <class Function>
[[nodiscard]] View picked(Body& body, Type type, Function pick) {
  return body.views.define(padded_layout(body, type), type.channels, [&](int i) {
    return rearranged(body.selector, type, i, body.geometry.step, pick);
  });
}

/// An element's bytes again and again, as register `index` of a state holds them.
[[nodiscard]] Reg repeated(Selector& selector, Type type, int index, const Elements& from, int element);

/// Each element of `next` one place later, after the element `last` of `before`.
[[nodiscard]] View delayed(Body& body, Type type, const Elements& next, const Elements& before, int last);

}  // namespace loopsmith::vector
