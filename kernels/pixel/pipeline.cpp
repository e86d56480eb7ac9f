#include <loopsmith/pixel/pipeline.hpp>

#include <algorithm>

#include "kernels/pixel/job.hpp"

namespace loopsmith::pixel {
namespace {

using detail::Box;
using detail::Job;

/// Enough pixels that handing a band to a thread costs little beside drawing it.
constexpr std::int64_t band_pixels = 1 << 16;

const Job& without_coverage(const Job& job) {
  if (job.takes_coverage()) detail::refuse("coverage_per_span", "needs Pipeline::run_span with coverage");
  return job;
}

const Job& held(const std::shared_ptr<const Job>& job) {
  if (!job) detail::refuse("the pipeline", "has been moved from");
  return *job;
}

}  // namespace

void composite(const ImageView& destination, const Source& source, const Style& style) {
  const Job job(destination, source, style);
  without_coverage(job).run(job.area());
}

void convert(const ImageView& destination, const ConstImageView& source, const Conversion& conversion) {
  composite(destination, source,
            {.blend = Blend::src, .dither = conversion.dither, .options = conversion.options});
}

Pipeline::Pipeline(const ImageView& destination, const Source& source, const Style& style)
    : job_(std::make_shared<const Job>(destination, source, style)) {}

void Pipeline::run() const {
  const Job& job = without_coverage(held(job_));
  job.run(job.area());
}

void Pipeline::run(Rect part) const {
  const Job& job = without_coverage(held(job_));
  if ((part.width | part.height) < 0) detail::refuse_size(part.width, part.height, "the part to draw");
  job.run(job.area() & Box::at(part.x, part.y, part.width, part.height));
}

void Pipeline::run_span(int x, int y, std::span<const std::uint8_t> coverage) const {
  const Job& job = held(job_);
  if (!job.takes_coverage()) detail::refuse("a span with coverage", "needs Style::coverage_per_span");
  const Box box = job.area() & Box::at(x, y, std::ssize(coverage), 1);
  if (!box.empty()) job.run(box, &coverage[box.left - x]);
}

void Pipeline::run_bands(const ForEach& for_each) const {
  const Box& area = without_coverage(held(job_)).area();
  if (area.empty()) return;
  // Bands start on even rows, so that no two share a chroma sample.
  const std::int64_t rows = std::max<std::int64_t>(band_pixels / (area.right - area.left), 2) & ~1;
  const std::int64_t top = area.top & ~1;
  job_->detached(area, [&](const Job& job) {
    for_each((area.bottom - top + rows - 1) / rows, [&](std::size_t band) {
      job.run(area & Box::at(0, top + static_cast<std::int64_t>(band) * rows, area.right, rows));
    });
  });
}

Rect Pipeline::area() const { return held(job_).area().rect(); }

const DynamicFunction& Pipeline::function() const { return held(job_).function(); }

}  // namespace loopsmith::pixel
