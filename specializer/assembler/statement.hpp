// One instruction as it was written, and the forms that Zydis's encoder may know it by.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "specializer/assembler/mnemonics.hpp"
#include "specializer/assembler/operand_parser.hpp"

namespace loopsmith::assembler {

struct Statement {
  std::string name;  ///< As written, in lower case. Empty if the line has only prefixes.
  Mnemonic mnemonic;
  std::vector<std::uint8_t> prefixes;
  std::vector<Operand> operands;
  ZydisRegister mask = ZYDIS_REGISTER_NONE;
  decltype(ZydisEncoderRequest::evex) evex = {};
  bool allows_evex = true;
  bool needs_evex = false;
  bool needs_long_vex = false;  ///< {vex3}
  int displacement_size = 0;    ///< In bytes, after {disp8} or {disp32}.

  /// The first operand of that type, or null.
  [[nodiscard]] Operand* find(ZydisOperandType type);
};

/// Reads the rest of the line. Throws Error.
[[nodiscard]] Statement parse_statement(Scanner& scanner, const Constants& constants);

/// The statement with every shorthand spelled out. If Zydis may want it in one of several ways, they are in
/// the order to try. Throws Error.
[[nodiscard]] std::vector<Statement> expand_shorthands(Statement statement);

}  // namespace loopsmith::assembler
