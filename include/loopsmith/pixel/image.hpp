// Views of pixels that the caller owns.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include <loopsmith/export.h>
#include <loopsmith/pixel/format.hpp>

namespace loopsmith::pixel {

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  friend constexpr bool operator==(Rect, Rect) = default;
};

/// Red, green, blue and alpha.
using PaletteEntry = std::array<std::uint8_t, 4>;

/// The first row of a plane, and the signed distance in bytes to the next.
template <class Void>
struct Plane {
  Void* data = nullptr;
  std::ptrdiff_t stride = 0;
};

/// Nothing is checked until the view is used, and nothing needs to be aligned.
template <class Void>
struct LOOPSMITH_API BasicImageView {
  Void* data = nullptr;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::ptrdiff_t stride = 0;  ///< In bytes, and negative for rows stored bottom-up.
  Format format = {};
  std::array<Plane<Void>, 2> chroma = {};      ///< U and V of I420; the pairs of NV12 and P010.
  std::span<const PaletteEntry> palette = {};  ///< An index past the end gets the last entry.

  BasicImageView() = default;

  /// The planes of a YUV format follow one another. Their rows are `row_bytes` rounded up to whole U, V
  /// pairs, and half of that in I420.
  BasicImageView(Void* pixels, std::integral auto columns, std::integral auto rows,
                 std::integral auto row_bytes, const Format& pixel_format)
      : data(pixels),
        width(static_cast<std::int64_t>(columns)),
        height(static_cast<std::int64_t>(rows)),
        stride(static_cast<std::ptrdiff_t>(row_bytes)),
        format(pixel_format) {
    // Reading the member would make g++ copy it piecemeal, which stalls whoever reads it whole.
    if (pixel_format.is_yuv() && pixel_format.layout != Layout::yuy2) {
      chroma = chroma_after({data, stride}, height, pixel_format.layout);
    }
  }

  /// A YUV image whose planes lie anywhere.
  BasicImageView(Plane<Void> luma, Plane<Void> u_or_pairs, Plane<Void> v, std::integral auto columns,
                 std::integral auto rows, const Format& pixel_format)
      : BasicImageView(nullptr, columns, rows, luma.stride, pixel_format) {
    data = luma.data;
    chroma = {u_or_pairs, v};
  }

  template <std::same_as<void> Writable>
    requires std::is_const_v<Void>
  BasicImageView(const BasicImageView<Writable>& other)
      : data(other.data),
        width(other.width),
        height(other.height),
        stride(other.stride),
        format(other.format),
        chroma{
            {{other.chroma[0].data, other.chroma[0].stride}, {other.chroma[1].data, other.chroma[1].stride}}},
        palette(other.palette) {}

  /// The pixels inside `part`. Throws Error if it leaves the image or starts inside a chroma sample.
  [[nodiscard]] BasicImageView crop(Rect part) const;

 private:
  // Static, so that a view which is made only to be passed on need never be in memory.
  [[nodiscard]] static std::array<Plane<Void>, 2> chroma_after(Plane<Void> luma, std::int64_t rows,
                                                               Layout layout);
};

using ImageView = BasicImageView<void>;
using ConstImageView = BasicImageView<const void>;

extern template struct BasicImageView<void>;
extern template struct BasicImageView<const void>;

}  // namespace loopsmith::pixel
