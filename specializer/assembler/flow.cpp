#include "specializer/assembler/flow.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "specializer/inspect/text.hpp"

namespace loopsmith::assembler {
namespace {

constexpr std::array<std::uint8_t, 1> jmp_opcode{0xEB};
constexpr std::array<std::uint8_t, 5> call_instruction{0xE8};

// Knowing what is dead only saves moves, so a long run of labels is not worth quadratic time.
constexpr std::size_t most_open_labels = 8;

const Resident* find(const Allocation& allocation, Variables::Id variable) {
  const auto found = std::ranges::find(allocation, variable, &Resident::variable);
  return found == allocation.end() ? nullptr : &*found;
}

}  // namespace

Flow::LabelId Flow::new_label(std::string_view name) {
  labels_.push_back({std::string(name), output_->layout.new_mark()});
  return static_cast<LabelId>(labels_.size() - 1);
}

bool Flow::respects_holds(const Allocation& allocation) const {
  return std::ranges::all_of(variables_->holds(), [&](const Variables::Hold& hold) {
    const auto there =
        std::ranges::find_if(allocation, [&](const Resident& r) { return overlap(r.reg, hold.reg); });
    return there == allocation.end() ? !hold.variable : hold.variable == there->variable;
  });
}

void Flow::conform(const Allocation& wanted, const Dead& dead) {
  for (const Resident& now : allocator().allocation()) {
    const Resident* then = find(wanted, now.variable);
    if (!dead.contains(now.variable) && !(then && then->dirty)) variables_->save(now.variable);
  }

  Allocation misplaced = wanted;
  const auto try_to_place = [&](const Resident& goal) {
    if (dead.contains(goal.variable)) return true;
    if (const std::optional<Resident> occupant = allocator().occupant(goal.reg)) {
      if (occupant->variable == goal.variable) return true;
      if (find(wanted, occupant->variable) && !dead.contains(occupant->variable)) return false;
      allocator().spill(occupant->variable);
    }
    variables_->move(goal.variable, goal.reg);
    return true;
  };
  while (!misplaced.empty()) {
    // What is left when nothing can move is a cycle. One variable goes round by way of its home.
    if (std::erase_if(misplaced, try_to_place) == 0) {
      allocator().spill(allocator().occupant(misplaced.front().reg)->variable);
    }
  }
}

// A variable stays in a register only if it is in one on every path. Apart from saving moves, this keeps
// a home from being read on a path where its pointer may not be valid.
void Flow::join(std::span<const Edge> edges) {
  if (!reachable_ && !edges.empty() && respects_holds(edges.front().from))
    allocator().assume(edges.front().from);
  const bool known_paths = reachable_ || !edges.empty();
  for (const Resident& now : allocator().allocation()) {
    bool always_resident = known_paths || variables_->lives_on_stack(now.variable);
    bool always_dirty = known_paths;
    for (const Edge& edge : edges) {
      const Resident* there = find(edge.from, now.variable);
      always_resident = always_resident && there;
      always_dirty = always_dirty && there && there->dirty;
    }
    const bool stays = always_resident || variables_->is_pinned(now.variable);
    if (stays && (always_dirty || variables_->lives_on_stack(now.variable))) continue;
    if (reachable_) variables_->save(now.variable);
    allocator().set_dirty(now.variable, false);
    if (!stays) allocator().free(now.variable);
  }
  assume_modified();
}

// Jumps that arrive later then need not save what they have changed. A home that the user named is left
// out, since it must not be written unless the variable was.
void Flow::assume_modified() {
  for (const Resident& now : allocator().allocation()) {
    if (variables_->lives_on_stack(now.variable)) allocator().set_dirty(now.variable, true);
  }
}

void Flow::complete(const Edge& edge, const Allocation& wanted, const Dead& dead, Layout::Mark mark) {
  Layout& layout = output_->layout;
  const Allocation resumed = allocator().allocation();
  const Layout::Section section = layout.section();
  layout.switch_to(edge.detour ? Layout::Section::cold : edge.section);
  if (edge.detour) layout.place(*edge.detour);

  const std::size_t before = layout.progress();
  allocator().assume(edge.from);
  conform(wanted, dead);
  if (!edge.detour) {
    layout.add_skip(mark);
  } else if (layout.progress() == before) {
    layout.redirect(*edge.detour, mark);
  } else {
    layout.add_jump(jmp_opcode, {mark});
  }
  layout.switch_to(section);
  allocator().assume(resumed);
}

void Flow::bind(LabelId id, std::span<const Variables::Id> loop_variables) {
  Target& target = target_of(id);
  if (std::exchange(target.is_bound, true))
    throw Error("label '" + inspect::one_line(target.name) + "' is placed twice");
  Layout& layout = output_->layout;

  const std::vector<Edge> edges = std::move(target.waiting);
  join(edges);
  const Layout::Mark joined = layout.new_mark();
  layout.place(joined);
  const Allocation allocation = allocator().allocation();
  for (const Edge& edge : edges) complete(edge, allocation, {}, joined);

  for (const Variables::Id variable : loop_variables) variables_->read(variable);
  variables_->end_instruction();
  assume_modified();
  layout.place(target.mark);
  if (!target.name.empty()) layout.note(inspect::Note::Kind::label, target.name);
  target.allocation = allocator().allocation();
  target.bound_at = variables_->clock();
  if (open_.size() == most_open_labels) open_.erase(open_.begin());
  open_.push_back(id);
  reachable_ = true;
}

void Flow::note_overwritten(Variables::Id variable) {
  if (!variables_->lives_on_stack(variable)) return;
  for (const LabelId id : open_) {
    if (variables_->last_read(variable) <= target_of(id).bound_at) target_of(id).dead.insert(variable);
  }
}

Layout::Mark Flow::detour_to(Target& target) {
  const Edge edge{allocator().allocation(), output_->layout.new_mark()};
  if (target.is_bound) {
    complete(edge, target.allocation, target.dead, target.mark);
  } else {
    target.waiting.push_back(edge);
  }
  return *edge.detour;
}

void Flow::jump(LabelId id) {
  Target& target = target_of(id);
  const Allocation resumed = allocator().allocation();
  if (target.is_bound) {
    conform(target.allocation, target.dead);
    output_->layout.add_jump(jmp_opcode, {target.mark});
    allocator().assume(resumed);
  } else {
    target.waiting.push_back({resumed, std::nullopt, output_->layout.split()});
  }
  stop();
}

void Flow::branch(ByteView opcode, LabelId id) {
  Target& target = target_of(id);
  open_.clear();
  // A loop's back edge is nearly always taken, so its moves come before it. That is ruled out if they would
  // disturb a held register, or read a home that is valid only while the loop goes on.
  const bool in_line = target.is_bound && respects_holds(target.allocation) &&
                       std::ranges::none_of(target.allocation, [&](const Resident& then) {
                         return variables_->is_shared(then.variable) && !allocator().resident(then.variable);
                       });
  if (in_line) conform(target.allocation, target.dead);
  const Layout::Mark mark = in_line ? target.mark : detour_to(target);
  output_->layout.add_jump(opcode, {mark});
}

void Flow::stop() {
  open_.clear();
  reachable_ = false;
}

// A return cannot know its caller, so all calls and returns share one allocation.
void Flow::enter_subroutine_allocation() {
  if (!subroutine_allocation_) {
    for (const Resident& now : allocator().allocation()) {
      if (!variables_->lives_on_stack(now.variable) && !variables_->is_pinned(now.variable)) {
        allocator().spill(now.variable);
      }
    }
    assume_modified();
    subroutine_allocation_ = allocator().allocation();
  }
  if (!respects_holds(*subroutine_allocation_)) {
    throw Error(
        "a temporary or pin that is held at a call_local or ret_local must also be held at the first one");
  }
  conform(*subroutine_allocation_, {});
  allocator().assume(*subroutine_allocation_);
}

void Flow::call_local(LabelId id) {
  open_.clear();
  enter_subroutine_allocation();
  const Layout::Mark mark = detour_to(target_of(id));
  output_->layout.add_relative(call_instruction, 1, {mark});
}

void Flow::return_local() {
  enter_subroutine_allocation();
  output_->emit([](x86::Emitter& e) { e.ret(); });
  stop();
}

void Flow::check_labels() const {
  for (const Target& target : labels_) {
    if (target.is_bound || target.waiting.empty()) continue;
    throw Error("a jump goes to label '" + inspect::one_line(target.name) + "', which is never placed");
  }
}

}  // namespace loopsmith::assembler
