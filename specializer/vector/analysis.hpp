// What lowering needs to know of a whole program. It is the same for every geometry.
#pragma once

#include <cstdint>

#include "specializer/vector/cycles.hpp"

namespace loopsmith::vector {

struct Analysis {
  /// By node, a bit for each of the first channels that is needed. None for a node that a reduction does
  /// without.
  Scratch<std::uint8_t> channels_read;
  /// By node, whether it is widened or joins other channels again, after at most a few operations on it
  /// alone.
  Scratch<std::uint8_t> is_widened_soon = {};
  Scratch<std::uint8_t> uses = {};  ///< By node, counted up to 2.
  /// By node, the sizes of the lanes that it is extended to. They are powers of two, so each is a bit.
  Scratch<std::uint8_t> extended_sizes = {};
  Cycles cycles = {};
  /// Elements go one at a time: a chain cannot run by itself, or an access is too irregular.
  bool is_sequential = false;
  /// Whether a step can run on only some of its elements.
  bool has_tail = true;
  /// Whether some elements of a row may go one at a time.
  bool has_singles = false;
};

[[nodiscard]] Analysis analyse(const ir::Program& program, const Machine& machine);

}  // namespace loopsmith::vector
