#pragma once

#include "specializer/targets/arm64/cpu.hpp"
#include "specializer/vector/abi.hpp"
#include "specializer/vector/code.hpp"

namespace loopsmith::arm64 {

/// The standard convention, and Apple's, which packs the parameters on the stack.
extern const vector::Abi aapcs64;
extern const vector::Abi apple;

[[nodiscard]] const vector::Abi& host_abi();

/// Compiles an optimized program for NEON, under either calling convention, tuned for one family of cores.
[[nodiscard]] vector::Code compile(const ir::Program& program, vector::Trace* trace, const vector::Abi& abi,
                                   Core core = host_core());

}  // namespace loopsmith::arm64
