#pragma once

#include <cstdint>

#include "specializer/targets/x86/emitter.hpp"

namespace loopsmith::x86 {

/// What a row of the encoding table is emitted with. Registers of every vector bank and size travel as Ymm,
/// the type that every mnemonic accepts; xbyak goes by their kind. A mask register is told by its number.
struct Operands {
  const Xbyak::Ymm& to;
  const Xbyak::Ymm& a;
  const Xbyak::Operand& b;
  const Xbyak::Ymm& selector;
  std::uint8_t immediate;
};

}  // namespace loopsmith::x86
