#include <algorithm>
#include <cmath>

#include "tests/support/tiers.hpp"
#include "tests/video/colorimetry.hpp"
#include "tests/video/reference.hpp"

namespace loopsmith::test {
namespace {

using px::Primaries;
using px::Transfer;

constexpr std::array transfers = {Transfer::linear,  Transfer::srgb, Transfer::bt1886, Transfer::gamma22,
                                  Transfer::gamma28, Transfer::pq,   Transfer::hlg};
constexpr px::Format hdr10 = formats::p010.with(px::YuvMatrix::bt2020).with(Transfer::pq, Primaries::bt2020);

/// Colours that every gamut holds, at any brightness.
Frame pastels(const px::Format& format, double brightest = 1) {
  const Frame frame(200, 4, formats::rgb_f32.with(format.color_space));
  Random random(1);
  for (int i = 0; i < 200 * 4; ++i) {
    for (const int channel : {red, green, blue})
      set_level(frame.view(), channel, i % 200, i / 200, brightest * (i % 200) / 199 * random.real(0.93, 1));
  }
  return frame.converted(format);
}

TEST(Colour, EveryCurveGoesToEveryOther) {
  for (const Transfer from : transfers) {
    const Frame source = Frame::random(300, 3, formats::rgb16.with(from), 1);
    for (const Transfer to : transfers) {
      for (const px::Format& format : {formats::rgb8, formats::planar_rgb(10), formats::rgb16}) {
        const double steps = format.green.bits == 16 ? 3 : 1;  // PQ's powers lose that much in floats.
        EXPECT_TRUE(resizes(source, {300, 3, format.with(to)}, {}, steps))
            << int(from) << " to " << int(to) << ", " << int{format.green.bits};
      }
    }
  }
}

TEST(Colour, EveryCodeOfTenBitsSurvivesARoundTripThroughLinear) {
  for (const Transfer transfer : transfers) {
    const Frame ramp(1024, 1, formats::planar_rgb(10).with(transfer));
    for (int x = 0; x < 1024; ++x) {
      for (int c = 0; c < 3; ++c) set_level(ramp.view(), c, x, 0, x);
    }
    const Frame back = ramp.converted(formats::rgb_f32.with(Transfer::linear)).converted(ramp.view().format);
    EXPECT_EQ(largest_difference(back.view(), ramp.view()), 0) << int(transfer);
  }
}

TEST(Colour, PrimariesFollowTheirMatrices) {
  for (int from = 1; from <= 5; ++from) {
    const Frame source =
        Frame::random(40, 2, formats::rgb_f32.with(Transfer::linear, static_cast<Primaries>(from)), 1);
    for (int to = 1; to <= 5; ++to)
      EXPECT_TRUE(
          resizes(source, {40, 2, formats::rgb_f32.with(Transfer::linear, static_cast<Primaries>(to))}, {}));
  }
  const auto in_bt709 = [](Primaries primaries, const std::array<double, 4>& colour) {
    const Frame frame = Frame::flat(1, 1, formats::rgb_f32.with(Transfer::linear, primaries), colour)
                            .converted(formats::rgb_f32.with(Transfer::linear, Primaries::bt709));
    return Rgb{frame.row(red, 0)[0], frame.row(green, 0)[0], frame.row(blue, 0)[0]};
  };
  EXPECT_NEAR(in_bt709(Primaries::bt2020, {1, 0, 0})[red], 1.6605, 1e-4);
  EXPECT_NEAR(in_bt709(Primaries::dci_p3, {1, 0, 0})[red], 1.1575, 2e-4);
  EXPECT_EQ(in_bt709(Primaries::dci_p3, {1, 1, 1}), (Rgb{1, 1, 1}));
}

TEST(Colour, NothingChangesUnlessBothSidesStateIt) {
  const Frame tagged = Frame::random(9, 2, formats::rgb8.with(Transfer::pq, Primaries::bt2020), 1);
  EXPECT_EQ(tagged.converted(formats::rgb8).bytes(), tagged.bytes());
  EXPECT_EQ(
      tagged.converted(formats::rgb8).converted(formats::rgb8.with(Transfer::srgb, Primaries::bt709)).bytes(),
      tagged.bytes());
  EXPECT_EQ(tagged.converted(formats::rgb8.with(Transfer::unstated, Primaries::bt2020)).bytes(),
            tagged.bytes());
}

TEST(Colour, WhiteIsWhereBt2408PutsIt) {
  const Frame white =
      Frame::flat(2, 2, formats::rgb8.with(Transfer::srgb, Primaries::bt709), {255, 255, 255});
  EXPECT_EQ(white.converted(hdr10).row(green, 0)[0], 573);
  EXPECT_EQ(white.converted(formats::i420_10.with(Transfer::hlg, Primaries::bt2020)).row(green, 0)[0], 721);
}

TEST(Colour, HdrVideoIsToneMapped) {
  const px::Format sdr = formats::i420.with(px::YuvMatrix::bt709).with(Transfer::bt1886, Primaries::bt709);
  for (const px::Siting siting : {px::Siting::unstated, px::Siting::left}) {
    for (const px::ToneMapping mapping :
         {px::ToneMapping{}, {.peak = 10000}, {.peak = 300}, {px::ToneMapping::Method::clip}}) {
      for (const Transfer transfer : {Transfer::pq, Transfer::hlg}) {
        const Frame source = pastels(hdr10.with(transfer, Primaries::bt2020).with(siting), 0.9);
        for (const int width : {200, 120})
          EXPECT_TRUE(resizes(source, {width, 4, sdr.with(siting)}, {.tone_mapping = mapping}))
              << mapping.peak;
      }
    }
  }
  const auto shown = [](double nits) {
    const double signal = reference_signal(Transfer::pq, {nits / 203})[0];
    return Frame::flat(1, 1, formats::grey_f32.with(Transfer::pq), {signal, signal, signal})
        .converted(formats::grey8.with(Transfer::srgb))
        .row(green, 0)[0];
  };
  EXPECT_EQ(shown(203 * 0.2159), 128);  // Below the knee, light is kept.
  EXPECT_LT(shown(400), 254);
  EXPECT_EQ(shown(1000), 255);
}

TEST(Colour, ALogoOnAnHdrFrameChangesOnlyWhatItCovers) {
  const Frame frame = pastels(hdr10.with(px::Siting::top_left));
  const Frame logo =
      Frame::flat(8, 2, formats::rgba8.with(Transfer::srgb, Primaries::bt709), {255, 255, 255, 255});
  for (const bool linear_light : {false, true}) {
    const Frame drawn = frame.with(px::Placed{logo.view(), 0, 0}, {.linear_light = linear_light});
    EXPECT_EQ(drawn.row(green, 1)[7], 573);
    EXPECT_EQ(largest_difference(drawn.view().crop({8, 0, 192, 4}), frame.view().crop({8, 0, 192, 4})), 0);
    EXPECT_EQ(largest_difference(frame.with(px::Color{1, 1, 1, 0}, {.linear_light = linear_light}).view(),
                                 frame.view()),
              0);
  }
}

/// Sorts the fractions, and walks from corner to corner.
Rgb in_cube(const std::vector<float>& cube, int size, const Rgb& colour) {
  std::array<int, 3> corner{};
  std::array<std::pair<double, int>, 3> fractions;
  for (int c = 0; c < 3; ++c) {
    corner[c] = std::min(static_cast<int>(colour[c] * (size - 1)), size - 2);
    fractions[c] = {colour[c] * (size - 1) - corner[c], c};
  }
  std::ranges::sort(fractions, std::greater());
  const auto entry = [&](int c) { return cube[3 * (corner[0] + size * (corner[1] + size * corner[2])) + c]; };
  Rgb result = {entry(0), entry(1), entry(2)};
  for (const auto& [fraction, axis] : fractions) {
    for (int c = 0; c < 3; ++c) result[c] -= fraction * entry(c);
    ++corner[axis];
    for (int c = 0; c < 3; ++c) result[c] += fraction * entry(c);
  }
  return result;
}

LOOPSMITH_TIER_SUITE(ColourTiers);

TEST_P(ColourTiers, ACubeIsInterpolatedInTetrahedra) {
  Random random(1);
  const Frame source = Frame::random(150, 1, formats::rgb8, 1);
  for (const int size : {2, 17}) {
    std::vector<float> cube(3 * size * size * size);
    std::ranges::generate(cube, [&] { return static_cast<float>(random.real(0, 1)); });
    const Frame graded =
        Frame(150, 1, formats::rgb16).with(source.view(), {.cube = px::Cube{cube}, .options = options()});
    for (int x = 0; x < 150; ++x) {
      const auto at = [&](int channel) { return level_at(source.view(), channel, x, 0) / 255; };
      const Rgb wanted = in_cube(cube, size, {at(red), at(green), at(blue)});
      for (int c = 0; c < 3; ++c) ASSERT_NEAR(level_at(graded.view(), c, x, 0), wanted[c] * 65535, 1);
    }
    cube.pop_back();
    EXPECT_TRUE(
        refuses("3 n^3", [&] { std::ignore = source.with(source.view(), {.cube = px::Cube{cube}}); }));
  }
}

TEST_P(ColourTiers, ConversionsGiveTheBitsOfTheScalarPath) {
  const Frame source = Frame::random(45, 4, hdr10, 1);
  for (const px::Format& to :
       {formats::rgb8.with(Transfer::srgb, Primaries::bt709), formats::rgb16.with(Transfer::hlg)})
    EXPECT_EQ(source.converted(to, {.options = options()}).bytes(),
              source.converted(to, {.options = {.isa = Isa::scalar}}).bytes());
}

TEST(Colour, AStageReadsItsTableWhileDrawing) {
  std::vector<float> table = {0.2F, 0.4F};
  const auto pick = [](px::Rgba color, px::Rgba gain, Table<float> entries) {
    return entries[cast<std::int32_t>(color * 2)] * gain;
  };
  const Frame canvas(1, 1, formats::rgb8);
  const px::Pipeline pipeline(canvas.view(), px::Color{0, 0.6F, 1},
                              {.blend = px::Blend::src, .stage = {pick, {1, 1, 2, 9}, table}});
  table[0] = 1;
  pipeline.run();
  EXPECT_EQ(canvas.bytes(), (std::vector<std::uint8_t>{255, 102, 204}));
  EXPECT_TRUE(
      refuses("is empty", [&] { px::composite(canvas.view(), px::Color{}, {.stage = {pick, {}, {}}}); }));
}

}  // namespace
}  // namespace loopsmith::test
