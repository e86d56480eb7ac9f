// How pixels are stored. A format is plain data, so a program can define its own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <loopsmith/export.h>

namespace loopsmith::pixel {

/// Where the samples of a channel lie. Bits count up from the least significant of a row's first word.
struct Field {
  std::uint8_t offset = 0;  ///< Of the first sample, in bits.
  std::uint8_t bits = 0;    ///< 0 if the format lacks the channel.
  std::uint8_t plane = 0;   ///< 0 to 3.
  /// Bits from one sample to the next; 0 stands for Format::bytes. Luma passes over the places of chroma.
  std::uint8_t step = 0;

  friend constexpr bool operator==(Field, Field) = default;
};

enum class Alpha : std::uint8_t { opaque, straight, premultiplied };

enum class Number : std::uint8_t {
  normalized,  ///< An integer of 1 to 16 or of 32 bits whose highest value stands for 1.
  floating,    ///< IEEE binary16 or binary32. Chroma runs from -1/2 to 1/2, whatever the range.
  fixed,       ///< A signed word that holds 64 times the 8-bit value, which leaves room for overshoot.
};

enum class Layout : std::uint8_t {
  packed,   ///< RGB or grey in one plane of whole pixels. The fields have no plane or step.
  palette,  ///< One byte that indexes ImageView::palette. Fields, if given, describe an entry.
  planar,   ///< RGB or grey whose fields each have a plane and a step.
  yuv,      ///< Likewise, with luma in `green`, U (Cb) in `blue` and V (Cr) in `red`.
};

enum class YuvMatrix : std::uint8_t { bt601, bt709, bt2020, fcc, smpte240 };
enum class YuvRange : std::uint8_t { limited, full };

/// Where a chroma sample lies among the pixels that share it. MPEG-2 and its successors use `left`, JPEG
/// `centre` and BT.2020 `top_left`. Unstated chroma is repeated and averaged at 1:1, and centred otherwise.
enum class Siting : std::uint8_t { unstated, left, centre, top_left, top, bottom_left, bottom };

/// `bt1886` is the power 2.4 with which BT.601, BT.709 and BT.2020 video is shown. In `linear`, 1 is the
/// white of SDR, which is 203 cd/m^2 in `pq` and `hlg`.
enum class Transfer : std::uint8_t { unstated, linear, srgb, bt1886, gamma22, gamma28, pq, hlg };

/// sRGB has those of `bt709`.
enum class Primaries : std::uint8_t { unstated, bt601_525, bt601_625, bt709, bt2020, display_p3, dci_p3 };

/// Each member is converted only if both source and destination state it.
struct ColorSpace {
  Transfer transfer = Transfer::unstated;
  Primaries primaries = Primaries::unstated;

  friend constexpr bool operator==(ColorSpace, ColorSpace) = default;
};

/// A chroma sample stands for 2^x_shift by 2^y_shift pixels. Each is 0, 1 or 2.
struct Subsampling {
  std::uint8_t x_shift = 0;
  std::uint8_t y_shift = 0;

  friend constexpr bool operator==(Subsampling, Subsampling) = default;
};

/// Of a packed pixel of bit fields, or else of the narrowest words that hold each sample whole. With several
/// pixels in a byte, `big` has the first one at the top.
enum class ByteOrder : std::uint8_t { little, big };

/// A format is grey if red, green and blue are the same field. Bits in no field are padding: ignored when
/// read, and written as ones in Layout::packed and as zeros elsewhere. Missing colour reads as black.
struct Format {
  std::uint8_t bytes = 0;  ///< Of a pixel in the first plane; 0 if that is not a whole number.
  Field red = {};
  Field green = {};
  Field blue = {};
  Field alpha = {};
  Alpha alpha_mode = Alpha::opaque;
  Number number = Number::normalized;
  Layout layout = Layout::packed;
  YuvMatrix matrix = YuvMatrix::bt601;  ///< Also weighs the colours that become grey.
  YuvRange range = YuvRange::limited;   ///< Of YUV. RGB and grey are always full.
  ColorSpace color_space = {};
  Subsampling subsampling = {};
  Siting siting = Siting::unstated;
  ByteOrder byte_order = ByteOrder::little;
  /// If not 0, only this many low bits of each 32-bit word are counted in offsets and steps, as in v210.
  std::uint8_t bits_per_word = 0;
  bool inverted = false;                    ///< The samples are stored with all their bits flipped.
  std::array<std::uint8_t, 2> unused = {};  ///< At 32 bytes, a format is copied and compared in one piece.

  [[nodiscard]] constexpr bool is_yuv() const { return layout == Layout::yuv; }
  [[nodiscard]] constexpr bool is_grey() const { return red.bits != 0 && red == green && red == blue; }
  [[nodiscard]] constexpr bool is_subsampled() const { return subsampling != Subsampling{}; }

 private:
  // Before its callers, since clang cannot evaluate a template that it has not yet seen defined.
  template <class T>
  [[nodiscard]] constexpr Format changed(T Format::* member, T value) const {
    Format copy = *this;
    copy.*member = value;
    return copy;
  }

 public:
  [[nodiscard]] constexpr Format with(Alpha mode) const { return changed(&Format::alpha_mode, mode); }
  [[nodiscard]] constexpr Format with(Siting place) const { return changed(&Format::siting, place); }
  [[nodiscard]] constexpr Format with(ByteOrder order) const { return changed(&Format::byte_order, order); }
  [[nodiscard]] constexpr Format with(ColorSpace space) const { return changed(&Format::color_space, space); }
  [[nodiscard]] constexpr Format with(Transfer curve, Primaries colors = Primaries::unstated) const {
    return with(ColorSpace{curve, colors});
  }
  [[nodiscard]] constexpr Format with(YuvMatrix weights, YuvRange levels = YuvRange::limited) const {
    return changed(&Format::matrix, weights).changed(&Format::range, levels);
  }

  friend constexpr bool operator==(const Format&, const Format&) = default;
};

struct PlaneSize {
  std::int64_t row_bytes = 0;
  std::int64_t rows = 0;

  friend constexpr bool operator==(PlaneSize, PlaneSize) = default;
};

/// The least that each plane of such an image takes; zeros for planes that the format lacks. Throws Error for
/// a descriptor that makes no sense or an impossible size.
[[nodiscard]] LOOPSMITH_API std::array<PlaneSize, 4> plane_sizes(const Format& format, std::int64_t width,
                                                                 std::int64_t height);

struct NamedFormat {
  std::string_view name;
  Format format;
};

/// Every constant in `formats`.
[[nodiscard]] LOOPSMITH_API std::span<const NamedFormat> named_formats();

/// The constant in `formats` with this name. Throws Error, listing the names, if there is none.
[[nodiscard]] LOOPSMITH_API Format parse_format(std::string_view name);

/// Names that end in one depth give the order in memory. Names with a depth for each channel describe one
/// word from its top bit down. Alpha is straight unless the name says otherwise, and `x` is padding.
namespace formats {

// clang-format off
//                                                      bytes red       green     blue      alpha
LOOPSMITH_LOCAL inline constexpr Format rgba8          {4,  {0, 8},   {8, 8},   {16, 8},  {24, 8},  Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format bgra8          {4,  {16, 8},  {8, 8},   {0, 8},   {24, 8},  Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format argb8          {4,  {8, 8},   {16, 8},  {24, 8},  {0, 8},   Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format abgr8          {4,  {24, 8},  {16, 8},  {8, 8},   {0, 8},   Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format rgbx8          {4,  {0, 8},   {8, 8},   {16, 8}};
LOOPSMITH_LOCAL inline constexpr Format bgrx8          {4,  {16, 8},  {8, 8},   {0, 8}};
LOOPSMITH_LOCAL inline constexpr Format xrgb8          {4,  {8, 8},   {16, 8},  {24, 8}};
LOOPSMITH_LOCAL inline constexpr Format xbgr8          {4,  {24, 8},  {16, 8},  {8, 8}};
LOOPSMITH_LOCAL inline constexpr Format rgb8           {3,  {0, 8},   {8, 8},   {16, 8}};
LOOPSMITH_LOCAL inline constexpr Format bgr8           {3,  {16, 8},  {8, 8},   {0, 8}};
LOOPSMITH_LOCAL inline constexpr Format rgb565         {2,  {11, 5},  {5, 6},   {0, 5}};
LOOPSMITH_LOCAL inline constexpr Format argb1555       {2,  {10, 5},  {5, 5},   {0, 5},   {15, 1},  Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format argb4444       {2,  {8, 4},   {4, 4},   {0, 4},   {12, 4},  Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format argb2101010    {4,  {20, 10}, {10, 10}, {0, 10},  {30, 2},  Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format abgr2101010    {4,  {0, 10},  {10, 10}, {20, 10}, {30, 2},  Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format a8             {1,  {},       {},       {},       {0, 8},   Alpha::premultiplied};
LOOPSMITH_LOCAL inline constexpr Format grey8          {1,  {0, 8},   {0, 8},   {0, 8}};
LOOPSMITH_LOCAL inline constexpr Format grey_alpha8    {2,  {0, 8},   {0, 8},   {0, 8},   {8, 8},   Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format grey16         {2,  {0, 16},  {0, 16},  {0, 16}};
LOOPSMITH_LOCAL inline constexpr Format rgb16          {6,  {0, 16},  {16, 16}, {32, 16}};
LOOPSMITH_LOCAL inline constexpr Format rgba16         {8,  {0, 16},  {16, 16}, {32, 16}, {48, 16}, Alpha::straight};
LOOPSMITH_LOCAL inline constexpr Format rgba_f16       {8,  {0, 16},  {16, 16}, {32, 16}, {48, 16}, Alpha::straight, Number::floating};
LOOPSMITH_LOCAL inline constexpr Format rgba_f32       {16, {0, 32},  {32, 32}, {64, 32}, {96, 32}, Alpha::straight, Number::floating};
// clang-format on

LOOPSMITH_LOCAL inline constexpr Format rgba8_premul = rgba8.with(Alpha::premultiplied);
LOOPSMITH_LOCAL inline constexpr Format bgra8_premul = bgra8.with(Alpha::premultiplied);
LOOPSMITH_LOCAL inline constexpr Format argb8_premul = argb8.with(Alpha::premultiplied);
LOOPSMITH_LOCAL inline constexpr Format abgr8_premul = abgr8.with(Alpha::premultiplied);
LOOPSMITH_LOCAL inline constexpr Format rgba16_premul = rgba16.with(Alpha::premultiplied);
LOOPSMITH_LOCAL inline constexpr Format rgba_f16_premul = rgba_f16.with(Alpha::premultiplied);
LOOPSMITH_LOCAL inline constexpr Format rgba_f32_premul = rgba_f32.with(Alpha::premultiplied);

LOOPSMITH_LOCAL inline constexpr Format palette8{
    .bytes = 1, .alpha_mode = Alpha::straight, .layout = Layout::palette};
/// With entries in the order of `bgra8`, as FFmpeg and pixman have them.
LOOPSMITH_LOCAL inline constexpr Format palette8_bgra{
    1, bgra8.red, bgra8.green, bgra8.blue, bgra8.alpha, Alpha::straight, Number::normalized, Layout::palette};

LOOPSMITH_LOCAL inline constexpr Format grey_f32{4,  {0, 32},       {0, 32},         {0, 32},
                                                 {}, Alpha::opaque, Number::floating};
LOOPSMITH_LOCAL inline constexpr Format rgb_f32{12, {0, 32},       {32, 32},        {64, 32},
                                                {}, Alpha::opaque, Number::floating};

/// Planes of red, green, blue and perhaps alpha, with each sample at the bottom of 1, 2 or 4 bytes.
[[nodiscard]] constexpr Format planar_rgb(std::uint8_t bits, Alpha alpha = Alpha::opaque,
                                          Number number = Number::normalized) {
  return {.bytes = static_cast<std::uint8_t>(bits > 16 ? 4 : (bits + 7) / 8),
          .red = {0, bits, 0},
          .green = {0, bits, 1},
          .blue = {0, bits, 2},
          .alpha = alpha == Alpha::opaque ? Field{} : Field{0, bits, 3},
          .alpha_mode = alpha,
          .number = number,
          .layout = Layout::planar};
}

/// Likewise, planes of Y, U, V and perhaps alpha.
[[nodiscard]] constexpr Format planar_yuv(std::uint8_t bits, Subsampling subsampling,
                                          Alpha alpha = Alpha::opaque, Number number = Number::normalized) {
  Format format = planar_rgb(bits, alpha, number);
  format.green.plane = 0;
  format.blue.plane = 1;
  format.red.plane = 2;
  format.layout = Layout::yuv;
  format.subsampling = subsampling;
  return format;
}

/// A plane of Y and one of U, V pairs, with each sample at the top of 1 or 2 bytes.
[[nodiscard]] constexpr Format semi_planar_yuv(std::uint8_t bits, Subsampling subsampling) {
  Format format = planar_yuv(bits, subsampling);
  const auto spare = static_cast<std::uint8_t>(8 * format.bytes - bits);
  const auto pair = static_cast<std::uint8_t>(16 * format.bytes);
  format.green = {spare, bits};
  format.blue = {spare, bits, 1, pair};
  format.red = {static_cast<std::uint8_t>(pair - bits), bits, 1, pair};
  return format;
}

/// One plane of 4:2:2 bytes, in which the first Y, U and V are at these bits.
[[nodiscard]] constexpr Format packed_yuv(std::uint8_t y, std::uint8_t u, std::uint8_t v) {
  return {.bytes = 2,
          .red = {v, 8, 0, 32},
          .green = {y, 8},
          .blue = {u, 8, 0, 32},
          .layout = Layout::yuv,
          .subsampling = {1, 0}};
}

LOOPSMITH_LOCAL inline constexpr Format rgb8_planar = planar_rgb(8);
LOOPSMITH_LOCAL inline constexpr Format rgb16_planar = planar_rgb(16);
/// As the tensors of neural networks have them.
LOOPSMITH_LOCAL inline constexpr Format rgb_f16_planar = planar_rgb(16, Alpha::opaque, Number::floating);
LOOPSMITH_LOCAL inline constexpr Format rgb_f32_planar = planar_rgb(32, Alpha::opaque, Number::floating);

/// YUV is BT.601 with limited range; `nv12.with(YuvMatrix::bt709, YuvRange::full)` gives the others.
LOOPSMITH_LOCAL inline constexpr Format i410 = planar_yuv(8, {2, 2});
LOOPSMITH_LOCAL inline constexpr Format i411 = planar_yuv(8, {2, 0});
LOOPSMITH_LOCAL inline constexpr Format i420 = planar_yuv(8, {1, 1});
LOOPSMITH_LOCAL inline constexpr Format i422 = planar_yuv(8, {1, 0});
LOOPSMITH_LOCAL inline constexpr Format i440 = planar_yuv(8, {0, 1});
LOOPSMITH_LOCAL inline constexpr Format i444 = planar_yuv(8, {0, 0});
LOOPSMITH_LOCAL inline constexpr Format i420_alpha = planar_yuv(8, {1, 1}, Alpha::straight);
LOOPSMITH_LOCAL inline constexpr Format i444_alpha = planar_yuv(8, {0, 0}, Alpha::straight);
LOOPSMITH_LOCAL inline constexpr Format i420_10 = planar_yuv(10, {1, 1});
LOOPSMITH_LOCAL inline constexpr Format i422_10 = planar_yuv(10, {1, 0});
LOOPSMITH_LOCAL inline constexpr Format i444_10 = planar_yuv(10, {0, 0});
LOOPSMITH_LOCAL inline constexpr Format i420_12 = planar_yuv(12, {1, 1});
LOOPSMITH_LOCAL inline constexpr Format i422_12 = planar_yuv(12, {1, 0});
LOOPSMITH_LOCAL inline constexpr Format i444_12 = planar_yuv(12, {0, 0});
LOOPSMITH_LOCAL inline constexpr Format i444_16 = planar_yuv(16, {0, 0});
LOOPSMITH_LOCAL inline constexpr Format nv12 = semi_planar_yuv(8, {1, 1});
LOOPSMITH_LOCAL inline constexpr Format nv16 = semi_planar_yuv(8, {1, 0});
LOOPSMITH_LOCAL inline constexpr Format nv24 = semi_planar_yuv(8, {0, 0});
LOOPSMITH_LOCAL inline constexpr Format p010 = semi_planar_yuv(10, {1, 1});
LOOPSMITH_LOCAL inline constexpr Format p016 = semi_planar_yuv(16, {1, 1});
LOOPSMITH_LOCAL inline constexpr Format p210 = semi_planar_yuv(10, {1, 0});
LOOPSMITH_LOCAL inline constexpr Format yuy2 = packed_yuv(0, 8, 24);
LOOPSMITH_LOCAL inline constexpr Format uyvy = packed_yuv(8, 0, 16);
LOOPSMITH_LOCAL inline constexpr Format nv21{.bytes = 1,
                                             .red = nv12.blue,
                                             .green = nv12.green,
                                             .blue = nv12.red,
                                             .layout = Layout::yuv,
                                             .subsampling = {1, 1}};
/// As uyvy with 10-bit samples, three to a 32-bit word: six pixels in 16 bytes.
LOOPSMITH_LOCAL inline constexpr Format v210{.red = {20, 10, 0, 40},
                                             .green = {10, 10, 0, 20},
                                             .blue = {0, 10, 0, 40},
                                             .layout = Layout::yuv,
                                             .subsampling = {1, 0},
                                             .bits_per_word = 30};

}  // namespace formats
}  // namespace loopsmith::pixel
