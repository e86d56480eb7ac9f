// How profilers and debuggers learn of generated code.
#pragma once

#include "cache/code_memory.hpp"

namespace loopsmith::service {

class Entry;

/// Its members are called on any thread, with no lock held, and also while static objects are destroyed.
class CodeObserver {
 public:
  /// Where the next code is to go. May throw Error, which fails the request.
  [[nodiscard]] virtual cache::Placement placement() = 0;
  /// The entry's code is in place and has not run yet. Returns whether to call retiring() for it.
  [[nodiscard]] virtual bool published(const Entry& entry) noexcept = 0;
  /// The entry's code is about to be freed.
  virtual void retiring(const Entry& entry) noexcept = 0;

 protected:
  ~CodeObserver() = default;
};

}  // namespace loopsmith::service
