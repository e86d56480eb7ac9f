// Puts the instructions that matter in order, each as far out of the loop as it can go.
#pragma once

#include <cstdint>
#include <optional>

#include "specializer/vector/cost.hpp"

namespace loopsmith::vector {

struct OrderedBody {
  Sequence sequence = {};
  Pressure pressure = {};
  Estimate estimate = {};
};

struct Schedule {
  Sequence call = {};
  Sequence row = {};
  OrderedBody body = {};
  /// The body without the work that only subsampled rows of outputs need, if there are such.
  std::optional<Sequence> odd_rows = {};
  Sequence short_body = {};
  Sequence tail = {};
  Sequence single = {};
  Sequence flush = {};
  Sequence results = {};
  Scratch<std::uint8_t> outlives = {};  ///< By value: whether a later sequence needs it.
};

/// Hoisted values wait on the stack. Where they would take too much of it, most go back into the loop.
/// Gives whether any did.
bool sink_invariants(Loop& loop);

/// The cheapest order of what `effects` need in each step. One that fits the registers wins over any other.
/// Their regions are ordered too.
[[nodiscard]] OrderedBody order_body(Loop& loop, const Sequence& effects);

/// Everything around the main body.
[[nodiscard]] Schedule schedule(Loop& loop, OrderedBody body);

}  // namespace loopsmith::vector
