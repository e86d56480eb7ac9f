#include "specializer/language/operand.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>
#include <vector>

#include "specializer/ir/arithmetic.hpp"

namespace loopsmith {

std::string name_of(Type type) {
  const Lane lane = type.lane;
  std::string name = lane == Lane::boolean ? "bool" : is_signed(lane) ? "i" : is_integer(lane) ? "u" : "f";
  if (lane != Lane::boolean) name += std::to_string(ir::width_of(lane));
  if (type.channels != 1) name.append("x").append(std::to_string(type.channels));
  return name;
}

namespace language {
namespace {

std::string text_of(const Operand& number) {
  switch (number.kind()) {
    case Operand::Kind::integer: return std::to_string(number.integer());
    case Operand::Kind::negative_integer: return std::to_string(static_cast<std::int64_t>(number.integer()));
    default: return std::to_string(number.real());
  }
}

std::uint64_t bits_of(const ir::Graph& graph, Operand number, Lane lane, std::string_view use, Fit fit) {
  if (lane == Lane::f16) return ir::arithmetic::to_half(static_cast<float>(number.real())).bits;
  if (is_float(lane)) return ir::float_bits(lane, number.real());

  if (number.kind() == Operand::Kind::real && number.real() == std::trunc(number.real()) &&
      std::abs(number.real()) < 0x1p63) {
    number = static_cast<std::int64_t>(number.real());
  }
  const bool any_bits = fit == Fit::bits && lane != Lane::boolean;
  const bool fits = number.kind() == Operand::Kind::integer
                        ? number.integer() <= (any_bits ? ir::all_ones(lane) : ir::highest_bits(lane))
                        : number.kind() == Operand::Kind::negative_integer && (any_bits || is_signed(lane)) &&
                              ~number.integer() < ir::top_bit(lane);
  if (!fits)
    graph.fail(std::string(use) + ": the number " + text_of(number) + " does not fit " + name_of(lane));
  return number.integer();
}

/// The nodes that `root` is computed from, in order. Empty if one of them ties it to its own kernel.
std::vector<ir::Ref> portable_nodes(const ir::Graph& graph, ir::Ref root) {
  std::vector<ir::Ref> nodes;
  std::vector<bool> needed(root + 1);
  needed[root] = true;
  for (ir::Ref ref = root + 1; ref-- > 0;) {
    if (!needed[ref]) continue;
    const ir::Node& node = graph[ref];
    if (node.is_load() || node.is_recurrent() || node.op == Op::uniform || node.op == Op::table_limit ||
        node.op == Op::gather)
      return {};
    nodes.push_back(ref);
    for (const ir::Ref input : node.inputs()) needed[input] = true;
  }
  std::ranges::reverse(nodes);
  return nodes;
}

/// Only a Builder's values are portable: those of a description are already optimized for its target.
std::vector<ir::Ref> portable_nodes(Expr value) {
  const ir::Graph* owner = ir::Graph::owner_of(value);
  if (owner == nullptr || owner->mode() != ir::Mode::record) return {};
  return portable_nodes(*owner, owner->ref_of(value));
}

ir::Ref copied_into(ir::Graph& graph, Expr value) {
  const std::vector<ir::Ref> nodes = portable_nodes(value);
  if (nodes.empty()) return graph.ref_of(value);  // Throws.
  const ir::Program& source = ir::Graph::owner_of(value)->program();
  ir::Graph::activate(graph.serial());
  std::unordered_map<ir::Ref, ir::Ref> copies;
  for (const ir::Ref ref : nodes) {
    ir::Node node = source[ref];
    for (int i = 0; i < node.arity(); ++i) node.operands[i] = copies[node.operands[i]];
    if (node.op == Op::lookup) {
      const auto entries =
          std::span(source.data).subspan(node.data_offset(), node.entries() * size_of(node.type.lane));
      node.payload = ir::payload_of(static_cast<std::int64_t>(graph.bake(entries)),
                                    static_cast<std::int64_t>(node.entries()));
    }
    copies[ref] = make(graph, node);
  }
  return copies[nodes.back()];
}

ir::Ref ref_in(ir::Graph& graph, Expr value) {
  return graph.owns(value) ? graph.ref_of(value) : copied_into(graph, value);
}

}  // namespace

void check_in_scope(const ir::Graph& graph, ir::Ref ref) {
  const int scope = graph[ref].scope;
  if (scope == 0 || graph.is_in_rules()) return;
  if (std::ranges::none_of(graph.open_loops(),
                           [&](ir::Ref counter) { return graph[counter].scope == scope; }))
    graph.fail(
        "a value of an inner loop is used outside it; only the accumulators' final values leave a loop");
}

void set_effect(ir::Graph& graph, const ir::Effect& effect) {
  if (!graph.open_loops().empty())
    graph.fail("outputs and states cannot be assigned or declared inside an inner loop; use an accumulator");
  check_in_scope(graph, effect.value);
  if (effect.has_other()) check_in_scope(graph, effect.other);
  graph.set_effect(effect);
}

void set_state(ir::Graph& graph, Expr state, Expr next) {
  const ir::Node& node = graph[graph.ref_of(state)];
  set_effect(graph, {.argument = node.is_argument_state() ? node.argument : ir::Effect::no_argument,
                     .value = graph.ref_of(next),
                     .kind = ir::Effect::Kind::carry,
                     .other = graph.ref_of(state)});
}

ir::Graph& graph_of(std::span<const Operand> operands) {
  ir::Graph& current = ir::Graph::current();
  for (const Operand& operand : operands) {
    if (operand.kind() != Operand::Kind::value || current.owns(operand.value())) continue;
    if (portable_nodes(operand.value()).empty()) return ir::Graph::activate(operand.value());
  }
  return current;
}

Expr value_in(ir::Graph& graph, const Operand& operand) {
  return graph.expr(operand.kind() == Operand::Kind::value
                        ? ref_in(graph, operand.value())
                        : conform(graph, operand, operand.natural_lane(), "constant"));
}

Expr row_invariant_integer(ir::Graph& graph, const Operand& operand, std::string_view use) {
  const Expr value = value_in(graph, operand);
  const Type type = value.type();
  if (!is_integer(type.lane) || type.channels != 1)
    graph.fail(std::string(use) + " must be an integer of one channel, not " + name_of(type));
  if (graph[graph.ref_of(value)].varying) graph.fail(std::string(use) + " must not vary along the row");
  return saturate(Lane::i32, value);
}

Type common_type(std::span<const Operand> operands) {
  Type type = operands.front().natural_lane();
  bool found = false;
  for (const Operand& operand : operands) {
    if (operand.kind() != Operand::Kind::value) continue;
    const Type each = operand.value().type();
    type = {found ? type.lane : each.lane, std::max(type.channels, each.channels)};
    found = true;
  }
  return type;
}

ir::Ref conform(ir::Graph& graph, const Operand& operand, Type type, std::string_view use, Fit fit) {
  if (operand.kind() != Operand::Kind::value) {
    return in_default_mode(graph, [&] {
      return graph.constant(type, std::array{bits_of(graph, operand, type.lane, use, fit)});
    });
  }
  const ir::Ref ref = ref_in(graph, operand.value());
  const Type own = graph[ref].type;
  if (own == type) return ref;
  if (own != Type(type.lane)) {
    graph.fail(std::string(use) + ": expected " + name_of(type) + " but got " + name_of(own) +
               (own.lane != type.lane ? "; convert it with cast" : ""));
  }
  return make(graph, {.op = Op::swizzle, .type = type, .operands = {ref}});
}

void check_type(const ir::Graph& graph, Type type) {
  if (static_cast<int>(type.lane) >= lane_count) graph.fail("there is no such lane type");
  check_channels(graph, type.channels);
}

void check_channels(const ir::Graph& graph, std::ptrdiff_t channels) {
  if (channels < 1 || channels > max_channels) {
    graph.fail("a value has one to " + std::to_string(max_channels) + " channels, not " +
               std::to_string(channels));
  }
}

}  // namespace language
}  // namespace loopsmith
