// The peers that have premultiplied SrcOver and nothing else.
#include "bench/latency/src_over.hpp"
#include "bench/harness/builds.hpp"
#include "bench/pixel/compiled.hpp"
#include "bench/pixel/scene.hpp"
#include "common/generic.hpp"

namespace bench {

std::vector<Contender> src_over_loops(const Studio& studio, const Scene& scene) {
  const px::ImageView out = scene.destination;
  const px::ConstImageView in = std::get<px::Placed>(scene.source).image;
  // The rows of these images have no gaps, so a tile is one run of pixels.
  const auto as_one_run = [&](const char* name, const auto& loop) {
    return studio.contender(name, [=](px::Rect tile) {
      loop(row_of(out, tile.y), row_of(in, tile.y), tile.width * tile.height);
    });
  };
  std::vector<Contender> all;
  for (const Build<PixelLoops>* build : Build<PixelLoops>::against(studio.settings.isa)) {
    all.push_back(
        as_one_run(build->compiler, [loop = build->loops.src_over](void* to, const void* from, int count) {
          loop(static_cast<std::uint32_t*>(to), static_cast<const std::uint32_t*>(from), count);
        }));
  }
  all.push_back(as_one_run(
      "Orc", [orc = std::make_shared<latency::OrcSrcOver>()](auto... arguments) { (*orc)(arguments...); }));
  all.push_back(studio.contender(
      "generic C++", [=](px::Rect tile) { example::generic_src_over(out.crop(tile), in.crop(tile), 1); }));
  return all;
}

Contender orc_compiler() {
  return {"Orc", [] { const latency::OrcSrcOver compiled; }};
}

}  // namespace bench
