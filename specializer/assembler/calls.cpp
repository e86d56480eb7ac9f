#include "specializer/assembler/calls.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

namespace loopsmith::assembler {
namespace {

using detail::CallOperand;
using detail::Scalar;
using x86::as_general;
using x86::Emitter;
using x86::stack_pointer;

constexpr Register accumulator{Bank::general, Xbyak::Operand::EAX};
constexpr int stack_alignment = 16;

bool returns_on_x87(Scalar type) { return type.is_float && !is_long_mode; }

Register register_for(Scalar type, int number) {
  Register reg = shape_of(family_of(type));
  reg.number = static_cast<std::uint8_t>(number);
  return reg;
}

/// An integer of up to 32 bits as a Var32 would hold it.
std::uint64_t extended(std::uint64_t bits, Scalar type) {
  if (type.is_float || type.size > 4) return bits;
  const int spare = 32 - 8 * type.size;
  const auto high = static_cast<std::uint32_t>(bits << spare);
  return type.is_signed ? static_cast<std::uint32_t>(static_cast<std::int32_t>(high) >> spare)
                        : high >> spare;
}

std::vector<x86::ParameterPlace> places_of(std::span<const CallOperand> arguments, x86::ParameterWalk& walk) {
  std::vector<x86::ParameterPlace> places;
  places.reserve(arguments.size());
  for (const CallOperand& argument : arguments)
    places.push_back(walk.next(argument.type.is_float, argument.type.size));
  return places;
}

}  // namespace

Family family_of(Scalar type) {
  return type.is_float ? Family::xmm : type.size > 4 ? Family::pointer : Family::general32;
}

void Calls::extend(Register reg, Scalar type) {
  if (type.is_float || type.size > 4) return;
  const Xbyak::Reg32 whole = as_general(reg).cvt32();
  const Xbyak::Reg part = whole.changeBit(8 * type.size);
  output_->emit([&](Emitter& e) {
    type.size == 4 ? e.mov(whole, whole) : type.is_signed ? e.movsx(whole, part) : e.movzx(whole, part);
  });
}

std::vector<Variables::Id> Calls::receive(std::span<const Scalar> parameters) {
  x86::ParameterWalk walk(*output_->abi);
  std::vector<Variables::Id> ids;
  std::vector<std::pair<std::size_t, x86::ParameterPlace>> on_stack;
  for (const Scalar type : parameters) {
    const x86::ParameterPlace place = walk.next(type.is_float, type.size);
    const std::string name = "parameter " + std::to_string(ids.size() + 1);
    if (place.reg < 0) {
      on_stack.emplace_back(ids.size(), place);
      ids.push_back(variables_->declare(family_of(type), nullptr, name));
    } else {
      ids.push_back(variables_->declare_in(family_of(type), place.reg, name));
      extend(register_for(type, place.reg), type);
    }
  }
  for (const auto& [index, place] : on_stack) {
    Register reg = variables_->overwrite(ids[index]);
    reg.size = static_cast<std::uint8_t>(parameters[index].size);
    const Xbyak::RegExp address = output_->frame.argument(place);
    output_->emit([&](Emitter& e) { e.load(reg, address); });
    if (reg.size < 4) extend(reg, parameters[index]);
    variables_->end_instruction();
  }
  return ids;
}

void Calls::load(Register to, const CallOperand& operand) {
  if (const auto* handle = std::get_if<detail::Handle>(&operand.value)) {
    variables_->fetch(to, Variables::Id{handle->index});
    if (operand.type.size < 4) extend(to, operand.type);
  } else if (const auto* data = std::get_if<Data>(&operand.value)) {
    output_->emit_with_constant(data->offset, [&](Emitter& e) { e.lea(as_general(to), e.ptr[*data]); });
  } else {
    output_->emit([&](Emitter& e) {
      e.mov(as_general(to.bank == Bank::general ? to : scratch),
            extended(std::get<std::uint64_t>(operand.value), operand.type));
      if (to.bank != Bank::general) e.to_vector({to.bank, to.number, 8}, scratch);
    });
  }
}

// The value passes through the return register of its type, which is free at this point.
void Calls::store(const Xbyak::RegExp& to, const CallOperand& operand) {
  if (const auto* bits = std::get_if<std::uint64_t>(&operand.value)) {
    const std::uint64_t value = extended(*bits, operand.type);
    output_->emit([&](Emitter& e) {
      e.mov(e.dword[to], static_cast<std::uint32_t>(value));
      if (operand.type.size > 4) e.mov(e.dword[to + 4], value >> 32U);
    });
    return;
  }
  Register carrier = register_for(operand.type, 0);
  load(carrier, operand);
  carrier.size = static_cast<std::uint8_t>(std::max(operand.type.size, 4));
  output_->emit([&](Emitter& e) { e.store(e.ptr[to], carrier); });
}

Xbyak::RegExp Calls::parking() {
  if (!parking_) parking_ = output_->take_stack(sizeof(double));
  return *parking_;
}

Xbyak::RegExp Calls::slot_for(Register temporary) {
  const auto known = std::ranges::find(slots_, temporary, &std::pair<Register, Xbyak::RegExp>::first);
  return known != slots_.end() ? known->second
                               : slots_.emplace_back(temporary, output_->take_stack(temporary.size)).second;
}

Xbyak::Address Calls::parked(Scalar type) { return Xbyak::AddressFrame(8 * type.size)[parking()]; }

void Calls::leave(const CallOperand* result) {
  const Allocation resumed = variables_->allocator().allocation();
  for (const Resident& each : resumed) {
    if (!variables_->lives_on_stack(each.variable)) variables_->save(each.variable);
  }
  if (result && returns_on_x87(result->type)) {
    store(parking(), *result);
  } else if (result) {
    load(register_for(result->type, 0), *result);
  }
  output_->layout.add_skip(epilogue_);
  variables_->allocator().assume(resumed);
}

// Win64 preserves only the lowest 16 bytes of a vector register.
bool Calls::survives(Register reg) const {
  return reg.size <= 16 && (output_->abi->callee_saved[reg.bank] >> reg.number & 1U) != 0;
}

// Every register that an argument could go to is free by now, so the order of the loads does not matter.
int Calls::pass(std::span<const CallOperand> arguments, bool variadic) {
  x86::ParameterWalk walk(*output_->abi);
  const std::vector<x86::ParameterPlace> places = places_of(arguments, walk);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (places[i].reg < 0) store(stack_pointer + places[i].stack_offset, arguments[i]);
  }
  int vectors = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (places[i].reg < 0) continue;
    const Register reg = register_for(arguments[i].type, places[i].reg);
    load(reg, arguments[i]);
    if (reg.bank != Bank::vector) continue;
    ++vectors;
    if (variadic && output_->abi->arguments_share_positions) {
      const Register twin{Bank::general, output_->abi->integer_arguments[i]};
      const Xbyak::RegExp shadow = stack_pointer + i * sizeof(void*);
      output_->emit([&](Emitter& e) {
        e.store(e.ptr[shadow], {reg.bank, reg.number, 8});
        e.load(twin, shadow);
      });
    }
  }
  return vectors;
}

void Calls::transfer(const CallOperand& function, std::span<const CallOperand> arguments, bool variadic) {
  x86::ParameterWalk walk(*output_->abi);
  places_of(arguments, walk);
  const int stack_bytes = (walk.stack_bytes() + stack_alignment - 1) / stack_alignment * stack_alignment;

  if_stack_moves_.push_back(output_->emit([&](Emitter& e) {
    e.mov(e.ptr[parking()], stack_pointer);
    e.and_(stack_pointer, -stack_alignment);
  }));
  if (stack_bytes > 0) output_->emit([&](Emitter& e) { e.sub(stack_pointer, stack_bytes); });
  const int vectors = pass(arguments, variadic);
  load(scratch, function);
  if (variadic && is_long_mode)
    output_->emit([&](Emitter& e) { e.mov(as_general(accumulator).cvt32(), vectors); });
  if_mmx_.push_back(output_->emit([](Emitter& e) { e.emms(); }));
  if (output_->emitter.vex()) if_vectors_.push_back(output_->emit([](Emitter& e) { e.vzeroupper(); }));
  output_->emit([&](Emitter& e) {
    e.call(as_general(scratch));
    if (stack_bytes > 0) e.add(stack_pointer, stack_bytes);
  });
  if_stack_moves_.push_back(output_->emit([&](Emitter& e) { e.mov(stack_pointer, e.ptr[parking()]); }));
}

std::optional<Variables::Id> Calls::call(const CallOperand& function, std::span<const CallOperand> arguments,
                                         Scalar result, bool variadic) {
  x86::Allocator& allocator = variables_->allocator();
  Allocation evicted = allocator.allocation();
  std::erase_if(evicted,
                [&](const Resident& r) { return survives(r.reg) && !variables_->is_shared(r.variable); });
  for (const Resident& each : evicted) variables_->save(each.variable);
  for (const Resident& each : evicted) allocator.free(each.variable);

  std::vector<std::pair<Register, Xbyak::RegExp>> temporaries;
  for (const Variables::Hold& hold : variables_->holds()) {
    if (hold.variable || survives(hold.reg)) continue;
    const Xbyak::RegExp slot = temporaries.emplace_back(hold.reg, slot_for(hold.reg)).second;
    output_->emit([&](Emitter& e) { e.store(e.ptr[slot], hold.reg); });
  }

  transfer(function, arguments, variadic);

  std::optional<Variables::Id> id;
  if (result.size > 0) {
    const Register reg = register_for(result, 0);
    extend(reg, result);
    if (returns_on_x87(result)) {
      const Xbyak::Address slot = parked(result);
      output_->emit([&](Emitter& e) {
        e.fstp(slot);
        e.load({reg.bank, reg.number, static_cast<std::uint8_t>(result.size)}, parking());
      });
    }
    id = variables_->declare_in(family_of(result), reg.number, "result");
    if (variables_->may_use(reg)) allocator.spill(*id);  // The register is pinned or reserved.
  }
  for (const auto& each : temporaries) output_->emit([&](Emitter& e) { e.load(each.first, each.second); });
  for (const Resident& each : evicted) {
    if (variables_->is_pinned(each.variable)) variables_->move(each.variable, each.reg);
  }
  return id;
}

// Under CET every call also pushes its return address on a shadow stack, and `ret` faults unless the two
// agree. A routine may return from inside its subroutines, so the epilogue first pops the shadow stack back
// to where it was on entry. Without CET, rdssp leaves its register at zero, and incssp, which would fault, is
// not reached.
void Calls::unwind_shadow_stack() {
  Layout& layout = output_->layout;
  const Xbyak::RegExp on_entry = output_->take_stack(sizeof(void*));
  // No convention passes anything in eax or preserves ecx. xbyak has neither instruction.
  constexpr Register counter{Bank::general, Xbyak::Operand::ECX};
  const auto shadow_instruction = [](Emitter& e, int opcode, int extension, Register reg) {
    e.db(0xF3);
    if (is_long_mode) e.db(0x48);
    for (const int byte : {0x0F, opcode, 0xC0 | extension << 3 | reg.number}) e.db(byte);
  };
  const auto read_shadow_pointer = [&](Emitter& e, Register reg) {
    e.xor_(as_general(reg).cvt32(), as_general(reg).cvt32());
    shadow_instruction(e, 0x1E, 1, reg);  // rdssp
  };

  layout.switch_to(entry_);
  output_->emit([&](Emitter& e) {
    read_shadow_pointer(e, accumulator);
    e.mov(e.ptr[on_entry], as_general(accumulator));
  });

  layout.switch_to(Layout::Section::epilogue);
  const Layout::Mark again = layout.new_mark();
  const Layout::Mark balanced = layout.new_mark();
  constexpr std::array<std::uint8_t, 1> jae{0x73};
  constexpr std::array<std::uint8_t, 1> jmp{0xEB};
  layout.place(again);
  output_->emit([&](Emitter& e) {
    read_shadow_pointer(e, counter);
    e.cmp(as_general(counter), e.ptr[on_entry]);
  });
  layout.add_jump(jae, {balanced});
  output_->emit([&](Emitter& e) {
    e.mov(as_general(counter).cvt32(), 1);
    shadow_instruction(e, 0xAE, 5, counter);  // incssp
  });
  layout.add_jump(jmp, {again});
  layout.place(balanced);
}

void Calls::finish(Scalar result, bool moves_stack_pointer, bool has_subroutines) {
  x86::PerBank<x86::RegisterSet> used = variables_->used();
  const auto keep_if = [&](bool needed, const std::vector<Layout::PieceId>& pieces) {
    if (needed) return;
    for (const Layout::PieceId piece : pieces) output_->layout.drop(piece);
  };
  keep_if(moves_stack_pointer, if_stack_moves_);
  keep_if(used[Bank::narrow] != 0, if_mmx_);
  keep_if(used[Bank::vector] != 0, if_vectors_);

  output_->layout.switch_to(Layout::Section::epilogue);
  output_->layout.place(epilogue_);
  // Like endbr32, rdssp faults on the 32-bit processors before the Pentium Pro.
  if (has_subroutines && (is_long_mode || output_->emitter.has(Feature::sse))) unwind_shadow_stack();
  if (returns_on_x87(result)) {
    const Xbyak::Address slot = parked(result);
    output_->emit([&](Emitter& e) {
      // emms empties the x87 stack, so it must come before the result is loaded.
      if (std::exchange(used[Bank::narrow], 0) != 0) e.emms();
      e.fld(slot);
    });
  }
  output_->emit([&](Emitter& e) { output_->frame.emit_epilogue(e, used); });
}

}  // namespace loopsmith::assembler
