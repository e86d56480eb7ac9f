#include "specializer/targets/x86/schedule.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace loopsmith::x86 {
namespace {

using Kind = Inst::Kind;

class Scheduler {
 public:
  Scheduler(const Loop& loop, const PerBank<int>& registers)
      : loop_(&loop), registers_(registers), marks_(loop.insts.size()) {}

  Schedule run() {
    const Loop& loop = *loop_;
    Schedule result;
    result.outlives.resize(loop.insts.size());
    PerBank<int> needed{};
    result.body = order(loop.body, needed);
    PerBank<int> unused{};
    if (!loop.short_body.empty()) result.short_body = order(loop.short_body, unused);
    result.tail = loop.tail == loop.body         ? result.body
                  : loop.tail == loop.short_body ? result.short_body
                                                 : order(loop.tail, unused);
    result.results = in_source_order(loop.results);

    Scratch<std::uint8_t> live(loop.insts.size());
    for (const Sequence* sequence : std::array<const Sequence*, 5>{
             &loop.setup, &result.body, &result.short_body, &result.tail, &result.results}) {
      for (const Reg reg : *sequence) live[reg] = 1;
    }
    for (auto reg = static_cast<Reg>(live.size()); reg-- > 0;) {
      if (live[reg] == 0) continue;
      for (const Reg source : loop[reg].sources) {
        if (source == no_reg) continue;
        live[source] = 1;
        if (loop[source].level < loop[reg].level || !is_computed(source)) result.outlives[source] = 1;
      }
    }
    for (Reg reg = 0; reg < live.size(); ++reg) {
      if (live[reg] != 0 && is_computed(reg) && loop[reg].level != Level::step) {
        (loop[reg].level == Level::call ? result.call : result.row).push_back(reg);
      }
    }
    choose_pinned(result, needed);
    return result;
  }

 private:
  [[nodiscard]] bool is_computed(Reg reg) const {
    return (*loop_)[reg].kind != Kind::constant && (*loop_)[reg].kind != Kind::carried;
  }
  [[nodiscard]] bool is_in_step(Reg reg) const {
    return reg != no_reg && (*loop_)[reg].level == Level::step && (*loop_)[reg].kind != Kind::carried;
  }

  /// A load is made by its first user, so it holds no register before then.
  [[nodiscard]] bool is_held(Reg reg) const { return is_in_step(reg) && (*loop_)[reg].kind != Kind::load; }

  [[nodiscard]] bool is_effect(Reg reg) const {
    return (*loop_)[reg].kind == Kind::store || (*loop_)[reg].kind == Kind::assign;
  }

  void clear_marks() { std::ranges::fill(marks_, 0); }

  /// Effects come last in any order: an output may be an input, so every load goes before every store.
  Sequence in_source_order(const Sequence& effects) {
    Sequence sequence;
    if (effects.empty()) return sequence;
    clear_marks();
    sequence.reserve(marks_.size());
    for (const Reg effect : effects) marks_[effect] = 2;
    for (auto reg = static_cast<Reg>(marks_.size()); reg-- > 0;) {
      if (marks_[reg] == 0) continue;
      if (marks_[reg] == 1) sequence.push_back(reg);
      for (const Reg source : (*loop_)[reg].sources) {
        if (is_in_step(source)) marks_[source] = 1;
      }
    }
    std::ranges::reverse(sequence);
    sequence.insert(sequence.end(), effects.begin(), effects.end());
    return sequence;
  }

  /// Each result is finished before the next is begun, its deepest operand first.
  Sequence depth_first(const Sequence& source_order, const Sequence& effects) {
    Scratch<std::uint32_t> depth(marks_.size());
    for (const Reg reg : source_order) {
      for (const Reg source : (*loop_)[reg].sources) {
        if (is_in_step(source)) depth[reg] = std::max(depth[reg], depth[source] + 1);
      }
    }
    clear_marks();
    Sequence sequence;
    sequence.reserve(source_order.size());
    Sequence path;
    for (const Reg effect : effects) {
      for (path.push_back(effect); !path.empty();) {
        Reg deepest = no_reg;
        for (const Reg source : (*loop_)[path.back()].sources) {
          if (is_in_step(source) && marks_[source] == 0 &&
              (deepest == no_reg || depth[source] > depth[deepest]))
            deepest = source;
        }
        if (deepest != no_reg) {
          marks_[deepest] = 1;
          path.push_back(deepest);
          continue;
        }
        if (path.back() != effect) sequence.push_back(path.back());
        path.pop_back();
      }
    }
    sequence.insert(sequence.end(), effects.begin(), effects.end());
    return sequence;
  }

  /// The last instruction to need a value goes as soon as its operands are there, which frees a register.
  Sequence releasing_early(const Sequence& order) {
    struct Users {
      Reg count = 0;
      Reg sum = 0;  // So with one left, that one.
    };
    Scratch<Users> users(marks_.size());
    for (const Reg reg : order) {
      for (const Reg source : (*loop_)[reg].sources) {
        if (is_held(source)) users[source] = {users[source].count + 1, users[source].sum + reg};
      }
    }
    clear_marks();
    const auto is_ready = [&](Reg reg) {
      return !is_effect(reg) && std::ranges::none_of((*loop_)[reg].sources, [&](Reg source) {
        return is_held(source) && marks_[source] == 0;
      });
    };
    Sequence sequence;
    sequence.reserve(order.size());
    Sequence due(order.rbegin(), order.rend());
    while (!due.empty()) {
      const Reg reg = due.back();
      due.pop_back();
      if (std::exchange(marks_[reg], 1) != 0) continue;
      sequence.push_back(reg);
      const auto release = [&](Reg value) {
        if (users[value].count == 1 && is_ready(users[value].sum)) due.push_back(users[value].sum);
      };
      release(reg);
      for (const Reg source : (*loop_)[reg].sources) {
        if (!is_held(source)) continue;
        users[source] = {users[source].count - 1, users[source].sum - reg};
        release(source);
      }
    }
    return with_loads_at_first_use(sequence);
  }

  /// The most values of the step that are live at once. A load waits for its first use.
  PerBank<int> pressure(const Sequence& sequence) {
    clear_marks();
    for (const Reg reg : sequence) {
      for (const Reg source : (*loop_)[reg].sources) {
        if (is_in_step(source)) marks_[source] += 2;  // The low bit is set once it is live.
      }
    }
    PerBank<int> live{};
    PerBank<int> most{};
    const auto begin = [&](Reg reg) {
      if (marks_[reg] == 0 || marks_[reg] % 2 != 0) return;
      ++marks_[reg];
      const Bank bank = (*loop_)[reg].bank;
      most[bank] = std::max(most[bank], ++live[bank]);
    };
    for (const Reg reg : sequence) {
      const Inst& inst = (*loop_)[reg];
      for (const Reg source : inst.sources) {
        if (!is_in_step(source)) continue;
        begin(source);
        marks_[source] -= 2;
        if (marks_[source] == 1) --live[(*loop_)[source].bank];
      }
      if (inst.kind == Kind::gather) most[inst.bank] = std::max(most[inst.bank], live[inst.bank] + 3);
      if (inst.kind != Kind::load) begin(reg);
    }
    return most;
  }

  [[nodiscard]] int latency(Reg reg) const {
    const Inst& inst = (*loop_)[reg];
    if (inst.kind == Kind::gather) return 30;
    return inst.encoding == nullptr ? 0 : latency_of(inst.encoding->opcode, inst.lane);
  }

  /// By value, the cycles from its start to the end of the longest chain that waits for it.
  [[nodiscard]] Scratch<int> heights(const Sequence& sequence) const {
    Scratch<int> height(marks_.size());
    for (std::size_t i = sequence.size(); i-- > 0;) {
      const int own = height[sequence[i]] += latency(sequence[i]);
      for (const Reg source : (*loop_)[sequence[i]].sources) {
        if (is_in_step(source)) height[source] = std::max(height[source], own);
      }
    }
    return height;
  }

  /// Long chains that cannot all have registers take turns, a few instructions at a time. Whatever has to
  /// wait on the stack meanwhile costs less than the stalls that it saves.
  std::optional<Sequence> in_turns(Sequence base) {
    constexpr int cycles_per_turn = 18;
    constexpr int long_chain = 45;
    const Scratch<int> height = heights(base);
    if (std::ranges::max(height) <= long_chain) return std::nullopt;
    std::ranges::stable_sort(base, std::greater{}, [&](Reg reg) { return height[reg] / cycles_per_turn; });
    return with_loads_at_first_use(base);
  }

  /// List scheduling: of the next instructions whose operands are ready, the one that the longest chain waits
  /// for goes first, while there are registers to spare. Effects stay last.
  Sequence hiding_latency(const Sequence& base) {
    struct State {
      int ready_at = -1;  // In slots, of which there are several to a cycle.
      int uses = 0;
    };
    constexpr int slots_per_cycle = 3;
    constexpr std::size_t window = 96;
    const auto is_timed = [&](Reg reg) { return is_held(reg) && !is_effect(reg); };
    const Scratch<int> height = heights(base);
    Scratch<State> states(marks_.size());
    for (const Reg reg : base) {
      for (const Reg source : (*loop_)[reg].sources) {
        if (is_timed(source)) ++states[source].uses;
      }
    }

    struct Candidate {
      Reg reg;
      Reg waits_for;  // An operand that is not yet scheduled, if any.
      int start;
    };
    const auto examine = [&](Reg reg) {
      Candidate candidate{reg, no_reg, 0};
      for (const Reg source : (*loop_)[reg].sources) {
        if (!is_timed(source)) continue;
        if (states[source].ready_at < 0) candidate.waits_for = source;
        candidate.start = std::max(candidate.start, states[source].ready_at);
      }
      return candidate;
    };
    PerBank<int> live{};
    const auto has_room = [&](const Inst& inst) {
      return live[inst.bank] < registers_[inst.bank] / 2 ||
             std::ranges::any_of(
                 inst.sources,
                 [&](Reg source) {
                   return is_timed(source) && states[source].uses == 1 && (*loop_)[source].bank == inst.bank;
                 });
    };

    Sequence sequence;
    sequence.reserve(base.size());
    Scratch<Candidate> candidates;
    auto next = base.begin();
    for (int now = 0;; ++now) {
      for (; next != base.end() && candidates.size() < window; ++next) {
        if (is_timed(*next)) candidates.push_back(examine(*next));
      }
      if (candidates.empty()) break;
      // The first in the base order is always ready.
      const auto rank = [&](const Candidate& each) {
        return std::pair(std::max(each.start, now), -height[each.reg]);
      };
      auto best = candidates.begin();
      for (auto each = best + 1; each != candidates.end(); ++each) {
        if (each->waits_for != no_reg && states[each->waits_for].ready_at >= 0) *each = examine(each->reg);
        if (each->waits_for == no_reg && rank(*each) < rank(*best) && has_room((*loop_)[each->reg]))
          best = each;
      }
      const Reg chosen = best->reg;
      now = std::max(now, examine(chosen).start);
      candidates.erase(best);
      sequence.push_back(chosen);
      states[chosen].ready_at = now + slots_per_cycle * latency(chosen);
      ++live[(*loop_)[chosen].bank];
      for (const Reg source : (*loop_)[chosen].sources) {
        if (is_timed(source) && --states[source].uses == 0) --live[(*loop_)[source].bank];
      }
    }
    std::ranges::copy_if(base, std::back_inserter(sequence), [&](Reg reg) { return is_effect(reg); });
    return with_loads_at_first_use(sequence);
  }

  Sequence with_loads_at_first_use(const Sequence& order) {
    clear_marks();
    Sequence sequence;
    sequence.reserve(order.size());
    for (const bool effects : {false, true}) {
      for (const Reg reg : order) {
        for (const Reg source : (*loop_)[reg].sources) {
          const bool is_due =
              is_effect(reg) == effects && is_in_step(source) && (*loop_)[source].kind == Kind::load;
          if (is_due && std::exchange(marks_[source], 1) == 0) sequence.push_back(source);
        }
        if (!effects && !is_effect(reg) && (*loop_)[reg].kind != Kind::load) sequence.push_back(reg);
      }
    }
    std::ranges::copy_if(order, std::back_inserter(sequence), [&](Reg reg) { return is_effect(reg); });
    return sequence;
  }

  /// Source order interleaves the registers of a value, which keeps the processor busiest if they all fit.
  Sequence order(const Sequence& effects, PerBank<int>& needed) {
    const auto excess = [&](const PerBank<int>& counts) {
      int total = 0;
      for (const Bank bank : {Bank::mmx, Bank::vector, Bank::mask}) {
        total += std::max(0, counts[bank] - (bank == Bank::mask ? registers_[bank] : registers_[bank] - 2));
      }
      return total;
    };
    Sequence best = in_source_order(effects);
    needed = pressure(best);
    const auto consider = [&](Sequence other, int handicap) {
      const PerBank<int> needs = pressure(other);
      if (excess(needs) + handicap > excess(needed)) return;
      best = std::move(other);
      needed = needs;
    };
    if (excess(needed) > 0) {
      Sequence apart = releasing_early(depth_first(best, effects));
      const bool is_unrolled = &effects == &loop_->body && loop_->step > loop_->short_step;
      if (const auto turns = is_unrolled && loop_->gathers.empty() ? in_turns(apart) : std::nullopt) {
        needed = pressure(*turns);
        return *turns;
      }
      consider(std::move(apart), 1);
    }
    // The processor's own queues see across a short body.
    constexpr std::size_t short_body = 64;
    if (best.size() > short_body && loop_->width > 16) consider(hiding_latency(best), 0);
    return best;
  }

  /// Spare registers go to carried values, then to the invariants that are used most or cannot be memory
  /// operands.
  void choose_pinned(Schedule& result, const PerBank<int>& needed) {
    clear_marks();
    const Sequence& body = result.body;
    Sequence& candidates = result.pinned;
    candidates.reserve(body.size());
    PerBank<int> wanted{};
    for (const Reg reg : body) {
      const Inst& inst = (*loop_)[reg];
      for (int i = 0; i < std::ssize(inst.sources); ++i) {
        const Reg source = inst.sources[i];
        if (source == no_reg || is_in_step(source)) continue;
        if (marks_[source] == 0) {
          candidates.push_back(source);
          ++wanted[(*loop_)[source].bank];
        }
        const bool may_be_memory =
            inst.encoding != nullptr && (i == Inst::b || inst.encoding->is(traits::commutes | traits::fused));
        marks_[source] += (*loop_)[source].kind == Kind::carried ? 1000 : may_be_memory ? 1 : 2;
      }
    }
    std::ranges::sort(candidates,
                      [&](Reg x, Reg y) { return std::pair(marks_[y], x) < std::pair(marks_[x], y); });

    PerBank<int> taken{};
    const std::size_t left_out = std::erase_if(candidates, [&](Reg reg) {
      const Bank bank = (*loop_)[reg].bank;
      // One register more for a result beside its operands, and one for invariants that have none of their
      // own.
      const int one_instruction = bank == Bank::vector && loop_->width > 16 ? 4 : 3;
      int reserved = std::max(needed[bank] + 1, one_instruction);
      if (wanted[bank] > registers_[bank] - reserved) reserved = std::max(needed[bank] + 2, one_instruction);
      if ((*loop_)[reg].kind == Kind::carried) reserved = std::min(reserved, registers_[bank] / 2);
      return ++taken[bank] > registers_[bank] - reserved;
    });
    result.pins_all = left_out == 0;
  }

  const Loop* loop_;
  PerBank<int> registers_;
  Scratch<std::uint32_t> marks_;
};

}  // namespace

Schedule schedule(const Loop& loop, const PerBank<int>& registers) {
  return Scheduler(loop, registers).run();
}

}  // namespace loopsmith::x86
