#pragma once

#include <string>

#include <loopsmith/options.hpp>

namespace loopsmith::cpu {

/// feature_report() for any processor. `cap` is that of LOOPSMITH_ISA.
[[nodiscard]] std::string report(Features detected, Isa cap, const Options& options);

}  // namespace loopsmith::cpu
