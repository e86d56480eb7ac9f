// The scalar meaning of operations, as loops over lanes. The constant folder and the scalar path run these.
#pragma once

#include <cstddef>

#include "specializer/ir/program.hpp"

namespace loopsmith::ir {

/// Computes `count` elements of `node` from buffers of its operands, channels interleaved.
/// The result does not overlap an operand.
using Evaluator = void (*)(const Node& node, void* result, const void* const* operands, std::size_t count);

/// The evaluator of `node`, whose operands are in `program`. Null if it reads anything but its operands.
[[nodiscard]] Evaluator evaluator_of(const Node& node, const Program& program);

/// The evaluator of a lanewise operation on operands of `lane`.
[[nodiscard]] Evaluator evaluator_of(Op op, Lane lane);

}  // namespace loopsmith::ir
