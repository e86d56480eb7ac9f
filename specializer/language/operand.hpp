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

/// Throws Error if the description uses a node of an inner loop that is finished.
void check_in_scope(const ir::Graph& graph, ir::Ref ref);

/// Graph::make, which computes intervals in floating point.
inline ir::Ref make(ir::Graph& graph, const ir::Node& node) {
  for (const ir::Ref input : node.inputs()) {
    if (graph[input].scope != 0) check_in_scope(graph, input);
  }
  return in_default_mode(graph, [&] { return graph.make(node); });
}

/// Throws Error inside an inner loop.
void set_effect(ir::Graph& graph, const ir::Effect& effect);
/// Sets what the next element sees as `state`.
void set_state(ir::Graph& graph, Expr state, Expr next);

/// Masks are bytes in memory, and in states and accumulators.
[[nodiscard]] inline Type in_memory(Type type) {
  return type.lane == Lane::boolean ? type.with(Lane::u8) : type;
}

/// The graph that an operation on these belongs to, made current.
[[nodiscard]] ir::Graph& graph_of(std::span<const Operand> operands);

/// `operand` as a value of `graph`, which is current. A number has its own C++ type. A value of another open
/// Builder is copied, if it is made of constants and positions alone.
[[nodiscard]] Expr value_in(ir::Graph& graph, const Operand& operand);

/// An integer that is the same for all elements of a row, saturated to i32. `use` is for messages.
[[nodiscard]] Expr row_invariant_integer(ir::Graph& graph, const Operand& operand, std::string_view use);

/// The lane of the first value, else of the first number, with the most channels of any.
[[nodiscard]] Type common_type(std::span<const Operand> operands);

/// `operand` as a node of `type`: a number is converted and one channel is repeated. `use` is for messages.
ir::Ref conform(ir::Graph& graph, const Operand& operand, Type type, std::string_view use,
                Fit fit = Fit::value);

/// Throws Error unless `type` is one that values can have.
void check_type(const ir::Graph& graph, Type type);
void check_channels(const ir::Graph& graph, std::ptrdiff_t channels);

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
