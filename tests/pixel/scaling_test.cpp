// Scaled draws take several passes. However they are split up, their pixels must be the same.
#include <tuple>

#include <loopsmith/specializer.hpp>

#include "tests/pixel/picture.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

using px::Edge;
using px::Transform;

constexpr int width = 401;  // Large enough that every filter takes passes.
constexpr int height = 47;

void expect_same_as_spans(const px::Transformed& source, const px::Format& format, const px::Style& style) {
  const Picture canvas = Picture::random(width, height, format, 3);
  Picture by_spans = canvas;
  const px::Pipeline pipeline(by_spans.view(), source, style);
  for (int y = 0; y < height; ++y) pipeline.run_span(0, y, width);
  EXPECT_NE(by_spans.bytes, canvas.bytes);
  EXPECT_EQ(canvas.with(source, style).bytes, by_spans.bytes);
}

LOOPSMITH_TIER_SUITE(Scaling);

TEST_P(Scaling, EveryScaleEdgeAndSizeGivesThePixelsOfSpans) {
  Random random(5);
  for (int round = 0; round < 20; ++round) {
    const Picture image = Picture::random(random.one_of({1, 2, 37, 400}), random.one_of({1, 2, 3, 31, 70}),
                                          formats::rgba8_premul, 1);
    const auto scale = [&] {
      return random.one_of({0.23, 0.8, 1.0, 1.37, 2.0, 9.5, 1e4}) * random.one_of({1, 1, -1});
    };
    const px::Point scales{scale(), scale()};
    const Transform transform = Transform::translate(150 + random.below(8) / 8.0, 23.5) *
                                Transform::scale(scales.x, scales.y) *
                                Transform::translate(-0.5 * image.view().width, -0.5 * image.view().height);
    SCOPED_TRACE(round);
    expect_same_as_spans({image.view(), transform, static_cast<px::Filter>(random.between(1, 6)),
                          random.one_of({Edge::pad, Edge::transparent})},
                         formats::bgra8_premul, {.options = options()});
  }
}

TEST_P(Scaling, OtherFormatsAndStylesDoToo) {
  const Picture mask = Picture::random(width - 9, height, formats::a8, 4);
  for (const px::Format& format : {formats::rgb8, formats::rgb565, formats::bgra8, formats::nv12}) {
    const Picture image = Picture::random(222, 36, format, 1);
    const px::Transformed source{image.view(), Transform::scale(1.4), px::Filter::bilinear, Edge::pad};
    expect_same_as_spans(source, formats::rgb8, {.options = options()});
    expect_same_as_spans(source, formats::bgra8_premul,
                         {.mask = px::Placed{mask.view(), 5, 0}, .options = options()});
  }
}

TEST(Scaled, AnAnimatedZoomSoonStopsCompiling) {
  const Picture image = Picture::random(90, 90, formats::rgba8, 1);
  Specializer specializer;
  const auto compiles_during = [&](double first, double last) {
    const std::uint64_t before = specializer.statistics().misses;
    for (int frame = 0; frame <= 40; ++frame) {
      const Transform zoom = Transform::scale(first + (last - first) * frame / 40);
      std::ignore = Picture(200, 100, formats::rgba8_premul)
                        .with(px::Transformed{image.view(), zoom, px::Filter::bicubic, Edge::pad},
                              {.specializer = &specializer});
    }
    return specializer.statistics().misses - before;
  };
  EXPECT_LE(compiles_during(1.21, 2.9), 6);
  EXPECT_EQ(compiles_during(1.3, 2.81), 0);
}

}  // namespace
}  // namespace loopsmith::test
