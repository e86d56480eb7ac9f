// Lowers a chain for each element of a step in turn.
#pragma once

#include <span>

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// A state of a chain, and its registers: a word, or vectors that have it at the bottom.
struct Link {
  ir::Effect effect;
  Sequence registers;
};

/// Sets the values of the states and of their next states; any other node that is read from outside can be
/// computed again from those. The registers are those before the step, and become those after it.
void lower_chain(Body& body, const Chain& chain, std::span<Link> links);

}  // namespace loopsmith::vector
