// Runs a loop, which knows only contiguous lines, over arrays of any shape and strides.
#pragma once

#include <optional>
#include <span>

#include "layout.hpp"
#include "loop.hpp"

namespace loopsmith::python {

/// With reductions there can be two loops. Their arguments agree, except that `folding` may have more at the
/// end.
struct Loops {
  std::optional<Loop> elementwise;  ///< For lines along an axis that is kept.
  std::optional<Loop> folding;      ///< For lines along an axis that is reduced.
  double nanoseconds = 0;           ///< For one element, roughly.

  [[nodiscard]] const std::vector<Use>& uses() const { return (folding ? folding : elementwise)->uses; }
};

struct Walk {
  Dims shape;  ///< With at least one element.
  Axes reduced = 0;
  bool one_thread = false;
};

/// `streams` has one entry for each of loops.uses(), and is used up. Returns a check that failed, if any did.
[[nodiscard]] std::optional<int> walk(const Loops& loops, const Walk& space, std::span<Stream> streams);

}  // namespace loopsmith::python
