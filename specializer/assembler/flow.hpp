// Labels and jumps. Each label has one allocation, and every way to it gets the moves that lead there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "specializer/assembler/variables.hpp"

namespace loopsmith::assembler {

class Flow {
 public:
  enum class LabelId : std::uint32_t {};

  Flow(Output& output, Variables& variables) : output_(&output), variables_(&variables) {}

  LabelId new_label(std::string_view name);
  void bind(LabelId id, std::span<const Variables::Id> loop_variables);
  void jump(LabelId id);
  /// `opcode` is that of the short form.
  void branch(ByteView opcode, LabelId id);
  void call_local(LabelId id);
  void return_local();
  /// Control does not get past this point.
  void stop();

  /// Tells of a variable that the instruction just emitted gave a whole new value.
  void note_overwritten(Variables::Id variable);

  [[nodiscard]] bool is_reachable() const { return reachable_; }
  [[nodiscard]] bool has_subroutines() const { return subroutine_allocation_.has_value(); }
  /// Throws Error if a jump leads to a label that was never placed.
  void check_labels() const;

 private:
  using Dead = std::set<Variables::Id>;

  /// A jump whose moves are still to be emitted.
  struct Edge {
    Allocation from;
    /// Where a conditional jump or a call goes, and its moves with it, out of the way.
    std::optional<Layout::Mark> detour;
    /// Where an unconditional jump is to be emitted, after its moves.
    Layout::Section section = {};
  };

  struct Target {
    std::string name;
    Layout::Mark mark;
    bool is_bound = false;
    std::vector<Edge> waiting = {};
    // Once it is bound.
    Allocation allocation = {};
    Dead dead = {};  // Overwritten from here on before anything could read them.
    std::uint64_t bound_at = 0;
  };

  Target& target_of(LabelId id) { return labels_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] x86::Allocator& allocator() const { return variables_->allocator(); }
  [[nodiscard]] bool respects_holds(const Allocation& allocation) const;

  /// Emits the moves from the present allocation to `wanted`. Other variables may stay in their registers.
  void conform(const Allocation& wanted, const Dead& dead);
  /// Settles on the allocation that the waiting edges and the path from above will share.
  void join(std::span<const Edge> edges);
  void assume_modified();
  void complete(const Edge& edge, const Allocation& wanted, const Dead& dead, Layout::Mark mark);
  /// A mark that a jump from here can go to, to get to the label.
  Layout::Mark detour_to(Target& target);
  void enter_subroutine_allocation();

  Output* output_;
  Variables* variables_;
  std::vector<Target> labels_;
  std::vector<LabelId> open_;  // Bound since the last jump.
  std::optional<Allocation> subroutine_allocation_;
  bool reachable_ = true;
};

}  // namespace loopsmith::assembler
