// Moves work from the ports that a loop waits for to idle ones.
#pragma once

#include "specializer/vector/schedule.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

/// x + y has the same bits as fma(x, 1, y), which some processors do on other ports. Changes as many sums of
/// the main body as pays, and orders it again.
void balance_ports(Selector& selector, Loop& loop, OrderedBody& body);

}  // namespace loopsmith::vector
