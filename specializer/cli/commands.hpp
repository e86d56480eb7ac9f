// The commands that do more than call the library once. Each throws Error.
#pragma once

#include <cstddef>
#include <ostream>

#include "request.hpp"

namespace loopsmith::cli {

void explain(const Request& request, std::ostream& out);

struct Workload {
  std::size_t width = 0;   ///< 0 for the default of the kernel's shape.
  std::size_t height = 0;  ///< Likewise.
  int milliseconds = 50;   ///< For each tier.
};

void bench(const Request& request, const Workload& workload, std::ostream& out);

}  // namespace loopsmith::cli
