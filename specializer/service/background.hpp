// The thread behind asynchronous requests.
#pragma once

#include <functional>

namespace loopsmith::service {

/// Queues a job that does not throw. The first call in a process starts the thread, which is joined at exit.
/// Where there can be no thread, the job runs before this returns.
void run_in_background(std::function<void()> job);

}  // namespace loopsmith::service
