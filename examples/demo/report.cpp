#include "demo/report.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>
#include <string>

#include <loopsmith/pixel.hpp>

#include "common/generic.hpp"

namespace example {
namespace {

/// The least of several timings of `action`, in nanoseconds. `prepare` runs before each, off the clock.
template <class Prepare, class Action>
double best_time(const Prepare& prepare, const Action& action) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(40);
  double best = std::numeric_limits<double>::infinity();
  do {
    prepare();
    const Clock::time_point start = Clock::now();
    action();
    best = std::min(best, std::chrono::duration<double, std::nano>(Clock::now() - start).count());
  } while (Clock::now() < end);
  return best;
}

double megapixels_per_second(px::Rect area, double nanoseconds) {
  return 1e3 * area.width * area.height / nanoseconds;
}

}  // namespace

void report_job(const Image& background, const px::Source& source, const px::Style& style) {
  Image canvas = background;
  const px::Pipeline pipeline(canvas.view(), source, style);
  const std::string reason = pipeline.function().fallback_reason();
  std::printf("tier        %s%s%s\n", std::string(ls::name_of(pipeline.function().isa())).c_str(),
              reason.empty() ? "" : ", since ", reason.c_str());

  ls::Specializer cache;
  px::Style cached = style;
  cached.specializer = &cache;
  // With no rows to draw, a composite is only the request for its code.
  const px::ImageView nothing = canvas.view().crop({0, 0, canvas.width, 0});
  const auto request = [&] { px::composite(nothing, source, cached); };
  std::printf("compile     %.1f us\n", best_time([&] { cache.clear(); }, request) / 1e3);
  constexpr int hits = 100;
  const double hit_time = best_time([] {},
                                    [&] {
                                      for (int i = 0; i < hits; ++i) request();
                                    });
  std::printf("cache hit   %.0f ns, with the checks of a composite\n", hit_time / hits);

  const px::Rect area = pipeline.area();
  if (area.width == 0) {
    std::puts("this job    draws nothing: the overlay is invisible or lies outside the background");
    return;
  }
  const double time =
      best_time([&] { std::ranges::copy(background.bytes, canvas.bytes.begin()); }, [&] { pipeline.run(); });
  std::printf("this job    %.0f Mpixel/s: %s on %d x %d pixels with straight alpha\n",
              megapixels_per_second(area, time), std::string(px::name_of(style.blend.built_in)).c_str(),
              area.width, area.height);
}

void report_against_generic(const Image& background, const Image& overlay, float opacity) {
  const px::Rect area{0, 0, std::min(background.width, overlay.width),
                      std::min(background.height, overlay.height)};
  Image source(area.width, area.height, px::formats::rgba8_premul);
  Image canvas = source;
  px::convert(source.view(), overlay.view());
  if (opacity == 0) opacity = 1;

  const auto restore = [&] { px::convert(canvas.view(), background.view()); };
  const px::Pipeline pipeline(canvas.view(), source.view(), {.opacity = opacity});
  const double specialized = best_time(restore, [&] { pipeline.run(); });
  const double generic = best_time(restore, [&] { generic_src_over(canvas.view(), source.view(), opacity); });
  std::printf("premultiplied src_over on %d x %d pixels:\n", area.width, area.height);
  std::printf("  specialized  %6.0f Mpixel/s, %.1fx\n", megapixels_per_second(area, specialized),
              generic / specialized);
  std::printf("  generic C++  %6.0f Mpixel/s\n", megapixels_per_second(area, generic));
}

}  // namespace example
