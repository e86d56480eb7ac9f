// One body of a loop while it is lowered: what every kind of operation shares.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "specializer/vector/analysis.hpp"
#include "specializer/vector/scalars.hpp"
#include "specializer/vector/views.hpp"

namespace loopsmith::vector {

using ir::Node;

class Windows;

/// Which part of a row a body is for. The tail is the shorter of the first two. `sequential` is a main body
/// that takes single elements.
enum class Part : std::uint8_t { main, rest, single, sequential };

/// An integer that grows by `slope` from each element to the next. Its registers are the first of a step.
struct Counter {
  ir::Ref node = 0;
  Vec first;  ///< In the first step of a row.
  Vec slope;
  Vec carried;
};

class Body {
 public:
  Body(const ir::Program& source, const Analysis& facts, Part which, const Geometry& shape, Selector& target)
      : program(source),
        analysis(facts),
        channels_read(facts.channels_read),
        part(which),
        geometry(shape),
        selector(target),
        views(target, shape) {}

  [[nodiscard]] const Node& operand(const Node& node, int i) const { return program[node.operands[i]]; }
  [[nodiscard]] View& view(const Node& node, int i) { return values[node.operands[i]]; }
  [[nodiscard]] ir::Ref ref_of(const Node& node) const {
    return static_cast<ir::Ref>(&node - program.nodes.data());
  }
  [[nodiscard]] Vec vec(Registers list, int i, Lane lane) { return {&selector, views.reg(list, i), lane}; }
  [[nodiscard]] Layout canonical(int lane_size, const Node& node) {
    return views.layouts().canonical(lane_size, node.type.channels, node.varying);
  }
  /// For a view that is not kept, and so need not remember its registers.
  Registers in_layout(View view, const Layout& layout) { return views.in_layout(view, layout); }

  [[nodiscard]] bool is_main() const { return part == Part::main || part == Part::sequential; }
  [[nodiscard]] bool is_single() const { return part == Part::single || part == Part::sequential; }
  /// Whether the tail is this body too.
  [[nodiscard]] bool has_tail() const {
    return analysis.has_tail && !is_single() && geometry.step == selector.loop().short_step;
  }

  std::uint32_t stream_of(std::uint32_t argument, int dx = 0, int dy = 0);
  /// The stream for accesses to an array that bring their own addresses.
  std::uint32_t single_stream(std::uint32_t argument);
  /// Stores the lowest `size` bytes of `value` to the effect's channel of its result, when the call ends.
  void add_result(const ir::Effect& effect, int size, Reg value);
  Reg add_store(std::uint32_t stream, int offset, int size, Reg value, Word address = {});
  Reg add_assignment(Reg carried, Reg value, Level level = Level::step);
  /// A new carried value, which is set to `first` at the start of each call or row.
  Vec add_carried(Vec first, Level level = Level::call, bool is_counter = false);
  Word add_carried(Word first, Level level = Level::call);
  /// The counter of an inner loop, by its id.
  [[nodiscard]] Word counter_of(int scope) {
    return {&selector, selector.loop().regions[loops.at(scope)].carried[0].value};
  }
  /// Bakes a table, and fetches `size` bytes at an offset in it.
  [[nodiscard]] Reg fetch_bytes(std::span<const std::uint8_t> table, int size, Word offset, Bank bank,
                                bool broadcast = false);
  [[nodiscard]] Reg fetch_entry(std::span<const std::uint8_t> table, int size, Word index, Bank bank) {
    return fetch_bytes(table, size, index * size, bank);
  }
  /// A constant with all bits set in so many bytes.
  [[nodiscard]] Vec lowest_bytes(int count);
  /// One channel of `size` bytes, from the lowest lane of a register.
  View in_lowest_lane(Reg reg, int size);
  View from_word(Word word, int size) { return in_lowest_lane(to_vector(word, size), size); }
  /// The elements in a row, and the rows.
  [[nodiscard]] Word width() {
    return parameter(selector, program.first_parameter(program.signature.arguments.size()));
  }
  [[nodiscard]] Word height();
  [[nodiscard]] Word row();
  /// A constant with `value_of(e)` in the lane of each element e, for register `index` of `layout`.
  template <class Function>
  Reg numbered(const Layout& layout, int index, Function value_of);
  /// Tells the selector which bytes of `made` the node's interval proves to be zero. Returns `made`.
  View with_known_zeros(const Node& node, const View& made);

  const ir::Program& program;
  const Analysis& analysis;
  std::span<const std::uint8_t> channels_read;
  Part part;
  Geometry geometry;
  Selector& selector;
  Views views;
  Windows* windows = nullptr;
  Scratch<View> values;              ///< By node.
  std::map<int, std::size_t> loops;  ///< By the id of an inner loop, its place in Loop::regions.
  Scratch<Counter> counters;
  Sequence stores;
  Sequence assignments;       ///< Of the body and
  Sequence tail_assignments;  ///< of the tail.

 private:
  std::map<std::string, int> baked_;  // Where each is in Loop::tables.
};

template <class Function>
Reg Body::numbered(const Layout& layout, int index, Function value_of) {
  const int width = geometry.width;
  Bytes bytes{};
  for (int e = 0; e < geometry.step; ++e) {
    const int at = views.layouts().offsets(layout.order)[e] - index * width;
    if (at < 0 || at >= width) continue;
    for (int b = 0; b < layout.lane_size + layout.repeats; ++b) {
      bytes[at + b] =
          static_cast<std::uint8_t>(static_cast<std::uint64_t>(value_of(e)) >> (8 * (b % layout.lane_size)));
    }
  }
  return selector.constant(bytes);
}

}  // namespace loopsmith::vector
