// A mask has lanes as wide as what was compared, and has to match the lanes that it selects between.
#include <algorithm>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// Whether doing the operation that made a mask again, in lanes of `size`, is cheaper than widening the mask.
bool is_better_repeated(Body& body, const Node& node, const View& own, int size) {
  const bool compares = body.operand(node, 0).type.lane != Lane::boolean;
  const auto is_at_hand = [&](ir::Ref operand) {
    return !body.program[operand].varying || (body.analysis.extended_sizes[operand] & size) != 0;
  };
  if (compares && std::ranges::all_of(node.inputs(), is_at_hand)) return true;
  if (body.geometry.is_dense || (compares && body.operand(node, 0).varying && body.operand(node, 1).varying))
    return false;
  // Widening a mask register takes a detour through a vector, unless its lanes are in order. A field that was
  // compared where it lies in its word would have to be packed first.
  const std::optional<Layout> in_place = body.views.sparse_layout(own);
  return body.selector.has_masks() ||
         (in_place && in_place->registers() >= body.canonical(size, node).registers());
}

}  // namespace

View mask_view(Body& body, ir::Ref ref, int size, int depth) {
  const View& own = body.values[ref];
  const Node& node = body.program[ref];
  constexpr int deepest = 3;
  if (own.lane_size >= size || !node.varying || depth > deepest ||
      info(node.op).kind != OpInfo::Kind::lanewise || is_float(body.operand(node, 0).type.lane) ||
      !is_better_repeated(body, node, own, size))
    return own.as_mask_of(size);
  const Lane from = body.operand(node, 0).type.lane;
  const Layout layout = body.canonical(size, node);
  const auto widened = [&](int i) {
    return body.in_layout(from == Lane::boolean ? mask_view(body, node.operands[i], size, depth + 1)
                                                : extended(body, node.operands[i], size),
                          layout);
  };
  const Registers a = widened(0);
  const Registers b = widened(1);
  const Lane lane = integer_lane(size, true);
  return body.views.define(layout, node.type.channels, [&](int i) {
    return apply(node.op, body.vec(a, i, lane), body.vec(b, i, lane)).reg;
  });
}

/// A mask of one channel selects all the channels that lie side by side in a register, as one wide lane.
std::optional<View> select_elements(Body& body, const Node& node) {
  if (node.op != Op::select || body.operand(node, 0).op != Op::swizzle || !body.operand(node, 0).varying)
    return std::nullopt;
  const ir::Ref mask = body.operand(node, 0).operands[0];
  const Layout layout = body.canonical(size_of(node.type.lane), node);
  if (node.type.size() > 8 && body.views.layouts().is_dense(node.type.channels, true)) return std::nullopt;
  const int size = std::min(power_at_least(node.type.size()) / layout.groups, 8);
  const Layout whole = body.views.layouts().canonical(size, 1, true);
  if (body.values[mask].channels > 1 || layout.order != whole.order || layout.repeats != whole.repeats)
    return std::nullopt;

  const Registers masks = body.in_layout(mask_view(body, mask, size), whole);
  const Registers then = body.views.in_layout(body.view(node, 1), layout);
  const Registers otherwise = body.views.in_layout(body.view(node, 2), layout);
  const Lane lane = integer_lane(size, false);
  const View made = body.views.define(layout, node.type.channels, [&](int i) {
    return select(body.vec(masks, i % layout.per_group, lane), body.vec(then, i, lane),
                  body.vec(otherwise, i, lane))
        .reg;
  });
  return body.with_known_zeros(node, made);
}

}  // namespace loopsmith::vector
