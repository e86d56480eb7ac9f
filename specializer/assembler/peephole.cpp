#include "specializer/assembler/peephole.hpp"

namespace loopsmith::assembler {
namespace {

using Operands = std::span<const ZydisDecodedOperand>;

bool is_immediate(const ZydisDecodedOperand& operand, std::int64_t value) {
  return operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.value.s == value;
}

bool is_register(const ZydisDecodedOperand& operand, ZydisRegister reg) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == reg;
}

bool is_identity(ZydisMnemonic mnemonic, ZydisRegister destination, Operands sources) {
  // `op d, d, s` is `op d, s`.
  if (sources.size() == 2 && is_register(sources[0], destination)) sources = sources.subspan(1);
  if (sources.size() != 1) return false;
  const ZydisDecodedOperand& source = sources[0];
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVAPD:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVUPD:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVDQU:
    case ZYDIS_MNEMONIC_VMOVDQA32:
    case ZYDIS_MNEMONIC_VMOVDQA64:
    case ZYDIS_MNEMONIC_VMOVDQU32:
    case ZYDIS_MNEMONIC_VMOVDQU64: return is_register(source, destination);
    // Between XMM registers it clears the upper lane.
    case ZYDIS_MNEMONIC_MOVQ:
      return is_register(source, destination) && ZydisRegisterGetClass(destination) == ZYDIS_REGCLASS_MMX;
    case ZYDIS_MNEMONIC_LEA:
      return source.mem.base == destination && source.mem.index == ZYDIS_REGISTER_NONE &&
             source.mem.disp.value == 0;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_ROL:
    case ZYDIS_MNEMONIC_ROR:
    case ZYDIS_MNEMONIC_PSLLW:
    case ZYDIS_MNEMONIC_PSLLD:
    case ZYDIS_MNEMONIC_PSLLQ:
    case ZYDIS_MNEMONIC_PSRLW:
    case ZYDIS_MNEMONIC_PSRLD:
    case ZYDIS_MNEMONIC_PSRLQ:
    case ZYDIS_MNEMONIC_PSRAW:
    case ZYDIS_MNEMONIC_PSRAD: return is_immediate(source, 0);
    case ZYDIS_MNEMONIC_AND: return is_immediate(source, -1);
    case ZYDIS_MNEMONIC_IMUL: return is_immediate(source, 1);
    default: return false;
  }
}

/// The flags that are sure to be written. A shift by zero or a repeat count of zero writes none.
ZydisAccessedFlagsMask overwritten_flags(const ZydisDecodedInstruction& details) {
  const ZydisInstructionCategory category = details.meta.category;
  if (category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE ||
      category == ZYDIS_CATEGORY_STRINGOP) {
    return 0;
  }
  const ZydisAccessedFlags& flags = *details.cpu_flags;
  return flags.modified | flags.set_0 | flags.set_1 | flags.undefined;
}

}  // namespace

bool is_neutral(const inspect::Instruction& instruction, bool holds_variable) {
  const ZydisDecodedInstruction& details = instruction.details();
  const Operands operands = instruction.operands().first(details.operand_count_visible);
  if (operands.empty() || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER) return false;
  const ZydisRegister destination = operands[0].reg.value;
  const bool clears_above = details.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
                            ZydisRegisterGetClass(destination) == ZYDIS_REGCLASS_GPR32;
  if (clears_above && !holds_variable) return false;

  Operands sources = operands.subspan(1);
  if (!sources.empty() && sources[0].encoding == ZYDIS_OPERAND_ENCODING_MASK) {
    if (sources[0].reg.value != ZYDIS_REGISTER_K0) return false;
    sources = sources.subspan(1);
  }
  return is_identity(instruction.mnemonic(), destination, sources);
}

void Peephole::see(const inspect::Instruction& instruction, Layout::PieceId piece, bool neutral) {
  const ZydisAccessedFlagsMask overwritten = overwritten_flags(instruction.details());
  const ZydisAccessedFlagsMask tested = instruction.details().cpu_flags->tested;
  std::erase_if(candidates_, [&](const Candidate& candidate) { return (candidate.visible & tested) != 0; });
  for (Candidate& candidate : candidates_) candidate.visible &= ~overwritten;
  if (neutral) candidates_.push_back({piece, overwritten});
  for (const Candidate& candidate : candidates_) {
    if (candidate.visible == 0) layout_->drop(candidate.piece);
  }
  std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.visible == 0; });
}

void Peephole::flags_die() {
  for (const Candidate& candidate : candidates_) layout_->drop(candidate.piece);
  candidates_.clear();
}

}  // namespace loopsmith::assembler
