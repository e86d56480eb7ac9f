#include <cmath>
#include <numbers>

#include "tests/pixel/picture.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;
using px::Edge;
using px::Filter;
using px::Gradient;
using px::Transform;

constexpr std::array edges = {Edge::transparent, Edge::pad, Edge::repeat, Edge::reflect};

testing::AssertionResult samples(const px::Transformed& source, const px::Format& format, int steps,
                                 Blend mode = Blend::src) {
  return draws(
      Picture::random(45, 23, format, 9), source, [&](int x, int y) { return sample(source, x, y); },
      {.blend = mode}, steps);
}

// No pixel's centre comes within rounding of a border between source pixels.
const std::array transforms = {
    Transform::translate(7.31, 4.77) * Transform::scale(1.37),
    Transform::translate(20.113, -3.271) * Transform::rotate(0.5236),
    Transform::translate(40.17, 19.43) * Transform::scale(-0.413, -2.59),
    Transform::translate(11, -2),
};

TEST(Transformed, EveryFilterAndEdgeFollowsTheOracle) {
  for (const auto& [width, height] : {std::pair{13, 9}, {1, 4}, {2, 1}, {1, 1}}) {
    const Picture image = Picture::random(width, height, formats::rgba8_premul, 1);
    for (const Edge edge : edges) {
      for (const Transform& transform : transforms) {
        SCOPED_TRACE(testing::Message() << width << " x " << height << ", edge " << static_cast<int>(edge)
                                        << ", dx " << transform.dx);
        EXPECT_TRUE(samples({image.view(), transform, Filter::nearest, edge}, formats::bgra8_premul, 0));
        for (const Filter filter : {Filter::bilinear, Filter::bicubic, Filter::mitchell, Filter::lanczos3,
                                    Filter::area, Filter::two_by_two}) {
          // Pixels that land on pixels are not filtered.
          if (filter == Filter::mitchell && transform.xx == 1) continue;
          const px::Transformed source{image.view(), transform, filter, edge};
          EXPECT_TRUE(samples(source, formats::bgra8_premul, 1)) << px::name_of(filter);
          EXPECT_TRUE(samples(source, formats::rgba16_premul, 1)) << px::name_of(filter);
          EXPECT_TRUE(samples(source, formats::bgra8_premul, 1, Blend::src_over)) << px::name_of(filter);
        }
      }
    }
  }
}

TEST(Transformed, EveryFormatCanBeSampled) {
  for (const auto& [name, format] : source_formats()) {
    const Picture image = Picture::random(13, 9, format, 1);
    EXPECT_TRUE(
        samples({image.view(), transforms[1], Filter::nearest, Edge::transparent}, formats::rgba8_premul, 1))
        << name;
    EXPECT_TRUE(
        samples({image.view(), transforms[1], Filter::two_by_two, Edge::reflect}, formats::rgba8_premul, 1))
        << name;
    for (const Transform& transform : std::span(transforms).first(format.is_yuv() ? 0 : 3))
      EXPECT_TRUE(samples({image.view(), transform, Filter::bicubic}, formats::rgba8_premul, 1)) << name;
  }
}

TEST(Transformed, FilteringStraightAlphaLeavesNoDarkFringe) {
  const Picture image(2, 1, formats::rgba8, {255, 255, 255, 255, 0, 0, 0, 0});
  const Picture result =
      Picture(16, 1, formats::rgba8).with(px::Transformed{image.view(), Transform::scale(8, 1)});
  for (int x = 0; x < 12; ++x) {
    const Real pixel = fields_at(result.view(), x, 0);
    EXPECT_EQ(pixel[0], 255);
    EXPECT_GT(pixel[3], 0);
  }
}

TEST(Transformed, FilteringKeepsAFlatColourExact) {
  const Picture white(3, 3, formats::rgba8_premul, std::vector<std::uint8_t>(36, 255));
  const Picture result = Picture(64, 64, formats::rgba8_premul)
                             .with(px::Transformed{white.view(), transforms[1] * Transform::scale(19),
                                                   Filter::bilinear, Edge::pad});
  EXPECT_EQ(result.bytes, std::vector<std::uint8_t>(64 * 64 * 4, 255));
}

TEST(Transformed, APatternScrolledFarStaysSharp) {
  const Picture image = Picture::random(13, 9, formats::rgba8_premul, 1);
  EXPECT_TRUE(samples({image.view(), Transform::translate(3e9 + 0.25, -7e10), Filter::bilinear, Edge::repeat},
                      formats::rgba8_premul, 1));
}

TEST(Transformed, ComposesRightToLeftAndInverts) {
  const Transform both = Transform::translate(10, 0) * Transform::rotate(std::numbers::pi / 2);
  EXPECT_NEAR(both({1, 0}).x, 10, 1e-12);
  EXPECT_NEAR(both({1, 0}).y, 1, 1e-12);
  EXPECT_NEAR(both.inverse()({10, 1}).x, 1, 1e-12);
}

std::vector<px::Stop> random_stops(int count) {
  Random random(count);
  const auto channel = [&] { return static_cast<float>(random.below(256)) / 255; };
  std::vector<px::Stop> stops(count);
  for (int i = 0; i < count; ++i) {
    stops[i] = {static_cast<float>((i + random.real(0.2, 0.8)) / count),
                {channel(), channel(), channel(), count % 2 == 0 ? 1 : channel()}};
  }
  return stops;
}

testing::AssertionResult shades(const Gradient& gradient, const std::vector<px::Stop>& stops,
                                const std::function<double(double, double)>& progress) {
  const auto colors = [&](int x, int y) {
    return gradient_color(stops, gradient.edge(), progress(x + 0.5, y + 0.5));
  };
  const testing::AssertionResult bytes =
      draws(Picture(61, 19, formats::bgra8_premul), gradient, colors, {}, 1);
  return bytes ? draws(Picture::random(61, 19, formats::rgba_f32_premul, 1), gradient, colors, {}, 0) : bytes;
}

TEST(Gradient, EveryShapeTakesAnyNumberOfStops) {
  for (const int count : {1, 2, 3, 4, 6, 17, 100}) {
    SCOPED_TRACE(count);
    const std::vector<px::Stop> stops = random_stops(count);
    for (const Edge edge : edges) {
      EXPECT_TRUE(shades(Gradient::linear({10.01, 3}, {40.01, 10}, stops, edge), stops,
                         [](double x, double y) { return ((x - 10.01) * 30 + (y - 3) * 7) / 949; }));
      EXPECT_TRUE(shades(Gradient::radial({25, 8}, 17, stops, edge), stops,
                         [](double x, double y) { return std::hypot(x - 25, y - 8) / 17; }));
    }
    EXPECT_TRUE(shades(Gradient::conic({25, 8}, 1, stops), stops, [](double x, double y) {
      return (std::atan2(y - 8, x - 25) - 1) / (2 * std::numbers::pi);
    }));
  }
}

TEST(Gradient, StopsAtOnePositionMakeAHardEdge) {
  const std::vector<px::Stop> stops = {{0, {1, 1, 1}},          {0, {1, 0, 0}}, {0.5F, {0, 1, 0}},
                                       {0.5F, {0, 0, 1, 0.5F}}, {1, {}},        {1, {0, 1, 1}}};
  EXPECT_TRUE(shades(Gradient::linear({10, 0}, {50, 0}, stops), stops,
                     [](double x, double) { return (x - 10) / 40; }));
}

TEST(Gradient, ATransformMakesAnEllipse) {
  const std::vector<px::Stop> stops = random_stops(3);
  EXPECT_TRUE(shades(
      Gradient::radial({0, 0}, 10, stops).transformed(Transform::translate(30, 9) * Transform::scale(3, 1)),
      stops, [](double x, double y) { return std::hypot((x - 30) / 3, y - 9) / 10; }));
}

TEST(Gradient, BadStopsAndShapesAreRefused) {
  const auto linear = [](const std::vector<px::Stop>& stops) {
    std::ignore = Gradient::linear({0, 0}, {1, 0}, stops);
  };
  EXPECT_TRUE(refuses("at least one stop", [&] { linear({}); }));
  EXPECT_TRUE(refuses("do not decrease", [&] { linear({{0.5F}, {0.25F}}); }));
  EXPECT_TRUE(refuses("from 0 to 1", [&] { linear({{NAN}}); }));
  EXPECT_TRUE(refuses("not finite", [&] { linear({{0, {INFINITY}}}); }));
  EXPECT_TRUE(refuses("different points", [] { std::ignore = Gradient::linear({1, 1}, {1, 1}, {{}}); }));
  EXPECT_TRUE(refuses("radius", [] { std::ignore = Gradient::radial({}, 0, {{}}); }));
  EXPECT_TRUE(refuses("NaN", [] { std::ignore = Gradient::conic({NAN, 0}, 0, {{}}); }));
}

}  // namespace
}  // namespace loopsmith::test
