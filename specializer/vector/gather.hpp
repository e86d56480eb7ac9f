#pragma once

#include <variant>

#include "specializer/vector/workspace.hpp"

namespace loopsmith::vector {

/// Fills the lanes of `to` one load at a time, by indices that are in memory or in another register.
void emit_gather(Workspace& w, const Inst& inst, Register to, const std::variant<Address, Register>& indices);

}  // namespace loopsmith::vector
