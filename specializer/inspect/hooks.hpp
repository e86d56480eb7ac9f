// Switches the debugger and profiler hooks on from the environment.
#pragma once

#include <string_view>

#include <loopsmith/debugging.hpp>

namespace loopsmith::inspect {

/// Reads a list such as "gdb, perf", in any letter case. Throws Error if it has another word.
[[nodiscard]] Debugging parse_debugging(std::string_view list);

/// Obeys LOOPSMITH_DEBUG, unless that or set_debugging() has been done. Throws Error, every time, if it
/// cannot.
void apply_debug_environment();

}  // namespace loopsmith::inspect
