// Interval analysis: what values a node can take.
//
// A table index that its interval proves in range is not clamped, so intervals carry memory safety. They hold
// whatever floating-point mode a kernel is called in. Computing them needs the default mode.
#pragma once

#include "specializer/ir/program.hpp"

namespace loopsmith::ir {

class Graph;

/// Bounds on every channel of a value. Integers beyond 2^53 are bounded outwards.
struct Range {
  double low = 0;
  double high = 0;
  bool nan = false;      ///< A float may also be NaN.
  bool wrapped = false;  ///< An integer may differ from the mathematical result of its operation.

  /// Whether an integer lane holds all of it.
  [[nodiscard]] bool fits(Lane lane) const;
  [[nodiscard]] bool within(double least, double most) const { return !nan && low >= least && high <= most; }
};

/// Every value of a lane.
[[nodiscard]] Range range_of(Lane lane);

/// The range of a node whose operands are in `graph`.
[[nodiscard]] Range range_of(const Node& node, const Graph& graph);

using Ranges = std::array<Range, max_operands>;

/// Likewise of an operation or a swizzle, given other ranges for its operands.
[[nodiscard]] Range range_of(const Node& node, const Graph& graph, Ranges in);

}  // namespace loopsmith::ir
