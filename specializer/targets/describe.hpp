// Runs a description with the passes and the capabilities of its target.
#pragma once

#include <string_view>

#include "specializer/ir/graph.hpp"

namespace loopsmith::targets {

/// What a graph for `target` is built with.
[[nodiscard]] ir::Pipeline pipeline(const Target& target, ir::Mode mode = ir::Mode::optimize);

/// Runs `body(context)` and returns the loop that it describes. `body` may describe other kernels.
[[nodiscard]] ir::Program describe(std::string_view name, const Target& target, Shape shape,
                                   Convention convention, void (*body)(void*), void* context,
                                   ir::Mode mode = ir::Mode::optimize);

}  // namespace loopsmith::targets
