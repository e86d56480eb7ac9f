#include "specializer/vector/operations.hpp"

#include <algorithm>

#include "specializer/vector/bitmaps.hpp"

namespace loopsmith::vector {
namespace {

Word table_limit(Body& body, const Node& node) {
  const Word entries = parameter(body.selector, body.program.first_parameter(node.argument) + 1);
  const auto spanned = static_cast<int>(node.payload);
  const Word last = compute(Op::max, entries, spanned) - spanned;
  const int size = size_of(node.type.lane);
  if (size == 8) return last;
  // The largest number of the lane, made so that it is right for any size of word.
  const Word half = compute(Op::shl, number(body.selector, 1), 8 * size - 1);
  return compute(Op::min, last, half - 1 + half);
}

}  // namespace

View lower_operation(Body& body, const Node& node) {
  const int size = size_of(node.type.lane);
  const int channels = node.type.channels;
  switch (node.op) {
    case Op::constant:
    case Op::constants:
      return View::of(size, channels, [&](int c, int b) {
        const std::uint64_t bits = body.program.constant_bits(node, c);
        return ByteSource::literal(node.type.lane == Lane::boolean ? -bits : bits >> (8 * b));
      });
    case Op::uniform:
      return body.in_lowest_lane(body.selector.add({.kind = Inst::Kind::uniform,
                                                    .bank = body.selector.bank_for(Lane::u8),
                                                    .size = static_cast<std::uint8_t>(size),
                                                    .id = node.argument}),
                                 size);
    case Op::table_limit: return body.from_word(table_limit(body, node), size);
    case Op::row: return body.from_word(body.row(), size);
    case Op::column: return column(body, node);
    case Op::width: return body.from_word(body.width(), size);
    case Op::swizzle:
      return View::of(body.view(node, 0).lane_size, channels,
                      [&](int c, int b) { return body.view(node, 0).at(node.source_channel(c), b); });
    case Op::combine: {
      int widest = 1;  // Masks may differ in size.
      for (int c = 0; c < channels; ++c) widest = std::max(widest, body.view(node, c).lane_size);
      return View::of(widest, channels, [&](int c, int b) {
        return body.view(node, c).at(0, b % body.view(node, c).lane_size);
      });
    }
    case Op::concat: return body.view(node, 0).followed_by(body.view(node, 1));
    case Op::bit_cast:
      return body.operand(node, 0).type.channels == channels ? body.view(node, 0)
                                                             : View{size, channels, body.view(node, 0).bytes};
    case Op::join:
      return View::of(size, channels,
                      [&](int c, int b) { return body.view(node, 2 * b / size).at(c, b % (size / 2)); });
    case Op::cast:
      if (is_integer(node.type.lane) && is_integer(body.operand(node, 0).type.lane))
        return extended(body, node.operands[0], size);
      if (const std::optional<View> special = body.selector.special_form(body, node)) return *special;
      return convert(body, node);
    case Op::to_int:
    case Op::round_int: return convert(body, node);
    case Op::saturate: return saturate(body, node);
    default: break;
  }
  for (const auto form : {test_bitmap, select_elements, column_pattern, derived_counter, move_bytes}) {
    if (const std::optional<View> view = form(body, node)) return *view;
  }
  const std::optional<View> special = body.selector.special_form(body, node);
  return special ? *special : lanewise(body, node);
}

}  // namespace loopsmith::vector
