#include "specializer/vector/locating.hpp"

#include <algorithm>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

constexpr std::uint64_t nowhere = ~std::uint64_t{0};

}  // namespace

void Locator::add_step(Body& body) {
  Selector& selector = body.selector;
  const Lane word = integer_lane(size_of(lane_), false);
  const Layout layout = body.views.layouts().canonical(size_of(lane_), 1, true);
  const Registers keys = body.views.in_layout(body.values[effect_.value], layout);
  const Registers positions = body.views.in_layout(body.values[effect_.other], layout);
  const int count = std::min(layout.registers(), body.geometry.accumulators);
  // A float key starts as NaN, which any number replaces, even an infinity.
  const Vec first = selector.splat(lane_, is_float(lane_) ? nowhere : ir::identity_of(effect_.op, lane_));
  while (std::ssize(best_) < count)
    best_.push_back({body.add_carried(first), body.add_carried(selector.splat(word, nowhere))});

  for (const bool in_tail : {false, true}) {
    if (in_tail && !body.has_tail()) break;
    Scratch<Best> next(best_.begin(), best_.begin() + count);
    for (int i = 0; i < layout.registers(); ++i) {
      auto& [best, position] = next[i % count];
      const Vec key = body.vec(keys, i, lane_);
      Vec replaces = !is_float(lane_)
                         ? is_better(key, best)
                         : apply(Op::and_not,
                                 effect_.op == Op::min ? apply(Op::le, best, key) : apply(Op::le, key, best),
                                 apply(Op::eq, key, key));
      const bool is_partial = in_tail || body.is_single();
      if (is_partial) replaces = replaces & valid_lanes(body, layout, i).as(lane_);
      // An extreme does not wait for the comparison, and so keeps it out of the chain from key to key.
      const bool takes_extreme = !is_partial && is_integer(lane_) && selector.has(effect_.op, lane_);
      best = takes_extreme ? apply(effect_.op, best, key) : select(replaces, key, best);
      position = select(replaces, body.vec(positions, i, word), position);
    }
    Sequence& assignments = in_tail ? body.tail_assignments : body.assignments;
    for (int i = 0; i < count; ++i) {
      assignments.push_back(body.add_assignment(best_[i].key.reg, next[i].key.reg));
      assignments.push_back(body.add_assignment(best_[i].position.reg, next[i].position.reg));
    }
  }
  if (body.is_main()) conclude(body);
}

Locator::Best Locator::better_of(const Best& a, const Best& b) const {
  const Vec takes_a = is_better(a.key, b.key).as(a.position.lane) |
                      (apply(Op::eq, a.key, b.key).as(a.position.lane) & (a.position < b.position));
  return {select(takes_a, a.key, b.key), select(takes_a, a.position, b.position)};
}

void Locator::conclude(Body& body) const {
  Selector& selector = body.selector;
  std::optional<Best> all;
  for (Best each : best_) {
    if (is_float(lane_))
      each.key = select(apply(Op::eq, each.key, each.key), each.key,
                        each.key.like(ir::identity_of(effect_.op, lane_)));
    all = all ? better_of(*all, each) : each;
  }
  for (int half = selector.width() / 2; half >= size_of(lane_); half /= 2)
    all = better_of(*all, {upper_half(all->key, half), upper_half(all->position, half)});
  Vec position = all->position;
  // No integer key beats the identity, so if all are that, the first element is the answer.
  if (!is_float(lane_)) {
    const Vec unbeaten = apply(Op::eq, all->key, all->key.like(ir::identity_of(effect_.op, lane_)));
    position = apply(Op::and_not, unbeaten.as(position.lane) & if_any_element(body, position.lane), position);
  }
  body.add_result(effect_, position.size(), position.reg);
}

}  // namespace loopsmith::vector
