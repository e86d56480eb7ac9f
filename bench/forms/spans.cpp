// The span loop of examples/rasterizer: textured, lit, fogged and depth-tested.
#include "examples/rasterizer/span_kernel.hpp"
#include "trial.hpp"

namespace forms {
namespace {

/// Draws all the elements in spans of `Length`. Equal depths pass the test, so every run does the same work.
template <size_t Length, bool Hidden = false>
void spans(Trial& trial) {
  const size_t count = trial.count();
  auto* colours = trial.output<u32>(count);
  auto* depths = trial.output<float>(count);
  std::fill_n(depths, count, Hidden ? 1.0F : 0.0F);
  const u32* texture = trial.input<u32>(raster::texel_count, 0, UINT32_MAX);
  std::vector<raster::Interpolants> all;
  for (size_t first = 0; first < count; first += Length) {
    const auto row = static_cast<float>(all.size() % 64);
    all.push_back({0.1F, 500 + 10 * row, 300 + 25 * row, 100 + row, 0.0002F, 30, 6, 0.4F});
  }
  const auto each_span = [=, &all](const auto& draw) {
    for (size_t i = 0; i < all.size(); ++i) {
      draw(colours + i * Length, depths + i * Length, all[i], std::min(Length, count - i * Length));
    }
  };

  const auto function = ls::specialize(trial.exact(), raster::span_kernel, span_state);
  trial.run(
      function,
      [&] {
        each_span([&](u32* colour, float* depth, const raster::Interpolants& span, size_t length) {
          function(colour, depth, span.data(), texture, length);
        });
      },
      &SpanLoops::draw,
      [&](auto* loop) {
        each_span([&](u32* colour, float* depth, const raster::Interpolants& span, size_t length) {
          loop(colour, depth, span, texture, static_cast<int>(length));
        });
      });
}

}  // namespace

std::vector<Job> span_jobs() {
  return {{"Textured spans of 1 pixel", 0.95, spans<1>},
          {"Textured spans of 16 pixels", 1, spans<16>},
          {"Textured spans of 200 pixels", 1.5, spans<200>},
          {"Hidden spans of 200 pixels", 1, spans<200, true>}};
}

}  // namespace forms
