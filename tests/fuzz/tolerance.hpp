// How far the results of a kernel may move under Precision::fast.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/fuzz/sketch.hpp"

namespace loopsmith::fuzz {

/// A difference between the bits of two lanes: steps of an integer, or units in the last place of a float.
using Tolerance = std::uint64_t;
inline constexpr Tolerance unbounded = UINT64_MAX;

/// For each argument, what the manual's bounds allow. It is `unbounded` where an inexact value is used
/// further.
[[nodiscard]] std::vector<Tolerance> tolerances_under_fast(const Sketch& sketch, bool ieee_floats = true);

}  // namespace loopsmith::fuzz
