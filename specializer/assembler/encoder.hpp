// One instruction, from text to the bytes that GNU as gives it, by way of Zydis's encoder.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "specializer/assembler/operand_parser.hpp"
#include "specializer/inspect/instruction.hpp"

namespace loopsmith::assembler {

struct Encoded {
  /// What comes before the instruction proper: an fwait, the prefixes of a jump, or prefixes alone on their
  /// line.
  std::vector<std::uint8_t> leading = {};
  std::vector<std::uint8_t> bytes = {};                  ///< A jump to a label has its short form.
  std::optional<inspect::Instruction> instruction = {};  ///< Of `bytes`, if there are any.
  std::string_view label = {};  ///< What its relative field is to reach, if anything,
  std::int64_t addend = 0;      ///< and how far beyond.
};

/// Reads the rest of the line, prefixes included. Throws Error.
[[nodiscard]] Encoded encode_instruction(Scanner& scanner, const Constants& constants);

}  // namespace loopsmith::assembler
