#include "tests/support/decoder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <set>

#include <Zydis/Zydis.h>

#include "specializer/targets/arm64/compile.hpp"
#include "specializer/targets/arm64/instructions.hpp"
#include "specializer/targets/describe.hpp"

namespace loopsmith::test {
namespace {

/// Zydis files these under plain MMX, but they came with SSE and the Athlon.
constexpr std::array mmx_extensions{ZYDIS_MNEMONIC_MASKMOVQ, ZYDIS_MNEMONIC_MOVNTQ,   ZYDIS_MNEMONIC_PAVGB,
                                    ZYDIS_MNEMONIC_PAVGW,    ZYDIS_MNEMONIC_PEXTRW,   ZYDIS_MNEMONIC_PINSRW,
                                    ZYDIS_MNEMONIC_PMAXSW,   ZYDIS_MNEMONIC_PMAXUB,   ZYDIS_MNEMONIC_PMINSW,
                                    ZYDIS_MNEMONIC_PMINUB,   ZYDIS_MNEMONIC_PMOVMSKB, ZYDIS_MNEMONIC_PMULHUW,
                                    ZYDIS_MNEMONIC_PSADBW,   ZYDIS_MNEMONIC_PSHUFW};

/// Likewise under plain 3DNow!. Every CPU with both 3DNow! and the MMX extensions has them.
constexpr std::array amd3dnow_extensions{ZYDIS_MNEMONIC_PF2IW, ZYDIS_MNEMONIC_PFNACC, ZYDIS_MNEMONIC_PFPNACC,
                                         ZYDIS_MNEMONIC_PI2FW, ZYDIS_MNEMONIC_PSWAPD};

std::optional<Features> needs_of(const ZydisDecodedInstruction& instruction) {
  using enum Feature;
  const auto among = [&](const auto& list) { return std::ranges::count(list, instruction.mnemonic) != 0; };
  switch (instruction.meta.isa_set) {
    case ZYDIS_ISA_SET_I86:
    case ZYDIS_ISA_SET_I186:
    case ZYDIS_ISA_SET_I386:
    case ZYDIS_ISA_SET_I486:
    case ZYDIS_ISA_SET_I486REAL:
    case ZYDIS_ISA_SET_LONGMODE:
    case ZYDIS_ISA_SET_FAT_NOP:
    case ZYDIS_ISA_SET_CET: return Features{};
    case ZYDIS_ISA_SET_PENTIUMMMX: return among(mmx_extensions) ? Features{mmxext} : Features{mmx};
    case ZYDIS_ISA_SET_AMD3DNOW:
      return among(amd3dnow_extensions) ? Features{amd3dnow, mmxext} : Features{amd3dnow};
    case ZYDIS_ISA_SET_CMOV:
    case ZYDIS_ISA_SET_SSE: return Features{sse};
    case ZYDIS_ISA_SET_SSE2:
    case ZYDIS_ISA_SET_SSE2MMX: return Features{sse2};
    case ZYDIS_ISA_SET_SSE3:
    case ZYDIS_ISA_SET_SSSE3:
    case ZYDIS_ISA_SET_SSSE3MMX: return Features{ssse3};
    case ZYDIS_ISA_SET_SSE4: return Features{sse41};
    case ZYDIS_ISA_SET_SSE42:
    case ZYDIS_ISA_SET_AVX:
    case ZYDIS_ISA_SET_AVX2:
    case ZYDIS_ISA_SET_AVX2GATHER: return Features{avx2};
    case ZYDIS_ISA_SET_FMA: return Features{fma};
    case ZYDIS_ISA_SET_F16C: return Features{f16c};
    case ZYDIS_ISA_SET_POPCNT:
    case ZYDIS_ISA_SET_BMI2: return Features{avx512};
    default: break;
  }
  static constexpr std::array<std::pair<std::string_view, Feature>, 9> subsets{
      {{"AVX512F_", avx512},
       {"AVX512BW_", avx512},
       {"AVX512CD_", avx512},
       {"AVX512DQ_", avx512},
       {"AVX512_VBMI_", vbmi},
       {"AVX512_VNNI_", vnni},
       {"AVX512_GFNI_", gfni},
       {"AVX512_BITALG_", popcnt512},
       {"AVX512_VPOPCNTDQ_", popcnt512}}};
  const std::string_view name = ZydisISASetGetString(instruction.meta.isa_set);
  for (const auto& [prefix, feature] : subsets) {
    if (name.starts_with(prefix)) return Features{avx512, feature};
  }
  return std::nullopt;
}

bool stores_one_float(const ZydisDecodedInstruction& instruction) {
  const bool stores = (instruction.opcode & 1U) != 0 && instruction.raw.modrm.mod != 3;
  return stores &&
         (instruction.mnemonic == ZYDIS_MNEMONIC_MOVSS || instruction.mnemonic == ZYDIS_MNEMONIC_MOVLPS);
}

arm64::Word word_at(const targets::Code& code, std::size_t offset) {
  arm64::Word word = 0;
  std::memcpy(&word, &code.bytes[offset], sizeof word);
  return word;
}

std::string x86_text_at(const targets::Code& code, std::size_t offset) {
  ZydisDisassembledInstruction instruction;
  const ZyanStatus status = ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, offset, &code.bytes[offset],
                                                  code.bytes.size() - offset, &instruction);
  return ZYAN_SUCCESS(status) ? instruction.text : "(invalid)";
}

std::vector<std::string_view> mnemonics_of(const std::vector<Instruction>& instructions) {
  std::vector<std::string_view> mnemonics(instructions.size());
  std::ranges::transform(instructions, mnemonics.begin(), &Instruction::mnemonic);
  return mnemonics;
}

ir::Program describe(DynamicKernel kernel, const Target& target, Shape shape) {
  return targets::describe(
      kernel.name(), target, shape, Convention::direct,
      [](void* context) { static_cast<const DynamicKernel*>(context)->describe(); }, &kernel);
}

}  // namespace

std::vector<Instruction> decode(std::span<const std::uint8_t> code, std::size_t begin, std::size_t end) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<Instruction> instructions;
  for (std::size_t offset = begin; offset < end;) {
    ZydisDecodedInstruction one;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, &code[offset], end - offset, &one))) {
      instructions.push_back({offset, "(invalid)", false, false, {}});
      break;
    }
    const std::optional<Features> needs = needs_of(one);
    instructions.push_back({offset, ZydisMnemonicGetString(one.mnemonic),
                            one.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE, needs.has_value(),
                            needs.value_or(Features{}), stores_one_float(one)});
    offset += one.length;
  }
  return instructions;
}

Compiled::Compiled(const ir::Program& program, const x86::Abi& abi, cpu::Core core)
    : target(program.target),
      has_regions(std::ranges::any_of(
          program.nodes,
          [](const ir::Node& node) { return node.op == Op::counter || node.op == Op::guard; })),
      reduces(std::ranges::any_of(program.effects, &ir::Effect::is_reduction)),
      code(target.isa == Isa::neon
               ? arm64::compile(program, &trace, &abi == &x86::win64 ? arm64::apple : arm64::aapcs64)
               : x86::compile(program, &trace, abi, core)) {}

std::string Compiled::text_at(std::size_t offset) const {
  return target.isa == Isa::neon ? arm64::text_of(word_at(code, offset)) : x86_text_at(code, offset);
}

std::vector<Instruction> Compiled::instructions(std::size_t begin, std::size_t end) const {
  if (target.isa != Isa::neon) return decode(code.bytes, begin, end);
  static thread_local std::set<std::string> mnemonics;
  std::vector<Instruction> found;
  for (std::size_t offset = begin; offset < end; offset += sizeof(arm64::Word)) {
    const std::string text = text_at(offset);
    const std::string_view mnemonic = *mnemonics.insert(text.substr(0, text.find(' '))).first;
    const bool is_known = !text.empty() && text.find("x18") == std::string::npos;
    found.push_back({offset,
                     mnemonic,
                     arm64::is_branch(word_at(code, offset)),
                     is_known,
                     {mnemonic.ends_with("dot") ? Feature::dotprod : Feature::neon}});
  }
  return found;
}

Compiled::Compiled(const DynamicKernel& kernel, const Target& for_target, Shape shape)
    : Compiled(describe(kernel, for_target, shape), x86::host_abi(), cpu::Core::zen5) {}

std::vector<std::string_view> Compiled::mnemonics() const {
  return mnemonics_of(instructions(code.entry, code.text_end));
}

std::vector<std::string_view> Compiled::loop_mnemonics() const {
  return mnemonics_of(instructions(trace.loop_begin, trace.loop_end));
}

std::string Compiled::listing() const {
  std::string text = code.refusal;
  for (const Instruction& instruction : instructions(code.entry, code.text_end)) {
    const bool in_loop = instruction.offset >= trace.loop_begin && instruction.offset < trace.loop_end;
    text +=
        std::to_string(instruction.offset) + (in_loop ? "\t| " : "\t") + text_at(instruction.offset) + '\n';
  }
  return text;
}

std::string Compiled::audit() const {
  const std::vector<Instruction> all = instructions(code.entry, code.text_end);
  if (all.empty() || all.front().mnemonic != (target.isa == Isa::neon ? "bti" : "endbr64"))
    return "the entry point is no landing pad";
  int loop_branches = 0;
  bool ends_in_branch = false;
  for (const Instruction& instruction : all) {
    // The 64-bit conventions pass floats in xmm registers, whatever the tier.
    const bool saves_parameter = instruction.stores_one_float && instruction.offset < trace.loop_begin;
    if (!instruction.known || !(target.features.has_all(instruction.needs) || saves_parameter)) {
      return "outside the tier: " + text_at(instruction.offset);
    }
    if (instruction.offset >= trace.loop_begin && instruction.offset < trace.loop_end) {
      loop_branches += instruction.branches ? 1 : 0;
      ends_in_branch = instruction.branches;
    }
  }
  // A sum of constants needs no loop.
  if (has_regions || trace.loop_begin == trace.loop_end) return {};
  // A loop with partial sums counts its elements, and then its steps until the next flush.
  const bool flushes = reduces && loop_mnemonics().back() == (target.isa == Isa::neon ? "b.gt" : "jnle");
  if (loop_branches != (flushes ? 2 : 1) || !ends_in_branch) {
    return "the back edge is not the only branch: the main loop has " + std::to_string(loop_branches);
  }
  return {};
}

}  // namespace loopsmith::test
