// Work that differs from lane to lane of a register.
#pragma once

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// Calls `visit(element, byte)` with the start of each lane in register `index` of a layout of one channel.
template <class Visit>
void for_each_lane(Body& body, const Layout& layout, int index, Visit visit) {
  const int width = body.geometry.width;
  for (int e = 0; e < body.geometry.step; ++e) {
    const int at = body.views.layouts().offsets(layout.order)[e] - index * width;
    for (int copy = 0; at >= 0 && at < width && copy <= layout.repeats; copy += layout.lane_size)
      visit(e, at + copy);
  }
}

/// Register `index` of `layout`, with the lane of each element e shifted left by `count_of(e)`.
template <class Count>
Vec shifted_left(Body& body, const Layout& layout, int index, Vec x, Count count_of) {
  const bool shifts = body.selector.has(Op::shl, x.lane);
  const Reg amounts =
      body.numbered(layout, index, [&](int e) { return shifts ? count_of(e) : 1 << count_of(e); });
  return apply(shifts ? Op::shl : Op::mul, x, {&body.selector, amounts, x.lane});
}

}  // namespace loopsmith::vector
