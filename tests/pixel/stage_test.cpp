#include <loopsmith/specializer.hpp>

#include "tests/pixel/picture.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;

constexpr px::ColorMatrix sepia{{{{0.393F, 0.769F, 0.189F, 0, 0.02F},
                                  {0.349F, 0.686F, 0.168F, 0, 0},
                                  {0.272F, 0.534F, 0.131F, 0, -0.1F},
                                  {0, 0, 0, 1, 0}}}};
constexpr px::ColorMatrix scrambling{
    {{{5, -3, 0, 0.5F, -1}, {0, 0, 1, 0, 0}, {0, 1, 0, -0.25F, 0}, {0.3F, 0, 0, 0.5F, 0.1F}}}};

/// Checks a style from each kind of source onto bytes, and onto a format that shows every error.
void expect_within_one(const px::Style& style) {
  for (const px::Format& format : {formats::rgba8_premul, formats::bgra8, formats::rgb8, formats::nv12}) {
    Picture source = Picture::random(128, 32, format, 1);
    // The oracle has no colour where there is no alpha, and a stage could bring it to light.
    for (std::size_t i = 3; format == formats::bgra8 && i < source.bytes.size(); i += 4)
      source.bytes[i] |= 1U;
    EXPECT_TRUE(draws(Picture::random(128, 32, formats::bgra8_premul, 2), source, style, 1))
        << int{format.bytes};
    EXPECT_TRUE(draws(Picture::random(128, 32, formats::rgba_f32_premul, 2), source, style, 0))
        << int{format.bytes};
  }
}

TEST(Stage, TintMultipliesTheSource) {
  expect_within_one({.tint = {0.9F, 0.35F, 1}});
  expect_within_one({.blend = Blend::difference, .opacity = 0.9F, .tint = {0.9F, 0.35F, 0, 0.8F}});
}

TEST(Stage, MatrixAppliesToStraightColour) {
  expect_within_one({.matrix = sepia});
  expect_within_one({.blend = Blend::dst_over, .matrix = px::ColorMatrix::saturation(1.8F)});
  expect_within_one({.opacity = 0.7F, .matrix = scrambling});
}

TEST(Stage, CurvesMapEachChannel) {
  px::Curves curves;
  for (int i = 0; i < 256; ++i) {
    curves.red[i] = 255 - i;
    curves.green[i] = i * i / 255;
    curves.blue[i] = i / 64 * 85;
    curves.alpha[i] = 40 + i / 2;
  }
  expect_within_one({.curves = &curves});
  expect_within_one({.tint = {1, 0.5F, 1}, .matrix = sepia, .curves = &curves});
}

TEST(Stage, LinearLightBlendsWithoutTheCurve) {
  expect_within_one({.linear_light = true});
  expect_within_one({.blend = Blend::multiply, .opacity = 0.6F, .linear_light = true});
  const Picture half =
      Picture(1, 1, formats::grey8).with(px::Color{1, 1, 1}, {.opacity = 0.5F, .linear_light = true});
  EXPECT_EQ(half.bytes[0], 188);
}

TEST(Stage, LinearLightReturnsEverySixteenBitValue) {
  Picture levels(65536, 1, formats::grey16);
  for (std::size_t i = 0; i < levels.bytes.size(); ++i)
    levels.bytes[i] = static_cast<std::uint8_t>(i / 2 >> i % 2 * 8);
  EXPECT_TRUE(levels.with(px::Color{0, 0, 0, 0}, {.linear_light = true}).bytes == levels.bytes);
}

TEST(Stage, ACallersStageGetsItsArguments) {
  const Picture source = Picture::random(64, 8, formats::rgba8, 1);
  const auto swap_and_scale = [](px::Rgba color, px::Rgba gain) { return swizzle<2, 1, 0, 3>(color) * gain; };
  const Picture result = Picture(64, 8, formats::rgba8_premul)
                             .with(source.view(), {.stage = {swap_and_scale, {1, 0.5F, 0.25F, 1}}});
  EXPECT_TRUE(matches(
      result.view(),
      [&](int x, int y) {
        const Real c = color_at(source.view(), x, y);
        return Real{c[2], c[1] / 2, c[0] / 4, c[3]};
      },
      0));
}

TEST(Stage, ABackdropTakesThePlaceOfTheDestination) {
  const Picture overlay = Picture::random(67, 9, formats::rgba8_premul, 3);
  const px::Style style{.blend = Blend::dst_over, .matrix = sepia, .backdrop = overlay.view()};
  const Picture canvas = Picture::random(67, 9, formats::bgra8_premul, 2);
  EXPECT_TRUE(draws(canvas, Picture::random(67, 9, formats::nv12, 1), style, 1));
  EXPECT_TRUE(draws(canvas, canvas, {.opacity = 0, .backdrop = overlay.view()}, 0));
}

/// Draws one frame of an animation in which every per-call value changes.
Picture animation_frame(int frame, Specializer& cache, bool bake) {
  static const Picture image = Picture::random(9, 9, formats::rgba8, 1);
  const float t = 0.1F + 0.08F * static_cast<float>(frame);
  const px::Style style{.opacity = t,
                        .tint = {t, 1, 0.5F},
                        .matrix = px::ColorMatrix::saturation(t),
                        .bake = bake,
                        .specializer = &cache};
  px::Style staged = style;
  staged.stage = {[](px::Rgba color, px::Rgba gain) { return color * gain; }, {t, t, 1, 1}};
  return Picture::random(33, 9, formats::bgra8_premul, 2)
      .with(px::Color{t, 0, 1, t}, style)
      .with(px::Placed{image.view(), frame, -frame / 2}, staged)
      .with(px::Transformed{image.view(), px::Transform::rotate(t) * px::Transform::scale(1 + t)}, style)
      .with(px::Gradient::radial({t * 30, 4}, 9 + t, {{0, {t, 1, 0, t}}, {t, {0, t, 1}}}), style);
}

TEST(Values, AnimatingThemCompilesNothingNew) {
  Specializer cache;
  for (int frame = 0; frame < 10; ++frame) animation_frame(frame, cache, false);
  EXPECT_EQ(cache.statistics().misses, 4);
}

TEST(Values, BakingThemGivesTheSameBitsFromCodeOfTheirOwn) {
  Specializer baked;
  for (const int frame : {0, 5, 0}) {
    EXPECT_EQ(animation_frame(frame, baked, true).bytes,
              animation_frame(frame, Specializer::shared(), false).bytes);
  }
  EXPECT_EQ(baked.statistics().misses, 8);
}

}  // namespace
}  // namespace loopsmith::test
