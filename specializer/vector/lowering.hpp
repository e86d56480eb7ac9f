// From values of the language to instructions on whole registers.
#pragma once

#include "specializer/vector/analysis.hpp"
#include "specializer/vector/geometry.hpp"
#include "specializer/vector/keeping.hpp"
#include "specializer/vector/locating.hpp"
#include "specializer/vector/recurrences.hpp"
#include "specializer/vector/reductions.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

/// What goes on from one body to the next.
struct Shared {
  Scratch<Reducer> reducers;
  Scratch<Locator> locators;
  Scratch<Keeper> keepers;
  Scratch<State> states;
};

/// A loop that has only its main body so far, which is enough to compare it with others.
struct Draft {
  Loop loop;
  Shared shared;
};

// Both throw Refusal if the target cannot express the program.
[[nodiscard]] Draft lower_main(const ir::Program& program, const Analysis& analysis, const Geometry& main,
                               int short_step, Selector& selector);
/// Adds the bodies for what the main one leaves of a row. `rest` has the short step.
[[nodiscard]] Loop lower_rest(const ir::Program& program, const Analysis& analysis, Draft draft,
                              const Geometry& rest, Selector& selector);

}  // namespace loopsmith::vector
