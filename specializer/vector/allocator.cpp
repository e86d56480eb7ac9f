#include "specializer/vector/allocator.hpp"

#include <bit>
#include <tuple>

#include <loopsmith/error.hpp>

namespace loopsmith::vector {
namespace {

constexpr std::array all_banks{Bank::general, Bank::narrow, Bank::vector, Bank::mask};

constexpr RegisterSet bit(int number) { return RegisterSet{1} << static_cast<unsigned>(number); }

}  // namespace

Allocator::Allocator(Homes& homes, const PerBank<RegisterSet>& available,
                     const PerBank<RegisterSet>& callee_saved)
    : homes_(&homes), available_(available), callee_saved_(callee_saved) {}

int Allocator::take(Bank bank) {
  const RegisterSet candidates = available_[bank] & ~locked_[bank] & ~pinned_[bank];
  if (candidates == 0) throw Error("one instruction needs more registers than there are");

  RegisterSet vacant = candidates & ~occupied_[bank];
  // A register that the prologue need not save, or saves already, costs nothing.
  if (const RegisterSet cheap = vacant & (~callee_saved_[bank] | used_[bank]); cheap != 0) vacant = cheap;
  if (vacant != 0) return std::countr_zero(vacant);

  const auto remoteness = [&](int number) {
    const State& variable = state(occupant_[bank][number]);
    return std::tuple(avoids_stores_ && !variable.dirty, variable.next_use, ~variable.last_use);
  };
  int victim = std::countr_zero(candidates);
  for (RegisterSet rest = candidates; rest != 0; rest &= rest - 1) {
    if (const int number = std::countr_zero(rest); remoteness(number) > remoteness(victim)) victim = number;
  }
  spill(occupant_[bank][victim]);
  return victim;
}

void Allocator::place(Variable variable, int number) {
  State& placed = state(variable);
  const Bank bank = placed.reg.bank;
  placed.reg = {bank, static_cast<std::uint8_t>(number), placed.reg.size};
  placed.resident = placed.dirty = true;
  occupant_[bank][number] = variable;
  occupied_[bank] |= bit(number);
  used_[bank] |= bit(number);
}

Register Allocator::reload(Variable variable) {
  const Register reg = write(variable);
  state(variable).dirty = false;
  homes_->load(reg, variable);
  return reg;
}

Register Allocator::modify(Variable variable) {
  const Register reg = read(variable);
  state(variable).dirty = true;
  return reg;
}

Register Allocator::write(Variable variable) {
  if (!state(variable).resident) place(variable, take(state(variable).reg.bank));
  state(variable).dirty = true;
  return touch(state(variable));
}

Register Allocator::temporary(Bank bank, int size) {
  const int number = take(bank);
  locked_[bank] |= bit(number);
  used_[bank] |= bit(number);
  return {bank, static_cast<std::uint8_t>(number), static_cast<std::uint8_t>(size)};
}

Register Allocator::hand_over(Variable from, Variable to) {
  const int number = state(from).reg.number;
  free(from);
  place(to, number);
  return touch(state(to));
}

void Allocator::spill(Variable variable) {
  if (state(variable).resident && state(variable).dirty) homes_->store(variable, state(variable).reg);
  free(variable);
}

void Allocator::free(Variable variable) {
  State& freed = state(variable);
  if (!freed.resident) return;
  occupied_[freed.reg.bank] &= ~bit(freed.reg.number);
  pinned_[freed.reg.bank] &= ~bit(freed.reg.number);
  freed.resident = freed.dirty = false;
}

void Allocator::spill_all() {
  for (const Bank bank : all_banks) {
    for (RegisterSet rest = occupied_[bank] & ~pinned_[bank]; rest != 0; rest &= rest - 1) {
      spill(occupant_[bank][std::countr_zero(rest)]);
    }
  }
}

void Allocator::pin(Variable variable) {
  const Register reg = read(variable);
  pinned_[reg.bank] |= bit(reg.number);
}

std::optional<Resident> Allocator::resident(Variable variable) const {
  const State& found = variables_[static_cast<std::size_t>(variable)];
  return found.resident ? std::optional(Resident{variable, found.reg, found.dirty}) : std::nullopt;
}

std::optional<Resident> Allocator::occupant(Register reg) const {
  if ((occupied_[reg.bank] & bit(reg.number)) == 0) return std::nullopt;
  return resident(occupant_[reg.bank][reg.number]);
}

Allocation Allocator::allocation() const {
  Allocation residents;
  for (const Bank bank : all_banks) {
    for (RegisterSet rest = occupied_[bank]; rest != 0; rest &= rest - 1) {
      residents.push_back(*resident(occupant_[bank][std::countr_zero(rest)]));
    }
  }
  return residents;
}

void Allocator::assume(const Allocation& allocation) {
  for (const Resident& old : this->allocation()) free(old.variable);
  for (const auto& [variable, reg, dirty] : allocation) {
    place(variable, reg.number);
    set_dirty(variable, dirty);
  }
}

int Allocator::unpinned(Bank bank) const { return std::popcount(available_[bank] & ~pinned_[bank]); }

}  // namespace loopsmith::vector
