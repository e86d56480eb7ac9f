#pragma once

#include "specializer/targets/x86/workspace.hpp"

namespace loopsmith::x86 {

/// Fills the lanes of `to` one load at a time. The indices are in the stack slot at `indices`.
void emit_gather(Workspace& w, const Inst& inst, Register to, int indices);

}  // namespace loopsmith::x86
