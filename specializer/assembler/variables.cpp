#include "specializer/assembler/variables.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "specializer/inspect/text.hpp"

namespace loopsmith::assembler {
namespace {

using inspect::Note;
using x86::Emitter;
using x86::RegisterSet;

constexpr RegisterSet bit_of(Register reg) { return RegisterSet{1} << reg.number; }

template <class Place>
const Place* place_of(const std::optional<Home>& home) {
  return home ? std::get_if<Place>(&home->place) : nullptr;
}

Variables::Id base_of(const Home::Indirect& place) { return Variables::Id{place.base.handle.index}; }

std::string register_name(Register reg) {
  if (reg.bank == Bank::general) return x86::as_general(reg).toString();
  return reg.bank == Bank::mask ? x86::as_mask(reg).toString() : x86::as_vector(reg).toString();
}

}  // namespace

Register shape_of(Family family) {
  constexpr std::array<Register, 7> shapes{{{Bank::general, 0, 4},
                                            {Bank::general, 0, sizeof(void*)},
                                            {Bank::narrow, 0, 8},
                                            {Bank::vector, 0, 16},
                                            {Bank::vector, 0, 32},
                                            {Bank::vector, 0, 64},
                                            {Bank::mask, 0, 8}}};
  return shapes.at(static_cast<std::size_t>(family));
}

// Every register is on offer even if the target lacks it, since such a routine is refused in the end.
Variables::Variables(Output& output)
    : output_(&output),
      allocatable_(x86::allocatable_registers({Feature::avx512})),
      allocator_(*this, allocatable_, output.abi->callee_saved) {
  const RegisterSet own = bit_of(scratch) | (is_long_mode ? 0 : bit_of(constants_base));
  allocatable_[Bank::general] &= ~own;
  reserved_ever_[Bank::general] = own;
}

Variables::Id Variables::declare(Family family, const Home* home, std::string_view name) {
  const Register shape = shape_of(family);
  Info added{family, std::string(name), home ? std::optional(*home) : std::nullopt};
  added.is_defined = home != nullptr;
  if (const auto* place = place_of<Home::Indirect>(added.home)) info(base_of(*place)).is_base = true;
  if (const auto* place = place_of<Home::Absolute>(added.home); place && !place->address) {
    throw Error("a variable's home is a null pointer");
  }
  if (const auto* data = place_of<Data>(added.home);
      data && (data->offset < 0 || std::cmp_greater(data->offset + shape.size, output_->constant_bytes))) {
    throw Error("a variable of " + std::to_string(shape.size) +
                " bytes reaches past the data that is its home");
  }
  infos_.push_back(std::move(added));
  return allocator_.create(shape.bank, shape.size);
}

Variables::Id Variables::declare_in(Family family, int number, std::string_view name) {
  const Id id = declare(family, nullptr, name);
  allocator_.place(id, number);
  define(id);
  return id;
}

std::string Variables::name_of(Id id) const {
  const std::string& name = info(id).name;
  return name.empty() ? "variable " + std::to_string(static_cast<std::size_t>(id))
                      : std::string("'").append(inspect::one_line(name)).append("'");
}

bool Variables::is_shared(Id id) const { return info(id).home && !place_of<Data>(info(id).home); }

void Variables::define(Id id) {
  const auto* absolute = place_of<Home::Absolute>(info(id).home);
  if (place_of<Data>(info(id).home) || (absolute && !absolute->writable)) {
    throw Error(name_of(id) + " is changed, but its home is constant");
  }
  if (info(id).is_base) throw Error(name_of(id) + " is changed, but it points to another variable's home");
  info(id).is_defined = true;
}

void Variables::check_definitions() const {
  for (std::uint32_t index = 0; index < infos_.size(); ++index) {
    if (infos_[index].needs_value && !infos_[index].is_defined) {
      throw Error(name_of(Id{index}) + " is read, but nothing gives it a value");
    }
  }
}

Xbyak::RegExp Variables::address_of(Id id) {
  if (const auto* place = place_of<Home::Absolute>(info(id).home)) {
    output_->emit([&](Emitter& e) {
      e.mov(x86::as_general(scratch), reinterpret_cast<std::uintptr_t>(place->address));
    });
    return x86::as_general(scratch);
  }
  if (const auto* place = place_of<Home::Indirect>(info(id).home)) {
    const std::optional<Resident> base = allocator_.resident(base_of(*place));
    note_read(base_of(*place));
    if (!base) load(scratch, base_of(*place));
    return x86::as_general(base ? base->reg : scratch) + place->offset;
  }
  std::optional<Xbyak::RegExp>& slot = info(id).slot;
  if (!slot) slot = output_->take_stack(shape_of(family_of(id)).size);
  return *slot;
}

void Variables::load(Register to, Id from) {
  const Data* constant = place_of<Data>(info(from).home);
  const Xbyak::Address address = constant ? Xbyak::util::ptr[*constant] : Xbyak::util::ptr[address_of(from)];
  const auto write = [&](Emitter& e) { e.load(to, address); };
  output_->layout.note(Note::Kind::beside, "load " + name_of(from));
  if (constant) {
    output_->emit_with_constant(constant->offset, write);
  } else {
    output_->emit(write);
  }
}

void Variables::store(Id to, Register from) {
  const Xbyak::RegExp address = address_of(to);
  output_->layout.note(lives_on_stack(to) ? Note::Kind::spill : Note::Kind::beside, "save " + name_of(to));
  output_->emit([&](Emitter& e) { e.store(e.ptr[address], from); });
}

void Variables::note_read(Id id) {
  info(id).last_read = ++clock_;
  info(id).needs_value = true;
}

void Variables::fetch(Register to, Id id) {
  note_read(id);
  copy_or_load(to, id);
}

void Variables::copy_or_load(Register to, Id id) {
  to.size = shape_of(family_of(id)).size;
  if (const std::optional<Resident> from = allocator_.resident(id)) {
    output_->emit([&](Emitter& e) { e.copy(to, from->reg); });
  } else {
    load(to, id);
  }
}

void Variables::move(Id id, Register to) {
  const std::optional<Resident> before = allocator_.resident(id);
  copy_or_load(to, id);
  allocator_.free(id);
  allocator_.place(id, to.number);
  allocator_.set_dirty(id, before && before->dirty);
}

void Variables::save(Id id) {
  const std::optional<Resident> resident = allocator_.resident(id);
  if (!resident || !resident->dirty) return;
  store(id, resident->reg);
  allocator_.set_dirty(id, false);
}

RegisterSet Variables::unheld(Family family) const {
  const Bank bank = shape_of(family).bank;
  // SSE and VEX instructions cannot name the upper sixteen vector registers.
  RegisterSet registers = allocatable_[bank] & (family == Family::zmm ? ~RegisterSet{0} : 0xFFFFU);
  for (const Hold& hold : holds_) {
    if (hold.reg.bank == bank) registers &= ~bit_of(hold.reg);
  }
  return registers;
}

void Variables::offer(Family family) {
  constexpr std::array<std::string_view, x86::bank_count> names{"general", "MMX", "vector", "mask"};
  const Bank bank = shape_of(family).bank;
  if ((unheld(family) & ~allocator_.locked(bank)) == 0) {
    throw Error(std::string("out of ")
                    .append(names.at(static_cast<std::size_t>(bank)))
                    .append(" registers: each is a temporary, pinned, or an operand of this instruction; "
                            "free the temporaries that are done with"));
  }
  allocator_.set_available(bank, unheld(family));
}

Register Variables::read(Id id) {
  note_read(id);
  return bring(id);
}

Register Variables::bring(Id id) {
  if (!allocator_.resident(id)) offer(family_of(id));
  const Register reg = allocator_.read(id);
  // C++ happened to evaluate this instruction's overwrite of the variable first.
  if (std::erase(not_loaded_, id) != 0) load(reg, id);
  return reg;
}

Register Variables::overwrite(Id id) {
  define(id);
  if (!allocator_.resident(id)) {
    offer(family_of(id));
    not_loaded_.push_back(id);
  }
  overwritten_.push_back(id);
  return allocator_.write(id);
}

std::optional<Xbyak::Address> Variables::in_memory(Id id) {
  const Register shape = shape_of(family_of(id));
  const Data* constant = place_of<Data>(info(id).home);
  const auto* indirect = place_of<Home::Indirect>(info(id).home);
  // SSE faults on an operand that is not aligned, as named homes and 32-bit frames need not be. A far home
  // needs the scratch register, which does not outlast a request.
  const bool usable = (lives_on_stack(id) && (is_long_mode || shape.bank != Bank::vector)) ||
                      (constant && constant->offset % shape.size == 0) ||
                      (indirect && shape.bank != Bank::vector);
  if (!usable || memory_operand_ || allocator_.resident(id)) return std::nullopt;

  memory_operand_ = id;
  note_read(id);
  if (indirect) read(base_of(*indirect));
  const Xbyak::AddressFrame sized(8 * shape.size);
  return constant ? sized[*constant] : sized[address_of(id)];
}

bool Variables::memory_operand_is_unaligned() const {
  return memory_operand_ && lives_on_stack(*memory_operand_) &&
         shape_of(family_of(*memory_operand_)).size > 16;
}

bool Variables::may_use(Register reg) const {
  return (allocator_.locked(reg.bank) & bit_of(reg)) != 0 ||
         std::ranges::any_of(holds_, [&](const Hold& hold) { return overlap(hold.reg, reg); });
}

void Variables::note_written(Register reg) {
  if (const std::optional<Resident> occupant = allocator_.occupant(reg)) {
    define(occupant->variable);
    allocator_.set_dirty(occupant->variable, true);
  }
}

void Variables::note_memory_written() {
  if (!memory_operand_) return;
  define(*memory_operand_);
  // The same instruction may have had it loaded as well, and that copy is now stale.
  if (const auto copy = allocator_.resident(*memory_operand_); copy && !copy->dirty) {
    allocator_.free(copy->variable);
  }
}

std::vector<Variables::Id> Variables::end_instruction() {
  allocator_.next_instruction();
  not_loaded_.clear();
  memory_operand_.reset();
  return std::exchange(overwritten_, {});
}

Register Variables::temporary(Family family) {
  offer(family);
  const Register shape = shape_of(family);
  return holds_.emplace_back(Hold{allocator_.temporary(shape.bank, shape.size), {}}).reg;
}

void Variables::vacate(Register reg) {
  if ((allocatable_[reg.bank] & bit_of(reg)) == 0) {
    throw Error(register_name(reg) + " cannot be reserved or hold a variable");
  }
  if (may_use(reg)) throw Error(register_name(reg) + " is already a temporary, or holds a pinned variable");
  const std::optional<Resident> occupant = allocator_.occupant(reg);
  if (!occupant) return;
  const RegisterSet others = unheld(family_of(occupant->variable)) & ~bit_of(reg);
  if (others == 0) {
    allocator_.spill(occupant->variable);
    return;
  }
  allocator_.set_available(reg.bank, others);
  move(occupant->variable, allocator_.temporary(reg.bank, occupant->reg.size));
  allocator_.next_instruction();
}

void Variables::reserve(Register reg) {
  vacate(reg);
  holds_.push_back({reg, {}});
  reserved_ever_[reg.bank] |= bit_of(reg);
}

void Variables::release(Register reg) {
  if (std::erase_if(holds_, [&](const Hold& hold) { return overlap(hold.reg, reg) && !hold.variable; }) ==
      0) {
    throw Error(register_name(reg) + " is not a temporary");
  }
}

void Variables::adopt(Id id, Register temporary) {
  release(temporary);
  free(id);
  define(id);
  allocator_.place(id, temporary.number);
}

Register Variables::pin(Id id, std::optional<Register> wanted) {
  unpin(id);
  if (const auto now = allocator_.resident(id); wanted && !(now && overlap(now->reg, *wanted))) {
    vacate(*wanted);
    move(id, *wanted);
  }
  const Register reg = bring(id);
  holds_.push_back({reg, id});
  return reg;
}

void Variables::unpin(Id id) {
  const bool was_pinned = std::erase_if(holds_, [&](const Hold& hold) { return hold.variable == id; }) != 0;
  // Any instruction may have read it meanwhile.
  if (was_pinned) info(id).last_read = ++clock_;
}

bool Variables::is_pinned(Id id) const {
  return std::ranges::any_of(holds_, [&](const Hold& hold) { return hold.variable == id; });
}

void Variables::spill(Id id) {
  unpin(id);
  allocator_.spill(id);
}

void Variables::free(Id id) {
  unpin(id);
  allocator_.free(id);
}

void Variables::spill_all() {
  const Allocation residents = allocator_.allocation();
  // All are saved first, while the pointers to their homes are still in registers.
  for (const Resident& each : residents) {
    if (!is_pinned(each.variable)) save(each.variable);
  }
  for (const Resident& each : residents) {
    if (!is_pinned(each.variable)) allocator_.free(each.variable);
  }
}

void Variables::free_all() {
  for (const Resident& each : allocator_.allocation()) free(each.variable);
  holds_.clear();
}

x86::PerBank<RegisterSet> Variables::used() const {
  x86::PerBank<RegisterSet> all = allocator_.used();
  for (std::size_t bank = 0; bank < all.size(); ++bank) all.at(bank) |= reserved_ever_.at(bank);
  return all;
}

}  // namespace loopsmith::assembler
