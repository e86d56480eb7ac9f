// The forms of the language that the vector back end leaves to the scalar path.
#pragma once

#include "specializer/ir/program.hpp"

namespace loopsmith::vector {

/// Throws Refusal if the program uses one.
void check_limits(const ir::Program& program);

}  // namespace loopsmith::vector
