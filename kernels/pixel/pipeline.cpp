#include <loopsmith/pixel/pipeline.hpp>

#include <algorithm>

#include <loopsmith/float_environment.hpp>
#include <loopsmith/pixel/resize.hpp>

#include "kernels/pixel/blit.hpp"
#include "kernels/pixel/job.hpp"

namespace loopsmith::pixel {
namespace {

using detail::Box;
using detail::Job;

/// Enough pixels that handing a band to a thread costs little beside drawing it.
constexpr std::int64_t band_pixels = 1 << 16;

void check_takes_no_coverage(const Job& job) {
  if (job.takes_coverage()) detail::refuse("coverage_per_span", "needs Pipeline::run_span with coverage");
}

const Job& held(const std::shared_ptr<const Job>& job) {
  if (!job) detail::refuse("the pipeline", "has been moved from");
  return *job;
}

Box clip(const Job& job, Rect part) { return job.area() & Box::at(part.x, part.y, part.width, part.height); }

/// Out of line, so that its frame is no burden on the quick way.
[[gnu::noinline]] void run_in_general(const std::shared_ptr<const Job>& job, Rect part) {
  if ((part.width | part.height) < 0) detail::refuse_size(part.width, part.height, "the part to draw");
  check_takes_no_coverage(held(job));
  job->run(clip(*job, part));
}

Job planned(const ImageView& destination, const Source& source, const Style& style) {
  if (DefaultFloatEnvironment::is_in_force()) return {destination, source, style};
  return in_default_float_environment([&] { return Job(destination, source, style); });
}

/// Out of line, so that its frame is no burden on a Blit.
[[gnu::noinline]] void composite_in_general(const ImageView& destination, const Source& source,
                                            const Style& style) {
  const Job job = planned(destination, source, style);
  check_takes_no_coverage(job);
  job.run(job.area());
}

}  // namespace

void composite(const ImageView& destination, const Source& source, const Style& style) {
  if (!detail::try_blit(destination, source, style)) composite_in_general(destination, source, style);
}

void convert(const ImageView& destination, const ConstImageView& source, const Conversion& conversion) {
  const auto is_plain = [](const Format& format) {
    return format.siting == Siting::unstated || !format.is_subsampled();
  };
  const auto& [dither, options, tone_mapping] = conversion;
  const bool covers = source.width >= destination.width && source.height >= destination.height;
  if (!covers || (is_plain(source.format) && is_plain(destination.format) &&
                  detail::is_readable(source.format) && detail::is_writable(destination.format))) {
    return composite(
        destination, source,
        {.blend = Blend::src, .tone_mapping = tone_mapping, .dither = dither, .options = options});
  }
  detail::check_image(destination, "the destination");
  detail::check_image(source, "the source");
  resize(destination, source.crop(Box::at(0, 0, destination.width, destination.height).rect()),
         {.filter = Filter::bilinear, .dither = dither, .tone_mapping = tone_mapping, .options = options});
}

Pipeline::Pipeline(const ImageView& destination, const Source& source, const Style& style)
    : job_(in_default_float_environment(
          [&] { return std::make_shared<const Job>(destination, source, style); })) {}

void Pipeline::run() const { run(area()); }

void Pipeline::run(Rect part) const {
  if (job_ && (part.width | part.height) >= 0 && job_->try_box(clip(*job_, part))) return;
  run_in_general(job_, part);
}

void Pipeline::run_span(int x, int y, int count) const {
  if (job_ && job_->try_span(x, y, count)) return;
  run({x, y, count, 1});
}

void Pipeline::run_span(int x, int y, std::span<const std::uint8_t> coverage) const {
  const Job& job = held(job_);
  if (!job.takes_coverage()) detail::refuse("a span with coverage", "needs Style::coverage_per_span");
  const Box box = job.area() & Box::at(x, y, std::ssize(coverage), 1);
  if (!box.empty()) job.run(box, &coverage[box.left - x]);
}

void Pipeline::run_bands(const ForEach& for_each) const {
  check_takes_no_coverage(held(job_));
  const Box& area = job_->area();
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
