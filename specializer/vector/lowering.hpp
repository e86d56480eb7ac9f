// From values of the language to instructions on whole registers.
#pragma once

#include <cstdint>
#include <span>

#include "specializer/vector/geometry.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

/// By node, a bit for each channel that the loop needs, if it has at most four. None for a node that a
/// reduction does without.
[[nodiscard]] Scratch<std::uint8_t> channels_read(const ir::Program& program);

/// A loop with a main body, and another for what that leaves if `rest` has a shorter step.
/// Throws Refusal if the target cannot express the program.
[[nodiscard]] Loop lower(const ir::Program& program, std::span<const std::uint8_t> read, const Geometry& main,
                         const Geometry& rest, Selector& selector);

}  // namespace loopsmith::vector
