#pragma once

#include <functional>

#include "tests/fuzz/sketch.hpp"

namespace loopsmith::fuzz {

/// A smaller sketch that still `fails`. The predicate is asked about valid kernels only.
[[nodiscard]] Sketch shrink(Sketch sketch, const std::function<bool(const Sketch&)>& fails);

}  // namespace loopsmith::fuzz
