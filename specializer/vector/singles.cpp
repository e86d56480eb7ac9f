// Accesses that work out their own addresses: those of a single element, and those at run-time offsets.
#include <algorithm>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// (x * items + bias) / elements. In a short word the product could overflow, so whole periods are taken
/// apart.
Word scaled(Word x, Rate rate, int bias = 0) {
  if (x.selector->machine().word_size == 8 || rate.items == 1 || rate.elements == 1)
    return compute(Op::div, x * rate.items + bias, rate.elements);
  const Word periods = compute(Op::div, x, rate.elements);
  return periods * rate.items +
         compute(Op::div, (x - periods * rate.elements) * rate.items + bias, rate.elements);
}

/// The item that the element addresses, before any offset.
Word own_item(Body& body, const Argument& array) {
  const Word position = leaf(body.selector, Inst::Kind::position);
  if (!array.has_positions()) return scaled(position, array.rate);
  const Word entry = compute(Op::min, position, static_cast<int>(array.positions.count - 1)) * 4;
  return fetch_word(
      entry + leaf(body.selector, Inst::Kind::data, 0, static_cast<int>(array.positions.offset)),
      body.stream_of(Stream::baked), 0);
}

}  // namespace

View load_single(Body& body, const Node& node) {
  const Argument& array = body.program.signature.arguments[node.argument];
  const int size = array.type.size();
  Word item = own_item(body, array);
  Word dy = number(body.selector, node.dy());
  if (node.op == Op::load_at) {
    item = item + word_of(body, node.operands[0]);
    dy = word_of(body, node.operands[1]) + node.dy();
  }
  const Word row = row_address(body, node.argument, dy);
  const ElementOrder order = body.views.layouts().order_of([](int) { return 0; });
  const auto read = [&](Type type, Word at, int offset) {
    return body.views.in_memory(type, order,
                                {.stream = body.single_stream(node.argument),
                                 .offset = offset,
                                 .extent = type.size(),
                                 .level = Level::step,
                                 .address = (at * size + row).reg});
  };
  if (array.edge == EdgeMode::none) return read(node.type, item, node.dx() * size);

  const Word length = scaled(body.width(), array.rate, array.rate.elements - 1);
  const int reach = std::max(array.margins.left, array.margins.right) + array.rate.items;
  const auto read_item = [&](int i) {
    return read(array.type, inside(array.edge, item + (node.dx() + i), length, reach), 0);
  };
  View run = read_item(0);
  for (int i = 1; i < body.program.items_of(node); ++i) run = run.followed_by(read_item(i));
  return run;
}

/// Element x gives the items from ceil(x * rate) on, as far as the next one's. Where their number varies, one
/// that is not its own is stored where nothing reads it.
void store_by_element(Body& body, const ir::Effect& effect) {
  const Argument& array = body.program.signature.arguments[effect.argument];
  const auto [items, elements] = array.rate;
  const int size = array.type.size();
  const Word position = leaf(body.selector, Inst::Kind::position);
  const Word first = scaled(position, array.rate, elements - 1);
  Word address = first * size + row_address(body, effect.argument, number(body.selector, 0));
  Word ahead = first * elements - position * items;  // Of the element, in 1 / elements of an item.
  for (int e = 0; e < body.geometry.step; ++e) {
    const auto store = [&](Word at, int count) {
      if (array.y_shift > 0)
        at = or_discarded(body, at, compute(Op::lt, body.row() & ((1 << array.y_shift) - 1), 1));
      store_items(body, body.stores, body.single_stream(effect.argument), body.values[effect.value],
                  {.first = e * count, .count = count, .rate = {static_cast<std::uint16_t>(count), 1}}, at);
    };
    if (items >= elements) store(address, items / elements);
    address = address + items / elements * size;
    if (elements == 1) continue;
    const Word has_another = compute(Op::lt, ahead, items % elements);
    store(or_discarded(body, address, has_another), 1);
    address = address + (has_another & size);
    ahead = (ahead - items % elements) + (has_another & static_cast<int>(elements));
  }
}

Word or_discarded(Body& body, Word address, Word is_wanted) {
  const Word discarded = leaf(body.selector, Inst::Kind::pointer, body.stream_of(Stream::discard));
  return ((address - discarded) & is_wanted) + discarded;
}

View load_at(Body& body, const Node& node) {
  const Argument& array = body.program.signature.arguments[node.argument];
  const int size = array.type.size();
  const std::uint32_t stream = body.stream_of(node.argument);
  const int own = -body.selector.loop().streams[stream].dx;
  Word address = leaf(body.selector, Inst::Kind::pointer, stream, (own + node.dx()) * size);
  if (body.program.signature.shape == Shape::plane) {
    const Word dy = word_of(body, node.operands[1]) + node.dy();
    const Word stride = parameter(body.selector, body.program.first_parameter(node.argument) + 1);
    address = address + (array.edge == EdgeMode::none
                             ? dy * stride
                             : row_address(body, node.argument, dy) -
                                   row_address(body, node.argument, number(body.selector, 0)));
  }
  address = address + word_of(body, node.operands[0]) * size;
  const ElementOrder order =
      body.views.layouts().order_of([&](int e) { return array.rate.item_of(e) * size; });
  const int extent = static_cast<int>(array.rate.item_of(body.geometry.step - 1)) * size + node.type.size();
  return body.views.in_memory(node.type, order,
                              {.stream = stream,
                               .extent = extent,
                               .level = Level::step,
                               .tap = static_cast<std::uint16_t>(body.program.items_of(node)),
                               .address = address.reg});
}

}  // namespace loopsmith::vector
