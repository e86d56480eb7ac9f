// Locks that survive fork, and the means to notice that one happened.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace loopsmith::cache {

#ifdef _WIN32
/// An SRWLOCK and a CONDITION_VARIABLE. MinGW's std::mutex has a constructor and a destructor that must run,
/// and its std::atomic::wait can miss a notification.
class StaticMutex {
 public:
  void lock() noexcept;
  void unlock() noexcept;
  void wait() noexcept;
  void notify_all() noexcept;

 private:
  void* state_ = nullptr;
  void* sleepers_ = nullptr;
};
#else
using StaticMutex = std::mutex;
#endif

/// A mutex for state that lasts as long as the process; declare it `constinit`. fork() waits for every such
/// lock, so a child finds it free and its state whole. A thread must never hold two at once.
class ProcessLock {
 public:
  constexpr ProcessLock() = default;

  void lock();
  void unlock() { mutex_.unlock(); }

  /// Unlocks, sleeps until the next notify_all() or for no reason, and locks again. Unlike a condition
  /// variable, this keeps no record of its sleepers that a fork could leave dangling.
  void wait();
  /// Call it after changing, under the lock, what sleepers wait for.
  void notify_all();

 private:
  friend struct ForkHandlers;

  StaticMutex mutex_;
#ifndef _WIN32
  std::atomic<std::uint32_t> notifications_ = 0;
#endif
  std::atomic<bool> enrolled_ = false;
  ProcessLock* next_ = nullptr;
};

/// Goes up in both parent and child at each fork, but never while a ProcessLock is held.
[[nodiscard]] std::uint32_t fork_count() noexcept;

/// Goes up only in the child: state tagged with another generation belongs to an ancestor.
[[nodiscard]] std::uint32_t process_generation() noexcept;

}  // namespace loopsmith::cache
