// What os_linux.cpp and os_portable.cpp share. os_posix.cpp has the part of os.hpp that is the same for both.
#pragma once

#include <sys/mman.h>

#include "cache/os.hpp"

namespace loopsmith::cache::os {

inline constexpr int read_write = PROT_READ | PROT_WRITE;
inline constexpr int read_execute = PROT_READ | PROT_EXEC;

/// These are empty on failure.
[[nodiscard]] Pages as_pages(void* address, std::size_t size);
[[nodiscard]] Pages map(std::size_t size, int protection, int flags, int file = -1);

/// `create` gives the descriptor of an empty file in memory, or a negative number.
[[nodiscard]] std::optional<DualMapping> map_file_twice(int (*create)(), std::size_t size);

/// Writes back the data caches and invalidates the instruction caches.
void clear_cache(Pages code) noexcept;

}  // namespace loopsmith::cache::os
