// Orders for the instructions of a body. Each gives only those that compute: see with_accesses().
#pragma once

#include "specializer/vector/cost.hpp"

namespace loopsmith::vector {

/// As they were lowered, so the registers of each value are side by side. That hides the most latency.
[[nodiscard]] Sequence in_source_order(const Loop& loop, const Sequence& effects);

/// Each effect's value is finished before the next is begun, which takes the fewest registers.
[[nodiscard]] Sequence depth_first(const Loop& loop, const Sequence& source_order, const Sequence& effects);

/// The operations in the order that `apart` has them, but with the registers of each value side by side.
[[nodiscard]] Sequence in_lockstep(const Loop& loop, const Sequence& source_order, const Sequence& apart);

/// List scheduling: `base`, with instructions moved up into its stalls as far as the registers allow.
/// The processor is taken to start one every `pace` cycles.
[[nodiscard]] Sequence hiding_latency(const Loop& loop, const Sequence& base, const PerBank<int>& room,
                                      double pace);

/// Puts each load before its first use, each store as early as it can go, and the assignments last.
[[nodiscard]] Sequence with_accesses(const Loop& loop, const Sequence& order, const Sequence& effects);

}  // namespace loopsmith::vector
