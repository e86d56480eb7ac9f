// What listings and export have in common.
#pragma once

#include <string>
#include <string_view>

#include <loopsmith/builder.hpp>
#include <loopsmith/function.hpp>

#include "specializer/targets/compile.hpp"

namespace loopsmith::inspect {

/// These throw Error, with the reason, if there is no machine code to look at.
void require_tier(std::string_view name, const Target& target);
[[nodiscard]] targets::Code accepted(std::string_view name, targets::Code code);

/// The kernel on a processor that has all of the tier that `options` name.
[[nodiscard]] ir::Program describe_for(DynamicKernel kernel, const Options& options, Shape shape);

/// As in "avx2, exact precision".
[[nodiscard]] std::string target_text(const Target& target);

}  // namespace loopsmith::inspect
