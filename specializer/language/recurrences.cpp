// Inner loops and local state. ir/program.hpp says how their nodes are linked.
#include <loopsmith/recurrences.hpp>

#include <string>

#include <loopsmith/operations.hpp>

#include "specializer/language/operand.hpp"

namespace loopsmith {

using ir::Graph;
using language::in_memory;
using language::make;

InnerLoop::InnerLoop(Operand count) {
  Graph& graph = language::graph_of({&count, 1});
  const Expr wanted = language::row_invariant_integer(graph, count, "the count of an inner loop");
  const ir::Ref passes = graph.ref_of(cast(Lane::u32, max(wanted, 0)));
  const std::span<const ir::Ref> open = graph.open_loops();
  if (std::ssize(open) == limits::loop_depth)
    graph.fail("its inner loops nest more than " + std::to_string(limits::loop_depth) + " deep");
  const ir::Ref counter = make(graph, {.op = Op::counter,
                                       .type = Lane::u32,
                                       .operands = {passes, open.empty() ? passes : open.back()},
                                       .payload = graph.next_loop_id()});
  graph.open_loop(counter);
  counter_ = graph.expr(counter);
}

InnerLoop::~InnerLoop() {
  Graph* graph = is_open_ ? Graph::owner_of(counter_) : nullptr;
  if (graph != nullptr) graph->close_loop(graph->ref_of(counter_));
}

Graph& InnerLoop::innermost_graph() const {
  Graph& graph = Graph::activate(counter_);
  const ir::Ref counter = graph.ref_of(counter_);
  if (!is_open_) graph.fail("this inner loop is already finished");
  if (graph.open_loops().back() != counter) graph.fail("a loop inside this one must be finished first");
  return graph;
}

Value<std::int32_t> InnerLoop::counter() const { return Value<std::int32_t>(cast(Lane::i32, counter_)); }

Expr InnerLoop::carry(Operand initial) {
  Graph& graph = innermost_graph();
  const Expr value = language::value_in(graph, initial);
  const Type type = value.type();
  const ir::Ref counter = graph.ref_of(counter_);
  const ir::Ref first = graph.ref_of(cast(in_memory(type).lane, value));
  if (graph[first].scope == graph[counter].scope)
    graph.fail("the initial value of an accumulator depends on its own loop");
  const Expr held = graph.expr(make(
      graph,
      {.op = Op::carry, .type = in_memory(type), .operands = {first, counter}, .payload = carries_.size()}));
  carries_.emplace_back(held, type);
  return cast(type.lane, held);
}

std::vector<Expr> InnerLoop::finish(std::span<const Operand> next) {
  Graph& graph = innermost_graph();
  if (next.size() != carries_.size()) {
    graph.fail("an inner loop with " + std::to_string(carries_.size()) + " accumulators is given " +
               std::to_string(next.size()) + " next values");
  }
  ir::Ref last = graph.ref_of(counter_);
  for (std::size_t i = 0; i < next.size(); ++i) {
    const auto [held, type] = carries_[i];
    const Expr value =
        graph.expr(language::conform(graph, next[i], type, "the next value of an accumulator"));
    const ir::Ref stored = graph.ref_of(cast(in_memory(type).lane, value));
    last = make(graph,
                {.op = Op::yield, .type = in_memory(type), .operands = {graph.ref_of(held), stored, last}});
  }
  std::vector<Expr> finals;
  finals.reserve(carries_.size());
  for (const auto& [held, type] : carries_) {
    const ir::Node after{.op = Op::after, .type = in_memory(type), .operands = {graph.ref_of(held), last}};
    finals.push_back(cast(type.lane, graph.expr(make(graph, after))));
  }
  graph.close_loop(graph.ref_of(counter_));
  is_open_ = false;
  return finals;
}

Expr detail::begin_state(Type type, Operand initial) {
  Graph& graph = language::graph_of({&initial, 1});
  language::check_type(graph, type);
  const ir::Ref first = language::conform(graph, initial, type, "the initial value of a state");
  if (graph[first].varying) graph.fail("the initial value of a state must not vary along the row");
  const Expr state =
      graph.expr(make(graph, {.op = Op::state,
                              .type = in_memory(type),
                              .operands = {graph.ref_of(cast(in_memory(type).lane, graph.expr(first)))},
                              .payload = graph.program().effects.size()}));
  language::set_state(graph, state, state);
  return state;
}

Expr detail::set_state(Expr state, Type type, Operand next) {
  Graph& graph = Graph::activate(state);
  const Expr value = graph.expr(language::conform(graph, next, type, "assignment"));
  language::set_state(graph, state, cast(in_memory(type).lane, value));
  return value;
}

}  // namespace loopsmith
