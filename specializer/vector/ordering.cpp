#include "specializer/vector/ordering.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "specializer/vector/cost.hpp"

namespace loopsmith::vector {
namespace {

using Kind = Inst::Kind;

bool is_load(const Loop& loop, Reg reg) { return loop.is_in_step(reg) && loop[reg].kind == Kind::load; }
bool is_computed(const Loop& loop, Reg reg) { return loop.is_in_step(reg) && loop[reg].kind != Kind::load; }

/// Calls `visit` once for each source that changes from step to step.
template <class Visit>
void for_each_source(const Loop& loop, Reg reg, Visit visit) {
  const std::span<const Reg> sources = loop.sources_of(reg);
  for (auto each = sources.begin(); each != sources.end(); ++each) {
    if (*each != no_reg && loop[*each].level == Level::step &&
        std::find(sources.begin(), each, *each) == each)
      visit(*each);
  }
}

/// For each store among `effects` and each load that is `used`, the access that can be one instruction with
/// it.
Scratch<Reg> partners_of(const Loop& loop, const Scratch<std::uint32_t>& used, const Sequence& effects) {
  Scratch<Reg> partners(loop.insts.size(), no_reg);
  if (!loop.machine.pairs_accesses) return partners;
  Sequence accesses;
  for (Reg reg = 0; reg < used.size(); ++reg) {
    if (used[reg] != 0 && is_load(loop, reg)) accesses.push_back(reg);
  }
  std::ranges::copy_if(effects, std::back_inserter(accesses),
                       [&](Reg reg) { return loop[reg].kind == Kind::store; });
  const int width = loop.machine.width;
  std::erase_if(accesses,
                [&](Reg reg) { return loop[reg].size != width || loop[reg].immediate % width != 0; });
  const auto place = [&](Reg reg, int further = 0) {
    return std::tuple(loop[reg].kind, loop[reg].id, loop[reg].immediate + further);
  };
  std::ranges::sort(accesses, {}, place);
  for (std::size_t i = 1; i < accesses.size(); ++i) {
    if (partners[accesses[i - 1]] != no_reg || place(accesses[i - 1], width) != place(accesses[i])) continue;
    partners[accesses[i - 1]] = accesses[i];
    partners[accesses[i]] = accesses[i - 1];
  }
  return partners;
}

/// The instructions of a body while they are put into a new order.
class Progress {
 public:
  Progress(const Loop& loop, const Sequence& all)
      : loop_(&loop),
        first_user_(loop.insts.size() + 1),
        unmet_(loop.insts.size()),
        pending_(loop.insts.size()) {
    for (const Reg reg : all) {
      for_each_source(loop, reg, [&](Reg source) {
        ++pending_[source];
        unmet_[reg] += is_computed(loop, source) ? 1 : 0;
      });
    }
    std::inclusive_scan(pending_.begin(), pending_.end(), first_user_.begin());
    users_.resize(first_user_.back() = first_user_[pending_.size() - 1]);
    for (const Reg reg : all)
      for_each_source(loop, reg, [&](Reg source) { users_[--first_user_[source]] = reg; });
    order.reserve(all.size());
  }

  [[nodiscard]] std::span<const Reg> users(Reg reg) const {
    return std::span(users_).subspan(first_user_[reg], first_user_[reg + 1] - first_user_[reg]);
  }
  [[nodiscard]] bool is_ready(Reg reg) const { return unmet_[reg] == 0; }
  [[nodiscard]] int pending_uses(Reg reg) const { return pending_[reg]; }

  void take(Reg reg) {
    order.push_back(reg);
    unmet_[reg] = -1;
    for (const Reg user : users(reg)) --unmet_[user];
    for_each_source(*loop_, reg, [&](Reg source) { --pending_[source]; });
  }

  /// How many more registers are in use after an instruction than before.
  [[nodiscard]] int growth(Reg reg) const {
    int more = 1;
    for_each_source(*loop_, reg, [&](Reg source) {
      if (is_load(*loop_, source) && pending_[source] == std::ssize(users(source))) ++more;
      if (pending_[source] == 1) --more;
    });
    return more;
  }

  Sequence order;

 private:
  const Loop* loop_;
  Scratch<int> first_user_;
  Sequence users_;
  Scratch<int> unmet_;    // Operands that are not yet computed; negative once the instruction is taken.
  Scratch<int> pending_;  // Users that are not yet taken.
};

/// `base`, except that whatever needs no further register goes as soon as it can, which shortens live ranges.
Sequence releasing_early(const Loop& loop, const Sequence& base) {
  constexpr std::size_t most_examined = 16;  // Of a value's users, to keep the time linear.
  Progress progress(loop, base);
  Sequence freed;
  const auto take = [&](Reg reg) {
    progress.take(reg);
    const auto examine = [&](Reg value) {
      const std::span<const Reg> users = progress.users(value);
      if (users.size() <= most_examined) freed.insert(freed.end(), users.begin(), users.end());
    };
    examine(reg);
    for_each_source(loop, reg, examine);
  };
  for (const Reg next : base) {
    if (progress.is_ready(next)) take(next);
    while (!freed.empty()) {
      const Reg reg = freed.back();
      freed.pop_back();
      if (progress.is_ready(reg) && progress.growth(reg) <= 0) take(reg);
    }
  }
  return std::move(progress.order);
}

/// For each instruction of `order`, how many computed values are live after it.
Scratch<PerBank<int>> live_values(const Loop& loop, const Sequence& order) {
  Scratch<PerBank<int>> live(order.size());
  Scratch<std::uint8_t> is_live(loop.insts.size());
  PerBank<int> count{};
  for (std::size_t position = order.size(); position-- > 0;) {
    const Reg reg = order[position];
    live[position] = count;
    is_live[reg] != 0 ? --count[loop[reg].bank] : ++live[position][loop[reg].bank];
    for_each_source(loop, reg, [&](Reg source) {
      if (is_computed(loop, source) && std::exchange(is_live[source], 1) == 0) ++count[loop[source].bank];
    });
  }
  return live;
}

void raise(PerBank<int>& most, const PerBank<int>& counts) {
  for (std::size_t i = 0; i < bank_count; ++i) most.data()[i] = std::max(most.data()[i], counts.data()[i]);
}

/// Whether the load may read bytes that the store writes, because an output may be the same array as an
/// input.
bool may_overwrite(const Loop& loop, const Inst& store, const Inst& load) {
  const Stream& written = loop.streams[store.id];
  if (load.kind == Kind::region) return true;
  const Stream& read = loop.streams[load.id];
  const int distance = load.immediate - store.immediate + (read.dx - written.dx) * read.alias_size;
  const bool is_addressed = store.sources[Inst::a] != no_reg || load.sources[Inst::a] != no_reg;
  // Under the tail's mask, a store writes a span at least.
  const int size = std::max<int>(store.size, loop.machine.has_masks() ? loop.machine.span() : 0);
  return written.alias_size == read.alias_size &&
         (is_addressed || (distance < size && -distance < load.size));
}

}  // namespace

Sequence in_source_order(const Loop& loop, const Sequence& effects) {
  Sequence order;
  if (effects.empty()) return order;
  Scratch<std::uint8_t> is_needed(std::ranges::max(effects) + 1);
  order.reserve(is_needed.size());
  for (const Reg effect : effects) is_needed[effect] = 1;
  for (auto reg = static_cast<Reg>(is_needed.size()); reg-- > 0;) {
    if (is_needed[reg] == 0) continue;
    if (!loop[reg].is_effect()) order.push_back(reg);
    for (const Reg source : loop.sources_of(reg)) {
      if (is_computed(loop, source)) is_needed[source] = 1;
    }
  }
  std::ranges::reverse(order);
  return order;
}

Sequence depth_first(const Loop& loop, const Sequence& source_order, const Sequence& effects) {
  Scratch<std::uint32_t> depth(loop.insts.size());  // Zero for what is not computed, or has been visited.
  for (const Reg reg : source_order) {
    for_each_source(loop, reg, [&](Reg source) { depth[reg] = std::max(depth[reg], depth[source]); });
    ++depth[reg];
  }
  Sequence order;
  order.reserve(source_order.size());
  Sequence path;
  for (const Reg effect : effects) {
    for (path.push_back(effect); !path.empty();) {
      Reg deepest = effect;
      for_each_source(loop, path.back(),
                      [&](Reg source) { deepest = depth[source] > depth[deepest] ? source : deepest; });
      if (deepest != effect) {
        depth[deepest] = 0;
        path.push_back(deepest);
      } else {
        if (path.back() != effect) order.push_back(path.back());
        path.pop_back();
      }
    }
  }
  return releasing_early(loop, order);
}

Sequence in_lockstep(const Loop& loop, const Sequence& source_order, const Sequence& apart) {
  Scratch<std::uint32_t> by_node;
  for (auto position = static_cast<std::uint32_t>(apart.size()); position-- > 0;) {
    const ir::Ref node = loop[apart[position]].origin;
    by_node.resize(std::max<std::size_t>(by_node.size(), node + 1));
    by_node[node] = position;
  }
  Scratch<std::uint32_t> rank(loop.insts.size());
  for (const Reg reg : source_order) {
    rank[reg] = by_node[loop[reg].origin];
    for_each_source(loop, reg, [&](Reg source) { rank[reg] = std::max(rank[reg], rank[source]); });
  }
  Sequence order = source_order;
  std::ranges::sort(order, {}, [&](Reg reg) { return std::pair(rank[reg], reg); });
  return order;
}

Sequence hiding_latency(const Loop& loop, const Sequence& base, const PerBank<int>& room, double pace) {
  constexpr std::size_t horizon = 96;  // How far ahead it looks, to keep the time linear.
  struct State {
    std::size_t position = 0;
    int height = 0;    // Cycles from its start to the end of the longest chain that waits for it.
    double start = 0;  // When its operands are there.
  };
  Progress progress(loop, base);
  Scratch<State> states(loop.insts.size());
  Sequence ready;  // In the order of `base`, last first.
  for (std::size_t position = base.size(); position-- > 0;) {
    const Reg reg = base[position];
    int after = 0;
    for (const Reg user : progress.users(reg)) after = std::max(after, states[user].height);
    states[reg] = {position, after + latency_of(loop, loop[reg])};
    if (progress.is_ready(reg)) ready.push_back(reg);
  }

  const Scratch<PerBank<int>> live = live_values(loop, base);
  PerBank<int> peak{};
  for (const PerBank<int>& counts : live) raise(peak, counts);

  Sequence early;  // The live values that `base` would not have computed yet.
  for (double now = 0; !ready.empty(); now += pace) {
    const std::size_t front = states[ready.back()].position;
    std::erase_if(early,
                  [&](Reg reg) { return progress.pending_uses(reg) == 0 || states[reg].position < front; });
    PerBank<int> left = room;
    for (const Reg reg : early) --left[loop[reg].bank];
    // An instruction that moves up holds a register all the way to its old place, unless it frees another.
    PerBank<int> passed{};
    std::size_t reached = std::max<std::size_t>(front, 1) - 1;
    const auto has_room = [&](Reg reg) {
      for (; reached < std::min(states[reg].position, front + horizon); ++reached)
        raise(passed, live[reached]);
      const Bank bank = loop[reg].bank;
      return left[bank] > (reached < states[reg].position ? peak : passed)[bank] ||
             std::ranges::any_of(loop[reg].sources, [&](Reg source) {
               return is_computed(loop, source) && loop[source].bank == bank &&
                      progress.pending_uses(source) == 1;
             });
    };
    const auto rank = [&](Reg reg) {
      return std::pair(std::max(states[reg].start, now), -states[reg].height);
    };
    std::size_t best = ready.size() - 1;
    const std::size_t furthest = ready.size() - std::min(ready.size(), horizon / 2);
    for (std::size_t i = best; i-- > furthest;) {
      if (rank(ready[i]) < rank(ready[best]) && has_room(ready[i])) best = i;
    }
    const Reg chosen = ready[best];
    ready.erase(ready.begin() + static_cast<std::ptrdiff_t>(best));
    now = std::max(now, states[chosen].start);
    progress.take(chosen);
    early.push_back(chosen);
    for (const Reg user : progress.users(chosen)) {
      states[user].start = std::max(states[user].start, now + latency_of(loop, loop[chosen]));
      if (!progress.is_ready(user)) continue;
      ready.insert(std::ranges::lower_bound(ready, states[user].position, std::greater{},
                                            [&](Reg reg) { return states[reg].position; }),
                   user);
    }
  }
  return std::move(progress.order);
}

Sequence with_accesses(const Loop& loop, const Sequence& order, const Sequence& effects) {
  // By value, how many instructions of `order` it takes to compute it or, for a load, to be done with it.
  // The emitter may repeat a load for any use, so a store has to wait for the last.
  Scratch<std::uint32_t> done(loop.insts.size());
  Sequence aliased;
  const auto note_uses = [&](Reg reg, std::size_t time) {
    for (const Reg source : loop.sources_of(reg)) {
      if (!is_load(loop, source)) continue;
      if (done[source] == 0 && loop.streams[loop[source].id].alias_size != 0) aliased.push_back(source);
      done[source] = static_cast<std::uint32_t>(time);
    }
  };
  for (std::size_t i = 0; i < order.size(); ++i)
    note_uses(order[i], done[order[i]] = static_cast<std::uint32_t>(i + 1));
  std::ranges::copy_if(order, std::back_inserter(aliased), [&](Reg reg) {
    return loop[reg].kind == Kind::region ||
           (loop[reg].kind == Kind::fetch && loop.streams[loop[reg].id].alias_size != 0);
  });
  for (const Reg effect : effects) note_uses(effect, order.size() + 1);
  Scratch<std::pair<std::size_t, Reg>> due;
  for (const Reg effect : effects) {
    const Inst& inst = loop[effect];
    std::size_t time = inst.kind == Kind::assign ? order.size() + 2 : 0;
    for (const Reg source : inst.sources) {
      if (source != no_reg) time = std::max<std::size_t>(time, done[source]);
    }
    for (const Reg load : aliased) {
      if (inst.kind == Kind::store && may_overwrite(loop, inst, loop[load]))
        time = std::max<std::size_t>(time, done[load]);
    }
    due.emplace_back(time, effect);
  }
  const Scratch<Reg> partners = partners_of(loop, done, effects);
  // A store waits a little for its partner.
  for (const auto& [time, effect] : due) done[effect] = static_cast<std::uint32_t>(time);
  for (auto& [time, effect] : due) {
    const std::size_t other = partners[effect] == no_reg ? 0 : done[partners[effect]];
    if (other > time && other <= time + reuse_distance) time = other;
  }
  std::ranges::sort(due);

  Sequence whole;
  whole.reserve(2 * order.size() + 2 * effects.size());
  const auto add_once = [&](Reg load) {
    if (std::exchange(done[load], 0) != 0) whole.push_back(load);
  };
  const auto add_loads = [&](Reg reg) {
    for (const Reg source : loop.sources_of(reg)) {
      if (!is_load(loop, source)) continue;
      const Inst& load = loop[source];
      if (loop.is_structure(load)) {
        for (int c = 0; c < loop.channels_of(load); ++c) add_once(source - loop.channel_of(load) + c);
        continue;
      }
      const Reg partner = partners[source];
      if (partner != no_reg && loop[partner].immediate < load.immediate) add_once(partner);
      add_once(source);
      if (partner != no_reg) add_once(partner);
    }
  };
  auto next = due.begin();
  for (std::size_t i = 0; i <= order.size(); ++i) {
    for (; next != due.end() && next->first <= i; ++next) whole.push_back(next->second);
    if (i == order.size()) break;
    add_loads(order[i]);
    whole.push_back(order[i]);
  }
  for (const Reg effect : effects) add_loads(effect);
  for (; next != due.end(); ++next) whole.push_back(next->second);
  return whole;
}

}  // namespace loopsmith::vector
