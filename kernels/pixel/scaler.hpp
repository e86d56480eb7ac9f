// Scaling with the bilinear filter in passes, so that each row of the source is filtered across only once
// for all the rows that it is drawn into. The pixels are those that the single loop gives.
#pragma once

#include <memory>

#include "kernels/pixel/plan.hpp"

namespace loopsmith::pixel::detail {

class Scaler {
 public:
  /// Null unless the passes can draw the plan, and are quicker.
  [[nodiscard]] static std::unique_ptr<const Scaler> create(const Plan& plan, const Style& style);

  Scaler(const Plan& plan, const Style& style);

  /// Whether a box has enough rows that share their source's.
  [[nodiscard]] static bool pays_for(const Box& box) {
    return box.bottom - box.top >= 8 && box.right - box.left >= 8;
  }

  /// The top left part of `box` whose source fits a Tile.
  [[nodiscard]] Box first_part(const Box& box) const;
  /// The columns of `part`, and the rows of the source that it reads.
  [[nodiscard]] Box source_of(const Box& part) const;

  DynamicFunction taps;
  DynamicFunction across;
  DynamicFunction down;

 private:
  double step_;    // Rows of the source for one of the destination,
  double origin_;  // and where row 0 is in the source.
  double height_;  // Of the source.
};

}  // namespace loopsmith::pixel::detail
