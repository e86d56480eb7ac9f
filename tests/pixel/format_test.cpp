#include <cmath>
#include <limits>

#include "tests/pixel/picture.hpp"

namespace loopsmith::test {
namespace {

using px::Alpha;
using px::Blend;
using Bytes = std::vector<std::uint8_t>;

Picture converted(const Picture& source, const px::Format& format, const px::Conversion& conversion = {}) {
  Picture result(static_cast<int>(source.view().width), static_cast<int>(source.view().height), format);
  px::convert(result.view(), source.view(), conversion);
  return result;
}

TEST(Format, AnyConvertsToAny) {
  for (const auto& [from_name, from] : source_formats()) {
    const Picture source = Picture::random(37, 3, from, 1);
    for (const auto& [to_name, to] : packed_formats()) {
      // A pixel that goes by way of 8 bits is rounded twice.
      const bool twice = from.is_yuv() || to.is_grey() ||
                         (to.green.bits < 8 && (from.green.bits < 8 || from.alpha_mode == Alpha::straight)) ||
                         (from.green.bits < 8 && from.alpha_mode == Alpha::straight);
      EXPECT_TRUE(matches(
          converted(source, to).view(),
          [&](int x, int y) { return color_at(source.view(), x, y, to.number == px::Number::normalized); },
          twice ? 1 : 0))
          << from_name << " to " << to_name;
    }
  }
}

TEST(Format, EachBlendsAsSourceAndAsDestination) {
  const Picture mask = Picture::random(37, 5, formats::a8, 3);
  const Picture common = Picture::random(37, 5, formats::bgra8_premul, 2);
  for (const px::Style& style :
       {px::Style{}, px::Style{.blend = Blend::multiply}, px::Style{.blend = Blend::soft_light},
        px::Style{.blend = Blend::xor_, .opacity = 0.8F, .mask = px::Placed{mask.view()}}}) {
    for (const auto& [name, format] : source_formats()) {
      EXPECT_TRUE(draws(common, Picture::random(37, 5, format, 1), style, 1)) << "from " << name;
    }
    for (const auto& [name, format] : packed_formats()) {
      EXPECT_TRUE(draws(Picture::random(37, 5, format, 1), common, style, 1)) << "onto " << name;
    }
  }
}

TEST(Format, NamesGiveTheOrderInMemory) {
  const Picture pixel(1, 1, formats::rgba8, {255, 4, 8, 255});
  EXPECT_EQ(converted(pixel, formats::bgra8).bytes, (Bytes{8, 4, 255, 255}));
  EXPECT_EQ(converted(pixel, formats::xrgb8).bytes, (Bytes{255, 255, 4, 8}));
  EXPECT_EQ(converted(pixel, formats::bgr8).bytes, (Bytes{8, 4, 255}));
  EXPECT_EQ(converted(pixel, formats::rgb565).bytes, (Bytes{0x21, 0xF8}));
  EXPECT_EQ(converted(pixel, formats::argb4444).bytes, (Bytes{0x00, 0xFF}));
}

TEST(Format, EveryDepthExpandsToTheNearestByteAndBack) {
  for (std::uint8_t bits = 1; bits <= 8; ++bits) {
    const px::Format format{4, {0, bits}, {9, bits}, {20, bits}};
    Picture levels(1 << bits, 1, format);
    for (int i = 0; i < 1 << bits; ++i) levels.bytes[4 * i] = static_cast<std::uint8_t>(i);
    const Picture bytes = converted(levels, formats::rgb8);
    const auto expected = [&](int x, int y) { return color_at(levels.view(), x, y); };
    EXPECT_TRUE(matches(bytes.view(), expected, 0)) << int{bits};
    EXPECT_TRUE(matches(converted(bytes, format).view(), expected, 0)) << int{bits};
  }
}

TEST(Format, DeeperStraightFormatsLoseNothing) {
  const Picture original = Picture::random(256, 8, formats::rgba8, 1);
  for (const px::Format& format : {formats::abgr8, formats::rgba16, formats::rgba_f16, formats::rgba_f32}) {
    EXPECT_EQ(converted(converted(original, format), formats::rgba8).bytes, original.bytes);
  }
}

TEST(Format, FloatsKeepValuesBeyondOneAndIntegersClampThem) {
  const std::array<float, 4> bright = {4, -1, std::numeric_limits<float>::quiet_NaN(), 1};
  const px::ConstImageView view{bright.data(), 1, 1, 16, formats::rgba_f32_premul};
  EXPECT_EQ(Picture(1, 1, formats::rgba8_premul).with(view, {.blend = Blend::src}).bytes,
            (Bytes{255, 0, 0, 255}));
  EXPECT_EQ(Picture(1, 1, formats::rgb565).with(view, {.blend = Blend::src}).bytes, (Bytes{0, 0xF8}));
  const Real half = fields_at(Picture(1, 1, formats::rgba_f16_premul).with(view).view(), 0, 0);
  EXPECT_EQ(half[0], 4);
  EXPECT_EQ(half[1], -1);
}

TEST(Dither, KeepsTheMeanOfEachTile) {
  for (int level = 0; level < 256; level += 5) {
    const Picture flat(8, 8, formats::grey8, Bytes(64, level));
    const Picture dithered = converted(flat, formats::rgb565, {.dither = true});
    double sum = 0;
    for (int i = 0; i < 64; ++i) {
      const double red = fields_at(dithered.view(), i % 8, i / 8)[0];
      EXPECT_LT(std::abs(red - level * 31 / 255.0), 1);
      sum += red;
    }
    EXPECT_NEAR(sum / 64, level * 31 / 255.0, 1.0 / 127);
  }
}

TEST(Dither, LeavesExactValuesAlone) {
  const Picture original = Picture::random(64, 16, formats::rgb565, 1);
  EXPECT_EQ(converted(original, formats::rgb565, {.dither = true}).bytes, original.bytes);
}

TEST(Format, ADescriptorThatMakesNoSenseIsRefused) {
  const std::pair<px::Format, std::string_view> cases[] = {
      {{}, "no channels"},
      {{2, {0, 8}, {8, 8}}, "only some"},
      {{2, {0, 8}, {8, 8}, {16, 8}}, "outside the pixel"},
      {{2, {0, 6}, {5, 6}, {11, 5}}, "overlap"},
      {{4, {0, 20}, {0, 20}, {0, 20}}, "more than 16 bits"},
      {{5, {0, 8}, {8, 8}, {16, 8}}, "a word of"},
      {formats::rgb8.with(Alpha::straight), "alpha field"},
      {{3, {0, 8}, {8, 8}, {16, 8}, {}, Alpha::opaque, px::Number::floating}, "floats"},
      {formats::nv12.with(Alpha::straight), "no alpha"},
  };
  Bytes memory(64);
  Picture good(1, 1, formats::rgba8);
  for (const auto& [format, text] : cases) {
    const px::ImageView bad{memory.data(), 1, 1, 16, format};
    EXPECT_TRUE(refuses(text, [&] { px::convert(bad, good.view()); })) << text;
    EXPECT_TRUE(refuses(text, [&] { px::convert(good.view(), bad); })) << text;
  }
}

}  // namespace
}  // namespace loopsmith::test
