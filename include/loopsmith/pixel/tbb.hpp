// Drawing on oneTBB's threads. A program that includes this header links TBB::tbb itself.
#pragma once

#include <cstddef>

#include <oneapi/tbb/parallel_for.h>

#include <loopsmith/pixel/pipeline.hpp>
#include <loopsmith/pixel/resize.hpp>

namespace loopsmith::pixel {

/// Pipeline::run, split across the current task arena.
inline void run_parallel(const Pipeline& pipeline) {
  pipeline.run_bands(
      [](std::size_t count, const auto& band) { tbb::parallel_for(std::size_t{0}, count, band); });
}

/// Resizer::run, split across the current task arena.
inline void resize_parallel(const Resizer& resizer, const ImageView& destination,
                            const ConstImageView& source) {
  resizer.run_bands(destination, source, [](std::size_t count, const auto& band) {
    tbb::parallel_for(std::size_t{0}, count, band);
  });
}

/// `composite`, split across the current task arena.
inline void composite_parallel(const ImageView& destination, const Source& source, const Style& style = {}) {
  run_parallel(Pipeline(destination, source, style));
}

}  // namespace loopsmith::pixel
