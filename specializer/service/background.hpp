// The thread behind asynchronous requests.
#pragma once

#include <functional>

namespace loopsmith::service {

/// Queues a job that does not throw. The first call in a process starts the thread, which is joined at exit.
/// Where there can be no thread, the job runs before this returns.
void run_in_background(std::function<void()> job);

/// Returns once the jobs that are queued now have run and been destroyed, unless the thread is stopping.
void finish_background_jobs() noexcept;

/// Stops the thread for good and drops the jobs that have not begun.
void release_background_thread() noexcept;

}  // namespace loopsmith::service
