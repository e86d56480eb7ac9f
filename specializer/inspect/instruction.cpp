#include "specializer/inspect/instruction.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <loopsmith/error.hpp>

#include "specializer/inspect/text.hpp"

namespace loopsmith::inspect {
namespace {

/// Zydis knows one name for each condition, which is not always the one that people use.
std::string usual_name(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> conditions{
      {{"nbe", "a"}, {"nb", "ae"}, {"nle", "g"}, {"nl", "ge"}}};
  for (const std::string_view stem : {"j", "set", "cmov"}) {
    for (const auto& [known, usual] : conditions) {
      if (name.starts_with(stem) && name.substr(stem.size()) == known) return std::string(stem).append(usual);
    }
  }
  return std::string(name);
}

std::string signed_text(std::int64_t value, std::string_view plus, std::string_view minus) {
  const auto bits = static_cast<std::uint64_t>(value);
  const std::uint64_t magnitude = value < 0 ? 0 - bits : bits;
  return std::string(value < 0 ? minus : plus) +
         (magnitude < 0x10000 ? std::to_string(magnitude) : hex(magnitude));
}

std::string register_text(ZydisRegister reg) {
  if (ZydisRegisterGetClass(reg) != ZYDIS_REGCLASS_X87) return ZydisRegisterGetString(reg);
  return "st(" + std::to_string(ZydisRegisterGetId(reg)) + ")";
}

std::string address_text(const ZydisDecodedOperandMem& memory, std::string_view label) {
  std::string text = memory.base == ZYDIS_REGISTER_NONE ? "" : register_text(memory.base);
  if (memory.base == ZYDIS_REGISTER_RIP && !label.empty()) return text.append(" + ").append(label);
  if (memory.index != ZYDIS_REGISTER_NONE) {
    const bool alone = text.empty();
    text.append(alone ? "" : " + ").append(register_text(memory.index));
    if (alone || memory.scale > 1) text.append("*").append(std::to_string(memory.scale));
  }
  if (text.empty()) return signed_text(memory.disp.value, "", "-");
  return memory.disp.value == 0 ? text : text + signed_text(memory.disp.value, " + ", " - ");
}

std::string memory_text(const ZydisDecodedInstruction& details, const ZydisDecodedOperand& operand,
                        std::string_view label) {
  const std::string_view mnemonic = spelling_of(details.mnemonic);
  const bool whole_line = mnemonic.starts_with("prefetch") || mnemonic.starts_with("cl");
  const auto* size = std::ranges::find(memory_sizes, operand.size / 8, &MemorySize::bytes);
  std::string text;
  if (size != memory_sizes.end() && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN && !whole_line) {
    text.append(size->keyword).append(" ptr ");
  }
  if (operand.mem.segment == ZYDIS_REGISTER_FS || operand.mem.segment == ZYDIS_REGISTER_GS) {
    text.append(register_text(operand.mem.segment)).append(":");
  }
  text.append("[").append(address_text(operand.mem, label)).append("]");
  if (const auto& broadcast = details.avx.broadcast;
      broadcast.mode != ZydisBroadcastMode{} && broadcast.is_static == 0) {
    text.append("{").append(broadcast_names.at(broadcast.mode)).append("}");
  }
  return text;
}

std::string operand_text(const ZydisDecodedInstruction& details, const ZydisDecodedOperand& operand,
                         std::string_view label) {
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return register_text(operand.reg.value);
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return memory_text(details, operand, label);
  if (operand.imm.is_relative == 0) {
    // An unsigned immediate too large for a shift count is likely a bit mask, so it is shown in hex.
    const bool is_pattern = operand.imm.is_signed == 0 && operand.imm.value.u >= 64;
    return is_pattern ? hex(operand.imm.value.u) : signed_text(operand.imm.value.s, "", "-");
  }
  if (!label.empty()) return std::string(label);
  return signed_text(operand.imm.value.s + details.length, ". + ", ". - ");
}

}  // namespace

std::string_view spelling_of(ZydisMnemonic mnemonic) {
  const std::string_view name = ZydisMnemonicGetString(mnemonic);
  // To Zydis these plain names are the 16-bit forms, and to assemblers they are not.
  if (name == "pushf" || name == "popf") return name == "pushf" ? "pushfw" : "popfw";
  if (name == "iret") return "iretw";
  // Zydis 4.0 misspells two 3DNow! instructions.
  return name == "pfsqrt" ? "pfrsqrt" : name == "pfcpit1" ? "pfrcpit1" : name;
}

void require_matching_zydis() {
  // The upper half holds the major and minor version. Structures and enumerators change with either.
  if (ZydisGetVersion() >> 32U == ZYDIS_VERSION >> 32U) return;
  throw Error("the program links another version of Zydis than loopsmith was built with");
}

std::optional<Instruction> Instruction::decode(std::span<const std::uint8_t> bytes) {
  require_matching_zydis();
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, machine_mode, is_long_mode ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
  Instruction instruction;
  const ZyanStatus status = ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(),
                                                   &instruction.details_, instruction.operands_.data());
  return ZYAN_SUCCESS(status) ? std::optional(instruction) : std::nullopt;
}

std::optional<std::int64_t> Instruction::reach() const {
  for (const ZydisDecodedOperand& operand : operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0) {
      return operand.imm.value.s;
    }
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RIP) {
      return operand.mem.disp.value;
    }
  }
  return std::nullopt;
}

const ZydisDecodedOperand* Instruction::memory_operand() const {
  for (const ZydisDecodedOperand& operand : operands().first(details_.operand_count_visible)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN)
      return &operand;
  }
  return nullptr;
}

std::string Instruction::text(std::string_view label) const {
  // Without the hint, assemblers pick the EVEX form, which is another CPU feature.
  std::string text = details_.meta.isa_ext == ZYDIS_ISA_EXT_AVX_VNNI ? "{vex} " : "";
  for (const Prefix& prefix : prefixes) {
    if ((details_.attributes & prefix.attribute) != 0) text.append(prefix.keyword).append(" ");
  }
  text += usual_name(spelling_of(mnemonic()));

  std::vector<std::string> parts;
  std::ptrdiff_t before_immediates = 0;
  for (const ZydisDecodedOperand& operand : operands().first(details_.operand_count_visible)) {
    if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK && !parts.empty()) {
      if (operand.reg.value == ZYDIS_REGISTER_K0) continue;
      parts.front().append("{").append(register_text(operand.reg.value)).append("}");
      if (details_.raw.evex.z != 0) parts.front() += "{z}";
      continue;
    }
    parts.push_back(operand_text(details_, operand, label));
    if (operand.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) before_immediates = std::ssize(parts);
  }
  // As an operand of its own, which is the one spelling that GNU as and LLVM both take.
  if (details_.avx.has_sae != 0) {
    parts.insert(parts.begin() + before_immediates,
                 "{" + std::string(rounding_names.at(details_.avx.rounding.mode)) + "}");
  }
  for (const std::string& part : parts) text.append(&part == parts.data() ? " " : ", ").append(part);
  return text;
}

}  // namespace loopsmith::inspect
