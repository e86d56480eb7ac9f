// What a program's arrays and values say of the geometries that are worth trying, before any is lowered.
#pragma once

#include "specializer/vector/analysis.hpp"
#include "specializer/vector/geometry.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

/// The elements in a step with a chain, unless something else needs more.
inline constexpr int longest_chain = 16;

class Survey {
 public:
  Survey(const ir::Program& program, const Analysis& analysis, Selector& selector);

  /// A step is at least one register of the lead array.
  [[nodiscard]] Geometry led_by(int lead_size, Geometry geometry) const;
  /// Roughly the instructions for an element. A longer step needs fewer as long as it fills more of each
  /// register.
  [[nodiscard]] double work_at(int step) const;

  Geometry shortest;  ///< That the main loop can have.
  Geometry rest;      ///< Likewise the short body and the tail.

  // In bytes.
  int widest = 1;                           ///< Of the values,
  int widest_input = 1;                     ///< and of the elements that are read.
  int narrowest_channel = 0;                ///< Of the arrays that have several.
  int narrowest_lane = 8;                   ///< Of the arrays,
  int narrowest_element = widest_register;  ///< likewise.

  bool has_records = false;  ///< Wide values, or several items for each element.
  bool has_swizzles = false;
  bool has_fields = false;
  bool has_windows = false;
  bool has_triples = false;
  bool extends_loads = false;
  int inputs = 0;
  int crossings = 0;  ///< Swizzles between one channel and several.
  int reductions = 0;

 private:
  /// Each element reads or writes `type`, in an array of `argument`.
  void add_array(Type type, const Argument& argument);
  void add_node(const ir::Node& node);
  void add_effect(const ir::Effect& effect);

  const ir::Program* program_;
  Selector* selector_;
  Scratch<int> sizes_;  // Bytes for an element, of each access and each operation.
  bool has_long_products_ = false;
};

}  // namespace loopsmith::vector
