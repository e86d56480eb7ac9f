// Machine code for an optimized program, from whichever back end serves its target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "specializer/ir/program.hpp"

namespace loopsmith::targets {

/// A position-independent function, to be placed at a 64-byte boundary.
struct Code {
  std::vector<std::uint8_t> bytes;
  std::size_t entry = 0;
  std::size_t text_end = 0;     ///< Constants follow.
  std::size_t stack_bytes = 0;  ///< The most that a call uses, return address included.
  std::string refusal;          ///< Why there is no code, if there is none.
};

/// How the code came about, for listings and tests. Offsets are into Code::bytes.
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
};

/// The code follows the calling convention of this process.
[[nodiscard]] Code compile(const ir::Program& program, Trace* trace = nullptr);

}  // namespace loopsmith::targets
