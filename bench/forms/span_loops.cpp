// The rasterizer's span loop with its state known at compile time, as a template would have it. This file is
// compiled once for each compiler and tier.
#include "bench/harness/builds.hpp"
#include "loops.hpp"

namespace forms {
namespace {

[[gnu::flatten]] void with_branches(u32* colours, float* depths, const raster::Interpolants& span,
                                    const u32* texture, int length) {
  raster::draw_span(span_state, colours, depths, span, texture, length);
}

[[gnu::flatten]] void without_branches(u32* __restrict colours, float* __restrict depths,
                                       const raster::Interpolants& span, const u32* texture, int length) {
  for (int x = 0; x < length; ++x) {
    const float depth = raster::interpolate(span, raster::nearness, x);
    const u32 shaded = raster::shade(span_state, span, texture, x, colours[x]);
    const u32 visible = depth >= depths[x] ? ~0U : 0;
    colours[x] = (shaded & visible) | (colours[x] & ~visible);
    depths[x] = depth > depths[x] ? depth : depths[x];
  }
}

const bench::Build<SpanLoops> build{BENCH_COMPILER, BENCH_ISA, {.draw = {with_branches, without_branches}}};

}  // namespace
}  // namespace forms
