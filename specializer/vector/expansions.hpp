// Integer operations written with simpler ones, in ways that hold on any processor.
#pragma once

#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

/// All ones in the lanes whose top bit is set.
[[nodiscard]] Vec sign_of(Vec x);

/// `mul_high` from that of the other signedness.
[[nodiscard]] Vec high_product_by_other_sign(Vec a, Vec b);

/// `mul_high` of u64 lanes, from `multiply`, which gives the full products of their lower halves.
[[nodiscard]] Vec high_product_in_halves(Vec a, Vec b, Vec (*multiply)(Vec, Vec));

/// `op` for a target that lacks it and knows no better way. Throws Refusal if there is none.
[[nodiscard]] Vec expand(Op op, Vec a, Vec b);

}  // namespace loopsmith::vector
