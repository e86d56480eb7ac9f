// Expressions and operands in Intel syntax.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <Zydis/Zydis.h>

#include "specializer/assembler/scanner.hpp"

namespace loopsmith::assembler {

/// The values that `.equ` has named so far.
using Constants = std::map<std::string_view, std::uint64_t>;

struct Operand {
  ZydisEncoderOperand value = {};
  /// Of a branch target or a rip-relative address. The immediate or displacement is added to it.
  std::string_view label = {};
  ZydisRegister segment = ZYDIS_REGISTER_NONE;
  int immediate_size = 0;     ///< In bytes, if one is written before an immediate.
  bool is_broadcast = false;  ///< Written with `bcst`.
  std::vector<std::string> decorators = {};

  [[nodiscard]] bool is(ZydisOperandType type) const { return value.type == type; }
};

/// ZYDIS_REGISTER_NONE unless it is a register's name, in any letter case.
[[nodiscard]] ZydisRegister register_named(std::string_view name);

/// `label - base + number`. Either label may be absent.
struct Offset {
  std::uint64_t number = 0;
  std::string_view label = {};
  std::string_view base = {};
};

/// Whether the word refers to a numeric label, as `1b` and `1f` do.
[[nodiscard]] bool is_local_reference(std::string_view word);

/// These throw Error.
[[nodiscard]] Offset parse_offset(Scanner& scanner, const Constants& constants);
[[nodiscard]] std::uint64_t parse_constant(Scanner& scanner, const Constants& constants);
[[nodiscard]] Operand parse_operand(Scanner& scanner, const Constants& constants);

/// Whether `value` is a signed or unsigned number of that many bits.
[[nodiscard]] constexpr bool fits(std::uint64_t value, int bits) {
  return bits >= 64 || value >> bits == 0 || static_cast<std::int64_t>(value) >> (bits - 1) == -1;
}

}  // namespace loopsmith::assembler
