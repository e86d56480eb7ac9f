#include <zimg.h>

#include <optional>

#include "bench/harness/buffer.hpp"
#include "bench/video/frame.hpp"

namespace bench {
namespace {

/// zimg takes planes only.
std::optional<zimg_image_format> format_of(const Frame& frame) {
  const px::Format format = frame.view().format;
  if (format.layout == px::Layout::packed || format.red.plane == format.blue.plane ||
      format.alpha.bits != 0 || format.green.offset != 0 || format.byte_order != px::ByteOrder::little) {
    return std::nullopt;
  }
  zimg_image_format result;
  zimg_image_format_default(&result, ZIMG_API_VERSION);
  result.width = frame->width;
  result.height = frame->height;
  result.depth = format.green.bits;
  result.pixel_type = result.depth == 32 ? ZIMG_PIXEL_FLOAT
                      : result.depth > 8 ? ZIMG_PIXEL_WORD
                                         : ZIMG_PIXEL_BYTE;
  result.subsample_w = format.subsampling.x_shift;
  result.subsample_h = format.subsampling.y_shift;
  result.color_family = format.is_yuv() ? ZIMG_COLOR_YUV : ZIMG_COLOR_RGB;
  result.pixel_range = format.is_yuv() ? ZIMG_RANGE_LIMITED : ZIMG_RANGE_FULL;
  result.chroma_location = format.siting == px::Siting::left ? ZIMG_CHROMA_LEFT : ZIMG_CHROMA_CENTER;
  // Both libraries number their tags as ITU-T H.273 does.
  const AVColorSpace matrix =
      frame->colorspace == AVCOL_SPC_UNSPECIFIED ? AVCOL_SPC_BT470BG : frame->colorspace;
  result.matrix_coefficients =
      format.is_yuv() ? static_cast<zimg_matrix_coefficients_e>(matrix) : ZIMG_MATRIX_RGB;
  result.transfer_characteristics = static_cast<zimg_transfer_characteristics_e>(frame->color_trc);
  result.color_primaries = static_cast<zimg_color_primaries_e>(frame->color_primaries);
  return result;
}

template <class Planes>
Planes planes_of(const Frame& frame) {
  const px::ImageView view = frame.view();
  const px::Format& f = view.format;
  Planes planes{};
  planes.version = ZIMG_API_VERSION;
  int i = 0;
  for (const px::Field field :
       f.is_yuv() ? std::array{f.green, f.blue, f.red} : std::array{f.red, f.green, f.blue})
    planes.plane[i++] = {view.plane(field.plane).data, view.plane(field.plane).stride, ZIMG_BUFFER_MAX};
  return planes;
}

}  // namespace

Work by_zimg(const Frame& to, const Frame& from, px::Filter filter, ls::Isa isa) {
  const std::optional<zimg_image_format> in = format_of(from);
  const std::optional<zimg_image_format> out = format_of(to);
  if (!in || !out || filter == px::Filter::area) return {};
  zimg_graph_builder_params settings;
  zimg_graph_builder_params_default(&settings, ZIMG_API_VERSION);
  settings.resample_filter = settings.resample_filter_uv =
      filter == px::Filter::nearest    ? ZIMG_RESIZE_POINT
      : filter == px::Filter::bilinear ? ZIMG_RESIZE_BILINEAR
      : filter == px::Filter::lanczos3 ? ZIMG_RESIZE_LANCZOS
                                       : ZIMG_RESIZE_BICUBIC;
  settings.cpu_type = isa == ls::Isa::avx512 ? ZIMG_CPU_AUTO_64B : ZIMG_CPU_AUTO;
  settings.nominal_peak_luminance = 203;
  settings.allow_approximate_gamma = 1;
  const std::shared_ptr<zimg_filter_graph> graph(zimg_filter_graph_build(&*in, &*out, &settings),
                                                 zimg_filter_graph_free);
  std::size_t size = 0;
  if (!graph || zimg_filter_graph_get_tmp_size(graph.get(), &size) != ZIMG_ERROR_SUCCESS) return {};
  return [graph, to, from, scratch = std::make_shared<Buffer>(size),
          source = planes_of<zimg_image_buffer_const>(from), destination = planes_of<zimg_image_buffer>(to)] {
    zimg_filter_graph_process(graph.get(), &source, &destination, scratch->as().data(), nullptr, nullptr,
                              nullptr, nullptr);
  };
}

}  // namespace bench
