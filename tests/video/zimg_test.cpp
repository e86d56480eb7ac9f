// The same jobs given to zimg, on planes of floats so that it rounds nothing on the way.
#include <gtest/gtest.h>

#if HAVE_ZIMG
#include <zimg.h>

#include <stdexcept>

#include "tests/video/frame.hpp"

namespace loopsmith::test {
namespace {

using px::Filter;

/// Its planes start on a page, and widths are multiples of 32 floats, which gives zimg its alignment.
Frame aligned(int width, int height, const px::Format& format) { return {width, height, format, 1}; }

zimg_image_format describe(const px::ConstImageView& image) {
  const px::Format& format = image.format;
  zimg_image_format result;
  zimg_image_format_default(&result, ZIMG_API_VERSION);
  result.width = static_cast<unsigned>(image.width);
  result.height = static_cast<unsigned>(image.height);
  result.pixel_type = ZIMG_PIXEL_FLOAT;
  result.subsample_w = format.subsampling.x_shift;
  result.subsample_h = format.subsampling.y_shift;
  result.color_family = format.is_yuv() ? ZIMG_COLOR_YUV : ZIMG_COLOR_RGB;
  result.matrix_coefficients = format.is_yuv() ? ZIMG_MATRIX_BT470_BG : ZIMG_MATRIX_RGB;
  result.chroma_location =
      static_cast<zimg_chroma_location_e>(std::max(static_cast<int>(format.siting) - 1, 0));
  return result;
}

Frame by_zimg(const Frame& source, const px::ImageShape& shape, const zimg_graph_builder_params& settings,
              const std::function<void(zimg_image_format&, zimg_image_format&)>& adjust) {
  const auto as_floats = [](const px::Format& format) {
    if (!format.is_yuv()) return formats::rgb_f32_planar;
    return formats::planar_yuv(32, format.subsampling, px::Alpha::opaque, px::Number::floating)
        .with(format.siting);
  };
  const Frame in = aligned(static_cast<int>(source.view().width), static_cast<int>(source.view().height),
                           as_floats(source.view().format));
  const Frame out =
      aligned(static_cast<int>(shape.width), static_cast<int>(shape.height), as_floats(shape.format));
  px::convert(in.view(), source.view());
  zimg_image_format from = describe(in.view());
  zimg_image_format to = describe(out.view());
  adjust(from, to);
  zimg_image_buffer_const input{ZIMG_API_VERSION, {}};
  zimg_image_buffer output{ZIMG_API_VERSION, {}};
  for (std::size_t i = 0; i < 3; ++i) {
    input.plane[i] = {in.view().plane(i).data, in.view().plane(i).stride, ZIMG_BUFFER_MAX};
    output.plane[i] = {out.view().plane(i).data, out.view().plane(i).stride, ZIMG_BUFFER_MAX};
  }
  const std::shared_ptr<zimg_filter_graph> graph(zimg_filter_graph_build(&from, &to, &settings),
                                                 zimg_filter_graph_free);
  std::size_t size = 0;
  if (!graph || zimg_filter_graph_get_tmp_size(graph.get(), &size) != 0)
    throw std::runtime_error("zimg refuses the job");
  EXPECT_EQ(zimg_filter_graph_process(graph.get(), &input, &output, GuardedBuffer(size).bytes().data(),
                                      nullptr, nullptr, nullptr, nullptr),
            0);
  return out.converted(shape.format);
}

zimg_graph_builder_params settings_for(Filter filter) {
  zimg_graph_builder_params settings;
  zimg_graph_builder_params_default(&settings, ZIMG_API_VERSION);
  settings.resample_filter = settings.resample_filter_uv = filter == Filter::bilinear   ? ZIMG_RESIZE_BILINEAR
                                                           : filter == Filter::lanczos3 ? ZIMG_RESIZE_LANCZOS
                                                                                        : ZIMG_RESIZE_BICUBIC;
  settings.filter_param_a = settings.filter_param_a_uv = filter == Filter::lanczos3   ? 3
                                                         : filter == Filter::mitchell ? 1.0 / 3
                                                                                      : 0;
  settings.filter_param_b = settings.filter_param_b_uv = filter == Filter::mitchell ? 1.0 / 3 : 0.5;
  settings.nominal_peak_luminance = 203;
  return settings;
}

TEST(Zimg, ResizesAgreeUpToTheEdges) {
  Random random(1);
  for (const Filter filter : {Filter::bilinear, Filter::bicubic, Filter::mitchell, Filter::lanczos3}) {
    for (const px::Format& plain : {formats::i420, formats::i422_10, formats::rgb8_planar}) {
      for (const auto& [width, height] : {std::pair{64, 22}, {224, 70}}) {
        const px::Format format = plain.with(static_cast<px::Siting>(random.between(1, 6)));
        const Frame source = Frame::random(160, 48, format, 1);
        const px::Region region =
            random.percent(50) ? px::Region{0, 0, 160, 48} : px::Region{3.3, 1.7, 150.2, 40.9};
        const Frame theirs = by_zimg(source, {width, height, format}, settings_for(filter),
                                     [&](zimg_image_format& from, zimg_image_format&) {
                                       from.active_region = {region.x, region.y, region.width, region.height};
                                     });
        EXPECT_LE(
            largest_difference(source.resized(width, height, format, {filter, region}).view(), theirs.view()),
            1)
            << px::name_of(filter) << ", " << width << ", siting " << int(format.siting);
      }
    }
  }
}

TEST(Zimg, CurvesAndPrimariesAgree) {
  constexpr px::Format ten_bits = formats::planar_rgb(10);
  const Frame source = Frame::random(64, 8, ten_bits, 1);
  for (const auto& [ours, theirs] : {std::pair{px::Transfer::srgb, ZIMG_TRANSFER_IEC_61966_2_1},
                                     {px::Transfer::bt1886, ZIMG_TRANSFER_BT709}}) {
    const Frame wanted = by_zimg(source, source.view(), settings_for(Filter::bilinear),
                                 [&](zimg_image_format& from, zimg_image_format& to) {
                                   from.transfer_characteristics = theirs;
                                   from.color_primaries = ZIMG_PRIMARIES_BT709;
                                   to.transfer_characteristics = ZIMG_TRANSFER_ST2084;
                                   to.color_primaries = ZIMG_PRIMARIES_BT2020;
                                 });
    px::ConstImageView tagged = source.view();
    tagged.format.color_space = {ours, px::Primaries::bt709};
    const Frame result(64, 8, ten_bits.with(px::Transfer::pq, px::Primaries::bt2020));
    px::convert(result.view(), tagged);
    EXPECT_LE(largest_difference(result.view(), wanted.view()), 1);
  }
}

}  // namespace
}  // namespace loopsmith::test
#else
TEST(Zimg, Agrees) { GTEST_SKIP() << "zimg is not installed"; }
#endif
