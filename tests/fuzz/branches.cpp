#include "tests/fuzz/branches.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <string_view>

#include <Zydis/Zydis.h>

namespace loopsmith::fuzz {

Branches branches_in(std::span<const std::uint8_t> code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  const auto whole = [](ZydisRegister part) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  };
  std::bitset<ZYDIS_REGISTER_MAX_VALUE + 1> holds_lanes;
  bool flags_hold_lanes = false;
  Branches branches;
  ZydisDecodedInstruction one;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all;
  for (; ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &one, all.data()));
       code = code.subspan(one.length)) {
    const auto operands = std::span(all).first(one.operand_count);
    const bool sets_flags = one.cpu_flags != nullptr && one.cpu_flags->modified != 0;
    const bool takes_signs =
        std::string_view(ZydisMnemonicGetString(one.mnemonic)).find("movmsk") != std::string_view::npos;
    const bool clears = one.mnemonic == ZYDIS_MNEMONIC_XOR && all[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                        all[0].reg.value == all[1].reg.value;
    const auto brings_lanes = [&](const ZydisDecodedOperand& operand) -> bool {
      if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
          (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) == 0)
        return false;
      switch (ZydisRegisterGetClass(operand.reg.value)) {
        case ZYDIS_REGCLASS_FLAGS: return flags_hold_lanes;
        case ZYDIS_REGCLASS_MASK: return operand.encoding != ZYDIS_OPERAND_ENCODING_MASK;
        case ZYDIS_REGCLASS_MMX:
        case ZYDIS_REGCLASS_XMM:
        case ZYDIS_REGCLASS_YMM:
        case ZYDIS_REGCLASS_ZMM: return sets_flags || takes_signs;
        default: return holds_lanes[whole(operand.reg.value)];
      }
    };
    const bool depends = !clears && std::ranges::any_of(operands, brings_lanes);
    if (one.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) {
      ++(depends ? branches.on_lanes : branches.on_counts);
      continue;
    }
    if (sets_flags) flags_hold_lanes = depends;
    for (const ZydisDecodedOperand& operand : operands) {
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
          (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0)
        holds_lanes[whole(operand.reg.value)] = depends;
    }
    holds_lanes[ZYDIS_REGISTER_NONE] = false;
  }
  return branches;
}

std::string audit(test::Compiled& compiled, const ir::Program& program) {
  const auto has = [&](Op op) { return std::ranges::count(program.nodes, op, &ir::Node::op) != 0; };
  // A read that the position picks may take another path at the ends of its table, or of the positions.
  const bool counts = has(Op::counter) || (has(Op::column) && (has(Op::gather) || has(Op::lookup))) ||
                      std::ranges::any_of(program.signature.arguments, &Argument::has_positions);
  compiled.has_regions = counts || has(Op::guard);
  std::string fault = compiled.audit();
#ifdef __x86_64__
  const bool keeps = std::ranges::count(program.effects, ir::Effect::Kind::keep, &ir::Effect::kind) != 0;
  if (!fault.empty() || !(compiled.has_regions || keeps)) return fault;
  const Branches branches = branches_in(
      std::span(compiled.code.bytes).first(compiled.trace.loop_end).subspan(compiled.trace.loop_begin));
  if (branches.on_lanes > 0 && !has(Op::guard)) fault = "a branch in the main loop depends on the data";
  // A loop with partial sums counts its elements, and then its steps until the next flush.
  if (branches.on_counts > (compiled.reduces ? 2 : 1) && !counts)
    fault = "the main loop has a branch with nothing to count";
#endif
  return fault;
}

}  // namespace loopsmith::fuzz
