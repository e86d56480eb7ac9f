// Whether an instruction can run: what it needs of the target, and of the processor itself.
#pragma once

#include <string>

#include <loopsmith/options.hpp>

#include "specializer/inspect/instruction.hpp"
#include "specializer/targets/x86/cpu.hpp"

namespace loopsmith::assembler {

/// Why the instruction must not run, or an empty string. One whose extension cannot be detected is refused.
[[nodiscard]] std::string refusal_of(const inspect::Instruction& instruction, const Target& target,
                                     cpu::Extensions present = cpu::host_extensions());

}  // namespace loopsmith::assembler
