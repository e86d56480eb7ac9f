// Orders a program's nodes into steps. An inner loop becomes a body that is repeated for a whole block. State
// that depends on itself, with all else on that cycle, becomes a body that runs for one element at a time.
#include "specializer/scalar/plan.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "specializer/ir/components.hpp"
#include "specializer/scalar/arrays.hpp"
#include "specializer/scalar/buffers.hpp"

namespace loopsmith::scalar {
namespace {

using ir::Effect;
using ir::Node;
using ir::Ref;
using Kind = Step::Kind;
using ValueId = std::uint32_t;

constexpr Ref none = ~Ref{0};

/// Whether the node is its first operand's bytes under another name.
bool is_renaming(const Node& node, const ir::Program& program) {
  if (node.op != Op::cast) return node.op == Op::bit_cast || node.op == Op::after;
  const Lane from = program[node.operands[0]].type.lane;
  return is_integer(from) && is_integer(node.type.lane) && size_of(from) == size_of(node.type.lane);
}

bool is_invariant(const Node& node) { return !node.varying && node.scope == 0; }

class Planner {
 public:
  explicit Planner(const ir::Program& program) : program_(&program), facts_(program.nodes.size()) {
    plan_.program = &program;
    plan_.count_parameter = program.first_parameter(program.signature.arguments.size());
    plan_.steps.reserve(facts_.size());
    values_.reserve(facts_.size());
  }

  Plan run() && {
    find_owners_and_loops();
    find_uses();
    for (Ref ref = 0; ref < facts_.size(); ++ref) {
      if (facts_[ref].owner == ref && is_invariant(node(ref))) add_node(ref);
    }
    plan_.invariant_steps = plan_.steps.size();
    add_varying();
    add_effects();
    for (const auto& [value, body] : outliving_) {
      values_[value].last = std::max(values_[value].last, body + plan_.steps[body].body);
    }
    assign_buffers(plan_, values_, cell_bytes_);
    return std::move(plan_);
  }

 private:
  struct Facts {
    Ref owner = 0;         // The node that computes its bytes.
    ValueId value = none;  // Of an owner, once it is computed.
    Ref mask = none;       // It is needed only where this is set.
    bool is_used = false;
    bool is_output = false;
    bool is_broadcast = false;  // It is read as if it varied.
  };

  struct Loop {
    Ref counter = 0;
    Ref last = 0;  // This node stands for the whole loop among those around it.
    std::uint8_t enclosing = 0;
    std::vector<Ref> members;
  };

  struct State {
    Ref next = 0;
    std::uint32_t cell = 0;
  };

  [[nodiscard]] const Node& node(Ref ref) const { return (*program_)[ref]; }
  [[nodiscard]] Ref owner(Ref ref) const { return facts_[ref].owner; }
  [[nodiscard]] ValueId value_of(Ref ref) const { return facts_[owner(ref)].value; }
  [[nodiscard]] std::uint16_t size_at(Ref ref) const {
    return static_cast<std::uint16_t>(node(ref).type.size());
  }
  [[nodiscard]] std::uint32_t parameter_of(std::size_t argument) const {
    return static_cast<std::uint32_t>(program_->first_parameter(argument));
  }
  [[nodiscard]] std::uint32_t position() const { return static_cast<std::uint32_t>(plan_.steps.size()); }

  /// The owner of a node, or the outermost loop that it is in.
  [[nodiscard]] Ref unit_of(Ref ref) const {
    ref = owner(ref);
    for (int scope = node(ref).scope; scope != 0; scope = loops_.at(scope).enclosing)
      ref = loops_.at(scope).last;
    return ref;
  }

  /// The values whose elements a node reads. A state reads what the element before left.
  [[nodiscard]] std::span<const Ref> reads_of(Ref ref) const {
    const std::span<const Ref> inputs = node(ref).inputs();
    switch (node(ref).op) {
      case Op::state: return {&states_.at(ref).next, 1};
      case Op::carry: return inputs.first(1);
      case Op::yield: return inputs.subspan(1, 1);
      case Op::load_at: return {};
      default: return inputs;
    }
  }

  // Analysis

  void find_owners_and_loops() {
    for (Ref ref = 0; ref < facts_.size(); ++ref) {
      const Node& each = node(ref);
      facts_[ref].owner = is_renaming(each, *program_) ? owner(each.operands[0]) : ref;
      if (each.scope == 0) continue;
      Loop& loop = loops_[each.scope];
      loop.last = ref;
      if (each.op == Op::counter) {
        loop.counter = ref;
        loop.enclosing = node(each.operands[1]).scope;
      } else if (owner(ref) == ref) {
        loop.members.push_back(ref);
      }
    }
    for (const auto& [scope, loop] : loops_) {
      if (loop.enclosing == 0) continue;
      std::vector<Ref>& around = loops_.at(loop.enclosing).members;
      around.insert(std::ranges::upper_bound(around, loop.last), loop.last);
    }
  }

  void note_use(Ref ref, Ref mask) {
    Facts& facts = facts_[owner(ref)];
    facts.mask = !std::exchange(facts.is_used, true) || facts.mask == mask ? mask : none;
  }

  void find_uses() {
    for (const Effect& effect : program_->effects) {
      for (const Ref ref : {effect.value, effect.has_other() ? effect.other : effect.value}) {
        note_use(ref, none);
        facts_[owner(ref)].is_output |= effect.kind != Effect::Kind::carry;
      }
      if (effect.kind == Effect::Kind::carry) {
        states_[effect.other] = {effect.value, take_cell(node(effect.other).type.size())};
      }
    }
    for (auto ref = static_cast<Ref>(facts_.size()); ref-- > 0;) {
      const Node& user = node(ref);
      if (owner(ref) != ref || !user.varying) continue;
      // Only plain computations are skipped: the others leave something behind for later steps.
      if (user.is_load() || user.is_recurrent()) facts_[ref].mask = none;
      // With state, a value could be skipped for one element and then be read along with its whole block.
      const bool guards = user.op == Op::guard && states_.empty();
      for (int i = 0; const Ref input : reads_of(ref)) {
        note_use(input, guards && i++ == 1 ? owner(user.operands[0]) : facts_[ref].mask);
        facts_[owner(input)].is_broadcast = true;
      }
    }
  }

  // Values and steps

  std::uint32_t take_cell(std::size_t bytes) {
    return std::exchange(cell_bytes_, cell_bytes_ + static_cast<std::uint32_t>((bytes + 7) / 8 * 8));
  }

  /// One that is live from the next step on.
  ValueId new_value(Ref like) {
    values_.push_back({size_at(like), position(), position()});
    return static_cast<ValueId>(values_.size() - 1);
  }

  /// The next step reads or writes the value. One from outside a repeated body has to outlive that body.
  ValueId touch(ValueId value) {
    LiveRange& range = values_[value];
    const bool in_every_block = range.first < plan_.invariant_steps;
    range.last = std::max(range.last, in_every_block ? LiveRange::forever : position());
    const auto outermost = std::ranges::lower_bound(repeated_, range.first);
    if (outermost != repeated_.end()) outliving_.emplace_back(value, *outermost);
    return value;
  }

  ValueId keep(Ref ref) {
    values_[value_of(ref)].last = LiveRange::forever;
    return value_of(ref);
  }

  /// Either value may be `none`.
  Step& add_step(Kind kind, Ref like, ValueId result, ValueId operand) {
    Step step{.node = &node(like), .size = size_at(like), .kind = kind};
    if (result != none) step.result = touch(result);
    if (operand != none) step.operands[0].offset = touch(operand);
    return plan_.steps.emplace_back(step);
  }

  /// Gives the step that was added last, as its body, those that `add` adds.
  template <class Add>
  void add_body(Add add) {
    const std::uint32_t head = position() - 1;
    const bool repeats = plan_.steps[head].kind != Kind::guard;
    if (repeats) repeated_.push_back(head);
    add();
    if (repeats) repeated_.pop_back();
    plan_.steps[head].body = position() - 1 - head;
  }

  void add_broadcast(Ref ref) {
    if (facts_[ref].is_broadcast) add_step(Kind::broadcast, ref, value_of(ref), none);
  }

  void add_node(Ref ref) {
    const Node& each = node(ref);
    Step step{
        .node = &each,
        .evaluate = ir::evaluator_of(each, *program_),
        .result = facts_[ref].value = new_value(ref),
        .parameter = parameter_of(each.argument),
        .size = size_at(ref),
        .has_more_operands = each.arity() > 2,
        .is_plain = each.op == Op::load && is_plain(program_->signature.arguments[each.argument], each.type),
        .first_only = !each.varying && each.scope != 0};
    // One that is stored as it is has to be copied, since another store may overwrite it first.
    if (each.is_load() && !facts_[ref].is_output && windows_ < most_windows)
      values_.back().window = step.window = ++windows_;
    for (int i = 0; i < each.arity(); ++i) step.operands[i].offset = touch(value_of(each.operands[i]));
    plan_.uses_row |= each.op == Op::row;
    plan_.steps.push_back(step);
    if (step.first_only) add_broadcast(ref);
  }

  /// Units of one scope, in an order in which each has its operands.
  void add_units(std::span<const Ref> units, int scope) {
    while (!units.empty()) {
      const Ref ref = units.front();
      const Ref mask = facts_[ref].mask;
      std::size_t taken = 1;
      if (node(ref).scope != scope) {
        add_loop(node(ref).scope);
      } else if (node(ref).op == Op::state) {
        add_state(ref);
      } else if (node(ref).varying && mask != none && value_of(mask) != none) {
        const auto is_alike = [&](Ref each) { return facts_[each].mask == mask && node(each).varying; };
        taken = std::ranges::find_if_not(units, is_alike) - units.begin();
        add_step(Kind::guard, mask, none, value_of(mask));
        add_body([&] { std::ranges::for_each(units.first(taken), [&](Ref each) { add_node(each); }); });
      } else if (node(ref).op != Op::carry && node(ref).op != Op::yield) {
        add_node(ref);
      }
      units = units.subspan(taken);
    }
  }

  void add_loop(int scope) {
    const Loop& loop = loops_.at(scope);
    std::vector<Ref> yields;
    for (const Ref ref : loop.members) {
      if (node(ref).scope != scope) continue;
      if (node(ref).op == Op::yield) yields.push_back(ref);
      if (node(ref).op == Op::carry)
        add_step(Kind::copy, ref, facts_[ref].value = new_value(ref), value_of(node(ref).operands[0]));
    }
    const ValueId counter = facts_[loop.counter].value = new_value(loop.counter);
    add_step(Kind::repeat, loop.counter, counter, value_of(node(loop.counter).operands[0]));
    add_body([&] {
      touch(counter);
      add_broadcast(loop.counter);
      add_units(loop.members, scope);
      // All accumulators change at once, so one that another takes is saved first.
      std::vector<ValueId> next;
      for (const Ref yield : yields) {
        const Ref source = owner(node(yield).operands[1]);
        const bool is_overwritten = node(source).op == Op::carry && node(source).scope == scope;
        next.push_back(is_overwritten ? new_value(source) : value_of(source));
        if (is_overwritten) add_step(Kind::copy, source, next.back(), value_of(source));
      }
      for (std::size_t i = 0; i < yields.size(); ++i) {
        const Ref carry = node(yields[i]).operands[0];
        add_step(Kind::copy, carry, value_of(carry), next[i]);
      }
    });
  }

  void add_state(Ref ref) {
    const State& state = states_.at(ref);
    const ValueId next = in_cycle_ ? none : value_of(state.next);
    add_step(in_cycle_ ? Kind::recall : Kind::delay, ref, facts_[ref].value = new_value(ref), next).cell =
        state.cell;
  }

  /// `imports` are computed before the cycle and read in it; `exports` the other way round.
  void add_cycle(std::span<const Ref> units, std::span<const Ref> imports, std::span<const Ref> exports) {
    std::map<Ref, ValueId> whole;  // The buffers that hold all elements of the block.
    for (const Ref ref : exports) {
      if (!whole.contains(ref)) whole[ref] = new_value(ref);
    }
    add_step(Kind::serial, units.front(), none, none);
    in_cycle_ = true;
    add_body([&] {
      for (const Ref ref : imports) {
        if (whole.try_emplace(ref, value_of(ref)).second)
          add_step(Kind::extract, ref, facts_[ref].value = new_value(ref), whole[ref]);
      }
      add_units(units, 0);
      for (const Ref ref : units) {
        if (node(ref).op != Op::state) continue;
        add_step(Kind::remember, ref, none, value_of(states_.at(ref).next)).cell = states_.at(ref).cell;
      }
      for (const Ref ref : exports) {
        if (value_of(ref) == whole[ref]) continue;
        add_step(Kind::insert, ref, whole[ref], value_of(ref));
        facts_[ref].value = whole[ref];
      }
    });
    in_cycle_ = false;
    for (const Ref ref : imports) facts_[ref].value = whole[ref];
  }

  void add_varying() {
    std::vector<Ref> units;
    units.reserve(facts_.size());
    for (Ref ref = 0; ref < facts_.size(); ++ref) {
      if (!is_invariant(node(ref)) && unit_of(ref) == ref) units.push_back(ref);
    }
    if (states_.empty()) return add_units(units, 0);

    std::vector<ir::Dependence> reads;  // From a unit to an owner.
    std::vector<ir::Dependence> edges;
    for (Ref ref = 0; ref < facts_.size(); ++ref) {
      if (owner(ref) != ref) continue;
      for (const Ref input : reads_of(ref)) {
        if (!node(input).varying) continue;
        reads.emplace_back(unit_of(ref), owner(input));
        edges.emplace_back(unit_of(ref), unit_of(input));
      }
    }
    const std::vector<std::uint32_t> component = ir::components_of(facts_.size(), std::move(edges));
    std::map<std::uint32_t, std::vector<Ref>> imports;
    std::map<std::uint32_t, std::vector<Ref>> exports;
    for (const auto& [unit, input] : reads) {
      if (component[unit] == component[unit_of(input)]) continue;
      imports[component[unit]].push_back(input);
      exports[component[unit_of(input)]].push_back(input);
    }
    for (Ref ref = 0; ref < facts_.size(); ++ref) {
      if (facts_[ref].is_output) exports[component[unit_of(ref)]].push_back(ref);
    }

    const auto number = [&](Ref unit) { return component[unit]; };
    std::ranges::stable_sort(units, {}, number);
    auto plain = units.begin();  // From here on, units are still to be added.
    for (auto first = units.begin(); first != units.end();) {
      const auto last = std::ranges::upper_bound(units, number(*first), {}, number);
      if (last - first > 1 || (node(*first).op == Op::state && owner(states_.at(*first).next) == *first)) {
        add_units({plain, first}, 0);
        add_cycle({first, last}, imports[number(*first)], exports[number(*first)]);
        plain = last;
      }
      first = last;
    }
    add_units({plain, units.end()}, 0);
  }

  void add_effects() {
    for (const Effect& effect : program_->effects) {
      const Type type = node(effect.value).type;
      if (effect.kind == Effect::Kind::carry) {
        const Node& state = node(effect.other);
        const bool is_argument = state.is_argument_state();
        plan_.memories.push_back({.cell = states_.at(effect.other).cell,
                                  .size = size_at(effect.other),
                                  .is_argument = is_argument,
                                  .parameter = parameter_of(state.argument),
                                  .initial = is_argument ? 0 : keep(state.operands[0])});
        continue;
      }
      Output output{.effect = &effect,
                    .type = type,
                    .size = size_at(effect.value),
                    .is_plain = effect.kind == Effect::Kind::store &&
                                is_plain(program_->signature.arguments[effect.argument], type),
                    .value = keep(effect.value),
                    .other = effect.has_other() ? keep(effect.other) : 0,
                    .cell = effect.kind == Effect::Kind::store ? 0 : take_cell(sizeof(Tally)),
                    .parameter = parameter_of(effect.argument)};
      if (effect.kind == Effect::Kind::reduce) {
        output.fold = ir::evaluator_of(effect.op, type.lane);
        output.accumulator = static_cast<ValueId>(values_.size());
        values_.push_back({output.size, 0, LiveRange::forever});
      }
      plan_.outputs.push_back(output);
    }
  }

  const ir::Program* program_;
  Plan plan_;
  std::vector<Facts> facts_;
  std::map<int, Loop> loops_;
  std::map<Ref, State> states_;
  std::vector<LiveRange> values_;
  std::vector<std::uint32_t> repeated_;  // The steps whose bodies are open, outermost first.
  std::vector<std::pair<ValueId, std::uint32_t>> outliving_;  // A value, and a step whose body it outlives.
  std::uint32_t cell_bytes_ = 0;
  std::uint8_t windows_ = 0;
  bool in_cycle_ = false;
};

}  // namespace

Plan plan_of(const ir::Program& program) { return Planner(program).run(); }

}  // namespace loopsmith::scalar
