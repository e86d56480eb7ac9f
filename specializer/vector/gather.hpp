#pragma once

#include "specializer/vector/workspace.hpp"

namespace loopsmith::vector {

/// Fills the lanes of `to` one load at a time, by the indices that are stored at `indices`.
void emit_gather(Workspace& w, const Inst& inst, Register to, const Address& indices);

}  // namespace loopsmith::vector
