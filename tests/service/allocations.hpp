// A replacement for operator new that counts, and fails on demand.
#pragma once

#include <cstddef>

namespace loopsmith::testing {

/// How often this thread has called operator new.
[[nodiscard]] std::size_t allocation_count();

/// What all threads have allocated with operator new and not yet freed, as malloc sizes it.
[[nodiscard]] std::ptrdiff_t allocated_bytes();

/// While it lives, this thread's allocations fail once `successes` have been made.
class FailingAllocations {
 public:
  explicit FailingAllocations(std::size_t successes);
  FailingAllocations(const FailingAllocations&) = delete;
  FailingAllocations& operator=(const FailingAllocations&) = delete;
  ~FailingAllocations();
};

}  // namespace loopsmith::testing
