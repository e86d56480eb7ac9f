// Views of FFmpeg's frames. A program that includes this header links libavutil itself.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

extern "C" {
#include <libavutil/frame.h>
#include <libavutil/pixdesc.h>
}

#include <loopsmith/error.hpp>
#include <loopsmith/pixel.hpp>

namespace loopsmith::pixel {
namespace detail::ffmpeg {

[[noreturn]] inline void refuse(std::string_view what, const char* name, int number) {
  throw Error("pixel: FFmpeg's " + std::string(what) + " " +
              (name != nullptr ? std::string(name) : std::to_string(number)) + " is not supported");
}

/// FFmpeg reads a component from this many bytes at its offset, and then shifts it.
inline int container_of(const AVComponentDescriptor& component) {
  const int top = component.shift + component.depth;
  return top <= 8 ? 1 : top <= 16 ? 2 : 4;
}

inline Field field_of(const AVPixFmtDescriptor& descriptor, const AVComponentDescriptor& component) {
  int offset = 8 * component.offset + component.shift;
  int step = 8 * component.step;
  if ((descriptor.flags & AV_PIX_FMT_FLAG_BITSTREAM) != 0) {
    // Offsets and steps are in bits: within a byte from the top down, and within a wider word from the
    // bottom.
    step = component.step;
    offset = step < 8 ? step - component.offset - component.depth : component.offset;
  } else if ((descriptor.flags & AV_PIX_FMT_FLAG_BE) != 0) {
    // Containers that start at odd bytes are parts of one 32-bit word.
    const bool wide = std::ranges::any_of(std::span(descriptor.comp, descriptor.nb_components), [](auto& c) {
      return container_of(c) == 4 || (container_of(c) == 2 && c.offset % 2 != 0);
    });
    const int lowest_byte = component.offset + std::max(container_of(component) - 1, 1);
    offset = 8 * (lowest_byte ^ (wide ? 3 : 1)) + component.shift;
  }
  const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
  return {byte(offset), byte(component.depth), byte(component.plane), byte(step)};
}

inline YuvMatrix matrix_of(AVColorSpace space) {
  switch (space) {
    case AVCOL_SPC_BT709: return YuvMatrix::bt709;
    case AVCOL_SPC_BT2020_NCL: return YuvMatrix::bt2020;
    case AVCOL_SPC_FCC: return YuvMatrix::fcc;
    case AVCOL_SPC_SMPTE240M: return YuvMatrix::smpte240;
    case AVCOL_SPC_UNSPECIFIED:
    case AVCOL_SPC_RESERVED:
    case AVCOL_SPC_RGB:  // It is 0, so on YUV it means that nobody set the tag.
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M: return YuvMatrix::bt601;
    default: refuse("colour matrix", av_color_space_name(space), space);
  }
}

inline Transfer transfer_of(AVColorTransferCharacteristic transfer) {
  switch (transfer) {
    case AVCOL_TRC_BT709:
    case AVCOL_TRC_SMPTE170M:
    case AVCOL_TRC_BT2020_10:
    case AVCOL_TRC_BT2020_12: return Transfer::bt1886;
    case AVCOL_TRC_GAMMA22: return Transfer::gamma22;
    case AVCOL_TRC_GAMMA28: return Transfer::gamma28;
    case AVCOL_TRC_LINEAR: return Transfer::linear;
    case AVCOL_TRC_IEC61966_2_1: return Transfer::srgb;
    case AVCOL_TRC_SMPTE2084: return Transfer::pq;
    case AVCOL_TRC_ARIB_STD_B67: return Transfer::hlg;
    default: return Transfer::unstated;
  }
}

inline Primaries primaries_of(AVColorPrimaries primaries) {
  switch (primaries) {
    case AVCOL_PRI_BT709: return Primaries::bt709;
    case AVCOL_PRI_BT470BG: return Primaries::bt601_625;
    case AVCOL_PRI_SMPTE170M:
    case AVCOL_PRI_SMPTE240M: return Primaries::bt601_525;
    case AVCOL_PRI_BT2020: return Primaries::bt2020;
    case AVCOL_PRI_SMPTE431: return Primaries::dci_p3;
    case AVCOL_PRI_SMPTE432: return Primaries::display_p3;
    default: return Primaries::unstated;
  }
}

inline Siting siting_of(AVChromaLocation location) {
  switch (location) {
    case AVCHROMA_LOC_LEFT: return Siting::left;
    case AVCHROMA_LOC_CENTER: return Siting::centre;
    case AVCHROMA_LOC_TOPLEFT: return Siting::top_left;
    case AVCHROMA_LOC_TOP: return Siting::top;
    case AVCHROMA_LOC_BOTTOMLEFT: return Siting::bottom_left;
    case AVCHROMA_LOC_BOTTOM: return Siting::bottom;
    default: return Siting::unstated;
  }
}

}  // namespace detail::ffmpeg

/// From FFmpeg's own descriptor. Throws Error, naming it, for a hardware, Bayer or XYZ format.
[[nodiscard]] inline Format format_of(AVPixelFormat pixel_format) {
  const AVPixFmtDescriptor* descriptor = av_pix_fmt_desc_get(pixel_format);
  if (descriptor == nullptr) detail::ffmpeg::refuse("pixel format", nullptr, pixel_format);
  const std::string_view name = descriptor->name;
  const auto has = [&](std::uint64_t flags) { return (descriptor->flags & flags) != 0; };
  if (has(AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER) || name.starts_with("xyz"))
    detail::ffmpeg::refuse("pixel format", descriptor->name, pixel_format);
  if (has(AV_PIX_FMT_FLAG_PAL)) return formats::palette8_bgra;

  const auto field = [&](int i) { return detail::ffmpeg::field_of(*descriptor, descriptor->comp[i]); };
  const int count = descriptor->nb_components;
  const bool grey = count < 3;
  const bool yuv = !grey && !has(AV_PIX_FMT_FLAG_RGB);
  Format format{
      .red = field(grey  ? 0
                   : yuv ? 2
                         : 0),
      .green = field(grey || yuv ? 0 : 1),
      .blue = field(grey  ? 0
                    : yuv ? 1
                          : 2),
      .alpha = count % 2 == 0 ? field(count - 1) : Field{},
      .alpha_mode = count % 2 == 0 ? Alpha::straight : Alpha::opaque,
      .number = has(AV_PIX_FMT_FLAG_FLOAT) ? Number::floating : Number::normalized,
      .layout = yuv ? Layout::yuv : Layout::planar,
      .range = name.starts_with("yuvj") ? YuvRange::full : YuvRange::limited,
      .subsampling = {descriptor->log2_chroma_w, descriptor->log2_chroma_h},
      .byte_order = has(AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_BITSTREAM) ? ByteOrder::big : ByteOrder::little,
      .inverted = pixel_format == AV_PIX_FMT_MONOWHITE};
  // FFmpeg lists as a component the byte of padding that some of its 32-bit formats have.
  if (count == 4 && !has(AV_PIX_FMT_FLAG_ALPHA)) {
    format.alpha = {};
    format.alpha_mode = Alpha::opaque;
  }
  // Its descriptors cannot say that this luma comes in pairs.
  if (pixel_format == AV_PIX_FMT_UYYVYY411) {
    format.green.step = 8;
    return format;
  }
  const int step = format.green.step;
  if (step % 8 != 0) return format;
  format.bytes = static_cast<std::uint8_t>(step / 8);
  for (Field* each : {&format.red, &format.green, &format.blue, &format.alpha}) {
    if (each->step == step) each->step = 0;
  }
  if (!yuv && !has(AV_PIX_FMT_FLAG_PLANAR)) format.layout = Layout::packed;
  return format;
}

/// With the frame's matrix, range, siting, transfer curve and primaries. A curve or primaries that have no
/// name here count as unstated. A matrix that has none throws Error.
[[nodiscard]] inline Format format_of(const AVFrame& frame) {
  namespace ff = detail::ffmpeg;
  Format format = format_of(static_cast<AVPixelFormat>(frame.format));
  format.color_space = {ff::transfer_of(frame.color_trc), ff::primaries_of(frame.color_primaries)};
  if (format.is_grey() && frame.color_range == AVCOL_RANGE_MPEG && format.green.bits >= 8) {
    // Grey of limited range is luma without chroma.
    format.red = format.blue = {};
    format.layout = Layout::yuv;
  }
  if (format.is_yuv() || format.is_grey()) format.matrix = ff::matrix_of(frame.colorspace);
  if (format.is_yuv() && frame.color_range == AVCOL_RANGE_JPEG) format.range = YuvRange::full;
  if (format.is_subsampled()) format.siting = ff::siting_of(frame.chroma_location);
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(60, 11, 100)
  if (format.alpha_mode == Alpha::straight && frame.alpha_mode == AVALPHA_MODE_PREMULTIPLIED)
    format.alpha_mode = Alpha::premultiplied;
#endif
  return format;
}

/// The frame's pixels. Call av_frame_make_writable before drawing on a frame whose buffers may be shared.
[[nodiscard]] inline ImageView view_of(const AVFrame& frame) {
  std::array<Plane<void>, 4> planes;
  for (std::size_t i = 0; i < planes.size(); ++i) planes[i] = {frame.data[i], frame.linesize[i]};
  ImageView view(planes, frame.width, frame.height, format_of(frame));
  if (view.format.layout == Layout::palette && frame.data[1] != nullptr)
    view.palette = {reinterpret_cast<const PaletteEntry*>(frame.data[1]), AVPALETTE_COUNT};
  return view;
}

}  // namespace loopsmith::pixel
