// One thread at a time per key.
#pragma once

#include <thread>

#include <loopsmith/detail/key.hpp>

namespace loopsmith::cache {

/// A lock for one key, which exists only while someone holds or wants it. It detects deadlocks, and a forked
/// child does not inherit it from threads that the child has lost.
class Claim {
 public:
  /// Waits until nobody holds an equal key in the same scope. The key's memory must outlive the claim.
  Claim(const void* scope, const Key& key);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// False if the holder is this thread, or is waiting for it through other claims.
  [[nodiscard]] bool granted() const { return granted_; }

 private:
  [[nodiscard]] const Claim* holder() const;
  [[nodiscard]] bool waits_for_itself() const;

  const void* scope_;
  Key key_;
  std::thread::id thread_ = std::this_thread::get_id();
  bool waiting_ = true;
  bool granted_ = false;
  Claim* next_ = nullptr;
};

}  // namespace loopsmith::cache
