#include "specializer/x86/compile.hpp"

namespace loopsmith::x86 {

Code compile(const ir::Program&, Trace*, const Abi&) {
  Code code;
  code.refusal = "the x86 back end is not available yet";
  return code;
}

}  // namespace loopsmith::x86
