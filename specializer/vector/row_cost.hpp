// What a typical row costs: passes of the main loop, then of the short step, then the tail. A long step is
// quicker for each element, but leaves more of them over.
#pragma once

#include "specializer/vector/arena.hpp"
#include "specializer/vector/cost.hpp"

namespace loopsmith::vector {

/// A longer step is tried only if it promises this much, since few reach their bound.
inline constexpr double least_promise = 1.065;

class RowCost {
 public:
  struct Ending {
    bool has_masks = false;
    double registers = 0;       ///< That an element takes of the widest value.
    bool may_lengthen = false;  ///< Whether the short step may be longer than the shortest.
  };

  RowCost() = default;
  explicit RowCost(const Ending& ending) : ending_(ending) {}

  /// A body that could be the short step. The first is the shortest.
  void add(int step, const Estimate& estimate);

  /// Of those steps, up to `most`, the one that ends a row soonest.
  [[nodiscard]] int short_step(int main_step, int most) const { return best_ending(main_step, most).step; }

  /// The cycles of a row whose main loop takes `cycles` for `step`, less the ending of the shortest step.
  [[nodiscard]] double cycles(int step, double cycles) const;

 private:
  struct Timing {
    int step;
    double cycles;
    int instructions;
  };

  [[nodiscard]] double ending_cycles(int main_step, const Timing& short_one) const;
  [[nodiscard]] Timing best_ending(int main_step, int most) const;

  Ending ending_;
  Scratch<Timing> timings_;
};

}  // namespace loopsmith::vector
