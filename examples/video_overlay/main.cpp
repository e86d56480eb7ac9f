// Usage: video_overlay [last_frame.png]
// Fades in a moving logo on 1080p NV12 frames. Each frame takes one pass over the logo's pixels, in place,
// with no RGB copy of the frame; and as position and opacity are per-call values, only the first one
// compiles.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <vector>

#include <loopsmith/pixel.hpp>

#include "common/artwork.hpp"
#include "common/png.hpp"

namespace {

using example::Image;

constexpr int width = 1920;
constexpr int height = 1080;
constexpr int frame_count = 60;

void play(const char* path) {
  const px::Format nv12 = px::formats::nv12.with(px::YuvMatrix::bt709);
  std::vector<std::uint8_t> decoded(width * height * 3 / 2);
  px::convert({decoded.data(), width, height, width, nv12}, example::landscape(width, height).view());
  const Image logo = example::logo();

  std::vector<std::uint8_t> bytes(decoded.size());
  const px::ImageView frame{bytes.data(), width, height, width, nv12};
  std::uint64_t compiles = 0;
  std::chrono::duration<double, std::micro> spent{};
  for (int i = 0; i < frame_count; ++i) {
    std::ranges::copy(decoded, bytes.begin());  // Stands for the decoder.
    const auto start = std::chrono::steady_clock::now();
    px::composite(frame, px::Placed{logo.view(), -300 + 7 * i, 81},
                  {.opacity = 0.9F * static_cast<float>(i + 1) / frame_count});
    if (i == 0) {
      compiles = ls::Specializer::shared().statistics().misses;
    } else {
      spent += std::chrono::steady_clock::now() - start;
    }
  }
  compiles = ls::Specializer::shared().statistics().misses - compiles;
  std::printf("%d frames; after the first, %.1f us each and %d compiles\n", frame_count,
              spent.count() / (frame_count - 1), static_cast<int>(compiles));

  Image still(width, height, px::formats::rgb8);
  px::convert(still.view(), frame);
  example::write_png(path, still);
  std::printf("wrote %s\n", path);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs("usage: video_overlay [last_frame.png]\n", stderr);
    return 2;
  }
  try {
    play(argc == 2 ? argv[1] : "last_frame.png");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "video_overlay: %s\n", error.what());
    return 1;
  }
}
