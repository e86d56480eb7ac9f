// Runs a kernel of any signature against guard pages. The tests and the libFuzzer target share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/guarded.hpp"

namespace loopsmith::test {

struct Exercise {
  Options options = {};
  std::size_t width = 0;
  std::size_t height = 0;  ///< 0 asks for a line, which a kernel with rows above or below cannot be.
  Edge edge = Edge::back;
  std::uint64_t seed = 1;
};

/// Calls the kernel on random data, each buffer no longer than it must be and touching a guard page, so
/// that a stray access crashes. Returns how the outputs differ from those of `reference`, which takes the
/// same arguments, on the scalar path; or nothing.
/// Throws std::length_error if the margins or tables are too large to lay out.
[[nodiscard]] std::string compare(Specializer& specializer, const DynamicKernel& kernel,
                                  const DynamicKernel& reference, const Exercise& plan);

}  // namespace loopsmith::test
