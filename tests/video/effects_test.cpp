#include <cmath>
#include <thread>

#include "tests/support/tiers.hpp"
#include "tests/video/reference.hpp"

namespace loopsmith::test {
namespace {

using px::Orientation;

const px::Pipeline::ForEach on_threads = [](std::size_t count, const auto& band) {
  std::vector<std::jthread> threads(count);
  for (std::size_t i = 0; i < count; ++i) threads[i] = std::jthread(band, i);
};

/// Convolves each channel with `weight(distance, extent)`, mirrored at the edges.
Exact convolved(const px::ConstImageView& image, std::array<double, 2> extent, double reach,
                const std::function<double(int, double)>& weight) {
  Exact exact = exact_of(image);
  for (int channel = 0; channel < 4; ++channel) {
    std::vector<double>& values = exact.channels[channel];
    for (int axis = 0; axis < 2 && !values.empty(); ++axis) {
      const auto [across, down] =
          is_chroma(image.format, channel) ? image.format.subsampling : px::Subsampling{};
      const double own = std::ldexp(extent[axis], -(axis == 0 ? across : down));
      const int size = samples_of(image, channel, axis);
      const std::size_t lines = values.size() / size;
      std::vector<double> next(values.size());
      double total = 0;
      for (int d = -static_cast<int>(reach * own); d <= reach * own; ++d) {
        const double w = own == 0 ? 1 : weight(d, own);
        total += w;
        for (int i = 0; i < size; ++i) {
          const int wrapped = ((i + d) % (2 * size) + 2 * size) % (2 * size);
          for (std::size_t line = 0; line < lines; ++line)
            next[i * lines + line] += w * values[line * size + std::min(wrapped, 2 * size - 1 - wrapped)];
        }
      }
      for (double& each : next) each /= total;
      values = std::move(next);
    }
  }
  return exact;
}

/// Noise, with a sharp edge that a wide blur leaves something of.
Frame scene(int width, int height, const px::Format& format) {
  Frame frame = Frame::random(width, height, format, 1);
  for (int i = 0; i < width / 3 * height; ++i) set_level(frame.view(), green, i / height, i % height, 0);
  return frame;
}

constexpr std::array blurred_formats = {formats::bgra8_premul, formats::rgb8,   formats::nv12,
                                        formats::v210,         formats::grey16, formats::rgb_f32_planar};

TEST(Blur, AGaussianIsWithinOneStepAtAnyWidth) {
  for (const px::Format& format : blurred_formats) {
    for (const auto& [width, height] : {std::pair{131, 45}, {1, 1}, {3, 70}}) {
      const Frame source = scene(width, height, format);
      for (const auto& [x, y] : {std::pair{0.0, 0.0},
                                 {0.3, 0.8},
                                 {2.0, 2.0},
                                 {2.7, 3.3},
                                 {8.0, 0.0},
                                 {1.0, 24.0},
                                 {300.0, 40.0}}) {
        const Frame result(width, height, format);
        px::gaussian_blur(result.view(), source.view(), x, y);
        const auto gaussian = [](int d, double sigma) { return std::exp(-0.5 * d * d / (sigma * sigma)); };
        EXPECT_TRUE(is_near(result.view(), convolved(source.view(), {x, y}, 7, gaussian), 1))
            << width << ", " << x << ", " << y << ", " << int{format.bytes};
      }
    }
  }
}

TEST(Blur, ABoxIsTheRoundedMean) {
  for (const px::Format& format : blurred_formats) {
    for (const auto& [width, height] : {std::pair{67, 150}, {1, 1}}) {
      const Frame source = scene(width, height, format);
      for (const auto& [x, y] : {std::pair{0, 0}, {1, 2}, {20, 0}, {300, 170}}) {
        const Frame result(width, height, format);
        px::box_blur(result.view(), source.view(), x, y);
        const Exact wanted = convolved(source.view(), {1.0 * x, 1.0 * y}, 1, [](int, double) { return 1; });
        EXPECT_TRUE(is_near(result.view(), wanted, 0.501)) << width << ", " << x << ", " << y;
      }
    }
  }
}

TEST(Blur, StraightAlphaLeavesNoFringeInAnyFormat) {
  const Frame dot(9, 9, formats::rgba8);
  for (const int channel : {red, alpha}) set_level(dot.view(), channel, 4, 4, 255);
  const Frame result(9, 9, formats::bgra8);
  px::gaussian_blur(result.view(), dot.view(), 1, 1);
  EXPECT_EQ(result.row(red, 4)[2], 255);
  EXPECT_EQ(result.row(alpha, 4)[4], 41);
  px::box_blur(dot.view(), dot.view(), 1, 1);
  EXPECT_EQ(dot.row(red, 3)[3], 255);
  EXPECT_EQ(dot.row(alpha, 3), (std::vector<double>{0, 0, 0, 28, 28, 28, 0, 0, 0}));
}

LOOPSMITH_TIER_SUITE(EffectTiers);

TEST_P(EffectTiers, BandsOfABlurGiveTheBitsOfTheScalarPath) {
  const Frame source = scene(options().isa == Isa::avx2 ? 1300 : 70, 420, formats::nv12);
  const auto blurred = [&](bool box, const px::Execution& execution) {
    const Frame result(static_cast<int>(source.view().width), 420, formats::i420);
    box ? px::box_blur(result.view(), source.view(), 3, 4, execution)
        : px::gaussian_blur(result.view(), source.view(), 6, 3, execution);
    return result.bytes();
  };
  for (const bool box : {false, true})
    EXPECT_TRUE(blurred(box, {options(), nullptr, on_threads}) == blurred(box, {{.isa = Isa::scalar}}));
}

testing::AssertionResult is_oriented(const px::ConstImageView& result, const px::ConstImageView& source,
                                     Orientation orientation) {
  for (int channel = 0; channel < 4; ++channel) {
    const int w = samples_of(source, channel, 0);
    const int h = samples_of(source, channel, 1);
    for (int i = 0; i < w * h && field_of(source.format, channel).bits != 0; ++i) {
      const int x = i % w;
      const int y = i / w;
      const std::array<std::array<int, 2>, 8> places = {{{x, y},
                                                         {w - 1 - x, y},
                                                         {w - 1 - x, h - 1 - y},
                                                         {x, h - 1 - y},
                                                         {y, x},
                                                         {h - 1 - y, x},
                                                         {h - 1 - y, w - 1 - x},
                                                         {y, w - 1 - x}}};
      const auto [column, row] = places[static_cast<int>(orientation)];
      if (code_at(result, channel, column, row) != code_at(source, channel, x, y))
        return testing::AssertionFailure() << "orientation " << int(orientation) << ", channel " << channel
                                           << " from (" << x << ", " << y << ")";
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult orients(const Frame& source, const px::Execution& execution) {
  const auto [width, height, format] = px::ImageShape(source.view());
  for (int i = 0; i < 8; ++i) {
    px::Format turned = format;
    if (i >= 4 && format.subsampling.x_shift != format.subsampling.y_shift)
      turned =
          formats::planar_yuv(format.green.bits, {format.subsampling.y_shift, format.subsampling.x_shift});
    const Frame result(static_cast<int>(i < 4 ? width : height), static_cast<int>(i < 4 ? height : width),
                       turned, i);
    px::orient(result.view(), source.view(), static_cast<Orientation>(i), execution);
    if (auto verdict = is_oriented(result.view(), source.view(), static_cast<Orientation>(i)); !verdict)
      return verdict;
  }
  return testing::AssertionSuccess();
}

TEST(Orient, EveryFormatOnlyHasItsSamplesMoved) {
  for (const auto& [name, format] : test_formats())
    EXPECT_TRUE(orients(Frame::random(19, 18, format, 1), {})) << name;
  EXPECT_TRUE(orients(Frame::random(5000, 2, formats::rgb8, 1), {}));
  EXPECT_TRUE(orients(Frame::random(1, 1, formats::i420, 1), {}));
}

TEST_P(EffectTiers, TurnsAndMirrorsAreExactInBands) {
  for (const px::Format& format : {formats::nv12, formats::rgba8})
    EXPECT_TRUE(
        orients(Frame::random(format.is_yuv() ? 141 : 37, 133, format, 2), {options(), nullptr, on_threads}));
}

TEST(Orient, WorksInPlaceAndIntoOtherFormats) {
  const Frame original = Frame::random(20, 20, formats::rgb8, 1);
  const Frame frame = original.converted(formats::rgb8);
  px::orient(frame.view(), frame.view(), Orientation::rotate_90);
  EXPECT_TRUE(is_oriented(frame.view(), original.view(), Orientation::rotate_90));
  const Frame other(20, 20, formats::bgrx8);
  px::orient(other.view(), original.view(), Orientation::rotate_90);
  EXPECT_EQ(largest_difference(frame.view(), other.view()), 0);
  const px::Transform turn = px::Transform::translate(20, 0) * px::Transform::rotate(std::acos(0.0));
  EXPECT_EQ(
      largest_difference(frame.view(),
                         other.with(px::Transformed{original.view(), turn, px::Filter::mitchell}).view()),
      0);
}

TEST(Effects, BadInputIsRefusedBeforeAnyPixelIsWritten) {
  const Frame source = Frame::random(4, 2, formats::grey8, 1);
  const Frame canvas(4, 2, formats::grey8);
  EXPECT_TRUE(refuses("sigma", [&] { px::gaussian_blur(canvas.view(), source.view(), NAN, 1); }));
  EXPECT_TRUE(refuses("radius", [&] { px::box_blur(canvas.view(), source.view(), 1, -1); }));
  EXPECT_TRUE(
      refuses("is 3 x 2", [&] { px::box_blur(canvas.view(), source.view().crop({0, 0, 3, 2}), 1, 1); }));
  EXPECT_TRUE(refuses("the result is 2 x 4",
                      [&] { px::orient(canvas.view(), source.view(), Orientation::rotate_90); }));
  EXPECT_TRUE(refuses("orientation", [&] { px::orient(canvas.view(), source.view(), Orientation{8}); }));
  EXPECT_EQ(canvas.bytes(), std::vector<std::uint8_t>(8));
}

}  // namespace
}  // namespace loopsmith::test
