#include "bench/video/frame.hpp"

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <random>
#include <vector>

namespace bench {
namespace {

std::vector<std::uint8_t> picture(int width, int height) {
  std::vector<std::uint8_t> pixels(std::size_t{3} * width * height);
  std::vector<int> waves(4096);
  for (std::size_t i = 0; i < waves.size(); ++i) waves[i] = static_cast<int>(40 * std::sin(0.0307 * i));
  std::minstd_rand random(1);
  auto next = pixels.begin();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int shared = 100 + (x / 97 + y / 61) % 2 * 40 + static_cast<int>(random() % 4);
      for (int c = 1; c <= 3; ++c)
        *next++ = static_cast<std::uint8_t>(shared + waves[(c * x + (4 - c) * y) / 2 % 4096]);
    }
  }
  return pixels;
}

}  // namespace

Frame::Frame(AVPixelFormat format, int width, int height)
    : frame_(av_frame_alloc(), [](AVFrame* frame) { av_frame_free(&frame); }) {
  frame_->format = format;
  frame_->width = width;
  frame_->height = height;
  if (av_frame_get_buffer(frame_.get(), 64) != 0) throw std::bad_alloc();
  std::ranges::fill(bytes(), std::byte{0});
  px::convert(view(), {picture(width, height).data(), width, height, 3 * width, px::formats::rgb8});
}

px::ImageView Frame::view(bool straight) const {
  px::ImageView view = px::view_of(*frame_);
  if (view.format.alpha_mode == px::Alpha::straight && !straight)
    view.format.alpha_mode = px::Alpha::premultiplied;
  return view;
}

std::span<std::byte> Frame::bytes() const {
  return std::as_writable_bytes(std::span(frame_->buf[0]->data, frame_->buf[0]->size));
}

double Frame::difference(std::span<const std::byte> a, std::span<const std::byte> b) const {
  const auto colours_in = [this](std::span<const std::byte> copy) {
    const px::ImageView own = view();
    std::array<px::Plane<const void>, 4> planes;
    for (std::size_t i = 0; i < planes.size() && own.plane(i).data != nullptr; ++i)
      planes[i] = {&copy[static_cast<std::byte*>(own.plane(i).data) - bytes().data()], own.plane(i).stride};
    std::vector<std::uint8_t> rgb(3 * own.width * own.height);
    px::convert({rgb.data(), own.width, own.height, 3 * own.width, px::formats::rgb8},
                {planes, own.width, own.height, own.format});
    return rgb;
  };
  const std::vector<std::uint8_t> first = colours_in(a);
  const std::vector<std::uint8_t> second = colours_in(b);
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < first.size(); ++i) sum += std::abs(first[i] - second[i]);
  return static_cast<double>(sum) / static_cast<double>(first.size());
}

}  // namespace bench
