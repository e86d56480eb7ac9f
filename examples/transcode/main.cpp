// Usage: transcode [in.mp4 out.mp4 [height]]
// Decodes a clip with libavcodec, scales it, fades a logo on and encodes it, without its sound. HDR is tone
// mapped on the way. Without files, it first films a clip of its own.
#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string_view>

#include <loopsmith/pixel/ffmpeg.hpp>

#include "common/artwork.hpp"
#include "transcode/clip.hpp"

namespace {

using example::Image;

/// A slow zoom into a landscape.
void film(const char* path) {
  const Image scenery = example::landscape(1280, 720);
  example::Writer clip(path, 640, 360, {25, 1});
  for (int i = 0; i < 40; ++i) {
    const double inset = 0.004 * i;
    const px::Transform zoom =
        px::Transform::scale(0.5 / (1 - 2 * inset)) * px::Transform::translate(-1280 * inset, -720 * inset);
    px::composite(px::view_of(clip.frame()),
                  px::Transformed{scenery.view(), zoom, px::Filter::bicubic, px::Edge::pad});
    clip.write(i / 25.0);
  }
  clip.finish();
}

void transcode(const char* input, const char* output, int height) {
  example::Reader reader(input);
  const AVFrame* in = reader.next();
  if (in == nullptr) throw std::runtime_error(std::string(input) + ": there are no frames");
  const double pixel_shape = in->sample_aspect_ratio.num > 0 ? av_q2d(in->sample_aspect_ratio) : 1;
  const int width =
      2 * std::max(static_cast<int>(std::lround(pixel_shape * in->width * height / in->height / 2)), 1);
  example::Writer writer(output, width, height, reader.frame_rate());

  const Image logo = example::logo();
  const px::Transform corner = px::Transform::scale(height / 1080.0) * px::Transform::translate(50, 50);
  const std::int64_t first_time = in->pts;
  std::chrono::duration<double, std::milli> spent{};
  int frames = 0;
  for (; in != nullptr; in = reader.next(), ++frames) {
    const bool timed = in->pts != AV_NOPTS_VALUE && first_time != AV_NOPTS_VALUE;
    const double seconds = timed ? static_cast<double>(in->pts - first_time) * av_q2d(reader.time_base())
                                 : frames / av_q2d(reader.frame_rate());
    const px::ImageView out = px::view_of(writer.frame());
    px::ImageView decoded = px::view_of(*in);
    // Players take an untagged HD clip for BT.709.
    if (in->colorspace == AVCOL_SPC_UNSPECIFIED && in->height >= 720)
      decoded.format.matrix = px::YuvMatrix::bt709;

    const auto start = std::chrono::steady_clock::now();
    px::resize(out, decoded, {.filter = px::Filter::lanczos3});
    px::composite(out, px::Transformed{logo.view(), corner, px::Filter::bicubic},
                  {.opacity = 0.9F * static_cast<float>(std::min(seconds, 1.0))});
    spent += std::chrono::steady_clock::now() - start;
    writer.write(seconds);
  }
  writer.finish();
  std::printf("wrote %s: %d frames of %d x %d, scaled and drawn on in %.2f ms each\n", output, frames, width,
              height, spent.count() / frames);
}

}  // namespace

int main(int argc, char** argv) {
  int height = argc == 1 ? 240 : 720;
  const std::string_view given = argc == 4 ? argv[3] : "";
  const bool is_number =
      std::from_chars(given.data(), given.data() + given.size(), height).ptr == given.data() + given.size();
  if (argc == 2 || argc > 4 || !is_number || height < 2 || height > 16384 || height % 2 != 0) {
    std::fputs("usage: transcode [in.mp4 out.mp4 [height]], where the height is even\n", stderr);
    return 2;
  }
  try {
    av_log_set_level(AV_LOG_ERROR);
    if (argc == 1) film("filmed.mp4");
    transcode(argc == 1 ? "filmed.mp4" : argv[1], argc == 1 ? "transcoded.mp4" : argv[2], height);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "transcode: %s\n", error.what());
    return 1;
  }
}
