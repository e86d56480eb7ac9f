// Every blend mode that Blend2D has too, from icons to tiles, prepared and in one call.
#include <algorithm>
#include <array>
#include <string>

#include "bench/pixel/scene.hpp"

namespace bench {
namespace {

using px::Blend;

/// `composite` on one tile after another, which it has to check, plan and look up each time.
Contender in_one_call(const Studio& studio, const Scene& whole) {
  Scene part = whole;
  part.destination = whole.destination.crop(studio.tile);
  return studio.contender("loopsmith", [whole, part](px::Rect tile) mutable {
    part.destination.data = row_of(whole.destination, tile.y);
    if (auto* placed = std::get_if<px::Placed>(&part.source)) placed->y = -tile.y;
    if (part.style.mask) part.style.mask->y = -tile.y;
    px::composite(part.destination, part.source, part.style);
  });
}

/// Here opacity fades the source and a mask fades the result. Blend2D makes no such difference, which gives
/// another picture under a few operators.
bool is_comparable(const px::Style& style) {
  const Blend blend = style.blend.built_in;
  constexpr std::array erasing = {Blend::clear,  Blend::src,     Blend::src_in,
                                  Blend::dst_in, Blend::src_out, Blend::dst_atop};
  if (style.mask) return blend != Blend::plus;
  return style.opacity == 1 || std::ranges::find(erasing, blend) == erasing.end();
}

void add_size(Table& table, Settings settings, std::size_t side) {
  settings.width = settings.height = side;
  Studio studio(settings);
  const px::ImageView canvas = studio.image(px::formats::bgra8_premul);
  const px::ImageView image = studio.image(px::formats::bgra8_premul);
  const px::Color colour = px::Color::from_bytes(255, 85, 0, 153);
  const std::array<std::pair<const char*, Scene>, 4> kinds = {{
      {"image", {canvas, image}},
      {"faded", {canvas, image, {.opacity = 0.6F}}},
      {"fill", {canvas, colour}},
      {"masked fill", {canvas, colour, {.mask = px::Placed{studio.image(px::formats::a8)}}}},
  }};
  for (int mode = 0; mode <= static_cast<int>(Blend::exclusion); ++mode) {
    const auto blend = static_cast<Blend>(mode);
    if (blend == Blend::dst) continue;  // It draws nothing.
    for (auto [kind, scene] : kinds) {
      scene.style.blend = blend;
      if (!is_comparable(scene.style)) continue;
      scene.style.options.isa = settings.isa;
      const std::string size = std::to_string(side);
      const std::string name = std::string(px::name_of(blend)) + ", " + kind + ", " + size + "x" + size;
      for (const bool is_prepared : {true, false}) {
        const std::string row = name + (is_prepared ? ", Pipeline" : ", composite");
        if (!settings.wants(row)) continue;
        Case subject = case_of(studio, row, scene, {scene.destination, scene.source, scene.style}, 0);
        if (!is_prepared) subject.contenders[0] = in_one_call(studio, scene);
        subject.contenders.push_back(blend2d(studio, scene, 3));
        table.add(subject);
        subject.restore();
      }
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::run(argc, argv, {.seconds = 0.004}, [](const bench::Settings& settings) {
    bench::Table table(settings);
    for (const std::size_t side : {8, 24, 256}) bench::add_size(table, settings, side);
    table.print();
  });
}
