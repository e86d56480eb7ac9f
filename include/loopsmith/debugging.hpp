// Facts about generated code, and the switches that show it to gdb and perf.
#pragma once

#include <cstddef>

#include <loopsmith/export.h>

namespace loopsmith {

/// One trip through a kernel's main loop, or through the longest innermost loop of an assembler routine.
/// All zero if there is no loop.
struct LoopStatistics {
  int instructions = 0;
  int branches = 0;  ///< The back edge included.
  int spills = 0;    ///< Values written to the stack for lack of registers.
  int elements = 0;  ///< Zero unless it is a kernel.
  std::size_t bytes = 0;
  double estimated_cycles = 0;  ///< By the compiler's model of the processor. Zero unless it is a kernel.
};

struct Debugging {
  bool gdb = false;   ///< Symbols, breakpoints and backtraces. Each function then takes pages of its own.
  bool perf = false;  ///< Writes jit-PID.dump to $JITDUMPDIR, or else to the current directory.
};

/// Applies to code compiled from now on, and overrides LOOPSMITH_DEBUG, a list such as "gdb,perf".
/// Throws Error if the file for perf cannot be created.
LOOPSMITH_API void set_debugging(Debugging debugging);

}  // namespace loopsmith
