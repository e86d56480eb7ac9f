// How profilers and debuggers learn of generated code.
#pragma once

namespace loopsmith::service {

class Entry;

/// Its members are called on any thread, with no lock held, and also while static objects are destroyed.
class CodeObserver {
 public:
  /// Whether code should get pages of its own, in which breakpoints work.
  [[nodiscard]] virtual bool wants_private_pages() const noexcept = 0;
  /// The entry's code is in place and has not run yet.
  virtual void published(const Entry& entry) noexcept = 0;
  /// The code of an entry that this observer saw published is about to be freed.
  virtual void retiring(const Entry& entry) noexcept = 0;

 protected:
  ~CodeObserver() = default;
};

/// Shows all code from now on to `observer`, which must never be destroyed. Null turns that off.
void observe_code(CodeObserver* observer) noexcept;

}  // namespace loopsmith::service
