// What instructions cost on AArch64 cores.
#pragma once

#include <memory>

#include "specializer/ir/capabilities.hpp"
#include "specializer/targets/arm64/cpu.hpp"
#include "specializer/vector/machine.hpp"

namespace loopsmith::arm64 {

[[nodiscard]] const vector::Processor& processor_of(Core core);

/// Operations for a register of entries from a table that takes `parts` registers, and from one in memory.
[[nodiscard]] constexpr int lookup_in_registers(int entry_size, int parts) {
  return 2 * parts - 1 + (entry_size > 1 ? 3 : 0);
}
[[nodiscard]] constexpr int lookup_in_memory(int entry_size) { return 1 + 3 * 16 / entry_size; }

/// The optimizer's view, which is the same for every core.
[[nodiscard]] std::unique_ptr<const ir::Capabilities> capabilities();

}  // namespace loopsmith::arm64
