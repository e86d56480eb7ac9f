#pragma once

#include "specializer/ir/program.hpp"
#include "specializer/targets/compile.hpp"
#include "specializer/targets/x86/abi.hpp"

namespace loopsmith::x86 {

using targets::Code;
using targets::Trace;

/// Compiles an optimized program for its tier, under any calling convention.
[[nodiscard]] Code compile(const ir::Program& program, Trace* trace, const Abi& abi);

}  // namespace loopsmith::x86
