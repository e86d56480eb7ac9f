#include "cache/claim.hpp"

#include <mutex>

#include "cache/key.hpp"
#include "cache/process_lock.hpp"

namespace loopsmith::cache {
namespace {

constinit ProcessLock lock;

// The claims of this process, linked through the stacks of their threads.
Claim*& first_claim() {
  static constinit Claim* first = nullptr;
  static constinit std::uint32_t generation = 0;
  if (generation != process_generation()) {
    generation = process_generation();
    first = nullptr;
  }
  return first;
}

}  // namespace

Claim::Claim(const void* scope, const Key& key) : scope_(scope), key_(key) {
  const std::lock_guard guard(lock);
  next_ = first_claim();
  first_claim() = this;
  while (holder() && !waits_for_itself()) lock.wait();
  granted_ = holder() == nullptr;
  waiting_ = false;
}

Claim::~Claim() {
  {
    const std::lock_guard guard(lock);
    Claim** link = &first_claim();
    while (*link && *link != this) link = &(*link)->next_;
    if (*link) *link = next_;  // Absent if this thread forked while it held the claim.
  }
  lock.notify_all();
}

const Claim* Claim::holder() const {
  const Claim* other = first_claim();
  while (other && !(other->granted_ && other->scope_ == scope_ && other->key_ == key_)) other = other->next_;
  return other;
}

// Each thread checks this before it sleeps, so any cycle passes through the one that is checking.
bool Claim::waits_for_itself() const {
  for (const Claim* waiter = this; waiter;) {
    const Claim* blocker = waiter->holder();
    if (!blocker) return false;
    if (blocker->thread_ == thread_) return true;
    waiter = first_claim();
    while (waiter && !(waiter->waiting_ && waiter->thread_ == blocker->thread_)) waiter = waiter->next_;
  }
  return false;
}

}  // namespace loopsmith::cache
