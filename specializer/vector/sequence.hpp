// Emits straight-line code, telling the allocator where each value is next used.
#pragma once

#include <cstdint>
#include <optional>

#include "specializer/vector/schedule.hpp"
#include "specializer/vector/tail.hpp"
#include "specializer/vector/workspace.hpp"

namespace loopsmith::vector {

/// General registers that are never pinned, since one instruction may need them.
inline constexpr int scalar_temporaries = 3;

class SequenceEmitter {
 public:
  SequenceEmitter(Workspace& workspace, const Schedule& schedule);

  /// With `tail`, the sequence is that of the tail.
  void emit(const Sequence& sequence, Tail* tail = nullptr);

  /// Gives the schedule's pinned values their registers. Those of a row are defined later.
  void pin();
  [[nodiscard]] int scalars_to_pin() const;

  // What a target asks, as it writes one of its instructions.

  /// Whether this is the value's last use.
  [[nodiscard]] bool dies(Reg reg) const { return values_[reg].next_use == never && !values_[reg].outlives; }
  /// Whether the value is in a register, which it then keeps for this instruction.
  [[nodiscard]] bool is_resident(Reg reg) { return w_->allocator.hold(variable_of(holder_of(reg))); }
  /// Loads are scarcer than arithmetic, so such a value is better loaded once than made a memory operand.
  [[nodiscard]] bool is_used_again_soon(Reg reg) const {
    return values_[reg].next_use - position_ <= reuse_distance;
  }
  Register read(Reg reg) { return w_->allocator.read(variable_of(holder_of(reg))); }
  /// The carried value whose register `reg` can be computed in, as its next value. Or none.
  [[nodiscard]] Reg target_of(Reg reg) const;
  /// The register for the result of `inst`, to be asked for after its sources. It may be that of `a` or `b`
  /// if that dies. If there is a `tied` source, the register holds its value, and is not that of any other.
  Register destination(Reg reg, const Inst& inst, Reg tied);

 private:
  static constexpr std::uint32_t never = ~0U;

  struct Value {
    std::uint32_t next_use = never;  // After the current instruction.
    Reg assigned_to =
        no_reg;  // The carried value that is its only use, at once or as the tied source of others.
    bool pinned = false;
    bool outlives = false;
    bool stored = false;
    bool initialized = false;  // Of a carried value.
    bool in_place = false;     // It was computed in the register of `assigned_to`.
  };

  void look_ahead(const Sequence& sequence);
  [[nodiscard]] Reg holder_of(Reg reg) const {
    return values_[reg].in_place ? values_[reg].assigned_to : reg;
  }

  Register write(Reg reg) { return w_->allocator.write(variable_of(reg)); }

  void emit_one(Reg reg);
  void emit_load(Reg reg);
  void emit_store(const Inst& inst);
  void emit_assignment(const Inst& inst);
  void emit_uniform(Reg reg);
  void emit_word(Reg reg);
  void emit_transfer(Reg reg);
  void through_stack(Reg reg);

  // region_emitter.cpp
  void emit_region(const Region& region);
  void emit_result(Reg reg);
  void start_carried(const Region& region);
  /// Gives the values that it pinned.
  Sequence pin_for(const Region& region);
  /// Frees the registers whose values are at home too, and gives the other ones that are not pinned.
  Allocation keep_only_what_is_unsaved();
  void restore(const Allocation& kept);

  Workspace* w_;
  const Schedule* schedule_;
  Tail* tail_ = nullptr;
  std::uint32_t position_ = 0;
  Scratch<Value> values_;
  // A stack with, for each instruction to come, the next use of its result and then of each source.
  Scratch<std::uint32_t> uses_;
};

}  // namespace loopsmith::vector
