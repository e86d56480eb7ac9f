#pragma once

#include "specializer/ir/program.hpp"
#include "specializer/targets/x86/abi.hpp"
#include "specializer/targets/x86/cpu.hpp"
#include "specializer/vector/code.hpp"

namespace loopsmith::x86 {

/// Compiles an optimized program for its tier, under any calling convention, tuned for one family of cores.
[[nodiscard]] Code compile(const ir::Program& program, Trace* trace, const Abi& abi,
                           cpu::Core core = cpu::host_core());

}  // namespace loopsmith::x86
