#include "tests/pixel/picture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace loopsmith::test {
namespace {

using px::Alpha;

// clang-format off
constexpr NamedFormat all_formats[] = {
    {"rgba8", formats::rgba8}, {"bgra8", formats::bgra8}, {"argb8", formats::argb8}, {"abgr8", formats::abgr8},
    {"rgba8_premul", formats::rgba8_premul}, {"bgra8_premul", formats::bgra8_premul},
    {"argb8_premul", formats::argb8_premul}, {"abgr8_premul", formats::abgr8_premul},
    {"rgbx8", formats::rgbx8}, {"bgrx8", formats::bgrx8}, {"xrgb8", formats::xrgb8}, {"xbgr8", formats::xbgr8},
    {"rgb8", formats::rgb8}, {"bgr8", formats::bgr8}, {"rgb565", formats::rgb565},
    {"argb1555", formats::argb1555}, {"argb4444", formats::argb4444},
    {"argb2101010", formats::argb2101010}, {"abgr2101010", formats::abgr2101010},
    {"a8", formats::a8}, {"grey8", formats::grey8}, {"grey_alpha8", formats::grey_alpha8},
    {"grey16", formats::grey16}, {"rgb16", formats::rgb16},
    {"rgba16", formats::rgba16}, {"rgba16_premul", formats::rgba16_premul},
    {"rgba_f16", formats::rgba_f16}, {"rgba_f16_premul", formats::rgba_f16_premul},
    {"rgba_f32", formats::rgba_f32}, {"rgba_f32_premul", formats::rgba_f32_premul},
    {"argb4444_premul", formats::argb4444.with(Alpha::premultiplied)},
    {"rgb332", {1, {5, 3}, {2, 3}, {0, 2}}},
    {"xrgb6666", {3, {12, 6}, {6, 6}, {0, 6}}},
    {"rgb12_in_64", {8, {4, 12}, {20, 12}, {47, 12}}},
    {"bgr_f32", {12, {64, 32}, {32, 32}, {0, 32}, {}, Alpha::opaque, px::Number::floating}},
    {"i420", formats::i420}, {"nv12", formats::nv12},
    {"yuy2", formats::yuy2}, {"p010", formats::p010}, {"palette8", formats::palette8},
};
// clang-format on

/// Shorter than the indices reach.
const std::vector<px::PaletteEntry>& palette() {
  static const std::vector<px::PaletteEntry> entries = [] {
    Random random(1);
    std::vector<px::PaletteEntry> all(250);
    for (px::PaletteEntry& entry : all)
      entry = std::bit_cast<px::PaletteEntry>(static_cast<std::uint32_t>(random.bits()));
    return all;
  }();
  return entries;
}

int stride_of(int width, const px::Format& format) {
  return (format.is_yuv() && format.blue.plane == 0 ? width + width % 2 : width) * format.bytes;
}

std::size_t size_of(int width, int height, const px::Format& format) {
  const bool planar = format.is_yuv() && format.blue.plane != 0;
  return stride_of(width, format) * height +
         (planar ? (width + width % 2) * format.bytes * ((height + 1) / 2) : 0);
}

/// Stores a number from 0 to 1, rounded down.
void store(std::uint8_t* pixel, const px::Format& format, px::Field field, double value) {
  auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (format.number == px::Number::normalized) {
    bits = static_cast<std::uint32_t>(value * ((1 << field.bits) - 1));
  } else if (field.bits == 16) {
    bits = value < 0x1p-14 ? 0 : (bits >> 13U) - (112U << 10U);
  }
  for (int i = 0; i < field.bits; ++i) {
    const int at = field.offset + i;
    pixel[at / 8] = static_cast<std::uint8_t>((pixel[at / 8] & ~(1U << at % 8)) | (bits >> i & 1U) << at % 8);
  }
}

}  // namespace

std::span<const NamedFormat> source_formats() { return all_formats; }
std::span<const NamedFormat> destination_formats() {
  return source_formats().first(std::size(all_formats) - 3);
}
std::span<const NamedFormat> packed_formats() { return source_formats().first(std::size(all_formats) - 5); }

std::vector<px::Blend> all_blends() {
  std::vector<px::Blend> blends(px::blend_count);
  for (int i = 0; i < px::blend_count; ++i) blends[i] = static_cast<px::Blend>(i);
  return blends;
}

bool is_exact(px::Blend blend) {
  using enum px::Blend;
  return blend <= lighten || blend == hard_light || blend == difference || blend == exclusion;
}

Picture::Picture(int width, int height, const px::Format& format)
    : Picture(width, height, format, std::vector<std::uint8_t>(size_of(width, height, format))) {}

Picture::Picture(int width, int height, const px::Format& format, std::vector<std::uint8_t> content)
    : bytes(std::move(content)), width_(width), height_(height), format_(format) {
  EXPECT_EQ(bytes.size(), size_of(width, height, format));
}

Picture Picture::random(int width, int height, const px::Format& format, std::uint64_t seed) {
  Picture picture(width, height, format);
  Random random(seed);
  for (std::uint8_t& byte : picture.bytes) byte = static_cast<std::uint8_t>(random.bits());
  if (format.layout != px::Layout::packed) return picture;
  const auto channel = [&] { return std::clamp(random.real(-0.1, 1.1), 0.0, 1.0); };
  for (std::size_t at = 0; at < picture.bytes.size(); at += format.bytes) {
    const double alpha = channel();
    store(&picture.bytes[at], format, format.alpha, alpha);
    for (const px::Field field : {format.red, format.green, format.blue}) {
      store(&picture.bytes[at], format, field,
            channel() * (format.alpha_mode == Alpha::premultiplied ? alpha : 1));
    }
  }
  return picture;
}

px::ImageView Picture::view_of(void* data) const {
  px::ImageView view{data, width_, height_, stride_of(width_, format_), format_};
  view.palette = palette();
  return view;
}

Picture Picture::with(const px::Source& source, const px::Style& style) const {
  Picture result = *this;
  px::composite(result.view(), source, style);
  return result;
}

testing::AssertionResult matches(const px::ConstImageView& actual, const Expected& expected, int steps) {
  const bool floating = actual.format.number == px::Number::floating;
  // Half a step, and a little for the ties that floats break the other way.
  const double bound =
      floating ? (steps + 1) * 0x1p-10 : steps + (actual.format.red.bits > 8 ? 0.52 : 0.5005);
  for (int y = 0; y < actual.height; ++y) {
    for (int x = 0; x < actual.width; ++x) {
      const Real color = expected(x, y);
      const Real wanted = fields_for(actual.format, color);
      const Real got = fields_at(actual, x, y);
      // Straight colour means nothing without alpha.
      const bool invisible = actual.format.alpha_mode == Alpha::straight && color[3] < 1e-6;
      for (int c = invisible ? 3 : 0; c < 4; ++c) {
        if (std::abs(got[c] - wanted[c]) <= bound) continue;
        return testing::AssertionFailure()
               << "channel " << c << " at (" << x << ", " << y << ") is " << got[c] << ", not " << wanted[c];
      }
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult draws(const Picture& canvas, const px::Source& source, const Expected& colors,
                               const px::Style& style, int steps) {
  const px::ConstImageView backdrop = style.backdrop.value_or(canvas.view());
  const bool clamps = canvas.view().format.number == px::Number::normalized;
  return matches(
      canvas.with(source, style).view(),
      [&](int x, int y) { return compose(colors(x, y), color_at(backdrop, x, y), style, x, y, clamps); },
      steps);
}

testing::AssertionResult draws(const Picture& canvas, const Picture& source, const px::Style& style,
                               int steps) {
  const px::ConstImageView view = source.view();
  const bool clamped = canvas.view().format.number == px::Number::normalized;
  return draws(canvas, view, [&](int x, int y) { return color_at(view, x, y, clamped); }, style, steps);
}

}  // namespace loopsmith::test
