#pragma once

#include <stdexcept>

#include <loopsmith/export.h>

namespace loopsmith {

/// Misuse that the C++ compiler cannot catch. The message names the kernel and the cause.
class LOOPSMITH_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace loopsmith
