// Runs a script against a Builder, as a C++ compiler and its program together run a description.
#pragma once

#include <cstddef>
#include <span>

#include "specializer/text/script.hpp"

namespace loopsmith::text {

/// Throws Fault.
[[nodiscard]] DynamicKernel translate(const Script& script, std::span<const Binding> bindings,
                                      std::size_t steps);

}  // namespace loopsmith::text
