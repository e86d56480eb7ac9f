// One decoded x86 instruction.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <Zydis/Zydis.h>

namespace loopsmith::inspect {

/// Code is read and written for the mode of the program itself.
inline constexpr bool is_long_mode = sizeof(void*) == 8;
inline constexpr ZydisMachineMode machine_mode =
    is_long_mode ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32;

/// Throws Error unless the Zydis that is linked has the version of the headers.
void require_matching_zydis();

class Instruction {
 public:
  /// The one that `bytes` begin with, if they begin with one.
  [[nodiscard]] static std::optional<Instruction> decode(std::span<const std::uint8_t> bytes);

  [[nodiscard]] const ZydisDecodedInstruction& details() const { return details_; }
  [[nodiscard]] ZydisMnemonic mnemonic() const { return details_.mnemonic; }
  [[nodiscard]] std::size_t size() const { return details_.length; }
  /// Those that are written out come first, then the hidden ones.
  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return std::span(operands_).first(details_.operand_count);
  }

  /// A jump, call or return.
  [[nodiscard]] bool is_branch() const { return details_.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE; }
  /// How far past the instruction's end its branch target or rip-relative operand lies.
  [[nodiscard]] std::optional<std::int64_t> reach() const;
  /// The operand that reads or writes memory and is written out, or null.
  [[nodiscard]] const ZydisDecodedOperand* memory_operand() const;

  /// Intel syntax as GNU as reads it. `label`, if given, stands for the place that it reaches.
  [[nodiscard]] std::string text(std::string_view label = {}) const;

 private:
  Instruction() = default;

  ZydisDecodedInstruction details_;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands_;
};

[[nodiscard]] inline bool is_written(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

/// The name in the processor manuals.
[[nodiscard]] std::string_view spelling_of(ZydisMnemonic mnemonic);

struct MemorySize {
  std::string_view keyword;
  int bytes;
};

inline constexpr std::array<MemorySize, 8> memory_sizes{{{"byte", 1},
                                                         {"word", 2},
                                                         {"dword", 4},
                                                         {"qword", 8},
                                                         {"tbyte", 10},
                                                         {"xmmword", 16},
                                                         {"ymmword", 32},
                                                         {"zmmword", 64}}};

/// By ZydisRoundingMode. With none, exceptions can still be suppressed.
inline constexpr std::array<std::string_view, 5> rounding_names{"sae", "rn-sae", "rd-sae", "ru-sae",
                                                                "rz-sae"};
/// By ZydisBroadcastMode, as far as those that an instruction can ask for.
inline constexpr std::array<std::string_view, 6> broadcast_names{"",     "1to2",  "1to4",
                                                                 "1to8", "1to16", "1to32"};

struct Prefix {
  std::string_view keyword;
  ZydisInstructionAttributes attribute;
};

inline constexpr std::array<Prefix, 5> prefixes{{{"lock", ZYDIS_ATTRIB_HAS_LOCK},
                                                 {"rep", ZYDIS_ATTRIB_HAS_REP},
                                                 {"repe", ZYDIS_ATTRIB_HAS_REPE},
                                                 {"repne", ZYDIS_ATTRIB_HAS_REPNE},
                                                 {"notrack", ZYDIS_ATTRIB_HAS_NOTRACK}}};

}  // namespace loopsmith::inspect
