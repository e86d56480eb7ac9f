// Machine code for an optimized program, from whichever back end serves its target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "specializer/ir/program.hpp"
#include "specializer/vector/code.hpp"

namespace loopsmith::targets {

using vector::Code;
using vector::Trace;

/// The code follows the calling convention of this process.
[[nodiscard]] Code compile(const ir::Program& program, Trace* trace = nullptr);

/// Likewise under the convention of ELF systems with the program's processor.
[[nodiscard]] Code compile_for_elf(const ir::Program& program);

}  // namespace loopsmith::targets
