// What reductions and searches share.
#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {

namespace {

Vec in_every_byte(Body& body, Word word) {
  return body.vec(body.in_layout(body.from_word(word, 1), body.views.layouts().canonical(1, 1, false)), 0,
                  Lane::i8);
}

}  // namespace

Vec elements_left(Body& body) { return in_every_byte(body, leaf(body.selector, Inst::Kind::remaining)); }

Vec valid_lanes(Body& body, const Layout& layout, int index) {
  if (body.is_single()) return body.lowest_bytes(layout.lane_size);
  const Vec numbers{&body.selector,
                    body.numbered(layout, index, [](std::uint64_t e) { return e * 0x0101'0101'0101'0101; }),
                    Lane::i8};
  // All the bytes of a lane are alike, so it can be compared whole, which a mask register needs.
  const Lane lane = integer_lane(layout.lane_size, true);
  if (body.selector.has_masks()) return numbers.as(lane) < elements_left(body).as(lane);
  return (numbers ^ in_every_byte(body, leaf(body.selector, Inst::Kind::reversal))) < elements_left(body);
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
  return in_every_byte(body, nonempty).as(lane);
}

}  // namespace loopsmith::vector
