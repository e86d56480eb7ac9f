#include "specializer/targets/compile.hpp"

#include "specializer/targets/arm64/compile.hpp"
#include "specializer/targets/tiers.hpp"
#include "specializer/targets/x86/compile.hpp"

namespace loopsmith::targets {

Code compile(const ir::Program& program, Trace* trace) {
  return cpu::is_arm(program.target.isa) ? arm64::compile(program, trace, arm64::host_abi())
                                         : x86::compile(program, trace, x86::host_abi());
}

Code compile_for_elf(const ir::Program& program) {
  return cpu::is_arm(program.target.isa)
             ? arm64::compile(program, nullptr, arm64::aapcs64, arm64::Core::neoverse_n1)
             : x86::compile(program, nullptr, x86::system_v, cpu::Core::golden_cove);
}

}  // namespace loopsmith::targets
