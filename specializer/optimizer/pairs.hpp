// Two values side by side in one lane, as the multiply-add instructions take them.
#pragma once

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

/// Whether `t` is a little arithmetic on one channel of a wider value.
[[nodiscard]] bool reads_channel(const Term& t);

/// `low` and `high` as the two halves of a lane. If they are the same arithmetic on channels of one value,
/// that is done once for both, where the channels already are.
[[nodiscard]] Expr joined(Lane half, const Term& low, const Term& high);

}  // namespace loopsmith::optimizer
