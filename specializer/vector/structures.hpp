// Loads and stores that take the channels of an array apart, or put them together, on the way.
//
// Such an access is wider than a register: its size is that of a register for each channel, and its lane is
// that of the array. A store has the channels as its sources. Each channel of a load is an instruction of its
// own, whose offset is that of its first lane; they follow each other in the loop and in any sequence.
#pragma once

#include <optional>

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// These decline unless the geometry keeps each channel in registers of its own.
[[nodiscard]] std::optional<View> load_structures(Body& body, const Node& node, std::uint32_t stream,
                                                  int offset);
[[nodiscard]] bool store_structures(Body& body, const ir::Effect& effect);

}  // namespace loopsmith::vector
