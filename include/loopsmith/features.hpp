// Why a request gets the tier that it gets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/options.hpp>

namespace loopsmith {

/// Lines for people to read: the tier that `options` get on this CPU, and for every other what rules it out.
/// Throws Error if LOOPSMITH_ISA names no tier.
[[nodiscard]] LOOPSMITH_API std::string feature_report(const Options& options = {});

/// Every tier that this CPU, LOOPSMITH_ISA and `options` allow, from `scalar` up to the one that is chosen.
[[nodiscard]] LOOPSMITH_API std::vector<Isa> available_tiers(const Options& options = {});

/// The feature with this name, in any letter case. Throws Error, listing the names, if there is none.
[[nodiscard]] LOOPSMITH_API Feature parse_feature(std::string_view name);

}  // namespace loopsmith
