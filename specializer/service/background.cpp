#include "specializer/service/background.hpp"

#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "cache/os.hpp"
#include "cache/process_lock.hpp"

namespace loopsmith::service {
namespace {

using Job = std::function<void()>;

struct Worker {
  std::deque<Job> jobs;
  std::thread thread;
  std::uint64_t queued = 0;
  std::uint64_t finished = 0;
  std::uint32_t generation = cache::process_generation();
  Worker* ancestor = nullptr;  ///< A worker whose thread was lost in a fork, and so cannot be destroyed.
};

constinit cache::ProcessLock lock;
constinit Worker* worker = nullptr;
constinit bool exiting = false;

bool worker_is_running() { return worker && worker->generation == cache::process_generation(); }

// Empty once the process is exiting.
Job next_job() {
  const std::lock_guard guard(lock);
  while (!exiting && worker->jobs.empty()) lock.wait();
  if (exiting) return {};
  Job job = std::move(worker->jobs.front());
  worker->jobs.pop_front();
  return job;
}

void work() {
  while (Job job = next_job()) {
    std::exchange(job, nullptr)();
    {
      const std::lock_guard guard(lock);
      ++worker->finished;
    }
    lock.notify_all();
  }
}

// Jobs that have not begun are dropped. Their handles work all the same, and wait() compiles for itself.
void stop() {
  std::unique_lock guard(lock);
  exiting = true;
  if (!worker_is_running()) return;
  std::thread thread = std::move(worker->thread);
  guard.unlock();
  lock.notify_all();
  if (thread.joinable()) thread.join();
}

bool start() {
  auto fresh = std::make_unique<Worker>();
  // A forked child inherits its parent's registration.
  if (!worker && std::atexit(stop) != 0) return false;
  try {
    fresh->thread = cache::os::start_thread(work);
  } catch (const std::system_error&) {
    return false;
  }
  fresh->ancestor = worker;
  worker = fresh.release();
  return true;
}

}  // namespace

void run_in_background(Job job) {
  std::unique_lock guard(lock);
  if (exiting || (!worker_is_running() && !start())) {
    guard.unlock();
    job();
    return;
  }
  worker->jobs.push_back(std::move(job));
  ++worker->queued;
  guard.unlock();
  lock.notify_all();
}

void finish_background_jobs() noexcept {
  const std::lock_guard guard(lock);
  if (!worker_is_running() || worker->thread.get_id() == std::this_thread::get_id()) return;
  const std::uint64_t goal = worker->queued;
  while (!exiting && worker->finished < goal) lock.wait();
}

void release_background_thread() noexcept {
  stop();
  for (Worker* each = worker; each; each = each->ancestor) each->jobs.clear();
  if (worker_is_running()) delete std::exchange(worker, worker->ancestor);
}

}  // namespace loopsmith::service
