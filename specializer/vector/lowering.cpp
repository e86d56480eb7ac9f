#include "specializer/vector/lowering.hpp"

#include <algorithm>

#include "specializer/vector/control.hpp"
#include "specializer/vector/fields.hpp"
#include "specializer/vector/operations.hpp"
#include "specializer/vector/windows.hpp"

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

View lower_load(Body& body, const Node& node) {
  if (body.program.signature.arguments[node.argument].is_packed())
    return body.is_single() ? load_single_field(body, node) : load_fields(body, node);
  const Argument& array = body.program.signature.arguments[node.argument];
  if (Windows::applies(array) && !body.is_single()) return body.windows->load(node);
  return body.is_single()         ? load_single(body, node)
         : node.op == Op::load_at ? load_at(body, node)
                                  : load(body, node);
}

void lower_store(Body& body, const ir::Effect& effect) {
  const Argument& array = body.program.signature.arguments[effect.argument];
  if (array.is_packed())
    return body.is_single() ? store_single_field(body, effect) : store_fields(body, effect);
  body.is_single() || has_changing_phase(array.rate) ? store_by_element(body, effect) : store(body, effect);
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
    case Op::width: return body.from_word(body.width(), size);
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
      if (is_integer(node.type.lane) && is_integer(body.operand(node, 0).type.lane))
        return extended(body, node.operands[0], size);
      if (const std::optional<View> special = body.selector.special_form(body, node)) return *special;
      return convert(body, node);
    case Op::to_int:
    case Op::round_int: return convert(body, node);
    case Op::saturate: return saturate(body, node);
    default: break;
  }
  for (const auto form : {test_bitmap, select_elements, column_pattern, derived_counter, move_bytes}) {
    if (const std::optional<View> view = form(body, node)) return *view;
  }
  const std::optional<View> special = body.selector.special_form(body, node);
  return special ? *special : lanewise(body, node);
}

void lower_nodes(Body& body, Shared& shared) {
  const ir::Program& program = body.program;
  TableReads reads(body);
  InnerLoops loops(body);
  Guards guards(body);
  body.values.resize(program.nodes.size());
  for (ir::Ref position = 0; position < program.nodes.size(); ++position) {
    const ir::Ref ref = body.analysis.order.empty() ? position : body.analysis.order[position];
    const Node& node = program[ref];
    // A scan has made its next state already.
    if (body.channels_read[ref] == 0 || body.values[ref].channels != 0) continue;
    node.op == Op::state ? guards.lower_all() : guards.lower_before(node);
    body.selector.set_origin(ref);
    if (node.op == Op::guard) {
      guards.add(ref);
    } else if (node.op == Op::state) {
      body.values[ref] = std::ranges::find(shared.states, ref, &State::node)->read(body);
    } else {
      body.values[ref] = node.is_recurrent() ? loops.lower(node)
                         : node.is_load()    ? lower_load(body, node)
                                             : lower_node(body, node, reads);
    }
  }
  guards.lower_all();
}

void lower_effects(Body& body, Shared& shared) {
  auto reducer = shared.reducers.begin();
  auto locator = shared.locators.begin();
  auto state = shared.states.begin();
  std::size_t lists = 0;
  for (const ir::Effect& effect : body.program.effects) {
    body.selector.set_origin(effect.value);
    switch (effect.kind) {
      case ir::Effect::Kind::store: lower_store(body, effect); break;
      case ir::Effect::Kind::reduce: reducer++->add_step(body); break;
      case ir::Effect::Kind::locate: locator++->add_step(body); break;
      case ir::Effect::Kind::carry: state++->advance(body); break;
      case ir::Effect::Kind::keep:
        if (body.is_main()) shared.keepers.emplace_back(body, effect);
        shared.keepers[lists++].add_step(body);
    }
  }
  advance_counters(body);
}

void lower_body(Body body, Shared& shared) {
  Windows windows(body);
  body.windows = &windows;
  if (body.part == Part::main) plan_streams(body);
  lower_nodes(body, shared);
  lower_effects(body, shared);

  const auto after_stores = [&](const Sequence& assignments) {
    Sequence effects = body.stores;
    effects.insert(effects.end(), assignments.begin(), assignments.end());
    return effects;
  };
  Loop& loop = body.selector.loop();
  (body.is_main()     ? loop.body
   : body.is_single() ? loop.single
                      : loop.short_body) = after_stores(body.assignments);
  if (body.has_tail()) loop.tail = after_stores(body.tail_assignments);
}

}  // namespace

Draft lower_main(const ir::Program& program, const Analysis& analysis, const Geometry& main, int short_step,
                 Selector& selector) {
  Loop& loop = selector.loop();
  loop.step = main.step;
  loop.short_step = short_step;
  Shared shared{.reducers = {},
                .locators = {},
                .keepers = {},
                .states = {analysis.recurrences.begin(), analysis.recurrences.end()}};
  for (const ir::Effect& effect : program.effects) {
    if (effect.kind == ir::Effect::Kind::reduce) shared.reducers.emplace_back(program, effect, selector);
    if (effect.kind == ir::Effect::Kind::locate) shared.locators.emplace_back(program, effect);
  }
  if (!analysis.is_sequential) plan_row_ends(program, loop);
  lower_body({program, analysis, analysis.is_sequential ? Part::sequential : Part::main, main, selector},
             shared);
  return {selector.take_loop(), std::move(shared)};
}

Loop lower_rest(const ir::Program& program, const Analysis& analysis, Draft draft, const Geometry& rest,
                Selector& selector) {
  const bool has_short_body = rest.step < draft.loop.step;
  if (analysis.is_sequential || (!has_short_body && !analysis.has_singles)) return std::move(draft.loop);
  // All bodies share one loop, and so their constants and invariants.
  selector.resume(std::move(draft.loop));
  if (has_short_body) lower_body({program, analysis, Part::rest, rest, selector}, draft.shared);
  if (analysis.has_singles) {
    selector.loop().reads_position = true;
    lower_body({program, analysis, Part::single, rest.of_one_element(), selector}, draft.shared);
  }
  return selector.take_loop();
}

}  // namespace loopsmith::vector
