// Which CPU a thread is on. Every cache hit asks, so the answer is inline where the system allows.
#pragma once

#include <cstddef>

#include <loopsmith/export.h>

#if __has_include(<sys/rseq.h>) && LOOPSMITH_HAS_BUILTIN(__builtin_thread_pointer)
#define LOOPSMITH_RSEQ
#include <sys/rseq.h>
#endif

#include "cache/os.hpp"

namespace loopsmith::cache {

/// The CPU that this thread ran on a moment ago. It is a hint, so any value is correct.
[[nodiscard]] inline unsigned current_cpu() noexcept {
#ifdef LOOPSMITH_RSEQ
  // From glibc 2.35 on, Linux writes it into the thread's own memory, unless that was refused or turned off.
  const auto* thread = static_cast<const std::byte*>(__builtin_thread_pointer());
  const auto cpu = static_cast<int>(reinterpret_cast<const volatile rseq*>(thread + __rseq_offset)->cpu_id);
  if (cpu >= 0) [[likely]]
    return static_cast<unsigned>(cpu);
#endif
  return os::ask_for_cpu();
}

}  // namespace loopsmith::cache
