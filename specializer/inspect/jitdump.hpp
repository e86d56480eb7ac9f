// The file from which `perf inject --jit` learns the names and bytes of generated code.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace loopsmith::inspect {

/// Creates this process's file unless it has one. Throws Error if it cannot.
void open_jitdump();

/// Appends code that runs where it lies. The child of a fork starts a file of its own. Throws Error.
void write_to_jitdump(std::string_view symbol, std::span<const std::uint8_t> code);

}  // namespace loopsmith::inspect
