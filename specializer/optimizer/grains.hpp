// The grain of a float is an exponent such that all its finite values are multiples of 2 to that power.
// Rounding such a multiple gives another. Grains show where arithmetic is exact, or cannot underflow.
#pragma once

#include <vector>

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

struct FloatLimits {
  int digits;
  int finest;    ///< The exponent of the smallest denormal,
  int coarsest;  ///< and of the largest power of two.
};

constexpr FloatLimits limits_of(Lane lane) {
  return lane == Lane::f32 ? FloatLimits{24, -149, 127} : FloatLimits{53, -1074, 1023};
}

class Grains {
 public:
  [[nodiscard]] int of(const Term& t);

 private:
  std::vector<int> known_;  // Of the first nodes of the graph, as far as has been needed.
};

}  // namespace loopsmith::optimizer
