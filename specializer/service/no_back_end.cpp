// Takes the place of the x86 back end on other processors. No tier is detected there, so no request gets this
// far, but whoever asks directly is told why there is no code.
#include "specializer/x86/compile.hpp"

namespace loopsmith::x86 {

Code compile(const ir::Program&, Trace*, const Abi&) {
  Code code;
  code.refusal = "machine code is generated only on x86 processors";
  return code;
}

}  // namespace loopsmith::x86
