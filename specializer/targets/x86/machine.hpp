// The registers that each x86 tier offers a kernel.
#pragma once

#include "specializer/ir/program.hpp"
#include "specializer/targets/x86/costs.hpp"

namespace loopsmith::x86 {

[[nodiscard]] Machine machine_for(const ir::Program& program, cpu::Core core);

}  // namespace loopsmith::x86
