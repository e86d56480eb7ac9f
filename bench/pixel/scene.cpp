#include "bench/pixel/scene.hpp"

#include <algorithm>
#include <random>

namespace bench {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t least_pixels = 8192;

}  // namespace

Studio::Studio(const Settings& given)
    : settings(given),
      tile{0, 0, static_cast<int>(given.width), static_cast<int>(given.height)},
      // Tiles of an odd height would start inside a chroma sample.
      tiles(given.height % 2 == 0 || given.elements() == 1
                ? static_cast<int>(std::clamp<std::size_t>(least_pixels / given.elements(), 1, 256))
                : 1) {}

std::span<std::byte> Studio::bytes_of(const px::ImageView& image) {
  const std::int64_t rows = image.height + (image.format.is_yuv() ? (image.height + 1) / 2 : 0);
  return {static_cast<std::byte*>(image.data), static_cast<std::size_t>(rows * image.stride)};
}

px::ImageView Studio::image(const px::Format& format, bool opaque) {
  // pixman needs whole words. Images of one pixel do not share a cache line.
  const std::size_t stride =
      settings.elements() == 1 ? cache_line : (settings.width * format.bytes + 3) / 4 * 4;
  const std::size_t height = settings.height * tiles;
  const std::size_t offset = settings.offset * format.bytes;
  std::vector<std::byte>& memory = memory_.emplace_back(stride * (height * 3 / 2 + 1) + cache_line + offset);
  const std::size_t to_line = -reinterpret_cast<std::uintptr_t>(memory.data()) % cache_line;
  const px::ImageView view{&memory[to_line + offset], settings.width, height, stride, format};

  std::minstd_rand random(seed_++);
  const std::span<std::byte> bytes = bytes_of(view);
  std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random() >> 8U); });
  if (format == px::formats::bgra8_premul) {
    px::ConstImageView noise = view;
    noise.format = opaque ? px::formats::bgrx8 : px::formats::bgra8;
    px::convert(view, noise);
  }
  return view;
}

Contender prepared(const Studio& studio, const px::Pipeline& pipeline, std::string name, std::string group) {
  return studio.contender(
      std::move(name), [pipeline](px::Rect tile) { pipeline.run(tile); }, 0, std::move(group));
}

Case case_of(const Studio& studio, std::string name, const Scene& scene, const px::Pipeline& pipeline,
             double target) {
  const std::span<std::byte> out = Studio::bytes_of(scene.destination);
  return {.name = std::move(name),
          .elements = static_cast<double>(studio.settings.elements()) * studio.tiles,
          .contenders = {prepared(studio, pipeline)},
          .outputs = {{ls::Lane::u8, out}},
          .restore = [out, original = std::vector(out.begin(),
                                                  out.end())] { std::ranges::copy(original, out.begin()); },
          .target = target};
}

}  // namespace bench
