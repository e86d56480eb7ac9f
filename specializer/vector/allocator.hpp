// One register allocator for every bank. It works as code is emitted, one instruction at a time.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "specializer/vector/registers.hpp"

namespace loopsmith::vector {

enum class Variable : std::uint32_t {};

/// A variable that is in a register.
struct Resident {
  Variable variable;
  Register reg;
  bool dirty;  ///< The register is newer than the home.
};

/// The registers' contents at one point in the code. Every other variable is at home.
using Allocation = std::vector<Resident>;

/// Emits the moves that the allocator decides on. Only this knows where a variable's home is.
class Homes {
 public:
  virtual void load(Register to, Variable from) = 0;
  virtual void store(Variable to, Register from) = 0;

 protected:
  ~Homes() = default;
};

/// Registers handed out stay put until `next_instruction`, so operands can be requested in any order.
/// When none is free, the variable whose next use is furthest is evicted, or the least recently used
/// one if no distances were given.
class Allocator {
 public:
  Allocator(Homes& homes, const PerBank<RegisterSet>& available, const PerBank<RegisterSet>& callee_saved);

  /// A variable whose value, if it has one, is at home.
  [[nodiscard]] Variable create(Bank bank, int size) {
    variables_.emplace_back().reg = {.bank = bank, .size = static_cast<std::uint8_t>(size)};
    return static_cast<Variable>(variables_.size() - 1);
  }
  void reserve(std::size_t variables) { variables_.reserve(variables); }

  /// In a register, for reading only.
  Register read(Variable variable) {
    return state(variable).resident ? touch(state(variable)) : reload(variable);
  }
  /// In a register, for reading and writing.
  Register modify(Variable variable);
  /// In a register, for writing only: the old value is not loaded.
  Register write(Variable variable);
  /// The variable's register, or nothing if it is at home and can serve as a memory operand.
  std::optional<Register> find(Variable variable) {
    return hold(variable) ? std::optional(state(variable).reg) : std::nullopt;
  }
  /// Whether the variable is in a register, which it then keeps for this instruction.
  bool hold(Variable variable) {
    State& wanted = state(variable);
    if (wanted.resident) touch(wanted);
    return wanted.resident;
  }
  /// A register that is free again after this instruction.
  Register temporary(Bank bank, int size);

  /// Notes that the variable's value is in this free register, as when an argument arrives.
  void place(Variable variable, int number);
  /// Gives the register of `from`, whose value is no longer needed, to `to` for writing.
  Register hand_over(Variable from, Variable to);

  /// Sends the value home, if it is not there already, and frees the register.
  void spill(Variable variable);
  /// Frees the register without saving the value.
  void free(Variable variable);
  /// Spills every variable that is not pinned.
  void spill_all();

  /// Keeps the variable in its register until it is spilled or freed by name.
  void pin(Variable variable);
  void unpin(Variable variable) {
    pinned_[state(variable).reg.bank] &= ~(RegisterSet{1} << state(variable).reg.number);
  }
  [[nodiscard]] bool is_pinned(Register reg) const { return (pinned_[reg.bank] >> reg.number & 1U) != 0; }
  /// `position` is any count that grows along the code.
  void set_next_use(Variable variable, std::uint32_t position) { state(variable).next_use = position; }
  /// Whether to evict a variable that needs no store, while there is one, before any that does.
  void set_avoids_stores(bool avoids) { avoids_stores_ = avoids; }
  void next_instruction() { locked_ = {}; }

  /// Confines later choices to these registers. Variables in the others stay where they are.
  void set_available(Bank bank, RegisterSet registers) { available_[bank] = registers; }
  void set_dirty(Variable variable, bool dirty) { state(variable).dirty = dirty; }

  /// Unlike find(), these do not count as uses.
  [[nodiscard]] std::optional<Resident> resident(Variable variable) const;
  [[nodiscard]] std::optional<Resident> occupant(Register reg) const;
  [[nodiscard]] Allocation allocation() const;
  /// Takes up the allocation of another point in the code, without moving anything. Drops all pins.
  void assume(const Allocation& allocation);

  /// The registers handed out for this instruction.
  [[nodiscard]] RegisterSet locked(Bank bank) const { return locked_[bank]; }
  /// Registers of the bank that are not pinned.
  [[nodiscard]] int unpinned(Bank bank) const;
  /// Every register handed out so far.
  [[nodiscard]] const PerBank<RegisterSet>& used() const { return used_; }

 private:
  struct State {
    Register reg;
    bool resident = false;
    bool dirty = false;  // The register is newer than the home.
    std::uint32_t next_use = 0;
    std::uint32_t last_use = 0;
  };

  State& state(Variable variable) { return variables_[static_cast<std::size_t>(variable)]; }
  Register touch(State& variable) {
    locked_[variable.reg.bank] |= RegisterSet{1} << variable.reg.number;
    variable.last_use = ++clock_;
    return variable.reg;
  }
  Register reload(Variable variable);
  /// Evicts if need be. Throws Error if every register is pinned or in use by this instruction.
  int take(Bank bank);

  Homes* homes_;
  std::vector<State> variables_;
  PerBank<std::array<Variable, 32>> occupant_ = {};
  PerBank<RegisterSet> available_;
  PerBank<RegisterSet> callee_saved_;
  PerBank<RegisterSet> occupied_ = {};
  PerBank<RegisterSet> pinned_ = {};
  PerBank<RegisterSet> locked_ = {};
  PerBank<RegisterSet> used_ = {};
  std::uint32_t clock_ = 0;
  bool avoids_stores_ = false;
};

}  // namespace loopsmith::vector
