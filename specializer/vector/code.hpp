// What a back end produces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "specializer/ir/program.hpp"

namespace loopsmith::vector {

/// A position-independent function, to be placed at a 64-byte boundary.
struct Code {
  std::vector<std::uint8_t> bytes;
  std::size_t entry = 0;
  std::size_t text_end = 0;     ///< Constants follow.
  std::size_t stack_bytes = 0;  ///< The most that a call uses, return address included.
  std::string refusal;          ///< Why there is no code, if there is none.
};

/// How the code came about, for listings and tests. Offsets are into the code.
struct Trace {
  struct Origin {
    std::size_t offset;  ///< Instructions from here to the next origin compute
    ir::Ref node;        ///< this node, or `no_node`.
  };
  static constexpr ir::Ref no_node = ~ir::Ref{0};

  std::vector<Origin> origins;
  std::size_t loop_begin = 0;
  std::size_t loop_end = 0;  ///< Just past the back edge.
  int elements_per_step = 0;
  double estimated_cycles = 0;  ///< For one step, by the cost model.
  int loop_spills = 0;          ///< Values that the main loop writes to the stack for lack of registers.

  /// For when that many bytes are put before the code.
  void shift(std::size_t bytes) {
    for (Origin& origin : origins) origin.offset += bytes;
    loop_begin += bytes;
    loop_end += bytes;
  }
};

}  // namespace loopsmith::vector
