// Solves a scan for all the elements of a step at once.
#pragma once

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// Sets the values of the state and of its next state. `before` is the state that the step finds, in every
/// element of a register. Gives the one that it leaves, likewise.
[[nodiscard]] Reg lower_scan(Body& body, const Scan& scan, const ir::Effect& effect, Reg before);

}  // namespace loopsmith::vector
