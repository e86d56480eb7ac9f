// The IR as text.
#pragma once

#include <string>

#include "specializer/ir/program.hpp"

namespace loopsmith::inspect {

/// One node, as in "v7 = add.f32 v5, 0.5". Constant operands appear by value.
[[nodiscard]] std::string describe(const ir::Program& program, ir::Ref ref);

/// The arguments, then every node with its annotations, then the stores and reductions.
[[nodiscard]] std::string dump(const ir::Program& program);

}  // namespace loopsmith::inspect
