#pragma once

#include <functional>

#include "bench/pixel/scene.hpp"

namespace bench {

/// Gets each case with the pipeline that it times. Both are valid for as long as their Studio.
using Sink = std::function<void(const Case&, const px::Pipeline&)>;

/// Pixel jobs beside every peer that can do them.
void throughput_cases(Studio& studio, const Sink& sink);
/// SrcOver under Precision::fast, beside the exact loops.
void fast_cases(Studio& studio, const Sink& sink);
/// From a request for SrcOver to its code, beside Orc.
void compile_cases(Studio& studio, const Sink& sink);
/// The scalar path beside the SSE2 tier and pixman.
void scalar_cases(Studio& studio, const Sink& sink);
/// Pipeline and `composite` beside pixman and Blend2D, for a Studio of one pixel.
void latency_cases(Studio& studio, const Sink& sink);

}  // namespace bench
