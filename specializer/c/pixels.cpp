// The C interface to compositing and conversion.
#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include <loopsmith/pixel.hpp>

#include "specializer/c/boundary.hpp"

using namespace loopsmith;
using namespace loopsmith::c;
using namespace loopsmith::pixel;

static_assert(twins(LS_BLEND_SRC_OVER, Blend::src_over) && twins(LS_BLEND_LUMINOSITY, Blend::luminosity));
static_assert(twins(LS_BT2020, YuvMatrix::bt2020) && twins(LS_FILTER_BILINEAR, Filter::bilinear) &&
              twins(LS_EDGE_REFLECT, Edge::reflect));

namespace {

struct NumberedFormat {
  std::int32_t number;
  std::string_view name;
  Format format;
};

constexpr auto numbered_formats = std::to_array<NumberedFormat>({
    {LS_FORMAT_RGBA8, "rgba8", formats::rgba8},
    {LS_FORMAT_BGRA8, "bgra8", formats::bgra8},
    {LS_FORMAT_ARGB8, "argb8", formats::argb8},
    {LS_FORMAT_ABGR8, "abgr8", formats::abgr8},
    {LS_FORMAT_RGBA8_PREMUL, "rgba8_premul", formats::rgba8_premul},
    {LS_FORMAT_BGRA8_PREMUL, "bgra8_premul", formats::bgra8_premul},
    {LS_FORMAT_ARGB8_PREMUL, "argb8_premul", formats::argb8_premul},
    {LS_FORMAT_ABGR8_PREMUL, "abgr8_premul", formats::abgr8_premul},
    {LS_FORMAT_RGBX8, "rgbx8", formats::rgbx8},
    {LS_FORMAT_BGRX8, "bgrx8", formats::bgrx8},
    {LS_FORMAT_XRGB8, "xrgb8", formats::xrgb8},
    {LS_FORMAT_XBGR8, "xbgr8", formats::xbgr8},
    {LS_FORMAT_RGB8, "rgb8", formats::rgb8},
    {LS_FORMAT_BGR8, "bgr8", formats::bgr8},
    {LS_FORMAT_RGB565, "rgb565", formats::rgb565},
    {LS_FORMAT_ARGB1555, "argb1555", formats::argb1555},
    {LS_FORMAT_ARGB4444, "argb4444", formats::argb4444},
    {LS_FORMAT_ARGB2101010, "argb2101010", formats::argb2101010},
    {LS_FORMAT_ABGR2101010, "abgr2101010", formats::abgr2101010},
    {LS_FORMAT_A8, "a8", formats::a8},
    {LS_FORMAT_GREY8, "grey8", formats::grey8},
    {LS_FORMAT_GREY_ALPHA8, "grey_alpha8", formats::grey_alpha8},
    {LS_FORMAT_GREY16, "grey16", formats::grey16},
    {LS_FORMAT_RGB16, "rgb16", formats::rgb16},
    {LS_FORMAT_RGBA16, "rgba16", formats::rgba16},
    {LS_FORMAT_RGBA16_PREMUL, "rgba16_premul", formats::rgba16_premul},
    {LS_FORMAT_RGBA_F16, "rgba_f16", formats::rgba_f16},
    {LS_FORMAT_RGBA_F16_PREMUL, "rgba_f16_premul", formats::rgba_f16_premul},
    {LS_FORMAT_RGBA_F32, "rgba_f32", formats::rgba_f32},
    {LS_FORMAT_RGBA_F32_PREMUL, "rgba_f32_premul", formats::rgba_f32_premul},
    {LS_FORMAT_PALETTE8, "palette8", formats::palette8},
    {LS_FORMAT_I420, "i420", formats::i420},
    {LS_FORMAT_NV12, "nv12", formats::nv12},
    {LS_FORMAT_YUY2, "yuy2", formats::yuy2},
    {LS_FORMAT_P010, "p010", formats::p010},
});

Format format_of(const ls_image& image) {
  const auto* found = std::ranges::find(numbered_formats, image.format, &NumberedFormat::number);
  if (found == numbered_formats.end()) refuse_number("format", image.format);
  const YuvMatrix matrix = enumerator(image.yuv_matrix, YuvMatrix::bt2020, "YUV matrix");
  const bool full = image.full_range && found->format.is_yuv();
  return found->format.with(matrix, full ? YuvRange::full : YuvRange::limited);
}

/// ls_image has one kind of pointer for all roles; only a destination is written through it.
ImageView view_of(const ls_image* given, std::string_view name) {
  const ls_image& image = required(given, name);
  ImageView view(const_cast<void*>(image.data), image.width, image.height, image.stride, format_of(image));
  if (image.chroma[0].data != nullptr) {
    for (const int i : {0, 1})
      view.chroma[i] = {const_cast<void*>(image.chroma[i].data), image.chroma[i].stride};
  }
  view.palette =
      items(reinterpret_cast<const PaletteEntry*>(image.palette), image.palette_entries, "the palette");
  return view;
}

Style style_of(const ls_style& given) {
  Style style{.blend = enumerator(given.blend, Blend::luminosity, "blend mode"),
              .opacity = given.opacity,
              .linear_light = given.linear_light,
              .dither = given.dither,
              .options = options_of(&given.options)};
  if (given.mask != nullptr) style.mask = Placed{view_of(given.mask, "the mask"), given.mask_x, given.mask_y};
  if (given.color_matrix != nullptr) {
    auto& rows = (style.matrix = ColorMatrix{})->rows;
    std::memcpy(rows.data(), given.color_matrix, sizeof rows);
  }
  return style;
}

Source source_of(const ConstImageView& image, const ls_style& style) {
  const double* m = style.transform;
  if (m == nullptr) return Placed{image, style.x, style.y};
  return Transformed{image,
                     Transform::translate(style.x, style.y) * Transform{m[0], m[1], m[2], m[3], m[4], m[5]},
                     enumerator(style.filter, Filter::bilinear, "filter"),
                     enumerator(style.edge, Edge::reflect, "edge mode")};
}

}  // namespace

ls_status ls_format_parse(const char* name, int32_t* format) {
  return guarded([&] {
    const std::string_view wanted = &required(name, "the name");
    const auto* found = std::ranges::find(numbered_formats, wanted, &NumberedFormat::name);
    if (found == numbered_formats.end()) {
      std::string message = "unknown format '" + std::string(wanted) + "'; the names are";
      for (const NumberedFormat& each : numbered_formats) message.append(" ").append(each.name);
      throw Error(message);
    }
    required(format, "the pointer for the result") = found->number;
  });
}

ls_status ls_blend_parse(const char* name, int32_t* blend) {
  return guarded([&] {
    required(blend, "the pointer for the result") =
        static_cast<int32_t>(parse_blend(&required(name, "the name")));
  });
}

ls_style ls_default_style() {
  ls_style style{};
  style.blend = LS_BLEND_SRC_OVER;
  style.opacity = 1;
  style.filter = LS_FILTER_BILINEAR;
  return style;
}

ls_status ls_composite(const ls_image* destination, const ls_image* source, const ls_style* style) {
  return guarded([&] {
    const ls_style given = style ? *style : ls_default_style();
    composite(view_of(destination, "the destination"), source_of(view_of(source, "the source"), given),
              style_of(given));
  });
}

ls_status ls_fill(const ls_image* destination, const float color[4], const ls_style* style) {
  return guarded([&] {
    const std::span rgba = items(color, 4, "the colour");
    composite(view_of(destination, "the destination"), Color{rgba[0], rgba[1], rgba[2], rgba[3]},
              style_of(style ? *style : ls_default_style()));
  });
}

ls_status ls_convert(const ls_image* destination, const ls_image* source, const ls_options* options) {
  return guarded([&] {
    convert(view_of(destination, "the destination"), view_of(source, "the source"),
            {.options = options_of(options)});
  });
}
