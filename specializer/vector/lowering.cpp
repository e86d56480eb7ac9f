#include "specializer/vector/lowering.hpp"

#include <algorithm>

#include "specializer/vector/operations.hpp"
#include "specializer/vector/reductions.hpp"

namespace loopsmith::vector {
namespace {

using Kind = Inst::Kind;

Word table_limit(Body& body, const Node& node) {
  const Word entries = parameter(body.selector, body.program.first_parameter(node.argument) + 1);
  const auto spanned = static_cast<int>(node.payload);
  const Word last = compute(Op::max, entries, spanned) - spanned;
  const int size = size_of(node.type.lane);
  if (size == 8) return last;
  // The largest number of the lane, made so that it is right for any size of word.
  const Word half = compute(Op::shl, number(body.selector, 1), 8 * size - 1);
  return compute(Op::min, last, half - 1 + half);
}

View lower_node(Body& body, const Node& node, TableReads& reads) {
  const int size = size_of(node.type.lane);
  const int channels = node.type.channels;
  switch (node.op) {
    case Op::constant:
    case Op::constants:
      return View::of(size, channels, [&](int c, int b) {
        const std::uint64_t bits = body.program.constant_bits(node, c);
        return ByteSource::literal(node.type.lane == Lane::boolean ? -bits : bits >> (8 * b));
      });
    case Op::uniform:
      return body.in_lowest_lane(body.selector.add({.kind = Kind::uniform,
                                                    .bank = body.selector.bank_for(Lane::u8),
                                                    .size = static_cast<std::uint8_t>(size),
                                                    .id = node.argument}),
                                 size);
    case Op::table_limit: return body.from_word(table_limit(body, node), size);
    case Op::row: return body.from_word(body.row(), size);
    case Op::column: return column(body, node);
    case Op::load: return load(body, node);
    case Op::gather:
    case Op::lookup: return look_up(body, node, reads);
    case Op::swizzle:
      return View::of(body.view(node, 0).lane_size, channels,
                      [&](int c, int b) { return body.view(node, 0).at(node.source_channel(c), b); });
    case Op::combine: {
      int widest = 1;  // Masks may differ in size.
      for (int c = 0; c < channels; ++c) widest = std::max(widest, body.view(node, c).lane_size);
      return View::of(widest, channels, [&](int c, int b) {
        return body.view(node, c).at(0, b % body.view(node, c).lane_size);
      });
    }
    case Op::concat: return body.view(node, 0).followed_by(body.view(node, 1));
    case Op::bit_cast:
      return body.operand(node, 0).type.channels == channels ? body.view(node, 0)
                                                             : View{size, channels, body.view(node, 0).bytes};
    case Op::join:
      return View::of(size, channels,
                      [&](int c, int b) { return body.view(node, 2 * b / size).at(c, b % (size / 2)); });
    case Op::cast:
      return is_integer(node.type.lane) && is_integer(body.operand(node, 0).type.lane)
                 ? extended(body, node.operands[0], size)
                 : convert(body, node);
    case Op::to_int:
    case Op::round_int: return convert(body, node);
    case Op::saturate: return saturate(body, node);
    default: break;
  }
  for (const auto form : {select_elements, column_pattern, move_bytes}) {
    if (const std::optional<View> view = form(body, node)) return *view;
  }
  const std::optional<View> special = body.selector.special_form(body, node);
  return special ? *special : lanewise(body, node);
}

void lower_body(Body body, Scratch<Reducer>& reducers) {
  const ir::Program& program = body.program;
  Loop& loop = body.selector.loop();
  if (body.is_main()) plan_streams(body);
  TableReads reads(body);
  body.values.reserve(program.nodes.size());
  for (ir::Ref ref = 0; ref < program.nodes.size(); ++ref) {
    body.selector.set_origin(ref);
    body.values.push_back(body.channels_read[ref] != 0 ? lower_node(body, program[ref], reads) : View{});
  }
  auto reducer = reducers.begin();
  for (const ir::Effect& effect : program.effects) {
    body.selector.set_origin(effect.value);
    program.is_reduction(effect) ? reducer++->add_step(body) : store(body, effect);
  }
  // Last of all, so that they can be counted up in place.
  for (const Vec counter : body.counters)
    body.assignments.push_back(
        body.add_assignment(counter.reg, (counter + counter.like(body.geometry.step)).reg));

  const auto after_stores = [&](const Sequence& assignments) {
    Sequence effects = body.stores;
    effects.insert(effects.end(), assignments.begin(), assignments.end());
    return effects;
  };
  (body.is_main() ? loop.body : loop.short_body) = after_stores(body.assignments);
  if (body.has_tail()) loop.tail = after_stores(body.tail_assignments);
}

}  // namespace

Scratch<std::uint8_t> channels_read(const ir::Program& program) {
  constexpr std::uint8_t all = 0xF;
  Scratch<std::uint8_t> read(program.nodes.size());
  for (const ir::Effect& effect : program.effects) {
    const std::array inputs = program.is_reduction(effect) ? optimizer::plan_reduction(program, effect).inputs
                                                           : std::array{effect.value, effect.value};
    for (const ir::Ref input : inputs) {
      if (input != optimizer::Reduction::none) read[input] = all;
    }
  }
  for (auto ref = static_cast<ir::Ref>(read.size()); ref-- > 0;) {
    const Node& user = program[ref];
    for (const ir::Ref input : user.inputs()) {
      for (int c = 0; c < user.type.channels && read[ref] != 0; ++c)
        read[input] |= user.op == Op::swizzle && program[input].type.channels <= ir::max_operands
                           ? 1U << user.source_channel(c)
                           : all;
    }
  }
  return read;
}

Loop lower(const ir::Program& program, std::span<const std::uint8_t> read, const Geometry& main,
           const Geometry& rest, Selector& selector) {
  Loop& loop = selector.loop();
  loop.step = main.step;
  loop.short_step = rest.step;
  Scratch<Reducer> reducers;
  for (const ir::Effect& effect : program.effects) {
    if (program.is_reduction(effect)) reducers.emplace_back(program, effect, selector);
  }
  // Both bodies share one selector, and so their constants and invariants.
  lower_body({program, read, Part::main, main, selector}, reducers);
  if (rest.step < main.step) lower_body({program, read, Part::rest, rest, selector}, reducers);
  return selector.take_loop();
}

}  // namespace loopsmith::vector
