// From values of the language to instructions on whole registers.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "specializer/targets/x86/views.hpp"

namespace loopsmith::x86 {

/// Throws Refusal if the program's tier cannot express it.
[[nodiscard]] Loop lower(const ir::Program& program);

/// Lowers the body for one length of step.
class Lowering {
 public:
  /// The carried values of each effect that is a reduction. The first body makes them, and a later one adds
  /// to them.
  using Accumulators = Scratch<Scratch<Reg>>;

  Lowering(const ir::Program& program, const Geometry& geometry, Selector& selector,
           Accumulators& accumulators);

  void run();

 private:
  using Node = ir::Node;

  /// Two lookups whose entries lie side by side, and so are one load.
  struct EntryPair {
    ir::Ref first;
    std::optional<View> both = {};  // Kept with the first, once it is made.
  };
  using EntryPairs = std::map<ir::Ref, EntryPair>;

  [[nodiscard]] const Node& operand(const Node& node, int i) const { return (*program_)[node.operands[i]]; }
  [[nodiscard]] View& view(const Node& node, int i) { return values_[node.operands[i]]; }
  [[nodiscard]] ir::Ref ref_of(const Node& node) const {
    return static_cast<ir::Ref>(&node - program_->nodes.data());
  }
  [[nodiscard]] Vec vec(Registers list, int i, Lane lane) { return {&selector_, views_.reg(list, i), lane}; }
  [[nodiscard]] Layout canonical(int lane_size, const Node& node) {
    return views_.layouts().canonical(lane_size, node.type.channels, node.varying);
  }
  Registers in_layout(View view, const Layout& layout) { return views_.in_layout(view, layout); }

  [[nodiscard]] bool is_main() { return geometry_.step == selector_.loop().step; }
  [[nodiscard]] bool has_tail() { return geometry_.step == selector_.loop().short_step; }

  std::uint32_t stream_of(std::uint32_t argument, int dx = 0, int dy = 0);
  Reg add_store(std::uint32_t stream, int offset, int size, Reg value);
  Reg add_carried(Bank bank);
  Reg add_assignment(Reg carried, Reg value, Level level);
  /// A constant with `value_of(e)` in the lane of each element e, for register `index` of `layout`.
  template <class Function>
  Reg numbered(const Layout& layout, int index, Function value_of);

  View lower_node(const Node& node);
  View scalar(Inst::Kind kind, int size, Level level, std::uint32_t id = 0, int immediate = 0);
  View load(const Node& node);
  View column(const Node& node);

  // Forms that beat the lanewise one where they apply.
  std::optional<View> column_pattern(const Node& node);
  std::optional<View> move_bytes(const Node& node);
  std::optional<View> shift_by_scalar(const Node& node);
  std::optional<View> multiply_halves(const Node& node);
  std::optional<View> scale_bytes(const Node& node);

  Layout choose_layout(const Node& node, int lane_size);
  Lane choose_lane(const Node& node) const;
  View lanewise(const Node& node);
  void note_zeros(const Node& node, const View& made);
  void store(const ir::Effect& effect);

  // conversions.cpp
  /// An integer in lanes of another size.
  View extended(ir::Ref ref, int size);
  View convert(const Node& node);
  View saturate(const Node& node);
  [[nodiscard]] unsigned channels_read(const Node& node);

  // lookups.cpp
  View look_up(const Node& node);
  std::optional<View> read_fixed_entry(const Node& node);
  std::optional<View> look_up_in_registers(const Node& node);
  Reg table_part(const Node& node, std::size_t size, int offset, int period);
  [[nodiscard]] int consecutive_indices(const Node& index) const;
  std::optional<View> read_run(const Node& node);
  std::optional<View> gather_with_neighbour(const Node& node);
  View gather(const Node& node, int entry_size);
  /// One load of `entry_size` bytes for `every` elements. The first of each `counted` has the index of them
  /// all.
  View gather(const Node& node, int entry_size, const Layout& layout, int every, int counted);
  [[nodiscard]] EntryPairs find_entry_pairs() const;

  // masks.cpp
  View mask_view(ir::Ref ref, int size, int depth = 0);
  std::optional<View> select_elements(const Node& node);

  // reductions.cpp
  class Reduction;
  void reduce(const ir::Effect& effect, Scratch<Reg>& accumulators);

  const ir::Program* program_;
  Geometry geometry_;
  Selector& selector_;
  Accumulators* accumulators_;
  Views views_;
  Scratch<View> values_;
  std::optional<EntryPairs> entry_pairs_;
  Scratch<Vec> columns_;
  Scratch<std::uint8_t> channels_read_;  // By node, a bit for each; filled when first needed.
  Scratch<Reg> stores_;
  Scratch<Reg> assignments_;       // Of the body and
  Scratch<Reg> tail_assignments_;  // of the tail.
};

template <class Function>
Reg Lowering::numbered(const Layout& layout, int index, Function value_of) {
  const int width = geometry_.width;
  Bytes bytes{};
  for (int e = 0; e < geometry_.step; ++e) {
    const int at = views_.layouts().offsets(layout.order)[e] - index * width;
    if (at < 0 || at >= width) continue;
    for (int b = 0; b < layout.lane_size + layout.repeats; ++b) {
      bytes[at + b] =
          static_cast<std::uint8_t>(static_cast<std::uint64_t>(value_of(e)) >> (8 * (b % layout.lane_size)));
    }
  }
  return selector_.constant(bytes);
}

}  // namespace loopsmith::x86
