// How pixels are stored. A format is plain data, so a program can define its own.
#pragma once

#include <array>
#include <cstdint>

namespace loopsmith::pixel {

/// Where a channel lies in a pixel, in bits from the least significant bit of the pixel's first byte.
struct Field {
  std::uint8_t offset = 0;
  std::uint8_t bits = 0;  ///< 0 if the format lacks the channel.

  friend constexpr bool operator==(Field, Field) = default;
};

enum class Alpha : std::uint8_t { opaque, straight, premultiplied };

enum class Number : std::uint8_t {
  normalized,  ///< An integer of 1 to 16 bits whose highest value stands for 1.
  floating,    ///< IEEE binary16 or binary32.
};

enum class Layout : std::uint8_t {
  packed,   ///< One plane of whole pixels, which the fields describe.
  palette,  ///< One byte that indexes ImageView::palette.
  i420,     ///< Planes of Y, U and V, the last two at half the width and height.
  nv12,     ///< A plane of Y, and one of U, V pairs at half the width and height.
  yuy2,     ///< One plane with Y, U, Y, V for every two pixels.
  p010,     ///< As nv12, with 10 bits at the top of each 16-bit word.
};

enum class YuvMatrix : std::uint8_t { bt601, bt709, bt2020 };
enum class YuvRange : std::uint8_t { limited, full };

/// A format is grey if red, green and blue are the same field. Bits in no field are padding: ignored when
/// read, and written as ones. Missing colour reads as black.
struct Format {
  std::uint8_t bytes = 0;  ///< Of a pixel in the first plane.
  Field red = {};
  Field green = {};
  Field blue = {};
  Field alpha = {};
  Alpha alpha_mode = Alpha::opaque;
  Number number = Number::normalized;
  Layout layout = Layout::packed;
  YuvMatrix matrix = YuvMatrix::bt601;  ///< Also weighs the colours that become grey.
  YuvRange range = YuvRange::limited;
  std::array<std::uint8_t, 2> unused = {};  ///< At 16 bytes, a format is copied and compared in one piece.

  [[nodiscard]] constexpr bool is_yuv() const { return layout >= Layout::i420; }
  [[nodiscard]] constexpr bool is_grey() const { return red.bits != 0 && red == green && red == blue; }

  [[nodiscard]] constexpr Format with(Alpha mode) const {
    Format changed = *this;
    changed.alpha_mode = mode;
    return changed;
  }

  [[nodiscard]] constexpr Format with(YuvMatrix weights, YuvRange levels = YuvRange::limited) const {
    Format changed = *this;
    changed.matrix = weights;
    changed.range = levels;
    return changed;
  }

  friend constexpr bool operator==(const Format&, const Format&) = default;
};

/// Names that end in one depth give the order in memory. Names with a depth for each channel describe one
/// word from its top bit down. Alpha is straight unless the name says otherwise, and `x` is padding.
namespace formats {

// clang-format off
//                                      bytes red       green     blue      alpha
inline constexpr Format rgba8          {4,  {0, 8},   {8, 8},   {16, 8},  {24, 8},  Alpha::straight};
inline constexpr Format bgra8          {4,  {16, 8},  {8, 8},   {0, 8},   {24, 8},  Alpha::straight};
inline constexpr Format argb8          {4,  {8, 8},   {16, 8},  {24, 8},  {0, 8},   Alpha::straight};
inline constexpr Format abgr8          {4,  {24, 8},  {16, 8},  {8, 8},   {0, 8},   Alpha::straight};
inline constexpr Format rgbx8          {4,  {0, 8},   {8, 8},   {16, 8}};
inline constexpr Format bgrx8          {4,  {16, 8},  {8, 8},   {0, 8}};
inline constexpr Format xrgb8          {4,  {8, 8},   {16, 8},  {24, 8}};
inline constexpr Format xbgr8          {4,  {24, 8},  {16, 8},  {8, 8}};
inline constexpr Format rgb8           {3,  {0, 8},   {8, 8},   {16, 8}};
inline constexpr Format bgr8           {3,  {16, 8},  {8, 8},   {0, 8}};
inline constexpr Format rgb565         {2,  {11, 5},  {5, 6},   {0, 5}};
inline constexpr Format argb1555       {2,  {10, 5},  {5, 5},   {0, 5},   {15, 1},  Alpha::straight};
inline constexpr Format argb4444       {2,  {8, 4},   {4, 4},   {0, 4},   {12, 4},  Alpha::straight};
inline constexpr Format argb2101010    {4,  {20, 10}, {10, 10}, {0, 10},  {30, 2},  Alpha::straight};
inline constexpr Format abgr2101010    {4,  {0, 10},  {10, 10}, {20, 10}, {30, 2},  Alpha::straight};
inline constexpr Format a8             {1,  {},       {},       {},       {0, 8},   Alpha::premultiplied};
inline constexpr Format grey8          {1,  {0, 8},   {0, 8},   {0, 8}};
inline constexpr Format grey_alpha8    {2,  {0, 8},   {0, 8},   {0, 8},   {8, 8},   Alpha::straight};
inline constexpr Format grey16         {2,  {0, 16},  {0, 16},  {0, 16}};
inline constexpr Format rgb16          {6,  {0, 16},  {16, 16}, {32, 16}};
inline constexpr Format rgba16         {8,  {0, 16},  {16, 16}, {32, 16}, {48, 16}, Alpha::straight};
inline constexpr Format rgba_f16       {8,  {0, 16},  {16, 16}, {32, 16}, {48, 16}, Alpha::straight, Number::floating};
inline constexpr Format rgba_f32       {16, {0, 32},  {32, 32}, {64, 32}, {96, 32}, Alpha::straight, Number::floating};
// clang-format on

inline constexpr Format rgba8_premul = rgba8.with(Alpha::premultiplied);
inline constexpr Format bgra8_premul = bgra8.with(Alpha::premultiplied);
inline constexpr Format argb8_premul = argb8.with(Alpha::premultiplied);
inline constexpr Format abgr8_premul = abgr8.with(Alpha::premultiplied);
inline constexpr Format rgba16_premul = rgba16.with(Alpha::premultiplied);
inline constexpr Format rgba_f16_premul = rgba_f16.with(Alpha::premultiplied);
inline constexpr Format rgba_f32_premul = rgba_f32.with(Alpha::premultiplied);

inline constexpr Format palette8{.bytes = 1, .alpha_mode = Alpha::straight, .layout = Layout::palette};

/// BT.601 with limited range; `nv12.with(YuvMatrix::bt709, YuvRange::full)` gives the others.
inline constexpr Format i420{.bytes = 1, .layout = Layout::i420};
inline constexpr Format nv12{.bytes = 1, .layout = Layout::nv12};
inline constexpr Format yuy2{.bytes = 2, .layout = Layout::yuy2};
inline constexpr Format p010{.bytes = 2, .layout = Layout::p010};

}  // namespace formats
}  // namespace loopsmith::pixel
