// Emits straight-line code, telling the allocator where each value is next used.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "specializer/targets/x86/tail.hpp"
#include "specializer/targets/x86/workspace.hpp"
#include "specializer/vector/schedule.hpp"

namespace loopsmith::x86 {

class SequenceEmitter {
 public:
  SequenceEmitter(Workspace& workspace, const Schedule& schedule);

  /// With `masked`, that does the loads and stores.
  void emit(const Sequence& sequence, MaskedAccess* masked = nullptr);

  /// Gives the schedule's pinned values their registers. Those of a row are defined later.
  void pin();

 private:
  static constexpr std::uint32_t never = ~0U;

  struct Value {
    std::uint32_t next_use = never;  // After the current instruction.
    Reg assigned_to = no_reg;        // The carried value that is its only use.
    bool pinned = false;
    bool outlives = false;
    bool stored = false;
    bool initialized = false;  // Of a carried value.
    bool in_place = false;     // It was computed in the register of `assigned_to`.
  };

  void look_ahead(const Sequence& sequence);

  [[nodiscard]] bool dies(Reg reg) const { return values_[reg].next_use == never && !values_[reg].outlives; }
  [[nodiscard]] bool is_resident(Reg reg) { return w_->allocator.hold(variable_of(reg)); }
  Register read(Reg reg) { return w_->allocator.read(variable_of(reg)); }
  Register write(Reg reg) { return w_->allocator.write(variable_of(reg)); }
  void fetch(Register to, Reg reg);

  void emit_one(Reg reg);
  void emit_encoded(Reg reg);
  void arrange(Inst& inst, Reg target);
  [[nodiscard]] bool is_used_again_soon(Reg reg) const;
  [[nodiscard]] std::optional<Xbyak::Address> as_memory(const Inst& inst);
  Register destination(Reg reg, const Inst& inst, Reg tied, Reg target);

  void emit_load(Reg reg);
  void emit_store(const Inst& inst);
  void emit_assignment(const Inst& inst);
  void emit_scalar(Reg reg);
  void through_stack(Reg reg);

  Workspace* w_;
  const Schedule* schedule_;
  MaskedAccess* masked_ = nullptr;
  std::uint32_t position_ = 0;
  Scratch<Value> values_;
  Scratch<std::array<std::uint32_t, 5>>
      uses_;  // By position: the next use of each source, then of the result.
};

}  // namespace loopsmith::x86
