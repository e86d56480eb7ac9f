// A user's program that composites an image.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <vector>

#include <loopsmith/pixel.hpp>

namespace px = loopsmith::pixel;

int main() try {
  constexpr int size = 50;
  const auto filled = [](const std::vector<std::uint8_t>& pixel) {
    std::vector<std::uint8_t> image;
    for (int i = 0; i < size * size; ++i) image.insert(image.end(), pixel.begin(), pixel.end());
    return image;
  };
  std::vector<std::uint8_t> blue = filled({0, 0, 255, 255});
  std::vector<std::uint8_t> half_red = filled({0, 0, 128, 128});

  const px::ImageView destination{blue.data(), size, size, 4 * size, px::formats::rgba8_premul};
  px::composite(destination, px::ImageView{half_red.data(), size, size, 4 * size, px::formats::bgra8_premul});
  const bool right = blue == filled({128, 0, 127, 255});
  std::puts(right ? "composited" : "WRONG");
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::puts(error.what());
  return EXIT_FAILURE;
}
