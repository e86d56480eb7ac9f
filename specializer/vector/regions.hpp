// Which instructions of a body belong to which of its inner loops and guards.
#pragma once

#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {

/// Sets the members, captures and sources of each region that `effects` need, and gives those regions, inner
/// ones first. An instruction goes into a guard if nothing else needs it, and into a loop only if it varies
/// there.
[[nodiscard]] Scratch<Region*> fill_regions(Loop& loop, const Sequence& effects);

}  // namespace loopsmith::vector
