// From a handle to the code behind it.
#pragma once

#include <string>

#include <loopsmith/function.hpp>

#include "specializer/x86/compile.hpp"

namespace loopsmith::inspect {

/// Compiles the function again, so that nothing need be kept in case somebody asks, and so that no
/// executable memory is needed. Only kernels fill in `trace`. Throws Error if there is no machine code.
[[nodiscard]] x86::Code code_of(const FunctionBase& function, x86::Trace* trace = nullptr);

/// As in "avx2, exact precision".
[[nodiscard]] std::string target_text(const Target& target);

}  // namespace loopsmith::inspect
