#include "specializer/vector/control.hpp"

#include <algorithm>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

using Kind = Inst::Kind;

/// What the cost model assumes of a count that is given with each call, and of how often a guard's part runs.
constexpr double typical_passes = 32;
constexpr double guard_passes = 0.25;

Reg add_carried(Selector& selector, Region& region, Bank bank, Reg first, std::size_t inner_loop) {
  const Reg value = selector.add({.kind = Kind::carried,
                                  .bank = bank,
                                  .id = static_cast<std::uint32_t>(selector.loop().insts.size()),
                                  .level = Level::step,
                                  .inner_loop = static_cast<std::uint16_t>(inner_loop)});
  region.carried.push_back(
      {.value = value, .first = bank == Bank::general ? first : selector.in_bank(bank, first)});
  return value;
}

/// Adds the instruction that runs a region, and those that take its results.
void add_region(Selector& selector, std::size_t index, Reg control, std::size_t inner_loop) {
  Region& region = selector.loop().regions[index];
  region.inst = selector.add({.kind = Kind::region,
                              .sources = {no_reg, no_reg, control, no_reg},
                              .id = static_cast<std::uint32_t>(index),
                              .level = Level::step,
                              .inner_loop = static_cast<std::uint16_t>(inner_loop)});
  for (Region::Carried& each : region.carried) {
    each.result = selector.add({.kind = Kind::result,
                                .bank = selector[each.value].bank,
                                .sources = {no_reg, region.inst, no_reg, no_reg},
                                .id = each.value});
  }
}

std::size_t new_region(Loop& loop, bool is_guard, double passes) {
  if (loop.regions.size() == UINT16_MAX) throw Refusal{"it has too many inner loops and guards"};
  loop.regions.push_back({.is_guard = is_guard, .passes = passes});
  return loop.regions.size() - 1;
}

/// The lane that a value is held in: masks and halves as integers.
Lane lane_of(const Node& node) {
  if (node.type.lane == Lane::boolean) return integer_lane(node.mask_size(), false);
  return node.type.lane == Lane::f16 ? Lane::u16 : node.type.lane;
}

}  // namespace

void InnerLoops::open(const Node& counter) {
  Selector& selector = body_->selector;
  const Node& count = body_->operand(counter, 0);
  const std::size_t index = new_region(
      selector.loop(), false, count.op == Op::constant ? static_cast<double>(count.payload) : typical_passes);
  body_->loops[counter.scope] = index;
  add_carried(selector, region_of(counter.scope), Bank::general, number(selector, 0).reg, index + 1);
}

View InnerLoops::carry(const Node& node) {
  Body& body = *body_;
  const Layout layout = body.canonical(size_of(node.type.lane), node);
  const Registers first = body.views.in_layout(body.view(node, 0), layout);
  Region& region = region_of(node.scope);
  first_carried_[body.ref_of(node)] = region.carried.size();
  return body.views.define(layout, node.type.channels, [&](int i) {
    return add_carried(body.selector, region, body.selector.bank_for(node.type.lane),
                       body.views.reg(first, i), body.loops.at(node.scope) + 1);
  });
}

void InnerLoops::close(const Node& counter) {
  Body& body = *body_;
  const Word count = word_of(body, counter.operands[0]);
  const Word index = body.counter_of(counter.scope);
  region_of(counter.scope).carried[0].assignment = body.add_assignment(index.reg, (index + 1).reg);
  const int outer = body.operand(counter, 1).scope;
  add_region(body.selector, body.loops.at(counter.scope), count.reg,
             outer == 0 ? 0 : body.loops.at(outer) + 1);
}

View InnerLoops::lower(const Node& node) {
  Body& body = *body_;
  if (node.op == Op::counter) {
    open(node);
    return body.from_word(body.counter_of(node.scope), 4);
  }
  if (node.op == Op::carry) return carry(node);

  const Node& accumulator = body.operand(node, 0);
  const Layout layout = body.canonical(size_of(accumulator.type.lane), accumulator);
  const auto carried = [&](int i) -> Region::Carried& {
    return region_of(accumulator.scope).carried[first_carried_.at(node.operands[0]) + i];
  };
  if (node.op == Op::yield) {
    const Registers next = body.views.in_layout(body.view(node, 1), layout);
    for (int i = 0; i < layout.registers(); ++i)
      carried(i).assignment = body.add_assignment(carried(i).value, body.views.reg(next, i));
    return {};
  }
  if (region_of(accumulator.scope).inst == no_reg) close(body.operand(accumulator, 1));
  return body.views.define(layout, node.type.channels, [&](int i) { return carried(i).result; });
}

/// A mask that is repeated across channels counts as the one that it repeats.
ir::Ref Guards::mask_of(ir::Ref guard) const {
  const ir::Ref mask = body_->program[guard].operands[0];
  const Node& node = body_->program[mask];
  return node.op == Op::swizzle ? node.operands[0] : mask;
}

/// Some lane is below a constant if the least one is.
bool Guards::tests_least(ir::Ref mask) const {
  const Node& test = body_->program[mask];
  if (test.op != Op::lt) return false;
  const Node& limit = body_->operand(test, 1);
  return limit.op == Op::constant && is_integer(limit.type.lane) &&
         body_->selector.has(Op::min, limit.type.lane);
}

/// The slow way of a speculation is right for every lane, so one test can do for several.
bool Guards::share_region(ir::Ref a, ir::Ref b) const {
  const ir::Program& program = body_->program;
  // A region cannot be both inside a loop and outside it.
  if (program[a].scope != program[b].scope) return false;
  const auto can_merge = [&](ir::Ref guard) {
    return program[guard].payload == Node::speculation && program[guard].varying &&
           tests_least(mask_of(guard));
  };
  return mask_of(a) == mask_of(b) || (can_merge(a) && can_merge(b) && !body_->is_single() &&
                                      program[mask_of(a)].operands[1] == program[mask_of(b)].operands[1]);
}

std::optional<Reg> Guards::any_lane_of(std::span<const ir::Ref> masks) {
  Body& body = *body_;
  const Node& first = body.program[masks[0]];
  const int size = body.values[masks[0]].lane_size;
  const bool takes_least = tests_least(masks[0]);
  Lane lane = takes_least ? body.operand(first, 1).type.lane : integer_lane(size, false);
  std::uint64_t bound = takes_least ? body.operand(first, 1).payload : 0;
  // The lowest quadword has the lowest dword in its upper half, and the extremes of dwords are quicker. If
  // another has one too, the region only runs in vain.
  if (lane == Lane::i64 && bound == ir::top_bit(lane) + 1) {
    lane = Lane::i32;
    bound = ir::top_bit(lane) + 1;
  }
  Scratch<Vec> parts;
  for (const ir::Ref mask : masks) {
    const Node& test = body.program[mask];
    const Layout layout = body.canonical(size, test);
    const Registers all = body.views.in_layout(takes_least ? body.view(test, 0) : body.values[mask], layout);
    for (int i = 0; i < layout.registers(); ++i) parts.push_back(body.vec(all, i, lane));
  }
  Vec any = parts[0];
  for (const Vec part : std::span(parts).subspan(1))
    any = takes_least ? apply(Op::min, any, part) : body.selector.either(any, part);
  if (takes_least) any = any < any.like(bound);
  if (body.is_single() && first.varying) any = any & body.lowest_bytes(size * body.values[masks[0]].channels);
  return body.selector.condition(any);
}

void Guards::lower_group(ir::Ref guard) {
  Body& body = *body_;
  Selector& selector = body.selector;
  const auto joins = [&](ir::Ref ref) { return share_region(ref, guard); };
  struct Choice {
    Vec mask;
    Vec costly;
    Vec otherwise;
  };
  Scratch<ir::Ref> group;
  Scratch<ir::Ref> masks;
  Scratch<Choice> choices;
  std::uint16_t inner_loop = 0;
  for (const ir::Ref ref : waiting_) {
    if (!joins(ref)) continue;
    selector.set_origin(group.emplace_back(ref));
    if (std::ranges::count(masks, mask_of(ref)) == 0) masks.push_back(mask_of(ref));
    const Node& node = body.program[ref];
    const Lane lane = lane_of(node);
    const Layout layout = body.canonical(size_of(lane), node);
    std::array<Registers, 3> in{};
    for (int i = 0; i < 3; ++i) {
      const bool is_mask = body.operand(node, i).type.lane == Lane::boolean;
      in[i] = body.in_layout(is_mask ? mask_view(body, node.operands[i], size_of(lane)) : body.view(node, i),
                             layout);
    }
    for (int i = 0; i < layout.registers(); ++i) {
      choices.push_back({body.vec(in[0], i, lane), body.vec(in[1], i, lane), body.vec(in[2], i, lane)});
      for (const Registers each : in)
        inner_loop = std::max(inner_loop, selector[body.views.reg(each, i)].inner_loop);
    }
  }
  std::erase_if(waiting_, joins);

  const bool is_in_step = std::ranges::all_of(group, [&](ir::Ref ref) { return body.program[ref].varying; });
  const std::optional<Reg> any = is_in_step ? any_lane_of(masks) : std::nullopt;
  const bool is_speculation =
      std::ranges::all_of(group, [&](ir::Ref ref) { return body.program[ref].payload == Node::speculation; });
  const std::size_t index = any ? new_region(selector.loop(), true, is_speculation ? 0 : guard_passes) : 0;
  if (any) {
    Region& region = selector.loop().regions[index];
    inner_loop = std::max(inner_loop, selector[*any].inner_loop);
    for (const auto& [lanes, costly, otherwise] : choices) {
      const Reg kept =
          add_carried(selector, region, selector.bank_for(costly.lane), otherwise.reg, inner_loop);
      region.carried.back().assignment = body.add_assignment(
          kept, (is_speculation ? costly : select(lanes, costly, {&selector, kept, costly.lane})).reg);
    }
    add_region(selector, index, *any, inner_loop);
  }
  std::size_t next = 0;
  for (const ir::Ref ref : group) {
    const Node& node = body.program[ref];
    body.values[ref] =
        body.views.define(body.canonical(size_of(lane_of(node)), node), node.type.channels, [&](int) {
          const auto& [lanes, costly, otherwise] = choices[next++];
          return any ? selector.loop().regions[index].carried[next - 1].result
                     : select(lanes, costly, otherwise).reg;
        });
  }
}

void Guards::lower_before(const Node& user) {
  if (waiting_.empty()) return;
  for (const ir::Ref input : user.inputs()) {
    if (std::ranges::count(waiting_, input) != 0) lower_group(input);
  }
}

void Guards::lower_all() {
  while (!waiting_.empty()) lower_group(waiting_.front());
}

}  // namespace loopsmith::vector
