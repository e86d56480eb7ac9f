#include "specializer/targets/compile.hpp"

#include "specializer/targets/x86/compile.hpp"

namespace loopsmith::targets {

Code compile([[maybe_unused]] const ir::Program& program, [[maybe_unused]] Trace* trace) {
#ifdef LOOPSMITH_X86
  return x86::compile(program, trace, x86::host_abi());
#else
  // No tier is detected here, so no request gets this far, but whoever asks directly is told why.
  Code code;
  code.refusal = "machine code is generated only on x86 processors";
  return code;
#endif
}

}  // namespace loopsmith::targets
