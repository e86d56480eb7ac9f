// Reads and writes of a kernel's arguments.
#include <loopsmith/arguments.hpp>

#include <algorithm>
#include <bit>
#include <string>

#include "specializer/language/declared.hpp"

namespace loopsmith::detail {
namespace {

using ir::Effect;
using ir::Graph;
using language::in_memory;
using language::Subject;
using std::to_string;

/// An offset along one axis: a constant, plus an unsigned value unless that is unset.
struct Offset {
  int constant = 0;
  Expr variable = {};
};

/// A number as it is, which the caller must check, or a value clamped to `low` and `high`.
Offset offset_of(const Subject& array, const Operand& offset, int low, int high) {
  if (offset.kind() == Operand::Kind::real) array.fail("is read at an offset that is not an integer");
  if (offset.kind() == Operand::Kind::integer)
    return {static_cast<int>(std::min<std::uint64_t>(offset.integer(), INT32_MAX))};
  if (offset.kind() == Operand::Kind::negative_integer)
    return {static_cast<int>(std::max<std::int64_t>(static_cast<std::int64_t>(offset.integer()), INT32_MIN))};
  const Expr value = language::row_invariant_integer(array.graph, offset, "the offset of a neighbour");
  return {low, cast(Lane::u32, clamp(value, low, std::max(low, high)) - low)};
}

/// Gathers the channels of `type` in as few whole lanes as divide it.
Expr gather_channels(const Subject& table, Type type, ir::Ref index) {
  const int size = std::min(8, 1 << std::countr_zero(static_cast<unsigned>(type.size())));
  const Type part{type.lane, size / size_of(type.lane)};
  std::array<Operand, ir::max_operands> parts{0, 0, 0, 0};
  const int count = type.size() / size;
  for (int i = 0; i < count; ++i)
    parts[i] = bit_cast(part, table.access(Op::gather, integer_lane(size, false), i * size, index));
  return combine(std::span<const Operand>(parts).first(count));
}

/// `value` in a lane of the result's size that orders its values in the same way.
Expr ordering_key(const Subject& result, Expr value) {
  const Lane lane = result->type.lane;
  const Lane from = value.type().lane;
  if (!is_integer(lane) || size_of(lane) < 4)
    result.fail("is " + name_of(lane) + ", but a position needs an integer of 32 or 64 bits");
  if (size_of(from) > size_of(lane))
    result.fail("is " + name_of(lane) + ", but a position among " + name_of(from) + " values needs 64 bits");
  if (is_float(from) || from == Lane::f16) return cast(size_of(lane) == 4 ? Lane::f32 : Lane::f64, value);
  return cast(integer_lane(size_of(lane), is_signed(from)), value);
}

/// y * width + x.
Expr position_in(Graph& graph, Lane lane) {
  const Lane counted = ir::signed_of(lane);
  const Expr width = graph.expr(language::make(graph, {.op = Op::width, .type = counted}));
  return cast(lane, index(counted) + cast(counted, row()) * width);
}

Expr accumulated(const Subject& result, Op op, Expr value) {
  const Lane lane = result->type.lane;
  const Type from = value.type();
  const bool holds = op == Op::bit_and || op == Op::bit_or ? lane == Lane::boolean
                     : is_integer(lane)                    ? from.lane == Lane::boolean ||
                                              (is_integer(from.lane) && size_of(from.lane) <= size_of(lane))
                                        : is_float(lane) && (from.lane != Lane::f64 || lane == Lane::f64);
  if (!holds) result.fail("is " + name_of(lane) + ", which cannot hold this reduction of " + name_of(from));
  return cast(lane, value);
}

/// The state node of an argument. Its payload tells it from those of local states.
Expr state_of(const Subject& state) {
  const Type type = in_memory(state->type);
  return state.access(Op::state, type, ir::payload_of(state.position, 1),
                      state.graph.ref_of(constant(type, 0)));
}

}  // namespace

Expr read(Declared argument) {
  const Subject subject(argument);
  const Type type = subject->type;
  if (subject->role == Role::table) return read_table(argument, type, 0);
  if (subject->role == Role::state) {
    const Expr state = state_of(subject);
    language::set_state(subject.graph, state, state);
    return cast(type.lane, state);
  }
  return cast(type.lane,
              subject.access(subject->role == Role::uniform ? Op::uniform : Op::load, in_memory(type), 0));
}

Expr read_run(Declared array, int items, Operand dx, Operand dy) {
  const Subject subject(array);
  Graph& graph = subject.graph;
  const Argument known = graph.arguments()[array.position];
  if (!known.is_read()) subject.fail("is not an array that is read, so has no neighbours");
  if (items < 1 || items > max_channels / known.type.channels) {
    subject.fail("is " + name_of(known.type) + ", so a run of it has 1 to " +
                 to_string(max_channels / known.type.channels) + " items, not " + to_string(items));
  }
  const Margins& margins = known.margins;
  const int last_start = margins.right + known.rate.spare_items() - (items - 1);
  const Offset x = offset_of(subject, dx, -margins.left, last_start);
  const Offset y = offset_of(subject, dy, -margins.top, margins.bottom);
  if (x.constant < -margins.left || x.constant > last_start || y.constant < -margins.top ||
      y.constant > margins.bottom) {
    subject.fail((items == 1 ? "is read at (" : "is read in a run of " + to_string(items) + " from (") +
                 to_string(x.constant) + ", " + to_string(y.constant) + "), outside its declared margins");
  }
  if (known.role == Role::in_out && x.constant < 0 && (y.constant == 0 || Graph::is_set(y.variable))) {
    subject.fail(
        "is written too, so it cannot be read to the left in the same row; pass the value on with ls::State "
        "or ls::Carried");
  }

  const Type type(in_memory(known.type).lane, items * known.type.channels);
  const std::uint64_t payload = ir::payload_of(x.constant, y.constant);
  if (!Graph::is_set(x.variable) && !Graph::is_set(y.variable))
    return cast(known.type.lane, subject.access(Op::load, type, payload));
  const auto operand = [&](const Offset& offset) {
    return graph.ref_of(Graph::is_set(offset.variable) ? offset.variable : constant(Lane::u32, 0));
  };
  const ir::Ref columns = operand(x);
  return cast(known.type.lane, subject.access(Op::load_at, type, payload, columns, operand(y)));
}

Expr read_table(Declared table, Type type, Operand index) {
  const Subject subject(table);
  Graph& graph = subject.graph;
  language::check_type(graph, type);
  if (type.lane == Lane::boolean) return read_table(table, in_memory(type), index) != 0;

  const std::uint32_t spanned = (type.size() + subject->type.size() - 1) / subject->type.size();
  const std::uint32_t entries = subject->entries;
  if (entries != 0 && spanned > entries) subject.fail("is too short to hold " + name_of(type));
  subject->longest_read = std::max(subject->longest_read, spanned);

  const Expr clamped = language::clamp_index(graph, language::value_in(graph, index), [&](Lane lane) {
    return entries == 0 ? subject.access(Op::table_limit, lane, spanned)
                        : constant(lane, std::min<std::uint64_t>(entries - spanned, ir::all_ones(lane)));
  });
  const ir::Ref start = graph.ref_of(clamped);
  if (type.channels == 1) return subject.access(Op::gather, clamped.type().with(type.lane), 0, start);
  if (clamped.type().channels > 1) subject.fail("has several channels, so its index can have only one");
  return type.channels > ir::max_operands ? subject.access(Op::gather, type, 0, start)
                                          : gather_channels(subject, type, start);
}

Expr table_size(Declared table) {
  const Subject subject(table);
  if (subject->entries != 0) return constant(Lane::i32, subject->entries);
  subject->longest_read = std::max(subject->longest_read, 1U);
  return cast(Lane::i32, min(subject.access(Op::table_limit, Lane::u32, 1), INT32_MAX - 1)) + 1;
}

Expr write(Declared output, Operand value) {
  const Subject subject(output);
  Graph& graph = subject.graph;
  const Type type = subject->type;
  const Expr written = graph.expr(language::conform(graph, value, type, "assignment"));
  const Expr stored = cast(in_memory(type).lane, written);
  if (subject->role == Role::state) {
    language::set_state(graph, state_of(subject), stored);
  } else {
    language::set_effect(graph, {.argument = output.position, .value = graph.ref_of(stored)});
  }
  return written;
}

void keep(Declared output, Operand mask, Operand value) {
  const Subject subject(output);
  Graph& graph = subject.graph;
  const std::vector<Effect>& effects = graph.program().effects;
  if (std::ranges::find(effects, output.position, &Effect::argument) != effects.end())
    subject.fail("is given values to keep twice; an element adds at most one to a list");
  const Type type = subject->type;
  const ir::Ref chosen = language::conform(graph, mask, Lane::boolean, "the mask of keep");
  const Expr kept = cast(in_memory(type).lane, graph.expr(language::conform(graph, value, type, "keep")));
  language::set_effect(graph, {.argument = output.position,
                               .value = graph.ref_of(kept),
                               .kind = Effect::Kind::keep,
                               .other = chosen});
}

void reduce(Declared result, const Reduction& reduction) {
  const Subject subject(result);
  Graph& graph = subject.graph;
  const Type type = subject->type;
  const Op op = reduction.op;
  const Expr value = language::value_in(graph, reduction.value);
  if (value.type().channels != type.channels) {
    subject.fail("reduces " + (type.channels == 1 ? "one channel" : to_string(type.channels) + " channels") +
                 ", not " + name_of(value.type()));
  }
  const bool folds = op == Op::add || op == Op::bit_and || op == Op::bit_or;
  if (op != Op::min && op != Op::max && (!folds || reduction.locates))
    subject.fail("is given no known reduction");

  for (int c = 0; c < type.channels; ++c) {
    const Expr part = type.channels == 1 ? value : value[c];
    Effect effect{.argument = result.position,
                  .value = graph.ref_of(reduction.locates ? ordering_key(subject, part)
                                                          : accumulated(subject, op, part)),
                  .op = op,
                  .kind = reduction.locates ? Effect::Kind::locate : Effect::Kind::reduce,
                  .channel = static_cast<std::uint8_t>(c)};
    if (reduction.locates) effect.other = graph.ref_of(position_in(graph, type.lane));
    language::set_effect(graph, effect);
  }
}

}  // namespace loopsmith::detail
