// What code memory must know about the processor it runs on.
#pragma once

#include <cstddef>

#include "cache/os.hpp"

namespace loopsmith::cache {

/// Makes code that has been written visible to the instruction fetch of every thread. `code` is its
/// executable view.
void publish(os::Pages code) noexcept;

/// Overwrites code, so that a call through a dangling pointer traps.
void fill_with_traps(os::Pages code) noexcept;

inline constexpr std::size_t rewrite_probe_size = 64;

/// Whether code written through one view replaces what has already run from the other. It does on hardware;
/// qemu and valgrind go on running their old translation. Tries it out at the start of the mapping.
[[nodiscard]] bool rewrites_take_effect(const os::DualMapping& views) noexcept;

}  // namespace loopsmith::cache
