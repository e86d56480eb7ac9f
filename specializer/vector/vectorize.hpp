// Chooses the loop by trying: a few geometries are lowered and scheduled, and the cost model keeps the
// cheapest.
#pragma once

#include "specializer/vector/schedule.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

struct Vectorized {
  Loop loop;
  Schedule schedule;
};

/// Throws Refusal if the selector's target cannot express the program.
[[nodiscard]] Vectorized vectorize(const ir::Program& program, Selector& selector);

}  // namespace loopsmith::vector
