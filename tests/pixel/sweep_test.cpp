// Every tier against the scalar path, with each image against a guard page.
//
// LOOPSMITH_PIXEL_SWEEP=1 tries every source format, destination format and mode instead of a sample.
#include <algorithm>
#include <cstring>

#include "tests/pixel/picture.hpp"
#include "tests/support/guarded.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;

/// A picture moved up against a guard page.
px::ImageView guard(const Picture& picture, const GuardedBuffer& buffer, Edge edge) {
  std::byte* data = buffer.at(edge, picture.bytes.size()).data();
  std::memcpy(data, picture.bytes.data(), picture.bytes.size());
  return picture.view_of(data);
}

class Sweep : public TierTest {
 protected:
  testing::AssertionResult agrees(const Picture& canvas, const px::Source& source, px::Style style) {
    style.options = {.isa = Isa::scalar};
    const Picture expected = canvas.with(source, style);
    style.options = options();
    const px::ImageView actual = guard(canvas, canvas_, edge_);
    const px::Pipeline pipeline(actual, source, style);
    pipeline.run();
    if (options().isa >= Isa::avx2 && pipeline.function().isa() != options().isa) {
      return testing::AssertionFailure() << "fell back: " << pipeline.function().fallback_reason();
    }
    const auto* bytes = static_cast<const std::uint8_t*>(actual.data);
    const auto [wanted, got] = std::mismatch(expected.bytes.begin(), expected.bytes.end(), bytes);
    if (wanted == expected.bytes.end()) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "byte " << got - bytes << " is " << int{*got} << ", not " << int{*wanted};
  }

  px::ConstImageView image(int width, int height, const px::Format& format) {
    edge_ = edge_ == Edge::front ? Edge::back : Edge::front;
    return guard(Picture::random(width, height, format, random_.bits()), source_, edge_);
  }

  px::Placed mask(int width, int height) {
    return {guard(Picture::random(width, height, formats::a8, random_.bits()), mask_, edge_)};
  }

  void try_formats(const NamedFormat& from, const NamedFormat& to, Blend mode) {
    const int width = random_.between(1, 130);
    EXPECT_TRUE(agrees(Picture::random(width, 3, to.format, random_.bits()), image(width, 3, from.format),
                       {.blend = mode}))
        << from.name << " onto " << to.name << ", " << px::name_of(mode) << ", width " << width;
  }

  px::Source any_source(const px::ConstImageView& view) {
    const auto edge = static_cast<px::Edge>(random_.below(4));
    const px::Transform transform = px::Transform::rotate(random_.one_of({0.0, 0.7})) *
                                    px::Transform::scale(random_.one_of({0.3, 1.37, 1e-30}));
    std::vector<px::Stop> stops(random_.one_of({2, 3, 9, 40}));
    for (std::size_t i = 0; i < stops.size(); ++i)
      stops[i] = {static_cast<float>(i) / stops.size(), any_color()};
    switch (random_.below(8)) {
      case 0: return any_color();
      case 1: return px::Transformed{view, transform, px::Filter::nearest, edge};
      case 2: return px::Transformed{view, transform, static_cast<px::Filter>(random_.between(2, 6)), edge};
      case 3: return px::Transformed{view, transform, px::Filter::bilinear, edge};
      case 4:
        return random_.percent(50) ? px::Gradient::linear({3, 1}, {40, 9}, stops, edge)
                                   : px::Gradient::radial({9, 1}, 30, stops, edge);
      case 5: return px::Gradient::conic({20.5, 1.5}, 2, stops);
      default: return px::Placed{view, random_.between(-1, 2), random_.between(-1, 1)};
    }
  }

  px::Color any_color() {
    const auto channel = [&] { return static_cast<float>(random_.real(0, 1)); };
    return {channel(), channel(), channel(), random_.percent(50) ? 1 : channel()};
  }

  Random random_{static_cast<std::uint64_t>(GetParam().options.isa) << 32U |
                 GetParam().options.without.bits()};

 private:
  Edge edge_ = Edge::front;
  GuardedBuffer canvas_;
  GuardedBuffer source_;
  GuardedBuffer mask_;
};

INSTANTIATE_TEST_SUITE_P(On, Sweep, testing::ValuesIn(all_tiers()), testing::PrintToStringParamName());

TEST_P(Sweep, FormatsAndModesMatchTheScalarPath) {
  const bool everything = from_environment("LOOPSMITH_PIXEL_SWEEP", 0) != 0;
  const std::vector<Blend> modes = all_blends();
  for (const NamedFormat& from : source_formats()) {
    for (const NamedFormat& to : destination_formats()) {
      if (everything) {
        for (const Blend mode : modes) try_formats(from, to, mode);
      } else if (random_.percent(15)) {
        try_formats(from, to, random_.one_of(modes));
      }
    }
  }
}

TEST_P(Sweep, SourcesAndStagesMatchTheScalarPath) {
  px::Curves curves;
  std::ranges::reverse(curves.green);
  const int rounds = from_environment("LOOPSMITH_PIXEL_SWEEP", 0) != 0 ? 3000 : 150;
  for (int round = 0; round < rounds; ++round) {
    const NamedFormat from = random_.one_of(source_formats());
    const NamedFormat to = random_.percent(50) ? NamedFormat{"bgra8_premul", formats::bgra8_premul}
                                               : random_.one_of(destination_formats());
    const int width = random_.between(1, 130);
    const px::Source source = any_source(image(width, 3, from.format));
    px::Style style{.blend = random_.percent(50) ? Blend::src_over : random_.one_of(all_blends()),
                    .opacity = random_.one_of({1.0F, 0.6F}),
                    .curves = random_.percent(15) ? &curves : nullptr,
                    .linear_light = random_.percent(5),
                    .dither = random_.percent(10),
                    .bake = random_.percent(20)};
    if (random_.percent(40)) style.mask = mask(width, 3);
    if (random_.percent(15)) style.tint = any_color();
    if (random_.percent(20)) style.matrix = px::ColorMatrix::saturation(random_.one_of({0.5F, 6.0F}));
    EXPECT_TRUE(agrees(Picture::random(width, 3, to.format, round), source, style))
        << "round " << round << ": " << from.name << " onto " << to.name << ", source " << source.index()
        << ", " << px::name_of(style.blend.built_in);
  }
}

TEST_P(Sweep, NoWidthTouchesMemoryBeyondItsRows) {
  for (const auto& [from, to] : {std::pair{formats::rgba8_premul, formats::bgra8_premul},
                                 {formats::nv12, formats::rgb8},
                                 {formats::rgb8, formats::i420},
                                 {formats::yuy2, formats::rgb565}}) {
    for (int width = 1; width <= 130; ++width) {
      for (int side = 0; side < 2; ++side) {
        const px::ConstImageView source = image(width, 2, from);
        ASSERT_TRUE(agrees(Picture::random(width, 2, to, width), source, {.mask = mask(width, 2)})) << width;
      }
    }
  }
}

}  // namespace
}  // namespace loopsmith::test
