// Turns the operands that users write into well-typed nodes.
#pragma once

#include <span>

#include "specializer/ir/graph.hpp"

namespace loopsmith::language {

/// Whether a number must be a value of its lane, or may be any pattern of that many bits, as in `x & ~1`.
enum class Fit : std::uint8_t { value, bits };

/// `work()` in the default floating-point environment. A description is in it already, but the operations of
/// a Builder run between its user's own code, in whatever mode that has set.
template <class Work>
auto in_default_mode(const ir::Graph& graph, Work work) {
  return graph.mode() == ir::Mode::record ? in_default_float_environment(work) : work();
}

/// Graph::make, which computes intervals in floating point.
inline ir::Ref make(ir::Graph& graph, const ir::Node& node) {
  return in_default_mode(graph, [&] { return graph.make(node); });
}

/// The lane of the first value, else of the first number, with the most channels of any.
[[nodiscard]] Type common_type(const ir::Graph& graph, std::span<const Operand> operands);

/// `operand` as a node of `type`: a number is converted and one channel is repeated. `use` is for messages.
ir::Ref conform(ir::Graph& graph, const Operand& operand, Type type, std::string_view use,
                Fit fit = Fit::value);

/// Throws Error unless `type` is one that values can have.
void check_type(const ir::Graph& graph, Type type);

/// An integer index clamped to 0 and `limit`, as an unsigned lane. `limit` yields that lane.
template <class Limit>
Expr clamp_index(const ir::Graph& graph, Expr index, Limit limit) {
  const Lane lane = index.type().lane;
  if (!is_integer(lane)) graph.fail("a table index must be an integer, not " + name_of(index.type()));
  if (is_signed(lane))
    index = cast(ir::unsigned_of(lane), operate(Op::max, std::array<Operand, 2>{index, 0}));
  return operate(Op::min, std::array<Operand, 2>{index, limit(ir::unsigned_of(lane))});
}

}  // namespace loopsmith::language
