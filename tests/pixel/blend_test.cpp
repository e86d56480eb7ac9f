#include <loopsmith/operations.hpp>

#include "tests/pixel/picture.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;
using Bytes = std::vector<std::uint8_t>;

class EveryMode : public testing::TestWithParam<Blend> {
 protected:
  Picture source_ = Picture::random(256, 96, formats::rgba8_premul, 1);
  Picture canvas_ = Picture::random(256, 96, formats::bgra8_premul, 2);
};

INSTANTIATE_TEST_SUITE_P(Blend, EveryMode, testing::ValuesIn(all_blends()),
                         [](const auto& test) { return std::string(px::name_of(test.param)); });

TEST_P(EveryMode, FollowsTheSpecification) {
  EXPECT_TRUE(draws(canvas_, source_, {.blend = GetParam()}, is_exact(GetParam()) ? 0 : 1));
}

TEST_P(EveryMode, HoldsWhenEitherImageIsOpaque) {
  const Picture opaque = Picture::random(256, 8, formats::rgb8, 3);
  const int steps = is_exact(GetParam()) ? 0 : 1;
  EXPECT_TRUE(draws(Picture::random(256, 8, formats::bgra8_premul, 2), opaque, {.blend = GetParam()}, steps));
  EXPECT_TRUE(draws(opaque, source_, {.blend = GetParam()}, steps));
  EXPECT_TRUE(draws(opaque, Picture::random(256, 8, formats::bgrx8, 4), {.blend = GetParam()}, steps));
}

TEST_P(EveryMode, StaysWithinOneUnderOpacityAndMask) {
  const Picture mask = Picture::random(256, 96, formats::a8, 3);
  const px::Placed placed{mask.view()};
  EXPECT_TRUE(draws(canvas_, source_, {.blend = GetParam(), .opacity = 0.5F}, 1));
  EXPECT_TRUE(draws(canvas_, source_, {.blend = GetParam(), .opacity = 0.987F}, 1));
  EXPECT_TRUE(draws(canvas_, source_, {.blend = GetParam(), .mask = placed}, 1));
  EXPECT_TRUE(draws(canvas_, source_, {.blend = GetParam(), .opacity = 0.93F, .mask = placed}, 1));
}

TEST_P(EveryMode, DrawsSolidColoursThroughAMask) {
  const Picture mask = Picture::random(256, 96, formats::a8, 3);
  for (const px::Color color : {px::Color::from_bytes(250, 130, 7), px::Color::from_bytes(255, 85, 0, 153)}) {
    EXPECT_TRUE(draws(
        canvas_, color, [&](int, int) { return real_of(color); },
        {.blend = GetParam(), .mask = px::Placed{mask.view()}}, 1));
  }
}

TEST_P(EveryMode, ZeroOpacityOrCoverageChangesNoByte) {
  const Picture nothing(21, 5, formats::a8);
  for (const px::Format& format : {formats::bgra8_premul, formats::rgba8, formats::bgrx8, formats::rgb565,
                                   formats::rgba_f32, formats::nv12}) {
    const Picture canvas = Picture::random(21, 5, format, 4);
    EXPECT_EQ(canvas.with(source_.view(), {.blend = GetParam(), .opacity = 0}).bytes, canvas.bytes);
    EXPECT_EQ(canvas.with(source_.view(), {.blend = GetParam(), .mask = px::Placed{nothing.view()}}).bytes,
              canvas.bytes);
  }
}

TEST_P(EveryMode, IsFoundByItsName) { EXPECT_EQ(px::parse_blend(px::name_of(GetParam())), GetParam()); }

TEST(Blend, NamesAllowCapitalsAndHyphens) {
  EXPECT_EQ(px::parse_blend("Soft-Light"), Blend::soft_light);
  EXPECT_TRUE(refuses("multiply, screen", [] { std::ignore = px::parse_blend("burnt"); }));
}

float blend_greys(Blend mode, float backdrop, float source) {
  std::array<float, 4> pixel = {backdrop, backdrop, backdrop, 1};
  px::composite({pixel.data(), 1, 1, 16, formats::rgba_f32}, px::Color{source, source, source},
                {.blend = mode});
  return pixel[1];
}

TEST(Blend, EdgeCasesOfTheSpecification) {
  EXPECT_EQ(blend_greys(Blend::color_dodge, 0, 1), 0);
  EXPECT_EQ(blend_greys(Blend::color_burn, 1, 0), 1);
  EXPECT_EQ(blend_greys(Blend::soft_light, 0.125F, 1), 0.34375F);
  EXPECT_EQ(blend_greys(Blend::overlay, 0.75F, 0.75F), 0.875F);
}

TEST(Blend, ColourAboveAlphaSaturates) {
  const Picture canvas(1, 1, formats::rgba8_premul, {200, 200, 10, 255});
  const Picture glow(1, 1, formats::rgba8_premul, {255, 100, 20, 0});
  EXPECT_EQ(canvas.with(glow.view()).bytes, (Bytes{255, 255, 30, 255}));
  EXPECT_EQ(canvas.with(glow.view(), {.opacity = 0.5F}).bytes, (Bytes{255, 250, 20, 255}));
  EXPECT_EQ(canvas.with(glow.view(), {.blend = Blend::multiply}).bytes, (Bytes{255, 255, 11, 255}));
}

TEST(Blend, HalfAlphaOverOpaqueStaysOpaque) {
  const Picture canvas(1, 1, formats::rgba8_premul, {255, 255, 255, 255});
  const Picture source(1, 1, formats::rgba8_premul, {128, 128, 128, 128});
  EXPECT_EQ(canvas.with(source.view()).bytes, canvas.bytes);
}

TEST(Blend, StraightColourOverNothingStaysAsItIs) {
  const Picture faint(1, 1, formats::rgba8, {255, 255, 255, 52});
  EXPECT_EQ(Picture(1, 1, formats::rgba8).with(faint.view()).bytes, faint.bytes);
}

TEST(Blend, TransparentSourceKeepsStraightPixelsWhole) {
  const Picture canvas = Picture::random(64, 8, formats::rgba8, 5);
  EXPECT_EQ(canvas.with(Picture(64, 8, formats::rgba8).view()).bytes, canvas.bytes);
}

TEST(Blend, ACallersFunctionTakesThePlaceOfB) {
  const Picture source = Picture::random(64, 16, formats::rgba8_premul, 1);
  const Picture canvas = Picture::random(64, 16, formats::bgra8_premul, 2);
  const auto same_as = [&](Blend mode, px::BlendMode function) {
    return matches(
        canvas.with(source.view(), {.blend = function, .opacity = 0.75F}).view(),
        [&](int x, int y) {
          return compose(color_at(source.view(), x, y), color_at(canvas.view(), x, y),
                         {.blend = mode, .opacity = 0.75F}, x, y);
        },
        0);
  };
  EXPECT_TRUE(same_as(Blend::multiply, [](px::Rgb b, px::Rgb s) { return b * s; }));
  EXPECT_TRUE(same_as(Blend::overlay, [](px::Rgb b, px::Rgb s) {
    return select(b <= 0.5F, 2 * b * s, 1 - 2 * (1 - b) * (1 - s));
  }));
}

}  // namespace
}  // namespace loopsmith::test
