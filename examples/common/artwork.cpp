#include "common/artwork.hpp"

#include <loopsmith/pixel.hpp>

namespace example {
namespace {

/// `color` inside a circle, fading out over its last `softness` pixels.
px::Gradient disc(px::Point centre, double radius, px::Color color, double softness = 1.5) {
  const auto solid = static_cast<float>(1 - softness / radius);
  return px::Gradient::radial(centre, radius, {{solid, color}, {1, {0, 0, 0, 0}}});
}

}  // namespace

Image landscape(int width, int height) {
  Image image(width, height);
  const double w = width;
  const double h = height;
  const auto draw = [&](const px::Source& source) { px::composite(image.view(), source); };
  draw(px::Gradient::linear(
      {0, 0}, {0, h},
      {{0, {0.08F, 0.2F, 0.55F}}, {0.45F, {0.75F, 0.45F, 0.55F}}, {0.75F, {1, 0.75F, 0.35F}}}));
  draw(disc({0.68 * w, 0.56 * h}, 0.5 * h, {1, 0.9F, 0.6F, 0.7F}, 0.45 * h));
  draw(disc({0.68 * w, 0.56 * h}, 0.11 * h, {1, 0.98F, 0.88F}));
  draw(disc({0.9 * w, 0.7 * h + 0.7 * w}, 0.7 * w, {0.3F, 0.45F, 0.35F}));
  draw(disc({0.15 * w, 0.66 * h + 0.6 * w}, 0.6 * w, {0.1F, 0.28F, 0.22F}));
  return image;
}

Image colour_ring(int size) {
  Image image(size, size);
  const double radius = size / 2.0;
  const px::Point centre{radius, radius};
  px::composite(image.view(), px::Gradient::conic(centre, 0,
                                                  {{0, {1, 0.1F, 0.1F}},
                                                   {1 / 6.0F, {1, 0.9F, 0.1F}},
                                                   {2 / 6.0F, {0.1F, 0.9F, 0.2F}},
                                                   {3 / 6.0F, {0.1F, 0.9F, 1}},
                                                   {4 / 6.0F, {0.15F, 0.2F, 1}},
                                                   {5 / 6.0F, {1, 0.15F, 0.9F}},
                                                   {1, {1, 0.1F, 0.1F}}}));
  px::composite(image.view(), disc(centre, radius, {}), {.blend = px::Blend::dst_in});
  px::composite(image.view(), disc(centre, 0.55 * radius, {0, 0, 0, 0.75F}), {.blend = px::Blend::dst_out});
  return image;
}

Image logo() {
  Image image(620, 160, px::formats::rgba8_premul);
  px::composite(image.view(), colour_ring(160).view());
  const Image name = lettering("loopsmith", 8);
  px::composite(image.view(), px::Color{1, 1, 1}, {.mask = px::Placed{name.view(), 188, 52}});
  return image;
}

}  // namespace example
