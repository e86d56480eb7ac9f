// A routine's variables: their homes, and the registers that the user has asked for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <loopsmith/assembler/operands.hpp>

#include "specializer/assembler/output.hpp"
#include "specializer/vector/allocator.hpp"

namespace loopsmith::assembler {

using x86::Allocation;
using x86::Bank;
using x86::Register;
using x86::Resident;

/// Number 0 of the family's registers.
[[nodiscard]] Register shape_of(Family family);

[[nodiscard]] constexpr bool overlap(Register a, Register b) {
  return a.bank == b.bank && a.number == b.number;
}

class Variables final : private x86::Homes {
 public:
  using Id = x86::Variable;

  /// A register that the allocator must leave alone: a temporary, or else a pinned variable's.
  struct Hold {
    Register reg;
    std::optional<Id> variable;
  };

  explicit Variables(Output& output);

  /// The base of an indirect home must be one of these variables.
  Id declare(Family family, const Home* home, std::string_view name);
  /// A variable whose value is in this free register.
  Id declare_in(Family family, int number, std::string_view name);

  [[nodiscard]] Family family_of(Id id) const { return info(id).family; }
  [[nodiscard]] bool lives_on_stack(Id id) const { return !info(id).home; }
  /// Whether other code can see or change the variable's home.
  [[nodiscard]] bool is_shared(Id id) const;

  // Operands, which stay where they are until end_instruction().

  Register read(Id id);
  Register overwrite(Id id);
  /// The home, if the variable is there and this instruction can use it as it is.
  std::optional<Xbyak::Address> in_memory(Id id);
  /// Whether in_memory() gave out a slot that is aligned to less than its size.
  [[nodiscard]] bool memory_operand_is_unaligned() const;
  [[nodiscard]] bool may_use(Register reg) const;
  void note_written(Register reg);
  void note_memory_written();
  /// Returns the variables that were overwritten.
  std::vector<Id> end_instruction();

  /// The count of reads so far, and what it was when the variable was last read.
  [[nodiscard]] std::uint64_t clock() const { return clock_; }
  [[nodiscard]] std::uint64_t last_read(Id id) const {
    return is_pinned(id) ? clock_ + 1 : info(id).last_read;
  }

  Register temporary(Family family);
  void reserve(Register reg);
  void release(Register reg);
  void adopt(Id id, Register temporary);
  Register pin(Id id, std::optional<Register> wanted);
  void unpin(Id id);
  [[nodiscard]] bool is_pinned(Id id) const;
  [[nodiscard]] const std::vector<Hold>& holds() const { return holds_; }

  void spill(Id id);
  void free(Id id);
  void spill_all();
  void free_all();

  // Moves that take no notice of holds.

  /// Puts a copy of the value in `to`, without the allocator knowing.
  void fetch(Register to, Id id);
  /// Brings the variable, from wherever it is, to the free register `to`.
  void move(Id id, Register to);
  /// Makes the home current.
  void save(Id id);

  [[nodiscard]] x86::Allocator& allocator() { return allocator_; }
  /// Every register that has been handed out or reserved.
  [[nodiscard]] x86::PerBank<x86::RegisterSet> used() const;
  /// Throws Error if a variable is read though nothing gives it a value.
  void check_definitions() const;

 private:
  struct Info {
    Family family;
    std::string name;
    std::optional<Home> home;
    std::optional<Xbyak::RegExp> slot = {};  // Taken when first needed, and never shared.
    std::uint64_t last_read = 0;
    bool needs_value = false;
    bool is_defined = false;
    bool is_base = false;
  };

  void load(Register to, Id from) override;
  void store(Id to, Register from) override;

  Info& info(Id id) { return infos_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] const Info& info(Id id) const { return infos_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] std::string name_of(Id id) const;
  [[nodiscard]] x86::RegisterSet unheld(Family family) const;
  /// Tells the allocator what it may choose from. Throws Error if that is nothing.
  void offer(Family family);
  /// Of any home but a constant. It may load the scratch register.
  Xbyak::RegExp address_of(Id id);
  void note_read(Id id);
  void define(Id id);
  /// Into a register, whether or not it has a value yet.
  Register bring(Id id);
  void copy_or_load(Register to, Id id);
  void vacate(Register reg);

  Output* output_;
  x86::PerBank<x86::RegisterSet> allocatable_;
  x86::PerBank<x86::RegisterSet> reserved_ever_ = {};
  x86::Allocator allocator_;
  std::vector<Info> infos_;
  std::vector<Hold> holds_;
  std::uint64_t clock_ = 0;

  // For this instruction.
  std::vector<Id> overwritten_;
  std::vector<Id> not_loaded_;
  std::optional<Id> memory_operand_;
};

}  // namespace loopsmith::assembler
