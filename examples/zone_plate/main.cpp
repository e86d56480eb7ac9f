// Usage: zone_plate [out.png]
// Shrinks a zone plate with each filter. Its rings get finer towards the edge, so a perfect filter would
// leave those in the middle and plain grey around them. Any other ring is aliasing. Below, each enlarges some
// letters.
#include <cmath>
#include <cstdio>
#include <exception>
#include <numbers>

#include <loopsmith/pixel.hpp>

#include "common/artwork.hpp"
#include "common/png.hpp"

namespace {

using example::Image;

constexpr int filter_count = static_cast<int>(px::Filter::two_by_two) + 1;
constexpr int tile = 136;
constexpr int strip = 68;
constexpr int gap = 10;

/// The rings reach one pixel of light and one of dark at the middle of each side.
Image zone_plate(int size) {
  Image plate(size, size, px::formats::grey8);
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      const double radius = std::hypot(x + 0.5 - size / 2.0, y + 0.5 - size / 2.0);
      plate.bytes[y * size + x] =
          static_cast<std::uint8_t>(128 + 127 * std::cos(std::numbers::pi * radius * radius / size));
    }
  }
  return plate;
}

Image sheet() {
  const Image plate = zone_plate(450);
  Image letters(19, 9, px::formats::grey8);
  px::composite(letters.view(), px::Color{0.3F, 0.3F, 0.3F});
  px::composite(letters.view(), px::Color{0.8F, 0.8F, 0.8F},
                {.mask = px::Placed{example::lettering("RKS").view(), 1, 1}});

  Image image(gap + filter_count * (tile + gap), tile + strip + 2 * example::letter_height + 4 * gap,
              px::formats::rgb8);
  px::composite(image.view(), px::Color{1, 1, 1});
  for (int i = 0; i < filter_count; ++i) {
    const auto filter = static_cast<px::Filter>(i);
    const int x = gap + i * (tile + gap);
    px::resize(image.view().crop({x, gap, tile, tile}), plate.view(), {filter});
    px::resize(image.view().crop({x, tile + 2 * gap, tile, strip}), letters.view(), {filter});
    // The lettering has no digits.
    const Image label =
        example::lettering(filter == px::Filter::lanczos3 ? "lanczos" : px::name_of(filter), 2);
    px::composite(image.view(), px::Color{0.15F, 0.15F, 0.2F},
                  {.mask = px::Placed{label.view(), x + (tile - label.width) / 2, tile + strip + 3 * gap}});
  }
  return image;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs("usage: zone_plate [out.png]\n", stderr);
    return 2;
  }
  try {
    const char* path = argc == 2 ? argv[1] : "zone_plate.png";
    example::write_png(path, sheet());
    std::printf("wrote %s\n", path);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "zone_plate: %s\n", error.what());
    return 1;
  }
}
