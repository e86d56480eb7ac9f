#include "specializer/vector/lowering.hpp"

#include <algorithm>

#include "specializer/vector/control.hpp"
#include "specializer/vector/fields.hpp"
#include "specializer/vector/operations.hpp"
#include "specializer/vector/windows.hpp"

namespace loopsmith::vector {
namespace {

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

void lower_nodes(Body& body, Shared& shared) {
  const ir::Program& program = body.program;
  TableReads reads(body);
  InnerLoops loops(body);
  Guards guards(body);
  const Scratch<ir::Ref>& order = body.analysis.cycles.order;
  body.values.resize(program.nodes.size());
  for (ir::Ref position = 0; position < program.nodes.size(); ++position) {
    const ir::Ref ref = order.empty() ? position : order[position];
    const Node& node = program[ref];
    // A cycle makes its next states along with its states.
    if (body.channels_read[ref] == 0 || body.values[ref].channels != 0) continue;
    node.op == Op::state ? guards.lower_all() : guards.lower_before(node);
    body.selector.set_origin(ref);
    if (node.op == Op::guard) {
      guards.add(ref);
    } else if (node.op == Op::state) {
      std::ranges::find(shared.states, ref, &State::node)->lower(body, shared.states);
    } else if (node.op == Op::gather || node.op == Op::lookup) {
      body.values[ref] = look_up(body, node, reads);
    } else {
      body.values[ref] = node.is_recurrent() ? loops.lower(node)
                         : node.is_load()    ? lower_load(body, node)
                                             : lower_operation(body, node);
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
                .states = {analysis.cycles.recurrences.begin(), analysis.cycles.recurrences.end()}};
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
