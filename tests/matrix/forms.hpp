// A small kernel for each loop form, on any lane that it takes.
#pragma once

#include <span>
#include <string_view>

#include "tests/fuzz/sketch.hpp"

namespace loopsmith::test {

struct LoopForm {
  std::string_view name;
  LaneSet lanes;
  /// As in a sketch, without their names. `;` ends each, `T` is the lane, `P` the narrowest position for it,
  /// and `B` five eighths of its bits.
  std::string_view statements;

  /// As a plane.
  [[nodiscard]] fuzz::Sketch sketch(Lane lane) const;
};

[[nodiscard]] std::span<const LoopForm> loop_forms();

}  // namespace loopsmith::test
