#include "threads.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace loopsmith::python {
namespace {

class Job {
 public:
  Job(std::size_t count, const std::function<void(std::size_t)>& task) : count_(count), task_(task) {}

  /// Takes tasks until none is left.
  void work() noexcept {
    try {
      for (std::size_t i = next_++; i < count_; i = next_++) task_(i);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::size_t count_;
  const std::function<void(std::size_t)>& task_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

class Pool {
 public:
  void run(Job& job, int helpers) {
    const bool offered = offer(job, helpers);
    job.work();
    if (offered) withdraw();
  }

 private:
  bool offer(Job& job, int helpers) {
    {
      const std::lock_guard lock(mutex_);
      if (job_ != nullptr) return false;
      try {
        for (; workers_ < helpers; ++workers_) std::thread([this] { serve(); }).detach();
      } catch (const std::system_error&) {
        helpers = workers_;  // The system allows no more, and the job needs none.
      }
      job_ = &job;
      seats_ = helpers;
    }
    for (int i = 0; i < helpers; ++i) offered_.notify_one();
    return true;
  }

  void withdraw() {
    std::unique_lock lock(mutex_);
    seats_ = 0;
    // A helper is within one task of finishing, which is usually sooner than a sleeping thread would wake.
    lock.unlock();
    for (int turn = 0; turn < 200 && busy_ != 0; ++turn) std::this_thread::yield();
    lock.lock();
    finished_.wait(lock, [this] { return busy_ == 0; });
    job_ = nullptr;
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      offered_.wait(lock, [this] { return seats_ > 0; });
      --seats_;
      ++busy_;
      Job& job = *job_;
      lock.unlock();
      job.work();
      lock.lock();
      if (--busy_ == 0) finished_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable finished_;
  Job* job_ = nullptr;
  int workers_ = 0;
  int seats_ = 0;  // How many more workers may join the job.
  std::atomic<int> busy_ = 0;
};

std::atomic<int> allowed_threads = 1;

// Never destroyed: its threads wait on it until the process ends.
Pool* pool = new Pool;

}  // namespace

int thread_count() { return allowed_threads.load(std::memory_order_relaxed); }

void set_thread_count(int count) { allowed_threads = count; }

void share_out(std::size_t count, const std::function<void(std::size_t)>& task) {
  Job job(count, task);
  const auto threads = static_cast<int>(std::min<std::size_t>(count, thread_count()));
  if (threads > 1) {
    pool->run(job, threads - 1);
  } else {
    job.work();
  }
  job.throw_if_failed();
}

void forget_threads() { pool = new Pool; }

}  // namespace loopsmith::python
