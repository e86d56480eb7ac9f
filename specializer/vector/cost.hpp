// The cost model: how long one pass of an ordered body takes on an out-of-order processor.
#pragma once

#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {

/// A value without a register of its own is loaded once for uses that are at most this many instructions
/// apart.
inline constexpr int reuse_distance = 12;

/// How many registers a body takes. This is the only estimate of that.
struct Pressure {
  PerBank<int> held = {};    ///< The most values of the step that must be in registers at once,
  PerBank<int> cached = {};  ///< and with loads that are kept for their next use.
  PerBank<int> room = {};    ///< The registers that carried values and one instruction's operands leave them.
  int spills = 0;
  int reloads = 0;          ///< Of arrays, for lack of a register to keep a load in.
  Sequence pinned;          ///< The values from outside the body that keep a register throughout the loop.
  int invariant_loads = 0;  ///< Of the others.
};

[[nodiscard]] Pressure pressure_of(const Loop& loop, const Sequence& body);
[[nodiscard]] int latency_of(const Loop& loop, const Inst& inst);
[[nodiscard]] Estimate estimate_of(const Loop& loop, const Sequence& body, const Pressure& pressure);

}  // namespace loopsmith::vector
