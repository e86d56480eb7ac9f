// The operations of the language: each checks its operands and adds to the current graph.
#include <loopsmith/expr.hpp>

#include <algorithm>
#include <string>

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
  Graph& graph = Graph::current();
  language::check_type(graph, type);
  return graph.expr(
      make(graph, {.op = op, .type = type, .operands = {graph.ref_of(value)}, .payload = payload}));
}

}  // namespace

Type Expr::type() const {
  const Graph& graph = Graph::current();
  return graph[graph.ref_of(*this)].type;
}

Expr Expr::operator[](int channel) const { return swizzle(*this, std::array{channel}); }

Expr operate(Op op, std::span<const Operand> operands) {
  Graph& graph = Graph::current();
  const OpInfo& row = info(op);
  if (row.kind == OpInfo::Kind::structural) graph.fail(std::string(row.name) + " has a function of its own");
  if (std::ssize(operands) != row.arity) {
    graph.fail(std::string(row.name) + " takes " + std::to_string(row.arity) + " operands, not " +
               std::to_string(operands.size()));
  }
  const bool masked = op == Op::select;
  Type type = language::common_type(graph, operands.subspan(masked ? 1 : 0));
  if (masked) type.channels = language::common_type(graph, operands).channels;
  if (!lanes::contains(row.accepts, type.lane)) {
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
  Graph& graph = Graph::current();
  language::check_type(graph, type);
  return graph.expr(conform(graph, number, type, "constant"), number.kind() != Operand::Kind::value);
}

Expr cast(Lane lane, Expr value) {
  const Type from = value.type();
  if (from.lane == lane) return value;
  if (from.lane == Lane::boolean) return select(value, constant(lane, 1), constant(lane, 0));
  if ((from.lane == Lane::f16 && lane != Lane::f32) || (lane == Lane::f16 && from.lane != Lane::f32)) {
    return cast(lane, cast(Lane::f32, value));
  }
  return lane == Lane::boolean ? value != 0 : unary(Op::cast, from.with(lane), value);
}

Expr saturate(Lane lane, Expr value) {
  const Type from = value.type();
  if (!is_integer(lane)) Graph::current().fail("saturate converts to an integer type, not " + name_of(lane));
  return is_integer(from.lane) && from.lane != lane ? unary(Op::saturate, from.with(lane), value)
                                                    : cast(lane, value);
}

Expr bit_cast(Type type, Expr value) {
  const Type from = value.type();
  if (type.size() != from.size() || type.lane == Lane::boolean || from.lane == Lane::boolean) {
    Graph::current().fail("bit_cast cannot make " + name_of(type) + " of " + name_of(from));
  }
  return type == from ? value : unary(Op::bit_cast, type, value);
}

Expr swizzle(Expr value, std::span<const int> channels) {
  const Graph& graph = Graph::current();
  const Type from = value.type();
  const Type type{from.lane, static_cast<int>(std::min<std::size_t>(channels.size(), UINT8_MAX))};
  language::check_type(graph, type);
  std::uint64_t payload = 0;
  for (int c = 0; c < type.channels; ++c) {
    if (channels[c] < 0 || channels[c] >= from.channels) {
      graph.fail(name_of(from) + " has no channel " + std::to_string(channels[c]));
    }
    payload |= static_cast<std::uint64_t>(channels[c]) << (8 * c);
  }
  return unary(Op::swizzle, type, value, payload);
}

Expr splat(Expr value, int channels) {
  Graph& graph = Graph::current();
  const Type type{value.type().lane, std::clamp(channels, 0, UINT8_MAX)};
  language::check_type(graph, type);
  return graph.expr(conform(graph, value, type, "splat"));
}

Expr combine(std::span<const Operand> parts) {
  Graph& graph = Graph::current();
  if (parts.empty()) graph.fail("combine needs at least one value");
  const Lane lane = language::common_type(graph, parts).lane;
  Node node{.op = Op::combine, .type = {lane, 0}};
  for (const Operand& part : parts) {
    const int channels = part.kind() == Operand::Kind::value ? part.value().type().channels : 1;
    for (int c = 0; c < channels; ++c) {
      ++node.type.channels;
      language::check_type(graph, node.type);
      node.operands[node.type.channels - 1] =
          conform(graph, channels == 1 ? part : part.value()[c], lane, "combine");
    }
  }
  return graph.expr(node.type.channels == 1 ? node.operands[0] : make(graph, node));
}

Expr index(Lane lane) {
  Graph& graph = Graph::current();
  const Lane counted = size_of(lane) == 8 ? Lane::i64 : Lane::i32;
  return cast(lane, graph.expr(make(graph, {.op = Op::column, .type = counted})));
}

Expr lookup(Lane lane, std::span<const std::byte> entries, Expr index) {
  Graph& graph = Graph::current();
  if (lane == Lane::boolean) return lookup(Lane::u8, entries, index) != 0;
  const std::uint64_t count = entries.size() / size_of(lane);
  if (count == 0) graph.fail("lookup in an empty table");
  const std::size_t offset = graph.bake(entries);
  index = language::clamp_index(graph, index, [&](Lane of) { return std::min(count - 1, ir::all_ones(of)); });
  return unary(Op::lookup, index.type().with(lane), index,
               ir::payload_of(static_cast<std::int64_t>(offset), static_cast<std::int64_t>(count)));
}

void annotate(Expr value, std::string_view text) {
  Graph& graph = Graph::current();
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
    Graph::current().fail("expected " + name_of(type) + " but got " + name_of(value.type()));
  return value;
}

}  // namespace loopsmith
