// Float products that become one operation with the sum after them.
#pragma once

#include <vector>

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

/// Under `fast` any product may be fused. Under `exact` those may that need no rounding, as no bit changes
/// then.
class Contraction {
 public:
  [[nodiscard]] Rewrite operator()(const Term& sum);

 private:
  [[nodiscard]] bool is_exact(const Term& product);
  [[nodiscard]] int grain_of(const Term& t) const;

  /// By node, as far as they have been needed: an exponent such that all finite values of a float are
  /// multiples of 2 to that power.
  std::vector<int> grains_;
};

}  // namespace loopsmith::optimizer
