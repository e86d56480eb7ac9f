// What reductions and searches share.
#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {

Vec elements_left(Body& body) {
  const View count = body.from_word(leaf(body.selector, Inst::Kind::remaining), 1);
  return body.vec(body.in_layout(count, body.views.layouts().canonical(1, 1, false)), 0, Lane::i8);
}

Vec valid_lanes(Body& body, const Layout& layout, int index) {
  if (body.is_single()) return body.lowest_bytes(layout.lane_size);
  const Reg numbers = body.numbered(layout, index, [](std::uint64_t e) { return e * 0x0101'0101'0101'0101; });
  return Vec{&body.selector, numbers, Lane::i8} < elements_left(body);
}

Vec upper_half(Vec x, int half) {
  Selector& selector = *x.selector;
  const Reg whole = selector.in_bank(selector.bank_for(Lane::u8), x.reg);
  ByteMap upper{};
  for (int i = 0; i < half; ++i) upper[i] = Pick(whole, half + i);
  return {&selector, selector.shuffle(upper, selector.width()), x.lane};
}

Vec if_any_element(Body& body, Lane lane) {
  const Word nonempty =
      compute(Op::lt, number(body.selector, 0), compute(Op::min, body.width(), body.height()));
  return body.vec(body.in_layout(body.from_word(nonempty, 1), body.views.layouts().canonical(1, 1, false)), 0,
                  lane);
}

}  // namespace loopsmith::vector
