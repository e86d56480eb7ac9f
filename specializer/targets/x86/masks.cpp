// A mask has lanes as wide as what was compared, and has to match the lanes that it selects between.
#include "specializer/targets/x86/lowering.hpp"

namespace loopsmith::x86 {

View Lowering::mask_view(ir::Ref ref, int size, int depth) {
  const View& own = values_[ref];
  const Node& node = (*program_)[ref];
  // Widening a mask register takes a detour through a vector, so comparing again in wider lanes is cheaper.
  constexpr int deepest = 3;
  if (own.lane_size >= size || !selector_.has_mask_registers() || !node.varying || depth > deepest ||
      info(node.op).kind != OpInfo::Kind::lanewise || is_float(operand(node, 0).type.lane)) {
    return own.as_mask_of(size);
  }
  const Lane from = operand(node, 0).type.lane;
  if (from != Lane::boolean && operand(node, 0).varying && operand(node, 1).varying)
    return own.as_mask_of(size);
  const Layout layout = canonical(size, node);
  const auto widened = [&](int i) {
    return in_layout(from == Lane::boolean ? mask_view(node.operands[i], size, depth + 1)
                                           : extended(node.operands[i], size),
                     layout);
  };
  const Registers a = widened(0);
  const Registers b = widened(1);
  const Lane lane = integer_lane(size, true);
  return views_.define(layout, node.type.channels,
                       [&](int i) { return apply(node.op, vec(a, i, lane), vec(b, i, lane)).reg; });
}

/// The channels that share an element's place in a register are selected together, by the mask as it is.
std::optional<View> Lowering::select_elements(const Node& node) {
  if (node.op != Op::select || operand(node, 0).op != Op::swizzle || !operand(node, 0).varying)
    return std::nullopt;
  const ir::Ref mask = operand(node, 0).operands[0];
  const Layout layout = canonical(size_of(node.type.lane), node);
  const int size = std::min(power_at_least(node.type.size()) / layout.groups, 8);
  const Layout whole = views_.layouts().canonical(size, 1, true);
  if (values_[mask].channels > 1 || layout.order != whole.order || layout.repeats != whole.repeats)
    return std::nullopt;

  const Registers masks = in_layout(mask_view(mask, size), whole);
  const Registers then = views_.in_layout(view(node, 1), layout);
  const Registers otherwise = views_.in_layout(view(node, 2), layout);
  const Lane lane = integer_lane(size, false);
  const View made = views_.define(layout, node.type.channels, [&](int i) {
    return select(vec(masks, i % layout.per_group, lane), vec(then, i, lane), vec(otherwise, i, lane)).reg;
  });
  note_zeros(node, made);
  return made;
}

}  // namespace loopsmith::x86
