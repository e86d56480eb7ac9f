#include "specializer/targets/x86/compile.hpp"

#include "specializer/targets/x86/machine.hpp"
#include "specializer/targets/x86/selector.hpp"
#include "specializer/targets/x86/writer.hpp"
#include "specializer/vector/function.hpp"
#include "specializer/vector/vectorize.hpp"

namespace loopsmith::x86 {

Code compile(const ir::Program& program, Trace* trace, const Abi& abi, cpu::Core core) {
  Arena arena;
  try {
    if (word_size == 4 && program.target.isa == Isa::avx512)
      throw Refusal{"the avx512 tier needs 64-bit mode"};
    X86Selector selector(program.target, machine_for(program, core));
    const auto [loop, schedule] = vectorize(program, selector);
    Writer writer(program.target.features, abi);
    Workspace workspace(program, loop, abi, allocatable_registers(program.target.features), writer,
                        writer.slots(), trace);
    emit_function(workspace, schedule);
    return writer.finish();
  } catch (const Refusal& refusal) {
    Code code;
    code.refusal = refusal.reason;
    return code;
  }
}

}  // namespace loopsmith::x86
