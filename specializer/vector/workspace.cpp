#include "specializer/vector/workspace.hpp"

#include <algorithm>
#include <bit>

namespace loopsmith::vector {

Workspace::Workspace(const ir::Program& source, const Loop& lowered, const Abi& abi,
                     const PerBank<RegisterSet>& available, CodeWriter& code, Slots& frame, Trace* traced)
    : program(source),
      loop(lowered),
      word_size(abi.pointer_size),
      trace(traced),
      writer(code),
      slots(frame),
      allocator(*this, available, abi.callee_saved),
      pool(lowered) {
  const std::size_t expected = loop.insts.size() + 2 * loop.streams.size() + 32;
  allocator.reserve(expected);
  homes_.reserve(expected);
  for (const Inst& inst : loop.insts)
    create(inst.bank,
           inst.bank == Bank::vector    ? std::max(loop.machine.width, 16)
           : inst.bank == Bank::general ? word_size
                                        : 8,
           {});
  receive_parameters(abi);
}

Variable Workspace::create(Bank bank, int size, Home home) {
  home.size = static_cast<std::uint8_t>(size);
  homes_.push_back(home);
  return allocator.create(bank, size);
}

Variable Workspace::create(Bank bank) { return create(bank, bank == Bank::mask ? 8 : word_size, {}); }

void Workspace::receive_parameters(const Abi& abi) {
  const Signature& signature = program.signature;
  ParameterWalk walk(abi);
  const auto receive = [&](bool real, int size) {
    const ParameterPlace place = walk.next(real, size);
    if (place.reg < 0)
      return create(Bank::general, word_size,
                    {.kind = Home::Kind::stack_argument, .offset = place.stack_offset});
    const Variable variable = create(place.bank, real ? size : word_size, {});
    allocator.place(variable, place.reg);
    return variable;
  };

  const std::size_t total = signature.parameter_count();
  parameters_.reserve(total);
  if (signature.convention == Convention::packed) {
    const Variable array = receive(false, abi.pointer_size);
    allocator.pin(array);
    packed_ = allocator.read(array);
    while (parameters_.size() < total) {
      parameters_.push_back(create(
          Bank::general, word_size,
          {.kind = Home::Kind::packed, .offset = static_cast<int>(sizeof(Slot) * parameters_.size())}));
    }
    return;
  }
  for (const Argument& argument : signature.arguments) {
    const bool by_value = argument.role == Role::uniform;
    for (std::size_t i = 0; i < signature.parameters_of(argument); ++i) {
      parameters_.push_back(receive(by_value && is_float(argument.type.lane),
                                    by_value ? argument.type.size() : abi.pointer_size));
    }
  }
  while (parameters_.size() < total) parameters_.push_back(receive(false, abi.pointer_size));
}

Address Workspace::home(Variable variable) {
  Home& home = homes_[static_cast<std::size_t>(variable)];
  if (home.kind == Home::Kind::none) home = {Home::Kind::slot, home.size, slots.take(home.size)};
  if (home.kind == Home::Kind::packed) return Address::at(packed_) + home.offset;
  return Address::in(home.kind == Home::Kind::slot ? Address::Base::frame : Address::Base::arguments,
                     home.offset);
}

Address Workspace::send_home(Variable variable) {
  if (const std::optional<Resident> held = allocator.resident(variable); held && held->dirty) {
    writer.store(home(variable), held->reg);
    allocator.set_dirty(variable, false);
  }
  return home(variable);
}

void Workspace::release(Variable variable) {
  allocator.free(variable);
  Home& home = homes_[static_cast<std::size_t>(variable)];
  if (home.kind != Home::Kind::slot) return;
  slots.give_back(home.offset, home.size);
  home.kind = Home::Kind::none;
}

bool Workspace::is_in_stream(Reg reg) const {
  return loop[reg].kind == Inst::Kind::load && homes_[reg].kind == Home::Kind::none;
}

void Workspace::fetch(Register to, Variable from) {
  const std::optional<Register> held = allocator.find(from);
  held ? writer.copy(to, *held) : load(to, from);
}

void Workspace::update(Op op, Variable variable, Scalar b) {
  const Register reg = allocator.modify(variable);
  writer.compute(op, reg, reg, b);
  allocator.next_instruction();
}

void Workspace::jump_if(Condition condition, Variable a, int b, Label label) {
  const Register reg = allocator.read(a);
  settle();  // Which leaves the value in the register, even if it is no longer the variable's.
  writer.jump_if(condition, reg, b, label);
}

void Workspace::settle() {
  allocator.next_instruction();
  allocator.spill_all();
}

Address Workspace::address_of(const Inst& access) {
  if (const Reg address = access.sources[Inst::a]; address != no_reg) {
    const Address base =
        Address::at(allocator.read(variable_of(address))) + access.displacement + access.immediate;
    const Reg index = access.kind == Inst::Kind::fetch ? access.sources[Inst::b] : no_reg;
    return index == no_reg ? base : base.plus(allocator.read(variable_of(index)), access.scale);
  }
  const Stream& stream = loop.streams[access.id];
  if (const Copy copy = copies.empty() ? Copy{} : copies[access.id]; copy.slot >= 0) {
    const int extra = copy.tap_distance - argument_of(stream).type.size();
    return Address::in(Address::Base::frame, copy.slot + access.immediate + access.tap * extra);
  }
  const Address start = Address::at(allocator.read(pointers[access.id])) + access.immediate;
  const int scale = is_indexed ? scale_of(stream) : 0;
  return scale == 0 ? start : start.plus(allocator.read(count), scale);
}

int Workspace::scale_of(const Stream& stream) const {
  if (!stream.advances || !loop.machine.indexes_arrays) return 0;
  const Argument& argument = argument_of(stream);
  const int bytes = bytes_for(argument, loop.short_step);
  const bool is_scale = std::has_single_bit(static_cast<unsigned>(bytes)) && bytes <= 8 * loop.short_step;
  return is_scale && !stream.skips_rows ? bytes / loop.short_step : 0;
}

void Workspace::load(Register to, const Address& from) {
  if (to.bank == Bank::general || to.size >= 4) return writer.load(to, from);
  const Register word = allocator.temporary(Bank::general, to.size);
  writer.load(word, from);
  writer.copy(sized(to, 4), word);
}

void Workspace::store(const Address& to, Register from) {
  if (from.bank == Bank::general || from.bank == Bank::mask || from.size >= 4) return writer.store(to, from);
  const Register word = allocator.temporary(Bank::general, from.size);
  writer.copy(sized(word, 4), from);
  writer.store(to, word);
}

void Workspace::add_origin(ir::Ref node) const {
  std::vector<Trace::Origin>& origins = trace->origins;
  if (!origins.empty() && origins.back().offset == writer.size()) origins.pop_back();
  if (origins.empty() || origins.back().node != node) origins.push_back({writer.size(), node});
}

void Workspace::load(Register to, Variable from) {
  const auto reg = static_cast<Reg>(from);
  if (reg >= loop.insts.size()) return writer.load(to, home(from));
  const Inst& inst = loop[reg];
  if (inst.kind == Inst::Kind::constant) return writer.load_constant(to, inst.id);
  if (!is_in_stream(reg)) return writer.load(to, home(from));
  const Address address = address_of(inst);
  inst.broadcast ? writer.broadcast(to, address, inst.size) : load(sized(to, inst.size), address);
}

void Workspace::store(Variable to, Register from) {
  spills += static_cast<Reg>(to) < loop.insts.size() ? 1 : 0;
  writer.store(home(to), from);
}

}  // namespace loopsmith::vector
