// The C interface to pixel formats and images.
#include "specializer/c/images.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <string>

using namespace loopsmith;
using namespace loopsmith::c;
using namespace loopsmith::pixel;

static_assert(twins(LS_SMPTE240, YuvMatrix::smpte240) && twins(LS_SITING_BOTTOM, Siting::bottom) &&
              twins(LS_TRANSFER_HLG, Transfer::hlg) && twins(LS_PRIMARIES_DCI_P3, Primaries::dci_p3));
static_assert(twins(LS_LAYOUT_YUV, Layout::yuv) && twins(LS_ALPHA_PREMULTIPLIED, Alpha::premultiplied) &&
              twins(LS_NUMBER_FIXED, Number::fixed));

namespace {

struct NumberedFormat {
  std::int32_t number;
  std::string_view name;
  Format format;
};

/// The numbers are fixed for good, so they cannot be places in the list of C++.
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
    {LS_FORMAT_PALETTE8_BGRA, "palette8_bgra", formats::palette8_bgra},
    {LS_FORMAT_GREY_F32, "grey_f32", formats::grey_f32},
    {LS_FORMAT_RGB_F32, "rgb_f32", formats::rgb_f32},
    {LS_FORMAT_RGB8_PLANAR, "rgb8_planar", formats::rgb8_planar},
    {LS_FORMAT_RGB16_PLANAR, "rgb16_planar", formats::rgb16_planar},
    {LS_FORMAT_RGB_F16_PLANAR, "rgb_f16_planar", formats::rgb_f16_planar},
    {LS_FORMAT_RGB_F32_PLANAR, "rgb_f32_planar", formats::rgb_f32_planar},
    {LS_FORMAT_I410, "i410", formats::i410},
    {LS_FORMAT_I411, "i411", formats::i411},
    {LS_FORMAT_I422, "i422", formats::i422},
    {LS_FORMAT_I440, "i440", formats::i440},
    {LS_FORMAT_I444, "i444", formats::i444},
    {LS_FORMAT_I420_ALPHA, "i420_alpha", formats::i420_alpha},
    {LS_FORMAT_I444_ALPHA, "i444_alpha", formats::i444_alpha},
    {LS_FORMAT_I420_10, "i420_10", formats::i420_10},
    {LS_FORMAT_I422_10, "i422_10", formats::i422_10},
    {LS_FORMAT_I444_10, "i444_10", formats::i444_10},
    {LS_FORMAT_I420_12, "i420_12", formats::i420_12},
    {LS_FORMAT_I422_12, "i422_12", formats::i422_12},
    {LS_FORMAT_I444_12, "i444_12", formats::i444_12},
    {LS_FORMAT_I444_16, "i444_16", formats::i444_16},
    {LS_FORMAT_NV16, "nv16", formats::nv16},
    {LS_FORMAT_NV21, "nv21", formats::nv21},
    {LS_FORMAT_NV24, "nv24", formats::nv24},
    {LS_FORMAT_P016, "p016", formats::p016},
    {LS_FORMAT_P210, "p210", formats::p210},
    {LS_FORMAT_UYVY, "uyvy", formats::uyvy},
    {LS_FORMAT_V210, "v210", formats::v210},
});
static_assert(std::ranges::all_of(numbered_formats, [](const NumberedFormat& each) {
  return &each == &numbered_formats[each.number - 1];
}));

const Format& format_numbered(std::int32_t number) {
  if (number < 1 || number > std::ssize(numbered_formats)) refuse_number("format", number);
  return numbered_formats[number - 1].format;
}

Field field_of(ls_field field) { return {field.offset, field.bits, field.plane, field.step}; }

ls_field field_of(Field field) { return {field.offset, field.bits, field.plane, field.step}; }

Format described(const ls_format_descriptor& given) {
  return {.bytes = given.bytes,
          .red = field_of(given.red),
          .green = field_of(given.green),
          .blue = field_of(given.blue),
          .alpha = field_of(given.alpha),
          .alpha_mode = enumerator(given.alpha_mode, Alpha::premultiplied, "alpha mode"),
          .number = enumerator(given.number, Number::fixed, "kind of number"),
          .layout = enumerator(given.layout, Layout::yuv, "layout"),
          .subsampling = {given.x_shift, given.y_shift},
          .byte_order = given.big_endian ? ByteOrder::big : ByteOrder::little,
          .bits_per_word = given.bits_per_word,
          .inverted = given.inverted};
}

/// ls_image has one kind of pointer for all roles; only a destination is written through it.
Plane<void> plane_of(ls_plane plane) { return {const_cast<void*>(plane.data), plane.stride}; }

/// The bands of one run, which C code calls back: no exception may pass through that.
struct Bands {
  const std::function<void(std::size_t)>& band;
  std::atomic<bool> failed = false;
  std::exception_ptr failure = {};

  static void run(void* job, std::size_t i) noexcept {
    auto& bands = *static_cast<Bands*>(job);
    try {
      bands.band(i);
    } catch (...) {
      if (!bands.failed.exchange(true)) bands.failure = std::current_exception();
    }
  }
};

}  // namespace

namespace loopsmith::c {

ColorSpace color_space_of(ls_color_space given) {
  return {enumerator(given.transfer, Transfer::hlg, "transfer curve"),
          enumerator(given.primaries, Primaries::dci_p3, "set of primaries")};
}

ToneMapping tone_mapping_of(ls_tone_mapping given) {
  ToneMapping mapping;
  if (given.clip) mapping.method = ToneMapping::Method::clip;
  if (given.peak != 0) mapping.peak = given.peak;
  return mapping;
}

Filter filter_of(std::int32_t number) {
  static_assert(twins(LS_FILTER_BILINEAR, Filter::bilinear) &&
                twins(LS_FILTER_TWO_BY_TWO, Filter::two_by_two));
  return enumerator(number, Filter::two_by_two, "filter");
}

Format format_of(const ls_image& image) {
  if (image.descriptor != nullptr && image.format != 0)
    throw Error("an image has both a format and a descriptor");
  Format format = image.descriptor != nullptr ? described(*image.descriptor) : format_numbered(image.format);
  format.matrix = enumerator(image.yuv_matrix, YuvMatrix::smpte240, "YUV matrix");
  format.color_space = color_space_of(image.color_space);
  const Siting siting = enumerator(image.siting, Siting::bottom, "siting");
  if (format.is_subsampled()) format.siting = siting;
  if (image.full_range && format.is_yuv()) format.range = YuvRange::full;
  return format;
}

ImageView view_of(const ls_image* given, std::string_view name) {
  const ls_image& image = required(given, name);
  ImageView view(const_cast<void*>(image.data), image.width, image.height, image.stride, format_of(image));
  if (image.chroma[0].data != nullptr || image.alpha.data != nullptr) {
    view.chroma = {plane_of(image.chroma[0]), plane_of(image.chroma[1])};
    view.alpha = plane_of(image.alpha);
  }
  view.palette =
      items(reinterpret_cast<const PaletteEntry*>(image.palette), image.palette_entries, "the palette");
  return view;
}

Pipeline::ForEach for_each_of(const ls_pool& pool) {
  if (pool.run == nullptr) refuse_null("the pool's function");
  return [pool](std::size_t count, const std::function<void(std::size_t)>& band) {
    Bands bands{band};
    pool.run(pool.user, count, Bands::run, &bands);
    if (bands.failure) std::rethrow_exception(bands.failure);
  };
}

}  // namespace loopsmith::c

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

ls_status ls_format_describe(int32_t format, ls_format_descriptor* descriptor) {
  return guarded([&] {
    const Format& found = format_numbered(format);
    required(descriptor, "the pointer for the result") = {
        .bytes = found.bytes,
        .red = field_of(found.red),
        .green = field_of(found.green),
        .blue = field_of(found.blue),
        .alpha = field_of(found.alpha),
        .alpha_mode = static_cast<int32_t>(found.alpha_mode),
        .number = static_cast<int32_t>(found.number),
        .layout = static_cast<int32_t>(found.layout),
        .x_shift = found.subsampling.x_shift,
        .y_shift = found.subsampling.y_shift,
        .big_endian = found.byte_order == ByteOrder::big,
        .bits_per_word = found.bits_per_word,
        .inverted = found.inverted};
  });
}

ls_status ls_image_plane_sizes(const ls_image* image, ls_plane_size sizes[4]) {
  return guarded([&] {
    const ls_image& given = required(image, "the image");
    std::ranges::transform(plane_sizes(format_of(given), given.width, given.height),
                           items(sizes, 4, "the pointer for the result").begin(),
                           [](PlaneSize size) { return ls_plane_size{size.row_bytes, size.rows}; });
  });
}
