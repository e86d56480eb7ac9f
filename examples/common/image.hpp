#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <loopsmith/pixel/image.hpp>

namespace ls = loopsmith;
namespace px = loopsmith::pixel;

namespace example {

/// An image of a packed format that owns its pixels, which start as zeros.
struct Image {
  Image(int columns, int rows, const px::Format& pixel_format = px::formats::rgba8)
      : width(columns), height(rows), format(pixel_format), bytes(stride() * rows) {}

  [[nodiscard]] std::size_t stride() const { return static_cast<std::size_t>(width) * format.bytes; }
  [[nodiscard]] px::ImageView view() { return {bytes.data(), width, height, stride(), format}; }
  [[nodiscard]] px::ConstImageView view() const { return {bytes.data(), width, height, stride(), format}; }

  int width;
  int height;
  px::Format format;
  std::vector<std::uint8_t> bytes;
};

}  // namespace example
