#include "tests/service/allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <new>

namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

thread_local std::size_t allocations = 0;
thread_local std::size_t first_failure = never;
std::atomic<std::ptrdiff_t> bytes_in_use = 0;

void* allocate(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  if (allocations++ >= first_failure ||
      posix_memalign(&memory, alignment, std::max<std::size_t>(size, 1)) != 0) {
    throw std::bad_alloc();
  }
  bytes_in_use += static_cast<std::ptrdiff_t>(malloc_usable_size(memory));
  return memory;
}

void release(void* memory) noexcept {
  bytes_in_use -= static_cast<std::ptrdiff_t>(malloc_usable_size(memory));
  std::free(memory);
}

}  // namespace

void* operator new(std::size_t size) { return allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { release(memory); }

namespace loopsmith::testing {

std::size_t allocation_count() { return allocations; }

std::ptrdiff_t allocated_bytes() { return bytes_in_use; }

FailingAllocations::FailingAllocations(std::size_t successes) { first_failure = allocations + successes; }

FailingAllocations::~FailingAllocations() { first_failure = never; }

}  // namespace loopsmith::testing
