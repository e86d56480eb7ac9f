#include <loopsmith/pixel/resize.hpp>

#include <algorithm>
#include <string>

#include <loopsmith/pixel/effects.hpp>

#include "kernels/pixel/resize/frame_job.hpp"

namespace loopsmith::pixel {
namespace {

using detail::FrameJob;
using detail::is_empty;
using detail::refuse;
using detail::size_text;

const FrameJob& held(const std::shared_ptr<const FrameJob>& job) {
  if (!job) refuse("the resizer", "has been moved from");
  return *job;
}

/// Checks the images, and calls `action` with a source that is safe from what is written.
template <class Action>
void with_images(const FrameJob& job, const ImageView& destination, ConstImageView source,
                 const Action& action) {
  const auto check = [](const auto& image, const ImageShape& planned, std::string_view role) {
    detail::check_image(image, role);
    if (image.format != planned.format) refuse(role, "has another format than the resizer was made for");
    if (ImageShape(image) != planned)
      refuse(role, "is " + size_text(image) + ", but the resizer was made for " + size_text(planned));
  };
  check(destination, job.destination(), "the destination");
  check(source, job.source(), "the source");
  if (is_empty(destination)) return;
  detail::Snapshot snapshot;
  if (detail::may_overlap(source, destination)) snapshot.take(source);
  action(source);
}

void run_whole(const FrameJob& job, const ImageView& destination, const ConstImageView& source,
               const Pipeline::ForEach& for_each) {
  with_images(job, destination, source,
              [&](const ConstImageView& safe) { job.run_bands(destination, safe, for_each); });
}

void blur(const ImageView& destination, const ConstImageView& source, const detail::Blur& kind,
          const Execution& execution) {
  const Resizing resizing{
      .filter = Filter::bilinear, .options = execution.options, .specializer = execution.specializer};
  run_whole(*detail::recent_plan({destination, source, resizing, kind}), destination, source,
            execution.for_each);
}

}  // namespace

void resize(const ImageView& destination, const ConstImageView& source, const Resizing& resizing,
            const Pipeline::ForEach& for_each) {
  run_whole(*detail::recent_plan({destination, source, resizing}), destination, source, for_each);
}

void gaussian_blur(const ImageView& destination, const ConstImageView& source, double sigma_x, double sigma_y,
                   const Execution& execution) {
  blur(destination, source, {false, {sigma_x, sigma_y}}, execution);
}

void box_blur(const ImageView& destination, const ConstImageView& source, int radius_x, int radius_y,
              const Execution& execution) {
  blur(destination, source, {true, {static_cast<double>(radius_x), static_cast<double>(radius_y)}},
       execution);
}

Resizer::Resizer(const ImageShape& destination, const ImageShape& source, const Resizing& resizing)
    : job_(detail::plan({destination, source, resizing})) {}

void Resizer::run(const ImageView& destination, const ConstImageView& source) const {
  run_rows(destination, source, 0, static_cast<int>(held(job_).destination().height));
}

void Resizer::run_rows(const ImageView& destination, const ConstImageView& source, int first,
                       int last) const {
  const FrameJob& job = held(job_);
  const std::int64_t height = job.destination().height;
  const std::int64_t unit = detail::granule_of(job.destination().format).rows;
  const auto is_border = [&](int row) { return row % unit == 0 || row == height; };
  if (first < 0 || first > last || last > height || !is_border(first) || !is_border(last)) {
    refuse("rows " + std::to_string(first) + " up to " + std::to_string(last),
           "are not multiples of " + std::to_string(unit) + " within the destination's " +
               std::to_string(height));
  }
  with_images(job, destination, source, [&](const ConstImageView& safe) {
    if (first < last) job.run(destination, safe, {first, last});
  });
}

void Resizer::run_bands(const ImageView& destination, const ConstImageView& source,
                        const Pipeline::ForEach& for_each) const {
  run_whole(held(job_), destination, source, for_each);
}

int Resizer::rows_ready(int source_rows) const {
  const FrameJob& job = held(job_);
  const std::int64_t height = job.destination().height;
  if (is_empty(job.destination()) || source_rows >= job.source().height) return static_cast<int>(height);
  const std::int64_t unit = detail::granule_of(job.destination().format).rows;
  std::int64_t ready = 0;  // In units.
  for (std::int64_t unready = (height + unit - 1) / unit + 1; unready - ready > 1;) {
    const std::int64_t middle = (ready + unready) / 2;
    (job.source_rows_for({0, std::min(middle * unit, height)}).end <= source_rows ? ready : unready) = middle;
  }
  return static_cast<int>(std::min(ready * unit, height));
}

std::vector<DynamicFunction> Resizer::functions() const { return held(job_).functions(); }

std::size_t Resizer::scratch_bytes() const { return held(job_).scratch_bytes(); }

}  // namespace loopsmith::pixel
