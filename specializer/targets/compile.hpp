// Machine code for an optimized program, from whichever back end serves its target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "specializer/ir/program.hpp"
#include "specializer/vector/trace.hpp"

namespace loopsmith::targets {

/// A position-independent function, to be placed at a 64-byte boundary.
struct Code {
  std::vector<std::uint8_t> bytes;
  std::size_t entry = 0;
  std::size_t text_end = 0;     ///< Constants follow.
  std::size_t stack_bytes = 0;  ///< The most that a call uses, return address included.
  std::string refusal;          ///< Why there is no code, if there is none.
};

using vector::Trace;

/// The code follows the calling convention of this process.
[[nodiscard]] Code compile(const ir::Program& program, Trace* trace = nullptr);

}  // namespace loopsmith::targets
