// Loads, stores and the position along the row.
#include <algorithm>

#include "specializer/vector/operations.hpp"
#include "specializer/vector/structures.hpp"

namespace loopsmith::vector {
namespace {

/// The neighbour that has `left` and `right` on either side. No byte crosses a span.
View between(Body& body, const Node& node, const View& left, const View& right) {
  const int span = body.geometry.span;
  const int pitch = node.type.size();
  const Layout layout = body.canonical(size_of(node.type.lane), node);
  const Registers lower = body.in_layout(left, layout);
  const Registers upper = body.in_layout(right, layout);
  return body.views.define(layout, node.type.channels, [&](int i) {
    ByteMap map;
    for (int b = 0; b < span; ++b) {
      map[b] = 2 * b < span ? Pick(body.views.reg(lower, i), b + pitch)
                            : Pick(body.views.reg(upper, i), b - pitch);
    }
    return body.selector.shuffle(map, span);
  });
}

/// The neighbour `own`, which lies `offset` bytes on from `centre`.
View slid(Body& body, const Node& node, const View& centre, const View& own, int offset) {
  const int width = body.geometry.width;
  const Layout layout = body.canonical(size_of(node.type.lane), node);
  const Registers loaded = body.in_layout(own, layout);
  const Registers step = body.in_layout(centre, layout);
  return body.views.define(layout, node.type.channels, [&](int i) {
    const int first = i * width + offset;
    if (first < 0 || first > (layout.registers() - 1) * width) return body.views.reg(loaded, i);
    ByteMap map;
    for (int b = 0; b < width; ++b)
      map[b] = Pick(body.views.reg(step, (first + b) / width), (first + b) % width);
    return body.selector.shuffle(map, width);
  });
}

}  // namespace

View load(Body& body, const Node& node) {
  const Argument& array = body.program.signature.arguments[node.argument];
  const Rate rate = array.rate;
  const int pitch = array.type.size();
  const int run = node.type.size() / pitch;
  const Geometry& geometry = body.geometry;
  const std::uint32_t index = body.stream_of(node.argument, node.dx(), node.dy());
  const Stream stream = body.selector.loop().streams[index];
  const int position = node.dx() - stream.dx;
  if (std::optional<View> planes = load_structures(body, node, index, position * pitch)) return *planes;
  const auto items = static_cast<int>(rate.items_for(geometry.step));
  if ((items + run) * pitch > largest_value)
    throw Refusal{"one step reads more than " + std::to_string(largest_value) + " bytes of an array"};
  const ElementOrder order = body.views.layouts().order_of(
      [&](int e) { return (rate.is_one() ? e : e * rate.items / rate.elements) * pitch; });
  // Only the tail's copies tell taps apart. Elsewhere, two that load the same bytes share them.
  const bool is_plain = rate.is_one() && run == 1;
  const bool is_copied = body.has_tail() && !body.selector.has_masks() && is_plain;
  const auto at = [&](int distance) {
    // Taps that fall between the same two elements are phases of the same loads.
    const int first = position + distance;
    const int phase = std::max(first % (rate.spare_items() + 1), first - stream.reach);
    const int beyond = std::max(phase + run - 1 - rate.spare_items(), 0);
    return body.views.in_memory(node.type, order,
                                {.stream = index,
                                 .offset = (first - phase) * pitch,
                                 .extent = (items + beyond) * pitch,
                                 .level = Level::step,
                                 .tap = static_cast<std::uint16_t>(is_copied ? position : 0)},
                                phase * pitch);
  };
  if (geometry.neighbours == Neighbours::loaded || is_copied || !is_plain || pitch != geometry.lead_size ||
      pitch > geometry.span)
    return at(0);
  if (geometry.neighbours == Neighbours::slid) {
    const int distance = node.dx() - std::clamp(0, stream.dx, stream.dx + stream.reach);
    return distance == 0 ? at(0) : slid(body, node, at(-distance), at(0), distance * pitch);
  }
  const bool has_both_sides = position % 2 != 0 && position != stream.reach;
  return has_both_sides && 2 * pitch <= geometry.span && !body.views.layouts().is_dense(1, true)
             ? between(body, node, at(-1), at(1))
             : at(0);
}

void store_items(Body& body, Sequence& effects, std::uint32_t stream, const View& value, Items items,
                 Word address) {
  const int start = items.first * value.bytes.size();
  const int total = items.count * value.bytes.size();
  for (int offset = 0, size = body.geometry.width; offset < total; offset += size) {
    while (offset + size > total) size /= 2;
    // Under the tail's mask a store writes a span at least, so its register has to have the next bytes too.
    const bool is_masked = body.has_tail() && body.selector.has_masks();
    const int held = is_masked ? std::max(size, std::min(body.geometry.span, total - offset)) : size;
    const Reg whole = body.views.in_sequence(value, start + offset, held, items.rate);
    // Narrowing conversions leave half a register each, and two stores cost less than joining those.
    const bool may_split = size == body.geometry.width && items.rate.is_one();
    if (const auto halves = may_split ? body.selector.halves_of(whole) : std::nullopt) {
      for (const int i : {0, 1})
        effects.push_back(body.add_store(stream, offset + i * size / 2, size / 2, (*halves)[i], address));
    } else {
      effects.push_back(body.add_store(stream, offset, size, whole, address));
    }
  }
}

void store(Body& body, const ir::Effect& effect) {
  if (store_structures(body, effect)) return;
  const Rate rate = body.program.signature.arguments[effect.argument].rate;
  store_items(body, body.stores, body.stream_of(effect.argument), body.values[effect.value],
              {.count = static_cast<int>(rate.items_for(body.geometry.step)), .rate = rate});
}

}  // namespace loopsmith::vector
