#include "specializer/vector/scanner.hpp"

#include <algorithm>
#include <array>

#include "specializer/ir/evaluate.hpp"
#include "specializer/vector/elements.hpp"

namespace loopsmith::vector {
namespace {

bool is_invariant(const Map& map) {
  const auto is_fixed = [](Vec x) { return (*x.selector)[x.reg].level != Level::step; };
  return is_fixed(map.term) && (!map.factor || is_fixed(*map.factor));
}

Vec multiply_add(Vec a, Vec b, Vec c) {
  Selector& selector = *a.selector;
  const bool fuses = is_float(a.lane) && selector.has(Op::fma, a.lane) && selector.bytes_of(a.reg) == nullptr;
  return fuses ? selector.apply(Op::fma, a, b, c) : folded(Op::add, folded(Op::mul, a, b), c);
}

}  // namespace

/// The powers of a baked factor are worked out here, so that a call need not.
Vec folded(Op op, Vec a, Vec b) {
  Selector& selector = *a.selector;
  if (selector.bytes_of(a.reg) == nullptr || selector.bytes_of(b.reg) == nullptr) return apply(op, a, b);
  alignas(widest_register) const Bytes first = *selector.bytes_of(a.reg);
  alignas(widest_register) const Bytes second = *selector.bytes_of(b.reg);
  alignas(widest_register) Bytes result{};
  const std::array<const void*, 2> operands{first.data(), second.data()};
  ir::evaluator_of(op, a.lane)({.op = op, .type = a.lane}, result.data(), operands.data(),
                               selector.width() / a.size());
  return {&selector, selector.constant(result, selector.bank_for(a.lane)), a.lane};
}

/// A register whose element e is `source(e)`, or zero.
template <class Function>
Vec Scanner::moved(Function source) const {
  const Reg reg = rearranged(*before_.selector, type_, 0, count_, [&](int e, int b) {
    const Source from = source(e);
    return from ? Pick(from->first.reg, from->second * pitch() + b) : Pick::zero();
  });
  return {before_.selector, reg, type_.lane};
}

Vec Scanner::last_of(Vec x) const {
  return {x.selector, repeated(*x.selector, type_, 0, {{x.reg}, pitch(), x.selector->width()}, count_ - 1),
          x.lane};
}

Vec Scanner::shifted(Vec x, Vec earlier) const {
  return moved([&](int e) { return e > 0 ? std::pair(x, e - 1) : std::pair(earlier, count_ - 1); });
}

Vec Scanner::applied(const Map& map, Vec state) const {
  if (!map.factor) return folded(op_, map.term, state);
  if (multiplies_) return multiply_add(state, *map.factor, map.term);
  if (ir::identity_of(op_, type_.lane) != 0 && is_integer(type_.lane))
    return select(*map.factor, apply(op_, map.term, state), map.term);
  return apply(op_, map.term, (state.as_unsigned() & map.factor->as_unsigned()).as(type_.lane));
}

Map Scanner::composed(const Map& map, const Map& earlier) const {
  const Vec term = applied(map, earlier.term);
  if (!map.factor || !earlier.factor) return {term};
  return {term, multiplies_ ? folded(Op::mul, *map.factor, *earlier.factor)
                            : (map.factor->as_unsigned() & earlier.factor->as_unsigned()).as(type_.lane)};
}

/// Scans each `group` elements by themselves. In each round, the last element of a run goes to the run after
/// it. Short runs are moved on whole instead, which takes only a shift.
Map Scanner::scan_groups(Map map, int group) const {
  for (int distance = 1; distance < group; distance *= 2) {
    const bool shifts = distance < per_span() && pitch() < 4;
    // An element that nothing reaches in this round takes its own of `neutral`, or zero.
    const auto from_earlier = [&](Vec x, std::optional<Vec> neutral) {
      return moved([&](int e) {
        const bool has_source = shifts ? e % per_span() >= distance : (e & distance) != 0;
        const int source = shifts ? e - distance : (e & -distance) - 1;
        return has_source ? Source({x, source}) : neutral ? Source({*neutral, e}) : std::nullopt;
      });
    };
    const bool is_idempotent = op_ != Op::add && op_ != Op::bit_xor;
    Map earlier{from_earlier(map.term, is_idempotent ? std::optional(map.term) : std::nullopt)};
    if (map.factor)
      earlier.factor =
          from_earlier(*map.factor, multiplies_ ? before_.like(ir::one_of(type_.lane)) : map.factor);
    map = composed(map, earlier);
  }
  return map;
}

Scratch<Vec> Scanner::scan(const Scratch<Map>& maps) {
  // A longer product of floats would overflow sooner.
  const bool is_hoisted = std::ranges::all_of(maps, is_invariant) && !(multiplies_ && is_float(type_.lane));
  // Sliding would round floats differently in each lane.
  if (maps.size() > 1 && is_integer(type_.lane) && !maps[0].factor && !is_hoisted) {
    if (count_ == 2 * per_span()) return scan_by_sliding(maps, per_span());
    if (count_ > per_span() && pitch() >= 4) return scan_by_sliding(maps, 1);
  }
  Scratch<Vec> states;
  std::optional<Map> total;
  for (const Map& each : maps) {
    // Maps that are the same in every step are composed once, and then no register waits for another.
    const Map local = total ? composed(scan_groups(each, count_), *total) : scan_groups(each, count_);
    states.push_back(applied(local, before_));
    total = {last_of(local.term), local.factor ? std::optional(last_of(*local.factor)) : std::nullopt};
    // From the register's own total, so that only this waits for the register before.
    if (!is_hoisted || states.size() == maps.size()) before_ = applied(*std::exchange(total, {}), before_);
  }
  return states;
}

/// Each `group` of elements takes in, by doubling, a window of one register's worth that lies before it; a
/// single element is the last of its own window. All that comes before the window is then in the same lane
/// of the register before.
Scratch<Vec> Scanner::scan_by_sliding(const Scratch<Map>& maps, int group) {
  Scratch<Vec> values;
  Scratch<Vec> windows;
  for (const Map& map : maps) {
    const Vec each = values.emplace_back(scan_groups(map, group).term);
    windows.push_back(moved([&](int e) { return std::pair(each, e | (group - 1)); }));
  }
  // The window of a further register, with nothing in it, gives the total sooner than the last result does.
  const Vec nothing = before_.like(ir::identity_of(op_, type_.lane));
  if (group > 1) windows.push_back(nothing);
  for (int distance = group, lag = group > 1 ? group : 0; distance < count_; distance *= 2, lag = 0) {
    Vec previous = nothing;
    for (Vec& each : windows) {
      const auto later_by = [&](int by) {
        return moved([&](int e) { return std::pair(e < by ? previous : each, (e - by + count_) % count_); });
      };
      const Vec later = later_by(lag);
      previous = std::exchange(each, apply(op_, later, later_by(lag + distance)));
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    before_ = apply(op_, windows[i], before_);
    values[i] = group > 1 ? apply(op_, values[i], before_) : before_;
  }
  before_ = group > 1 ? apply(op_, windows.back(), before_) : last_of(before_);
  return values;
}

/// One round of Brent and Kung's scan: neighbours are added, and only half as many registers scanned.
Scratch<Vec> Scanner::scan_in_pairs(const Scratch<Map>& maps) {
  Scratch<Map> pairs;
  for (std::size_t i = 0; i < maps.size(); i += 2) pairs.push_back({maps[i].term + maps[i + 1].term});
  Scratch<Vec> sums;
  for (const Vec through_odd : scan(pairs)) {
    sums.push_back(through_odd - maps[sums.size() + 1].term);
    sums.push_back(through_odd);
  }
  return sums;
}

}  // namespace loopsmith::vector
