// A random image that loopsmith and pixman can both draw with.
#pragma once

#include <pixman.h>

#include <cstdint>
#include <memory>

#include <loopsmith/pixel.hpp>

#include "bench/harness/buffer.hpp"

namespace interfaces {

namespace px = loopsmith::pixel;

// NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
inline constexpr auto not_in_pixman = pixman_format_code_t{};

class Canvas {
 public:
  Canvas(std::size_t width, std::size_t height, const px::Format& format = px::formats::bgra8_premul,
         pixman_format_code_t code = PIXMAN_a8r8g8b8)
      : stride_((width * format.bytes + 63) / 64 * 64),
        buffer_(stride_ * (format.is_yuv() ? 2 * height + 2 : height)),
        view_(bytes().data(), width, height, stride_, format) {
    const auto any = [](auto& random) { return random(); };
    if (format.layout != px::Layout::packed) {
      palette_.fill<std::uint8_t>(any);
      buffer_.fill<std::uint8_t>(any);
      if (format.layout == px::Layout::palette) view_.palette = palette_.as<px::PaletteEntry>();
    } else {
      // Any bytes are valid with straight alpha.
      bench::Buffer straight(4 * width * height);
      straight.fill<std::uint32_t>(any);
      px::convert(view_, px::ImageView(straight.as().data(), width, height, 4 * width, px::formats::rgba8));
    }
    if (code == not_in_pixman) return;
    image_.reset(pixman_image_create_bits(code, static_cast<int>(width), static_cast<int>(height),
                                          buffer_.as<std::uint32_t>().data(), static_cast<int>(stride_)));
  }

  [[nodiscard]] const px::ImageView& view() const { return view_; }
  [[nodiscard]] std::span<std::uint8_t> bytes() const { return buffer_.as<std::uint8_t>(); }
  /// Null if pixman lacks the format.
  [[nodiscard]] pixman_image_t* pixman() const { return image_.get(); }

 private:
  std::size_t stride_;
  bench::Buffer buffer_;
  bench::Buffer palette_{256 * sizeof(px::PaletteEntry)};
  px::ImageView view_;
  std::unique_ptr<pixman_image_t, decltype(&pixman_image_unref)> image_{nullptr, pixman_image_unref};
};

}  // namespace interfaces
