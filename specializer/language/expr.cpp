// The operations of the language: each checks its operands and adds to the current graph.
#include <loopsmith/expr.hpp>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <loopsmith/operations.hpp>

#include "specializer/language/operand.hpp"

namespace loopsmith {
namespace {

using ir::Graph;
using ir::Node;
using language::conform;
using language::Fit;
using language::make;

Fit fit_for(Op op) {
  const bool wraps = op == Op::add || op == Op::sub || op == Op::mul || op == Op::bit_and ||
                     op == Op::bit_or || op == Op::bit_xor || op == Op::and_not;
  return wraps ? Fit::bits : Fit::value;
}

/// Whether the description wrote a constant, as opposed to something that folds into one.
bool is_baked(const Operand& operand) {
  return operand.kind() != Operand::Kind::value || Graph::is_baked(operand.value());
}

/// Whether a node is the constant 0, perhaps repeated across channels.
bool is_zero(const Graph& graph, ir::Ref ref) {
  const Node& node = graph[ref];
  return node.op == Op::swizzle ? is_zero(graph, node.operands[0])
                                : node.op == Op::constant && node.payload == 0;
}

/// A baked exponent changes how `pow` rounds, so the choice must not depend on what the optimizer can fold.
Op recorded_as(Op op, std::span<const Operand> operands) {
  switch (op) {
    case Op::pow: return is_baked(operands[1]) ? Op::baked_pow : op;
    case Op::reciprocal: return Op::safe_reciprocal;
    case Op::rsqrt: return Op::safe_rsqrt;
    default: return op;
  }
}

Expr unary(Op op, Type type, Expr value, std::uint64_t payload = 0) {
  Graph& graph = Graph::activate(value);
  language::check_type(graph, type);
  return graph.expr(
      make(graph, {.op = op, .type = type, .operands = {graph.ref_of(value)}, .payload = payload}));
}

}  // namespace

Type Expr::type() const {
  const Graph& current = Graph::current();
  const Graph* owner = current.owns(*this) ? &current : Graph::owner_of(*this);
  const Graph& graph = owner != nullptr ? *owner : current;
  return graph[graph.ref_of(*this)].type;
}

Expr operate(Op op, std::span<const Operand> operands) {
  Graph& graph = language::graph_of(operands);
  const OpInfo& row = info(op);
  const bool masked = op == Op::select || op == Op::guard;
  if (row.kind == OpInfo::Kind::structural && !masked)
    graph.fail(std::string(row.name) + " has a function of its own");
  if (std::ssize(operands) != row.arity) {
    graph.fail(std::string(row.name) + " takes " + std::to_string(row.arity) + " operands, not " +
               std::to_string(operands.size()));
  }
  Type type = language::common_type(operands.subspan(masked ? 1 : 0));
  if (masked) type.channels = language::common_type(operands).channels;
  if (!masked && !lanes::contains(row.accepts, type.lane)) {
    graph.fail(std::string(row.name) + " is not defined for " + name_of(type));
  }

  Node node{.op = recorded_as(op, operands), .type = type.with(row.result(type.lane))};
  for (int i = 0; i < row.arity; ++i) {
    node.operands[i] = conform(graph, operands[i], masked && i == 0 ? type.with(Lane::boolean) : type,
                               row.name, fit_for(op));
  }
  if ((op == Op::div || op == Op::rem) && is_integer(type.lane) && is_baked(operands[1]) &&
      is_zero(graph, node.operands[1])) {
    graph.fail("division by a constant zero");
  }
  return graph.expr(make(graph, node));
}

Expr constant(Type type, Operand number) {
  Graph& graph = language::graph_of({&number, 1});
  language::check_type(graph, type);
  return graph.expr(conform(graph, number, type, "constant"), number.kind() != Operand::Kind::value);
}

Expr cast(Lane lane, Expr value) {
  const Type from = value.type();
  if (from.lane == lane) return value;
  if (from.lane == Lane::boolean) {
    Graph::activate(value);
    return select(value, constant(lane, 1), constant(lane, 0));
  }
  if ((from.lane == Lane::f16 && lane != Lane::f32) || (lane == Lane::f16 && from.lane != Lane::f32)) {
    return cast(lane, cast(Lane::f32, value));
  }
  return lane == Lane::boolean ? value != 0 : unary(Op::cast, from.with(lane), value);
}

Expr saturate(Lane lane, Expr value) {
  const Type from = value.type();
  if (!is_integer(lane))
    Graph::activate(value).fail("saturate converts to an integer type, not " + name_of(lane));
  return is_integer(from.lane) && from.lane != lane ? unary(Op::saturate, from.with(lane), value)
                                                    : cast(lane, value);
}

Expr bit_cast(Type type, Expr value) {
  const Type from = value.type();
  if (type.size() != from.size() || type.lane == Lane::boolean || from.lane == Lane::boolean) {
    Graph::activate(value).fail("bit_cast cannot make " + name_of(type) + " of " + name_of(from));
  }
  return type == from ? value : unary(Op::bit_cast, type, value);
}

Expr index(Lane lane) {
  Graph& graph = Graph::current();
  const Lane counted = size_of(lane) == 8 ? Lane::i64 : Lane::i32;
  return cast(lane, graph.expr(make(graph, {.op = Op::column, .type = counted})));
}

Expr lookup(Lane lane, std::span<const std::byte> entries, Expr index) {
  Graph& graph = Graph::activate(index);
  if (lane == Lane::boolean) return lookup(Lane::u8, entries, index) != 0;
  const std::uint64_t count = entries.size() / size_of(lane);
  if (count == 0) graph.fail("lookup in an empty table");
  const std::size_t offset = graph.bake(entries);
  index = language::clamp_index(graph, index, [&](Lane of) { return std::min(count - 1, ir::all_ones(of)); });
  return unary(Op::lookup, index.type().with(lane), index,
               ir::payload_of(static_cast<std::int64_t>(offset), static_cast<std::int64_t>(count)));
}

Expr lookup_run(Lane lane, std::span<const std::byte> entries, Expr index, int count) {
  Graph& graph = Graph::activate(index);
  if (lane == Lane::boolean) return lookup_run(Lane::u8, entries, index, count) != 0;
  language::check_channels(graph, count);
  const std::size_t size = entries.size() / size_of(lane);
  if (std::cmp_less(size, count))
    graph.fail("a table of " + std::to_string(size) + " entries has no run of " + std::to_string(count));
  if (index.type().channels > 1) graph.fail("a run of entries has one index, not " + name_of(index.type()));
  const Expr first = language::clamp_index(
      graph, index, [&](Lane of) { return std::min<std::uint64_t>(size - count, ir::all_ones(of)); });
  if (count > ir::max_operands) {
    const auto offset = static_cast<std::int64_t>(graph.bake(entries));
    return unary(Op::lookup, {lane, count}, first, ir::payload_of(offset, static_cast<std::int64_t>(size)));
  }
  std::vector<Operand> parts;
  parts.reserve(count);
  for (int c = 0; c < count; ++c) parts.emplace_back(lookup(lane, entries, cast(Lane::u32, first) + c));
  return combine(parts);
}

void annotate(Expr value, std::string_view text) {
  Graph& graph = Graph::activate(value);
  graph.annotate(graph.ref_of(value), text);
}

Target target() {
  const Graph& graph = Graph::current();
  if (graph.mode() == ir::Mode::record) {
    graph.fail(
        "a Builder is finished before its target is known; take ls::Builder& in a description instead");
  }
  return graph.target();
}

Expr detail::row() {
  Graph& graph = Graph::current();
  return graph.expr(make(graph, {.op = Op::row, .type = Lane::i32}));
}

Expr detail::complement(Expr value) { return value ^ ir::all_ones(value.type().lane); }

Expr detail::checked(Type type, Expr value) {
  if (value.type() != type)
    Graph::activate(value).fail("expected " + name_of(type) + " but got " + name_of(value.type()));
  return value;
}

}  // namespace loopsmith
