#pragma once

#include <memory>

#include <loopsmith/options.hpp>

#include "specializer/ir/capabilities.hpp"

namespace loopsmith::x86 {

/// What the optimizer is told of an x86 tier.
[[nodiscard]] std::unique_ptr<const ir::Capabilities> capabilities_of(const Target& target);

}  // namespace loopsmith::x86
