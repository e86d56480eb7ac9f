// From values of the language to instructions on whole registers.
#pragma once

#include "specializer/vector/analysis.hpp"
#include "specializer/vector/geometry.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

/// A loop with a main body, and another for what that leaves if `rest` has a shorter step.
/// Throws Refusal if the target cannot express the program.
[[nodiscard]] Loop lower(const ir::Program& program, const Analysis& analysis, const Geometry& main,
                         const Geometry& rest, Selector& selector);

}  // namespace loopsmith::vector
