// The names of instructions: Zydis's own, and the others that assemblers and disassemblers use.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <Zydis/Zydis.h>

namespace loopsmith::assembler {

struct Mnemonic {
  ZydisMnemonic value = ZYDIS_MNEMONIC_INVALID;
  std::optional<std::uint8_t> predicate = {};  ///< The last operand, which a name like cmpltps implies.
  int operand_size = 0;                        ///< In bytes, if a suffix gives it, as in pushw.
  bool is_far = false;
  bool waits = false;  ///< An fwait comes first, as in fstcw.
};

/// `name` is in lower case.
[[nodiscard]] std::optional<Mnemonic> mnemonic_named(std::string_view name);

}  // namespace loopsmith::assembler
