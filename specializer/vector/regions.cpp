#include "specializer/vector/regions.hpp"

#include <algorithm>

namespace loopsmith::vector {
namespace {

using Kind = Inst::Kind;

/// A scope is a region by its number, from 1, or 0 for the body itself.
class Scopes {
 public:
  static constexpr int unused = -1;

  explicit Scopes(Loop& loop)
      : loop_(&loop), scopes_(loop.insts.size(), unused), parents_(loop.regions.size() + 1, unused) {}

  [[nodiscard]] int operator[](Reg reg) const { return scopes_[reg]; }
  [[nodiscard]] int parent_of(int scope) const { return parents_[scope]; }

  /// Users come after their operands, so going backwards finds all the users of a value before the value.
  void assign(const Sequence& effects) {
    for (const Reg effect : effects) scopes_[effect] = 0;
    for (auto reg = static_cast<Reg>(scopes_.size()); reg-- > 0;) {
      const Inst& inst = (*loop_)[reg];
      if (scopes_[reg] == unused) continue;
      if (inst.kind != Kind::assign) scopes_[reg] = hoisted(scopes_[reg], inst.inner_loop);
      for (const Reg source : inst.sources) use(source, scopes_[reg]);
      if (inst.kind == Kind::region) enter(inst.id, scopes_[reg]);
    }
    for (const Region& region : loop_->regions) {
      for (const Region::Carried& each : region.carried) {
        if (scopes_[each.result] != unused) scopes_[each.result] = scopes_[region.inst];
      }
    }
  }

  [[nodiscard]] bool is_within(int scope, int outer) const {
    while (scope > 0 && scope != outer) scope = parents_[scope];
    return scope == outer;
  }

 private:
  void use(Reg value, int scope) {
    if (!loop_->is_in_step(value)) return;
    while (scopes_[value] != unused && !is_within(scopes_[value], scope)) scope = parents_[scope];
    scopes_[value] = scope;
  }

  [[nodiscard]] int hoisted(int scope, int inner_loop) const {
    for (int outer = scope; outer != 0; outer = parents_[outer]) {
      if (!loop_->regions[outer - 1].is_guard && outer > inner_loop) scope = parents_[outer];
    }
    return scope;
  }

  void enter(std::uint32_t index, int parent) {
    Region& region = loop_->regions[index];
    const int scope = static_cast<int>(index) + 1;
    parents_[scope] = parent;
    region.effects.clear();
    region.enclosing = {};
    if (parent != 0) {
      const Region& outer = loop_->regions[parent - 1];
      region.enclosing = outer.enclosing;
      for (const Region::Carried& each : outer.carried)
        region.enclosing[(*loop_)[each.value].bank] += each.is_needed ? 1 : 0;
    }
    for (Region::Carried& each : region.carried) {
      each.is_needed = !region.is_guard || scopes_[each.result] != unused;
      if (!each.is_needed) continue;
      use(each.first, parent);
      use(each.assignment, scope);
      region.effects.push_back(each.assignment);
    }
  }

  Loop* loop_;
  Scratch<int> scopes_;
  Scratch<int> parents_;
};

void add_once(Sequence& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

Scratch<Region*> fill_regions(Loop& loop, const Sequence& effects) {
  Scratch<Region*> needed;
  if (loop.regions.empty()) return needed;
  Scopes scopes(loop);
  scopes.assign(effects);

  // A carried value belongs to the region that assigns it.
  Scratch<int> owners(loop.insts.size());
  for (std::size_t i = 0; i < loop.regions.size(); ++i) {
    for (const Region::Carried& each : loop.regions[i].carried) owners[each.value] = static_cast<int>(i) + 1;
    if (scopes[loop.regions[i].inst] != Scopes::unused) loop.regions[i].captured.clear();
  }
  for (Reg reg = 0; reg < loop.insts.size(); ++reg) {
    if (scopes[reg] == Scopes::unused) continue;
    if (loop[reg].kind == Kind::region) {
      Region& region = *needed.emplace_back(&loop.regions[loop[reg].id]);
      const Reg control = loop[reg].sources[Inst::b];
      if (!region.is_guard && loop[control].level == Level::step) region.captured.push_back(control);
      add_once(region.captured);
      region.sources = region.captured;
      region.sources.push_back(control);
      for (const Region::Carried& each : region.carried) {
        if (each.is_needed) region.sources.push_back(each.first);
      }
      add_once(region.sources);
    }
    // What a region captures is a source of that region, and so is captured in turn by those around it.
    for (const Reg source : loop.sources_of(reg)) {
      if (scopes[reg] == 0 || source == no_reg || loop[source].level != Level::step) continue;
      if ((loop.is_in_step(source) ? scopes[source] : owners[source]) != scopes[reg])
        loop.regions[scopes[reg] - 1].captured.push_back(source);
    }
  }
  return needed;
}

}  // namespace loopsmith::vector
