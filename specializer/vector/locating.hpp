// argmin and argmax. Each lane keeps its best key and where that was first seen.
#pragma once

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// One search, through all the bodies of a loop.
class Locator {
 public:
  Locator(const ir::Program& program, const ir::Effect& effect)
      : effect_(effect), lane_(program[effect.value].type.lane) {}

  /// The main body comes first.
  void add_step(Body& body);

 private:
  struct Best {
    Vec key;
    Vec position;
  };

  [[nodiscard]] Vec is_better(Vec key, Vec other) const {
    return effect_.op == Op::min ? key < other : other < key;
  }
  [[nodiscard]] Best better_of(const Best& a, const Best& b) const;
  void conclude(Body& body) const;

  ir::Effect effect_;
  Lane lane_;
  Scratch<Best> best_;
};

}  // namespace loopsmith::vector
