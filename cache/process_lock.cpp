#include "cache/process_lock.hpp"

#include "cache/os.hpp"

namespace loopsmith::cache {
namespace {

constinit StaticMutex enrolment;
constinit ProcessLock* enrolled_locks = nullptr;
constinit std::atomic<std::uint32_t> forks = 0;
constinit std::atomic<std::uint32_t> generation = 0;

}  // namespace

struct ForkHandlers {
  static void before() {
    enrolment.lock();
    for (ProcessLock* lock = enrolled_locks; lock; lock = lock->next_) lock->mutex_.lock();
    ++forks;
  }

  static void in_parent() {
    for (ProcessLock* lock = enrolled_locks; lock; lock = lock->next_) lock->mutex_.unlock();
    enrolment.unlock();
  }

  static void in_child() {
    ++generation;
    in_parent();
  }
};

namespace {

// At load time, ahead of the program's own initializers: a lazy registration could race with a fork.
[[gnu::constructor(101)]] void register_fork_handlers() {
  os::call_around_fork(ForkHandlers::before, ForkHandlers::in_parent, ForkHandlers::in_child);
}

}  // namespace

void ProcessLock::lock() {
  if (!enrolled_.load(std::memory_order_acquire)) {
    const std::lock_guard guard(enrolment);
    if (!enrolled_) {
      next_ = enrolled_locks;
      enrolled_locks = this;
      enrolled_ = true;
    }
  }
  mutex_.lock();
}

#ifdef _WIN32
void ProcessLock::wait() { mutex_.wait(); }

void ProcessLock::notify_all() { mutex_.notify_all(); }
#else
void ProcessLock::wait() {
  const std::uint32_t seen = notifications_;
  mutex_.unlock();
  notifications_.wait(seen);
  mutex_.lock();
}

void ProcessLock::notify_all() {
  ++notifications_;
  notifications_.notify_all();
}
#endif

std::uint32_t fork_count() noexcept { return forks.load(std::memory_order_relaxed); }

std::uint32_t process_generation() noexcept { return generation.load(std::memory_order_relaxed); }

}  // namespace loopsmith::cache
