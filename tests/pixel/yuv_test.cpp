#include <algorithm>
#include <cmath>

#include "tests/pixel/picture.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;
using px::YuvMatrix;
using px::YuvRange;
using Bytes = std::vector<std::uint8_t>;

std::vector<px::Format> in_every_standard(std::initializer_list<px::Format> layouts) {
  std::vector<px::Format> all;
  for (const px::Format& format : layouts) {
    for (const YuvMatrix matrix : {YuvMatrix::bt601, YuvMatrix::bt709, YuvMatrix::bt2020}) {
      for (const YuvRange range : {YuvRange::limited, YuvRange::full})
        all.push_back(format.with(matrix, range));
    }
  }
  return all;
}

/// A frame of colours that RGB can show, whichever chroma sample a pixel takes.
Picture muted_frame(int width, int height, const px::Format& format) {
  Picture frame = Picture::random(width, height, format, 7);
  for (std::uint8_t& byte : frame.bytes) byte = static_cast<std::uint8_t>(98 + byte % 60);
  return frame;
}

/// Whether each luma sample is that of its pixel, and each chroma sample the mean over its pixels.
testing::AssertionResult holds(const px::ConstImageView& frame, const Expected& expected) {
  for (int y = 0; y < frame.height; ++y) {
    for (int x = 0; x < frame.width; ++x) {
      std::array<double, 3> wanted = {rgb_to_yuv(frame.format, expected(x, y))[0], 0, 0};
      for (int corner = 0; corner < 4; ++corner) {
        const auto yuv =
            rgb_to_yuv(frame.format, expected(std::min<int>((x & ~1) + corner % 2, frame.width - 1),
                                              std::min<int>((y & ~1) + corner / 2, frame.height - 1)));
        wanted[1] += yuv[1] / 4;
        wanted[2] += yuv[2] / 4;
      }
      const std::array<double, 3> got = yuv_at(frame, x, y);
      for (int c = 0; c < 3; ++c) {
        if (std::abs(got[c] - std::clamp(wanted[c], 0.0, 255.0)) <= 0.53) continue;
        return testing::AssertionFailure()
               << "YUV"[c] << " at (" << x << ", " << y << ") is " << got[c] << ", not " << wanted[c];
      }
    }
  }
  return testing::AssertionSuccess();
}

TEST(Yuv, EveryStandardDecodesWithinOne) {
  for (const px::Format& format :
       in_every_standard({formats::i420, formats::nv12, formats::yuy2, formats::p010})) {
    const Picture frame = Picture::random(131, 33, format, 1);
    EXPECT_TRUE(draws(Picture(131, 33, formats::bgra8), frame, {}, 1));
    EXPECT_TRUE(draws(Picture(131, 33, formats::rgb16), frame, {}, 0));
  }
}

TEST(Yuv, MatrixAndRangeGiveTheKnownColours) {
  const auto decoded = [](YuvMatrix matrix, YuvRange range) {
    const Picture frame(1, 1, formats::i420.with(matrix, range), {128, 100, 160});
    return Picture(1, 1, formats::rgb8).with(frame.view()).bytes;
  };
  EXPECT_EQ(decoded(YuvMatrix::bt601, YuvRange::limited), (Bytes{181, 115, 74}));
  EXPECT_EQ(decoded(YuvMatrix::bt709, YuvRange::limited), (Bytes{188, 119, 71}));
  EXPECT_EQ(decoded(YuvMatrix::bt709, YuvRange::full), (Bytes{178, 118, 76}));
}

TEST(Yuv, AnOddImageHasChromaForEveryPixel) {
  const Picture frame = Picture::random(3, 3, formats::i420, 1);
  ASSERT_EQ(frame.bytes.size(), 9 + 4 + 4);
  EXPECT_TRUE(draws(Picture(3, 3, formats::rgba8), frame, {}, 1));
}

TEST(Yuv, ASourceCanStartInsideAChromaSample) {
  for (const px::Format& format : {formats::i420, formats::nv12, formats::yuy2, formats::p010}) {
    const Picture frame = Picture::random(41, 9, format, 1);
    for (const int dx : {-3, -2, 0, 1, 2}) {
      for (const int dy : {-1, 0, 3}) {
        const auto colors = [&](int x, int y) {
          return x < dx || y < dy ? Real{} : color_at(frame.view(), x - dx, y - dy);
        };
        EXPECT_TRUE(
            draws(Picture(37, 7, formats::rgba8_premul), px::Placed{frame.view(), dx, dy}, colors, {}, 1))
            << dx << ", " << dy;
      }
    }
  }
}

TEST(Yuv, EveryStandardEncodesAtEvenAndOddSizes) {
  for (const px::Format& format : in_every_standard({formats::i420, formats::nv12})) {
    for (const auto& [width, height] : {std::pair{1, 1}, {3, 3}, {70, 4}, {69, 5}}) {
      const Picture source = Picture::random(width, height, formats::rgb8, 1);
      EXPECT_TRUE(holds(Picture::random(width, height, format, 2).with(source.view()).view(),
                        [&](int x, int y) { return color_at(source.view(), x, y); }));
    }
  }
}

TEST(Yuv, AnyFormatIsDrawnOnAFrameAtAnyOffset) {
  const Picture frame = muted_frame(39, 9, formats::nv12);
  const Picture mask = Picture::random(39, 9, formats::a8, 3);
  const px::Style style{.opacity = 0.8F, .mask = px::Placed{mask.view()}};
  for (const auto& [name, format] : source_formats()) {
    const Picture logo = Picture::random(34, 6, format, 1);
    for (const auto& [dx, dy] : {std::pair{2, 2}, {1, 1}, {8, -3}, {-1, 4}}) {
      const auto expected = [&](int x, int y) {
        const bool inside = x >= dx && x < dx + 34 && y >= dy && y < dy + 6;
        return compose(inside ? color_at(logo.view(), x - dx, y - dy, false) : Real{},
                       color_at(frame.view(), x, y), style, x, y);
      };
      EXPECT_TRUE(holds(frame.with(px::Placed{logo.view(), dx, dy}, style).view(), expected))
          << name << " at " << dx << ", " << dy;
    }
  }
}

TEST(Yuv, EveryModeBlendsOntoAFrame) {
  const Picture frame = muted_frame(19, 5, formats::i420);
  const Picture source = Picture::random(19, 5, formats::rgba8_premul, 1);
  for (const Blend mode : all_blends()) {
    EXPECT_TRUE(holds(frame.with(source.view(), {.blend = mode}).view(), [&](int x, int y) {
      return blend(mode, color_at(source.view(), x, y), color_at(frame.view(), x, y));
    })) << px::name_of(mode);
  }
}

TEST(Yuv, ATransparentLogoChangesNoSample) {
  const Picture frame = Picture::random(67, 31, formats::nv12, 1);
  EXPECT_EQ(frame.with(px::Placed{Picture(60, 20, formats::rgba8).view(), 3, 5}).bytes, frame.bytes);
}

TEST(Yuv, ChangingTheLayoutLosesNothing) {
  const Picture original = Picture::random(67, 31, formats::i420, 1);
  const Picture interleaved = Picture(67, 31, formats::nv12).with(original.view());
  EXPECT_EQ(Picture(67, 31, formats::i420).with(interleaved.view()).bytes, original.bytes);
}

TEST(Yuv, AFrameTakesOnAnotherLayoutOrStandard) {
  for (const px::Format& from : in_every_standard({formats::nv12, formats::yuy2})) {
    const Picture source = Picture::random(37, 5, from, 1);
    Picture result(37, 5, formats::i420);
    px::convert(result.view(), source.view());
    EXPECT_TRUE(
        holds(result.view(), [&](int x, int y) { return yuv_to_rgb(from, yuv_at(source.view(), x, y)); }));
  }
}

TEST(Yuv, PlanesCanLieAnywhereAndRunUpwards) {
  const Bytes luma = {10, 20, 30, 40, 50, 60, 70, 80};
  const Bytes u = {90, 200};
  const Bytes v = {160, 60};
  const px::ConstImageView frame({&luma[6], -2}, {&u[1], -1}, {v.data(), 1}, 2, 4, formats::i420);
  EXPECT_EQ(Picture(2, 4, formats::nv12).with(frame).bytes,
            (Bytes{70, 80, 50, 60, 30, 40, 10, 20, 200, 160, 90, 60}));
}

}  // namespace
}  // namespace loopsmith::test
