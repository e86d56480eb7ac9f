// Why a request gets the tier that it gets.
#pragma once

#include <string>

#include <loopsmith/export.h>
#include <loopsmith/options.hpp>

namespace loopsmith {

/// Lines for people to read: the tier that `options` get on this CPU, and for every other what rules it out.
/// Throws Error if LOOPSMITH_ISA names no tier.
[[nodiscard]] LOOPSMITH_API std::string feature_report(const Options& options = {});

}  // namespace loopsmith
