// Reads and writes of a kernel's arguments. Masks are bytes in memory.
#include <loopsmith/arguments.hpp>

#include <algorithm>
#include <bit>
#include <string>

#include "specializer/language/operand.hpp"

namespace loopsmith::detail {
namespace {

using ir::Graph;

Argument& argument_of(Graph& graph, Declared declared) {
  if (declared.graph != graph.serial()) graph.fail("an argument that belongs to another kernel is used");
  return graph.arguments()[declared.position];
}

[[noreturn]] void fail(const Graph& graph, Declared declared, const std::string& cause) {
  graph.fail("argument " + std::to_string(declared.position + 1) + " " + cause);
}

Type in_memory(Type type) { return type.lane == Lane::boolean ? type.with(Lane::u8) : type; }

Expr access(Graph& graph, Op op, Type type, Declared declared, std::uint64_t payload, ir::Ref operand = 0) {
  return graph.expr(language::make(graph, {.op = op,
                                           .type = type,
                                           .argument = static_cast<std::uint8_t>(declared.position),
                                           .operands = {operand},
                                           .payload = payload}));
}

void check_not_both(const Graph& graph, Declared input, const Argument& argument) {
  const Margins& margins = argument.margins;
  if (argument.x_shift + argument.y_shift > 0 &&
      margins.left + margins.right + margins.top + margins.bottom > 0) {
    fail(graph, input, "cannot both be subsampled and have margins");
  }
}

/// Gathers the channels of `type` in as few whole lanes as divide it.
Expr gather_channels(Graph& graph, Declared table, Type type, Expr index) {
  const int size = std::min(8, 1 << std::countr_zero(static_cast<unsigned>(type.size())));
  const Type part{type.lane, size / size_of(type.lane)};
  std::array<Operand, max_channels> parts{0, 0, 0, 0};
  const int count = type.size() / size;
  for (int i = 0; i < count; ++i) {
    parts[i] = bit_cast(
        part, access(graph, Op::gather, integer_lane(size, false), table, i * size, graph.ref_of(index)));
  }
  return combine(std::span<const Operand>(parts).first(count));
}

}  // namespace

Declared declare(const Argument& argument) {
  Graph& graph = Graph::current();
  language::check_type(graph, argument.type);
  if (graph.arguments().size() == limits::arguments) {
    graph.fail("it has more than " + std::to_string(limits::arguments) + " arguments");
  }
  graph.arguments().push_back(argument);
  return {static_cast<std::uint32_t>(graph.arguments().size() - 1), graph.serial()};
}

void declare_margins(Declared input, Margins margins) {
  Graph& graph = Graph::current();
  Argument& argument = argument_of(graph, input);
  for (const auto side : {&Margins::left, &Margins::right, &Margins::top, &Margins::bottom}) {
    if (margins.*side < 0 || margins.*side > limits::margin) {
      fail(graph, input, "has a margin outside 0 to " + std::to_string(limits::margin));
    }
    // Margins only grow, so that neighbours already read stay inside them.
    argument.margins.*side = std::max(argument.margins.*side, margins.*side);
  }
  check_not_both(graph, input, argument);
}

void declare_subsampling(Declared input, int horizontal, int vertical) {
  Graph& graph = Graph::current();
  Argument& argument = argument_of(graph, input);
  for (const int factor : {horizontal, vertical}) {
    if (factor != 1 && factor != 2 && factor != 4) {
      fail(graph, input, "can be subsampled by 1, 2 or 4, not " + std::to_string(factor));
    }
  }
  argument.x_shift = static_cast<std::uint8_t>(horizontal / 2);
  argument.y_shift = static_cast<std::uint8_t>(vertical / 2);
  check_not_both(graph, input, argument);
}

Type type_of(Declared argument) { return argument_of(Graph::current(), argument).type; }

Expr read(Declared argument, int dx, int dy) {
  Graph& graph = Graph::current();
  const Argument known = argument_of(graph, argument);
  if (known.role == Role::table) return read_table(argument, known.type, 0);
  const Margins& margins = known.margins;
  if (dx < -margins.left || dx > margins.right || dy < -margins.top || dy > margins.bottom) {
    fail(graph, argument,
         "is read at (" + std::to_string(dx) + ", " + std::to_string(dy) + "), outside its declared margins");
  }
  const Op op = known.role == Role::uniform ? Op::uniform : Op::load;
  return cast(known.type.lane, access(graph, op, in_memory(known.type), argument, ir::payload_of(dx, dy)));
}

Expr read_table(Declared table, Type type, Operand index) {
  Graph& graph = Graph::current();
  language::check_type(graph, type);
  if (type.lane == Lane::boolean) return read_table(table, in_memory(type), index) != 0;

  Argument& argument = argument_of(graph, table);
  const std::uint32_t spanned = (type.size() + argument.type.size() - 1) / argument.type.size();
  const std::uint32_t entries = argument.entries;
  if (entries != 0 && spanned > entries) fail(graph, table, "is too short to hold " + name_of(type));
  argument.longest_read = std::max(argument.longest_read, spanned);

  const Expr wanted =
      index.kind() == Operand::Kind::value ? index.value() : constant(index.natural_lane(), index);
  const Expr clamped = language::clamp_index(graph, wanted, [&](Lane lane) {
    return entries == 0 ? access(graph, Op::table_limit, lane, table, spanned)
                        : constant(lane, std::min<std::uint64_t>(entries - spanned, ir::all_ones(lane)));
  });
  if (type.channels == 1) {
    return access(graph, Op::gather, clamped.type().with(type.lane), table, 0, graph.ref_of(clamped));
  }
  if (clamped.type().channels > 1) fail(graph, table, "has several channels, so its index can have only one");
  return gather_channels(graph, table, type, clamped);
}

Expr write(Declared output, Operand value) {
  Graph& graph = Graph::current();
  const Type type = argument_of(graph, output).type;
  const Expr written = graph.expr(language::conform(graph, value, type, "assignment"));
  graph.set_effect({.argument = output.position, .value = graph.ref_of(cast(in_memory(type).lane, written))});
  return written;
}

void reduce(Declared result, Op op, Expr value) {
  Graph& graph = Graph::current();
  const Lane lane = argument_of(graph, result).type.lane;
  const Type from = value.type();
  if (from.channels > 1) fail(graph, result, "reduces one channel, not " + name_of(from));
  const bool logical = op == Op::bit_and || op == Op::bit_or;
  if (!logical && op != Op::add && op != Op::min && op != Op::max)
    fail(graph, result, "is given no known reduction");
  const bool holds = logical            ? lane == Lane::boolean
                     : is_integer(lane) ? from.lane == Lane::boolean ||
                                              (is_integer(from.lane) && size_of(from.lane) <= size_of(lane))
                                        : is_float(lane) && (from.lane != Lane::f64 || lane == Lane::f64);
  if (!holds)
    fail(graph, result, "is " + name_of(lane) + ", which cannot hold this reduction of " + name_of(from));
  graph.set_effect({.argument = result.position, .value = graph.ref_of(cast(lane, value)), .op = op});
}

}  // namespace loopsmith::detail
