// Which features make up each tier.
#pragma once

#include <loopsmith/options.hpp>

namespace loopsmith::target {

/// The best tier at or below `cap` whose whole set is `available`, with the features it may use.
[[nodiscard]] Target best_target(Features available, Isa cap, Precision precision);

}  // namespace loopsmith::target
