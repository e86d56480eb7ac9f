#pragma once

#include <string>

#include <loopsmith/options.hpp>

#include "specializer/targets/x86/cpu.hpp"

namespace loopsmith::cpu {

/// feature_report() for any processor. `cap` is that of LOOPSMITH_ISA.
[[nodiscard]] std::string report(const CpuFacts& facts, Isa cap, const Options& options);

}  // namespace loopsmith::cpu
