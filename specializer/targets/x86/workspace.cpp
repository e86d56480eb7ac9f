#include "specializer/targets/x86/workspace.hpp"

#include <algorithm>
#include <tuple>

namespace loopsmith::x86 {

Workspace::Workspace(const ir::Program& source, const Loop& lowered, const Abi& abi, Trace* traced)
    : program(source),
      loop(lowered),
      trace(traced),
      emitter(source.target.features),
      frame(abi),
      allocator(*this, allocatable_registers(source.target.features), abi.callee_saved),
      pool(emitter, allocator, lowered) {
  const std::size_t expected = loop.insts.size() + 2 * loop.streams.size() + 32;
  allocator.reserve(expected);
  homes_.reserve(expected);
  for (const Inst& inst : loop.insts)
    create(inst.bank, inst.bank == Bank::vector ? std::max(loop.machine.width, 16) : 8, {});
  receive_parameters(abi);
  width = parameters_[parameters_.size() - (source.signature.shape == Shape::plane ? 2 : 1)];
  pool.locate([this] { return create(); });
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
    const Variable slots = receive(false, abi.pointer_size);
    allocator.pin(slots);
    packed_ = allocator.read(slots);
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

Xbyak::Address Workspace::home(Variable variable) {
  Home& home = homes_[static_cast<std::size_t>(variable)];
  if (home.kind == Home::Kind::none) home = {Home::Kind::slot, home.size, frame.take(home.size)};
  switch (home.kind) {
    case Home::Kind::packed: return word_ptr[as_general(packed_) + home.offset];
    case Home::Kind::stack_argument: return word_ptr[frame.argument({.stack_offset = home.offset})];
    default:
      return (static_cast<Reg>(variable) < loop.insts.size() || home.size != word_size
                  ? Xbyak::util::ptr
                  : word_ptr)[Frame::slot(home.offset)];
  }
}

int Workspace::send_home(Variable variable) {
  if (const std::optional<Resident> held = allocator.resident(variable); held && held->dirty) {
    emitter.store(home(variable), held->reg);
    allocator.set_dirty(variable, false);
  }
  return homes_[static_cast<std::size_t>(variable)].offset;
}

void Workspace::release(Variable variable) {
  allocator.free(variable);
  Home& home = homes_[static_cast<std::size_t>(variable)];
  if (home.kind != Home::Kind::slot) return;
  frame.give_back(home.offset, home.size);
  home.kind = Home::Kind::none;
}

bool Workspace::is_in_stream(Reg reg) const {
  return loop[reg].kind == Inst::Kind::load && homes_[reg].kind == Home::Kind::none;
}

Word Workspace::copy_of(Variable variable) {
  std::ignore = allocator.find(variable);
  const Word copy = temporary();
  with(variable, [&](const Xbyak::Operand& value) { emitter.mov(copy, value); });
  return copy;
}

void Workspace::settle() {
  allocator.next_instruction();
  allocator.spill_all();
}

Xbyak::Address Workspace::address_of(const Inst& access) {
  using Xbyak::util::ptr;
  const Stream& stream = loop.streams[access.id];
  if (const Copy copy = copies.empty() ? Copy{} : copies[access.id]; copy.slot >= 0) {
    const int extra = copy.tap_distance - argument_of(stream).type.size();
    return ptr[Frame::slot(copy.slot + access.immediate + access.tap * extra)];
  }
  const Xbyak::RegExp start = as_general(allocator.read(pointers[access.id]));
  const int scale = is_indexed ? scale_of(stream) : 0;
  if (scale == 0) return access.immediate == 0 ? ptr[start] : ptr[start + access.immediate];
  const Xbyak::RegExp element = start + as_general(allocator.read(count)) * scale;
  return access.immediate == 0 ? ptr[element] : ptr[element + access.immediate];
}

int Workspace::scale_of(const Stream& stream) const {
  const Argument& argument = argument_of(stream);
  const int scale = argument.type.size() >> argument.x_shift;
  return argument.is_array() && argument.type.channels != 3 && scale <= 8 ? scale : 0;
}

void Workspace::add_origin(ir::Ref node) {
  std::vector<Trace::Origin>& origins = trace->origins;
  if (!origins.empty() && origins.back().offset == emitter.getSize()) origins.pop_back();
  if (origins.empty() || origins.back().node != node) origins.push_back({emitter.getSize(), node});
}

void Workspace::load(Register to, Variable from) {
  const auto reg = static_cast<Reg>(from);
  if (reg >= loop.insts.size()) return emitter.load(to, home(from));
  const Inst& inst = loop[reg];
  if (inst.kind == Inst::Kind::constant) return pool.load(to, inst.id);
  if (!is_in_stream(reg)) return emitter.load(to, home(from));
  const Xbyak::Address address = address_of(inst);
  inst.broadcast ? emitter.broadcast(to, address, inst.size)
                 : emitter.load({to.bank, to.number, inst.size}, address);
}

void Workspace::store(Variable to, Register from) {
  spills += static_cast<Reg>(to) < loop.insts.size() ? 1 : 0;
  emitter.store(home(to), from);
}

}  // namespace loopsmith::x86
