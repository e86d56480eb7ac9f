// The threads that share large calls. They never touch Python objects.
#pragma once

#include <cstddef>
#include <functional>

namespace loopsmith::python {

/// How many threads one call may use, the caller's included.
[[nodiscard]] int thread_count();
void set_thread_count(int count);

/// Calls `task(i)` for each i below `count`, and returns when all have finished. The caller starts on them at
/// once, so it never waits for a thread to wake, and does them all if another call has the threads.
/// Throws what a task throws.
void share_out(std::size_t count, const std::function<void(std::size_t)>& task);

/// For the child of a fork, in which the parent's threads do not exist.
void forget_threads();

}  // namespace loopsmith::python
