// Every pixel format of the installed FFmpeg, against its own line readers and writers.
#include <gtest/gtest.h>

#if HAVE_FFMPEG
#include <loopsmith/pixel/ffmpeg.hpp>

#include "tests/video/reference.hpp"

namespace loopsmith::test {
namespace {

constexpr int width = 37;
constexpr int height = 5;

using FramePointer = std::unique_ptr<AVFrame, decltype([](AVFrame* frame) { av_frame_free(&frame); })>;

FramePointer allocate(AVPixelFormat format) {
  FramePointer frame(av_frame_alloc());
  frame->format = format;
  frame->width = width;
  frame->height = height;
  EXPECT_EQ(av_frame_get_buffer(frame.get(), 0), 0);
  Random random(format);
  for (AVBufferRef* buffer : frame->buf) {
    for (std::size_t i = 0; buffer != nullptr && i < buffer->size; ++i)
      buffer->data[i] = static_cast<std::uint8_t>(random.bits());
  }
  return frame;
}

bool is_excluded(const AVPixFmtDescriptor& descriptor) {
  return (descriptor.flags & (AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER)) != 0 ||
         std::string_view(descriptor.name).starts_with("xyz");
}

/// Whether FFmpeg finds the same bits in each sample as the descriptor of the view does.
testing::AssertionResult reads_alike(const AVFrame& frame, const AVPixFmtDescriptor& descriptor) {
  const px::ImageView view = px::view_of(frame);
  const bool grey = descriptor.nb_components < 3;
  const std::array order = grey                   ? std::array{green, alpha, red, red}
                           : view.format.is_yuv() ? std::array{green, blue, red, alpha}
                                                  : std::array{red, green, blue, alpha};
  for (int component = 0; component < descriptor.nb_components; ++component) {
    const int channel = order[component];
    if (channel == alpha && (descriptor.flags & AV_PIX_FMT_FLAG_ALPHA) == 0) continue;
    std::vector<std::uint32_t> line(samples_of(view, channel, 0));
    for (int y = 0; y < samples_of(view, channel, 1); ++y) {
      av_read_image_line2(line.data(), const_cast<const std::uint8_t**>(frame.data), frame.linesize,
                          &descriptor, 0, y, component, static_cast<int>(line.size()), 0, sizeof line[0]);
      for (int x = 0; x < std::ssize(line); ++x) {
        // The readers leave it to the caller that this one is inverted, and misplace the luma of the other.
        if (frame.format == AV_PIX_FMT_MONOWHITE) line[x] ^= 1U;
        if (frame.format == AV_PIX_FMT_UYYVYY411 && channel == green)
          line[x] = frame.data[0][y * frame.linesize[0] + x / 4 * 6 + std::array{1, 2, 4, 5}[x % 4]];
        if (line[x] == code_at(view, channel, x, y)) continue;
        return testing::AssertionFailure() << "component " << component << " at (" << x << ", " << y << ")";
      }
    }
  }
  return testing::AssertionSuccess();
}

TEST(Ffmpeg, EveryFormatConvertsBothWays) {
  int count = 0;
  const Frame colours = Frame::random(width, height, formats::rgba16, 1);
  for (const AVPixFmtDescriptor* descriptor = nullptr; (descriptor = av_pix_fmt_desc_next(descriptor));) {
    const AVPixelFormat format = av_pix_fmt_desc_get_id(descriptor);
    SCOPED_TRACE(descriptor->name);
    if (is_excluded(*descriptor)) {
      EXPECT_TRUE(refuses(descriptor->name, [&] { std::ignore = px::format_of(format); }));
      continue;
    }
    if (format == AV_PIX_FMT_PAL8) continue;
    const FramePointer frame = allocate(format);
    const px::ImageView view = px::view_of(*frame);
    const px::Resizing bilinear{px::Filter::bilinear};
    ASSERT_TRUE(reads_alike(*frame, *descriptor));
    px::convert(view, colours.view());
    EXPECT_TRUE(is_near(view, reference_resize(colours.view(), view, bilinear), 1));
    for (const px::Format& other : {formats::rgba16, formats::nv12}) {
      const Frame back(width, height, other);
      px::convert(back.view(), view);
      EXPECT_TRUE(is_near(back.view(), reference_resize(view, back.view(), bilinear), 1));
    }
    ++count;
  }
  EXPECT_GT(count, 170);
}

TEST(Ffmpeg, APaletteConvertsBothWays) {
  const FramePointer frame = allocate(AV_PIX_FMT_PAL8);
  const auto* entries = reinterpret_cast<const std::uint32_t*>(frame->data[1]);
  const Frame colours(width, height, formats::rgba8);
  px::convert(colours.view(), px::view_of(*frame));
  const std::vector<std::uint8_t> indices(frame->data[0], frame->data[0] + width);
  for (int x = 0; x < width; ++x) {
    EXPECT_EQ(code_at(colours.view(), red, x, 0), entries[indices[x]] >> 16U & 255U);
    EXPECT_EQ(code_at(colours.view(), alpha, x, 0), entries[indices[x]] >> 24U);
  }
  std::fill_n(frame->data[0], width, 0);
  px::convert(px::view_of(*frame), colours.view());
  EXPECT_EQ(std::vector(frame->data[0], frame->data[0] + width), indices);
}

TEST(Ffmpeg, TagsAreCarriedOver) {
  const FramePointer frame = allocate(AV_PIX_FMT_P010LE);
  EXPECT_EQ(px::view_of(*frame).format, formats::p010);
  frame->colorspace = AVCOL_SPC_BT2020_NCL;
  frame->color_range = AVCOL_RANGE_JPEG;
  frame->chroma_location = AVCHROMA_LOC_TOPLEFT;
  frame->color_trc = AVCOL_TRC_SMPTE2084;
  frame->color_primaries = AVCOL_PRI_BT2020;
  EXPECT_EQ(px::view_of(*frame).format, formats::p010.with(px::YuvMatrix::bt2020, px::YuvRange::full)
                                            .with(px::Siting::top_left)
                                            .with(px::Transfer::pq, px::Primaries::bt2020));
  frame->colorspace = AVCOL_SPC_ICTCP;
  EXPECT_TRUE(refuses("ictcp", [&] { std::ignore = px::view_of(*frame); }));
  EXPECT_EQ(px::format_of(AV_PIX_FMT_YUVJ420P), formats::i420.with(px::YuvMatrix::bt601, px::YuvRange::full));
  EXPECT_EQ(px::format_of(AV_PIX_FMT_BGRA), formats::bgra8);
  EXPECT_TRUE(refuses("-1", [] { std::ignore = px::format_of(AV_PIX_FMT_NONE); }));

  const FramePointer grey = allocate(AV_PIX_FMT_GRAY8);
  grey->color_range = AVCOL_RANGE_MPEG;
  grey->data[0][0] = 235;
  const Frame rgb(width, height, formats::rgb8);
  px::convert(rgb.view(), px::view_of(*grey));
  EXPECT_EQ(level_at(rgb.view(), red, 0, 0), 255);
}

}  // namespace
}  // namespace loopsmith::test
#else
TEST(Ffmpeg, Agrees) { GTEST_SKIP() << "libavutil is not installed"; }
#endif
