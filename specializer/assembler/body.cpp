#include "specializer/assembler/body.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

#include "specializer/assembler/requirements.hpp"

namespace loopsmith::assembler {
namespace {

using inspect::Instruction;

constinit std::atomic<std::uint32_t> routines_begun = 0;

[[noreturn]] void fail(const Instruction& instruction, const std::string& cause) {
  throw Error(std::string("`").append(instruction.text()).append("` ").append(cause));
}

std::optional<Register> register_of(ZydisRegister name) {
  const auto size = static_cast<std::uint8_t>(ZydisRegisterGetWidth(inspect::machine_mode, name) / 8);
  const auto in = [&](Bank bank, ZydisRegister numbered) {
    return Register{bank, static_cast<std::uint8_t>(ZydisRegisterGetId(numbered)), size};
  };
  switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
      return in(Bank::general, ZydisRegisterGetLargestEnclosing(inspect::machine_mode, name));
    case ZYDIS_REGCLASS_MMX: return in(Bank::narrow, name);
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM: return in(Bank::vector, name);
    case ZYDIS_REGCLASS_MASK:
      return name == ZYDIS_REGISTER_K0 ? std::nullopt : std::optional(in(Bank::mask, name));
    default: return std::nullopt;
  }
}

ZydisMnemonic unaligned_form_of(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_VMOVAPS: return ZYDIS_MNEMONIC_VMOVUPS;
    case ZYDIS_MNEMONIC_VMOVAPD: return ZYDIS_MNEMONIC_VMOVUPD;
    case ZYDIS_MNEMONIC_VMOVDQA: return ZYDIS_MNEMONIC_VMOVDQU;
    case ZYDIS_MNEMONIC_VMOVDQA32: return ZYDIS_MNEMONIC_VMOVDQU32;
    case ZYDIS_MNEMONIC_VMOVDQA64: return ZYDIS_MNEMONIC_VMOVDQU64;
    default: return mnemonic;
  }
}

std::vector<std::uint8_t> encoded_as(ZydisMnemonic mnemonic, const Instruction& instruction) {
  ZydisEncoderRequest request;
  ZydisEncoderDecodedInstructionToEncoderRequest(&instruction.details(), instruction.operands().data(),
                                                 instruction.details().operand_count_visible, &request);
  request.mnemonic = mnemonic;
  std::vector<std::uint8_t> bytes(ZYDIS_MAX_INSTRUCTION_LENGTH);
  ZyanUSize size = bytes.size();
  if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes.data(), &size))) {
    fail(instruction, "needs more alignment than a variable's home has");
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

Body::Body(const Target& compiled_for, const x86::Abi& abi, detail::Scalar result_type,
           cpu::Extensions extensions)
    : target(compiled_for),
      result(result_type),
      output(target.features, abi),
      extensions_(extensions),
      serial_(2 * routines_begun++ + 1) {
  output.layout.place(entry_);
  calls.mark_entry();
  if (is_long_mode) return;
  // call next; next: pop esi; add esi, constants - next
  constexpr std::array<std::uint8_t, 12> find_constants{0xE8, 0, 0, 0, 0, 0x5E, 0x81, 0xC6};
  constexpr int after_next = 7;
  finds_constants_ =
      output.layout.add_relative(find_constants, find_constants.size() - 4, {output.constants, after_next});
}

std::uint32_t Body::index_of(detail::Handle handle, const std::string& kind) const {
  if (handle.owner == serial_) return handle.index;
  throw Error("a " + kind +
              (handle.owner == 0 ? " was not made by the assembler" : " belongs to another routine"));
}

void Body::refuse(std::string reason) {
  if (refusal_.empty()) refusal_ = std::move(reason);
}

void Body::require(Family family) {
  if (family == Family::ymm) require(Feature::avx2);
  if (family == Family::zmm || family == Family::mask) require(Feature::avx512);
}

void Body::require(Feature feature) {
  if (target.has(feature)) return;
  refuse(std::string("a variable needs ")
             .append(name_of(feature))
             .append(", which the target (")
             .append(name_of(target.isa))
             .append(") lacks"));
}

void Body::use_register(const Instruction& instruction, ZydisRegister name, bool written) {
  const std::optional<Register> reg = register_of(name);
  if (!reg) return;
  if (overlap(*reg, {Bank::general, Xbyak::Operand::ESP})) {
    moves_stack_pointer = moves_stack_pointer || written;
  } else if (overlap(*reg, {Bank::general, Xbyak::Operand::EBP})) {
    if (written) fail(instruction, "changes the frame pointer");
  } else if (overlap(*reg, scratch)) {
    if (instruction.mnemonic() != ZYDIS_MNEMONIC_SYSCALL)
      fail(instruction, "uses the assembler's scratch register");
  } else if (!is_long_mode && overlap(*reg, constants_base)) {
    if (written) fail(instruction, "changes the pointer to the routine's data");
  } else if (!variables.may_use(*reg)) {
    fail(instruction,
         std::string("uses ")
             .append(ZydisRegisterGetString(name))
             .append(", which may hold any variable: reserve it, pin a variable to it, or ask for the "
                     "operand again for each instruction"));
  } else if (written) {
    variables.note_written(*reg);
  }
}

void Body::account_for(const Instruction& instruction) {
  refuse(refusal_of(instruction, target, extensions_));
  // The operands of a long no-op mean nothing.
  if (instruction.mnemonic() == ZYDIS_MNEMONIC_NOP) return;
  for (const ZydisDecodedOperand& operand : instruction.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      use_register(instruction, operand.reg.value, inspect::is_written(operand));
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      use_register(instruction, operand.mem.base, false);
      use_register(instruction, operand.mem.index, false);
    }
  }
  if (const ZydisDecodedOperand* memory = instruction.memory_operand();
      memory && inspect::is_written(*memory)) {
    if (memory->mem.base == (is_long_mode ? ZYDIS_REGISTER_RIP : ZYDIS_REGISTER_ESI))
      fail(instruction, "writes to the routine's data, which is constant");
    variables.note_memory_written();
  }
}

bool Body::destination_holds_variable(const Instruction& instruction) {
  const std::span operands = instruction.operands();
  if (operands.empty() || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER) return false;
  const std::optional<Register> reg = register_of(operands[0].reg.value);
  const std::optional<Resident> occupant = reg ? variables.allocator().occupant(*reg) : std::nullopt;
  return occupant && occupant->reg == *reg;
}

Layout::PieceId Body::add(const Instruction& instruction, ByteView bytes) {
  if (const std::optional<std::int64_t> offset = instruction.reach()) {
    if (*offset < 0 || std::cmp_greater(*offset, output.constant_bytes)) {
      fail(instruction, "has a rip-relative operand that is not within the routine's data");
    }
    return output.layout.add_relative(bytes, instruction.details().raw.disp.offset,
                                      {output.constants, *offset});
  }
  const ZydisMnemonic unaligned = unaligned_form_of(instruction.mnemonic());
  if (unaligned != instruction.mnemonic() && variables.memory_operand_is_unaligned()) {
    return output.layout.add(encoded_as(unaligned, instruction));
  }
  return output.layout.add(bytes);
}

void Body::accept(ByteView bytes) {
  while (!bytes.empty()) {
    const std::optional<Instruction> instruction = Instruction::decode(bytes);
    if (!instruction) throw Error("some bytes are not a valid instruction; constants belong in data()");
    if (instruction->is_branch() || instruction->details().raw.imm[0].is_relative != 0)
      fail(*instruction, "bypasses the assembler's own jumps, calls and returns");
    account_for(*instruction);
    const bool neutral = !keeps_neutral && is_neutral(*instruction, destination_holds_variable(*instruction));
    peephole.see(*instruction, add(*instruction, bytes.first(instruction->size())), neutral);
    bytes = bytes.subspan(instruction->size());
  }
  end_instruction();
}

void Body::end_instruction() {
  for (const Variables::Id id : variables.end_instruction()) flow.note_overwritten(id);
}

Data Body::add_data(std::span<const std::byte> bytes, bool terminate) {
  Layout& layout = output.layout;
  const Layout::Section resumed = layout.section();
  layout.switch_to(Layout::Section::constants);
  if (output.constant_bytes == 0) {
    layout.align(widest_alignment);
    layout.place(output.constants);
  }
  const std::size_t size = bytes.size() + (terminate ? 1 : 0);
  const std::size_t alignment = std::min(std::bit_ceil(size), widest_alignment);
  const std::size_t offset = (output.constant_bytes + alignment - 1) / alignment * alignment;
  layout.align(alignment);
  layout.add({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  if (terminate) layout.add(std::array<std::uint8_t, 1>{});
  layout.switch_to(resumed);
  output.constant_bytes = offset + size;
  return {static_cast<int>(offset)};
}

void Body::leave(const detail::CallOperand* value) {
  if (!value && result.size != 0) throw Error("it can return without giving its result to ret()");
  if (value && result.size == 0) throw Error("ret() is given a result, but the fallback returns void");
  peephole.flags_die();
  calls.leave(value);
  flow.stop();
}

Assembled Body::finish() {
  Assembled assembled;
  // The x86-64 conventions take SSE for granted, whatever the tier.
  if (!is_long_mode && variables.used()[Bank::vector] != 0) require(Feature::sse);
  if (!refusal_.empty()) {
    assembled.code.refusal = std::move(refusal_);
    return assembled;
  }
  if (finds_constants_ && output.constant_bytes == 0) output.layout.drop(*finds_constants_);
  flow.check_labels();
  variables.check_definitions();
  if (flow.is_reachable()) leave(nullptr);
  calls.finish(result, moves_stack_pointer, flow.has_subroutines());

  assembled = std::move(output.layout).link(entry_);
  const targets::Code body = std::move(assembled.code);
  output.encoded([&](x86::Emitter& e) { e.db(body.bytes.data(), body.bytes.size()); });
  assembled.code = output.frame.finish(output.emitter, variables.used(), body.text_end);
  for (inspect::Note& note : assembled.notes) note.offset += assembled.code.text_end - body.text_end;
  return assembled;
}

}  // namespace loopsmith::assembler
