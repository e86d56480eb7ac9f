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

/// Red, green, blue and alpha, unless the fields of the format give another order.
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
  std::array<Plane<Void>, 2> chroma = {};      ///< Planes 1 and 2: U and V of I420; the pairs of NV12.
  Plane<Void> alpha = {};                      ///< Plane 3.
  std::span<const PaletteEntry> palette = {};  ///< An index past the end gets the last entry.

  BasicImageView() = default;

  /// The planes of a format follow one another, each with rows for as many pixels as `row_bytes` holds in
  /// the first.
  BasicImageView(Void* pixels, std::integral auto columns, std::integral auto rows,
                 std::integral auto row_bytes, const Format& pixel_format)
      : data(pixels),
        width(static_cast<std::int64_t>(columns)),
        height(static_cast<std::int64_t>(rows)),
        stride(static_cast<std::ptrdiff_t>(row_bytes)),
        format(pixel_format) {
    // Reading the member would make g++ copy it piecemeal, which stalls whoever reads it whole.
    if (pixel_format.layout >= Layout::planar) {
      const std::array<Plane<Void>, 4> all = planes_from({data, stride}, height, pixel_format);
      chroma = {all[1], all[2]};
      alpha = all[3];
    }
  }

  /// An image whose planes lie anywhere. Those that the format lacks are ignored.
  BasicImageView(const std::array<Plane<Void>, 4>& planes, std::integral auto columns,
                 std::integral auto rows, const Format& pixel_format)
      : data(planes[0].data),
        width(static_cast<std::int64_t>(columns)),
        height(static_cast<std::int64_t>(rows)),
        stride(planes[0].stride),
        format(pixel_format),
        chroma{planes[1], planes[2]},
        alpha(planes[3]) {}

  BasicImageView(Plane<Void> luma, Plane<Void> u_or_pairs, Plane<Void> v, std::integral auto columns,
                 std::integral auto rows, const Format& pixel_format)
      : BasicImageView(std::array<Plane<Void>, 4>{luma, u_or_pairs, v}, columns, rows, pixel_format) {}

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
        alpha{other.alpha.data, other.alpha.stride},
        palette(other.palette) {}

  /// Plane 0, 1, 2 or 3.
  [[nodiscard]] Plane<Void> plane(std::size_t index) const {
    return index == 0 ? Plane<Void>{data, stride} : index < 3 ? chroma[index - 1] : alpha;
  }

  /// The pixels inside `part`. Throws Error if it leaves the image or starts inside a chroma sample or
  /// another group of pixels that share their bytes.
  [[nodiscard]] BasicImageView crop(Rect part) const;

 private:
  // Static, so that a view which is made only to be passed on need never be in memory.
  [[nodiscard]] static std::array<Plane<Void>, 4> planes_from(Plane<Void> first, std::int64_t rows,
                                                              const Format& format);
};

using ImageView = BasicImageView<void>;
using ConstImageView = BasicImageView<const void>;

extern template struct BasicImageView<void>;
extern template struct BasicImageView<const void>;

/// An image without its pixels.
struct ImageShape {
  std::int64_t width = 0;
  std::int64_t height = 0;
  Format format = {};

  ImageShape() = default;
  ImageShape(std::int64_t columns, std::int64_t rows, const Format& pixel_format)
      : width(columns), height(rows), format(pixel_format) {}
  template <class Void>
  ImageShape(const BasicImageView<Void>& image) : ImageShape(image.width, image.height, image.format) {}

  friend bool operator==(const ImageShape&, const ImageShape&) = default;
};

}  // namespace loopsmith::pixel
