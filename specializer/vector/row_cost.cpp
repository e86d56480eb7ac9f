#include "specializer/vector/row_cost.hpp"

#include <algorithm>

#include "specializer/vector/layout.hpp"

namespace loopsmith::vector {
namespace {

constexpr double typical_row = 256;
/// What a tail costs beyond its body: for each register under a mask, or else for copies of the arrays.
constexpr double cycles_of_mask = 6;
constexpr double cycles_of_copy = 60;
/// The short step is emitted up to three times, so more instructions take longer to compile than they save.
constexpr int longest_short_body = 160;

}  // namespace

void RowCost::add(int step, const Estimate& estimate) {
  timings_.push_back({step, estimate.cycles, estimate.instructions});
}

double RowCost::cycles(int step, double cycles) const {
  const Timing& shortest = timings_.front();
  return (typical_row - (step - shortest.step) / 2.0) * cycles / step +
         ending_cycles(step, best_ending(step, step)) - ending_cycles(shortest.step, shortest);
}

/// The cycles of the short steps and the tail after a main loop, on average.
double RowCost::ending_cycles(int main_step, const Timing& short_one) const {
  const int step = short_one.step;
  // Without masks, a line that is shorter than the step goes through copies.
  const double tail =
      ending_.has_masks ? cycles_of_mask * step * ending_.registers : cycles_of_copy * step / typical_row;
  return (main_step + step) * short_one.cycles / (2 * step) + tail;
}

RowCost::Timing RowCost::best_ending(int main_step, int most) const {
  Timing chosen = timings_.front();
  if (!ending_.may_lengthen) return chosen;
  for (const Timing& each : timings_) {
    if (each.step <= std::min(most, longest_step / 2) && each.instructions <= longest_short_body &&
        least_promise * ending_cycles(main_step, each) < ending_cycles(main_step, chosen))
      chosen = each;
  }
  return chosen;
}

}  // namespace loopsmith::vector
