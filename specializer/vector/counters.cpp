// The column, and integers that are a multiple of it plus an invariant. In the main loop each is a register
// that is counted up, so that `start + x * slope` takes one addition and no product.
#include <algorithm>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// A product that is a constant if both factors are.
Vec times(Vec a, Vec b) {
  const std::optional<std::uint64_t> x = a.selector->splat_bits(a);
  const std::optional<std::uint64_t> y = a.selector->splat_bits(b);
  return x && y ? a.like(*x * *y) : x ? b.as(a.lane) * a : a * b;
}

/// Each register of a step is so many elements further on than the first, which is `lowest`.
View continued(Body& body, const Layout& layout, Vec lowest, Vec slope) {
  const std::uint16_t* offsets = body.views.layouts().offsets(layout.order);
  const Scratch<std::uint16_t> all(offsets, offsets + body.geometry.step);
  return body.views.define(layout, 1, [&](int i) {
    const auto elements = std::ranges::find(all, i * body.geometry.width) - all.begin();
    return (lowest + times(slope, slope.like(elements))).reg;
  });
}

View count_from(Body& body, const Node& node, Vec first, Vec slope) {
  const Vec carried = body.add_carried(first, Level::row, true);
  body.counters.push_back({body.ref_of(node), first, slope, carried});
  return continued(body, body.canonical(size_of(node.type.lane), node), carried, slope);
}

/// By value, whether the effects so far may need it.
Scratch<std::uint8_t> needed_by_effects(const Body& body) {
  const Loop& loop = body.selector.loop();
  Scratch<std::uint8_t> needed(loop.insts.size());
  for (const Region& region : loop.regions) {
    for (const Region::Carried& each : region.carried) needed[each.first] = 1;
  }
  for (auto reg = static_cast<Reg>(needed.size()); reg-- > 0;) {
    if (needed[reg] == 0 && !loop[reg].is_effect() && loop[reg].kind != Inst::Kind::region) continue;
    for (const Reg source : loop[reg].sources) {
      if (source != no_reg) needed[source] = 1;
    }
  }
  return needed;
}

}  // namespace

View column(Body& body, const Node& node) {
  const Lane lane = node.type.lane;
  const Layout layout = body.canonical(size_of(lane), node);
  Selector& selector = body.selector;
  selector.loop().numbers_lanes = true;
  const int leading = body.is_main() ? selector.loop().leading : 0;
  const Vec first{&selector, body.numbered(layout, 0, [&](int e) { return leading + e; }), lane};
  if (body.is_main()) return count_from(body, node, first, first.like(1));
  const View position = body.from_word(leaf(selector, Inst::Kind::position), size_of(lane));
  return continued(body, layout, first + body.vec(body.in_layout(position, layout), 0, lane), first.like(1));
}

/// The low bits of the column are the same in every step.
std::optional<View> column_pattern(Body& body, const Node& node) {
  if (node.op != Op::bit_and || body.operand(node, 0).op != Op::column ||
      body.operand(node, 1).op != Op::constant)
    return std::nullopt;
  const std::uint64_t bits = body.operand(node, 1).payload;
  if (bits >= static_cast<std::uint64_t>(body.geometry.step)) return std::nullopt;
  const Layout layout = body.canonical(size_of(node.type.lane), node);
  body.selector.loop().numbers_lanes = true;
  const int leading = body.selector.loop().leading;
  return body.views.define(layout, 1, [&](int i) {
    return body.numbered(layout, i, [&](std::uint64_t e) { return (leading + e) & bits; });
  });
}

std::optional<View> derived_counter(Body& body, const Node& node) {
  if (body.counters.empty() || (node.op != Op::add && node.op != Op::sub && node.op != Op::mul) ||
      !is_integer(node.type.lane) || node.type.channels > 1 || node.scope != 0)
    return std::nullopt;
  const int side = body.operand(node, 0).varying ? 0 : 1;
  ir::Ref counted = node.operands[side];
  // A change of sign keeps the bits.
  if (const Node& cast = body.program[counted];
      cast.op == Op::cast && body.operand(cast, 0).type.size() == node.type.size())
    counted = cast.operands[0];
  const auto known = std::ranges::find(body.counters, counted, &Counter::node);
  if (known == body.counters.end() || body.operand(node, 1 - side).varying) return std::nullopt;

  const Lane lane = node.type.lane;
  const Vec first = known->first.as(lane);
  const Vec slope = known->slope.as(lane);
  const Vec other =
      body.vec(body.in_layout(body.view(node, 1 - side), body.canonical(size_of(lane), node)), 0, lane);
  if (node.op == Op::mul) return count_from(body, node, first * other, times(slope, other));
  return side == 0 || node.op == Op::add
             ? count_from(body, node, apply(node.op, first, other), slope)
             : count_from(body, node, other - first, times(slope, slope.like(-1)));
}

void advance_counters(Body& body) {
  if (body.counters.empty()) return;
  const Scratch<std::uint8_t> needed = needed_by_effects(body);
  Loop& loop = body.selector.loop();
  for (const auto& [node, first, slope, carried] : body.counters) {
    if (needed[carried.reg] == 0) {
      std::erase_if(loop.setup, [&, unused = carried.reg](Reg reg) { return loop[reg].id == unused; });
      continue;
    }
    const Vec next = carried + times(slope, slope.like(body.geometry.step));
    body.assignments.push_back(body.add_assignment(carried.reg, next.reg));
  }
}

}  // namespace loopsmith::vector
