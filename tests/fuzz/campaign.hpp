// Checks many kernels in child processes, so that a crash or a hang is one more failure to shrink.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/fuzz/check.hpp"

namespace loopsmith::fuzz {

struct Failure {
  Sketch sketch;
  Variant variant;
  std::string fault;
};

struct Outcome {
  std::size_t kernels = 0;
  std::vector<Failure> failures;                               ///< The first of each kernel that has one.
  std::map<std::string, std::map<std::string, int>> refusals;  ///< By tier and reason, under `exact`.
};

/// Checks `sketch_at(0)` and on, until `count` are done or `most_failures` have failed.
[[nodiscard]] Outcome run_campaign(const std::function<Sketch(std::size_t)>& sketch_at, std::size_t count,
                                   std::size_t most_failures);

/// The distinct failures, shrunk, smallest first, in the form of regressions.txt.
[[nodiscard]] std::string report_failures(const Outcome& outcome);
[[nodiscard]] std::string report_refusals(const Outcome& outcome);

}  // namespace loopsmith::fuzz
