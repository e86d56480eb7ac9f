// Compositing with filters, and with the formats of video.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "tests/video/reference.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;
using px::Filter;
using px::Transform;
using Levels = std::vector<double>;

constexpr std::array widening = {Filter::bilinear, Filter::bicubic, Filter::mitchell, Filter::lanczos3,
                                 Filter::area};

Frame grey(int width, int height, const std::function<bool(int x, int y)>& is_white) {
  Frame frame(width, height, formats::grey8);
  for (int i = 0; i < width * height; ++i)
    set_level(frame.view(), green, i % width, i / width, is_white(i % width, i / width) ? 255 : 0);
  return frame;
}

TEST(Drawing, ShrinkingCountsEveryPixel) {
  const Frame dots = grey(24, 24, [](int x, int y) { return (x + 5) % 8 > 1 || (y + 5) % 8 > 1; });
  const Frame stripes = grey(1920, 12, [](int x, int) { return x % 2 == 0; });
  for (const Filter filter : widening) {
    EXPECT_NEAR(Frame(3, 3, formats::grey8)
                    .with(px::Transformed{dots.view(), Transform::scale(0.125), filter})
                    .row(green, 1)[1],
                239, 1.5);
    EXPECT_NEAR(dots.resized(3, 3, formats::grey8, {filter}).row(green, 1)[1], 239, 1.5);
    // A box of three pixels holds one or two stripes.
    const double allowed = filter == Filter::area ? 43 : 15;
    const Frame canvas(640, 4, formats::grey8);
    for (const Transform& turn :
         {Transform{}, Transform::rotate(0.3), Transform::rotate(std::numbers::pi / 2)}) {
      const Levels row = canvas
                             .with(px::Transformed{stripes.view(), turn * Transform::scale(1.0 / 3), filter,
                                                   px::Edge::repeat})
                             .row(green, 2);
      for (const double level : row) ASSERT_NEAR(level, 127.5, allowed) << px::name_of(filter);
    }
    const Levels row =
        canvas.with(px::Transformed{stripes.view(), Transform::scale(1.0 / 3), filter}).row(green, 2);
    for (const double level : std::span(row).subspan(3, 634)) ASSERT_NEAR(level, 127.5, allowed);
  }
}

TEST(Drawing, AnImageCoversItsRectangle) {
  const Frame white = grey(50, 50, [](int, int) { return true; });
  for (const Filter filter : widening) {
    for (const int scale : {2, 3}) {
      const int size = 50 * scale;
      const Frame canvas(size + 2, size + 2, formats::grey8);
      const Frame wanted = grey(size + 2, size + 2, [=](int x, int y) { return x < size && y < size; });
      EXPECT_TRUE(canvas.with(px::Transformed{white.view(), Transform::scale(scale), filter}).bytes() ==
                  wanted.bytes());
      const Levels row =
          canvas
              .with(px::Transformed{white.view(), Transform::translate(0.75, 0) * Transform::scale(scale),
                                    filter})
              .row(green, 0);
      EXPECT_EQ((Levels{row[0], row[1], row[size - 1], row[size], row[size + 1]}),
                (Levels{64, 255, 255, 191, 0}));
    }
  }
}

TEST(Drawing, ChromaIsFilteredToo) {
  const Frame source = Frame::flat(8, 2, formats::i420, {128, 128, 128});
  for (int x = 0; x < 4; ++x) set_level(source.view(), blue, x, 0, 32 + 64 * x);
  const Levels wanted = {32, 48, 80, 112, 144, 176, 208, 224};
  EXPECT_EQ(
      Frame(16, 4, formats::i420).with(px::Transformed{source.view(), Transform::scale(2)}).row(blue, 0),
      wanted);
  const Frame turned =
      Frame(4, 16, formats::i420).with(px::Transformed{source.view(), Transform{0, 2, 0, 2, 0, 0}});
  for (int y = 1; y < 7; ++y) EXPECT_NEAR(turned.row(blue, y)[0], wanted[y], 4) << y;
}

TEST(Drawing, ScalingIsResizingAwayFromTheEdges) {
  for (const auto& [name, format] : test_formats()) {
    if (format.alpha.bits != 0) continue;  // tests/pixel has those.
    const Frame source = Frame::random(96, 64, format.with(px::Siting::left), 1);
    for (const px::Format& to : {formats::rgb16, formats::nv12.with(px::Siting::top_left)}) {
      if (to.is_yuv() && !format.is_yuv()) continue;
      const px::Transformed scaled{source.view(), Transform::scale(1.25) * Transform::translate(-32, -24),
                                   Filter::bicubic};
      const Frame drawn = Frame(40, 20, to).with(scaled, {.blend = Blend::src});
      const Exact wanted =
          reference_resize(source.view(), drawn.view(), {.region = px::Region{32, 24, 32, 16}});
      EXPECT_TRUE(is_near(drawn.view(), wanted, 1)) << name;
    }
  }
}

TEST(Drawing, APlacedImageHasTheChromaOfAConversion) {
  for (const auto& [name, plain] : test_formats()) {
    const Frame source = Frame::random(29, 11, plain.with(px::Siting::top_left), 1);
    const Frame wanted = source.converted(formats::rgb16);
    const Frame drawn =
        Frame(20, 9, formats::rgb16).with(px::Placed{source.view(), -7, 2}, {.blend = Blend::src});
    EXPECT_LE(largest_difference(drawn.view().crop({0, 2, 20, 7}), wanted.view().crop({7, 0, 20, 7})), 1)
        << name;
  }
}

TEST(Drawing, EveryFormatTakesALogoAndKeepsTheRest) {
  const Frame nothing(21, 7, formats::rgba8);
  for (const auto& [name, format] : test_formats()) {
    const Frame canvas = Frame::random(37, 13, format.with(px::Siting::left), 1);
    const bool rounds = format.number == px::Number::floating || format.green.bits == 32;
    EXPECT_LE(largest_difference(canvas.with(px::Placed{nothing.view(), 5, 3}).view(), canvas.view()),
              !rounds                                 ? 0
              : format.number == px::Number::floating ? 1e-6
                                                      : 256)
        << name;

    // Half of a logo on a flat frame is the logo over that colour.
    const Frame backdrop = Frame::flat(48, 12, formats::rgb16, {0, 65535, 0});
    const Frame logo = Frame::random(24, 4, formats::rgba8, 2);
    const px::Placed placed{logo.view(), 13, 3};
    const Frame frame = backdrop.converted(format);
    const Frame wanted = frame.converted(formats::rgb_f32).with(placed, {.opacity = 0.5F});
    if (format.green.bits == 0) continue;
    EXPECT_TRUE(is_near(frame.with(placed, {.opacity = 0.5F}).view(),
                        reference_resize(wanted.view(), frame.view(), {}), 1))
        << name;
  }
}

TEST(Drawing, YuvOnYuvIsNotClipped) {
  for (const std::array<double, 4>& levels : {std::array<double, 4>{184, 16, 109}, {128, 250, 128}}) {
    const Frame frame = Frame::flat(40, 6, formats::nv12, levels);
    for (const float opacity : {1.0F, 0.999F, 0.3F}) {
      for (const Transform& move : {Transform{}, Transform::translate(0.001, 0), Transform::translate(1, 1),
                                    Transform::rotate(0.001)}) {
        for (const Filter filter :
             {Filter::nearest, Filter::bilinear, Filter::lanczos3, Filter::two_by_two}) {
          EXPECT_EQ(frame.with(px::Transformed{frame.view(), move, filter}, {.opacity = opacity}).bytes(),
                    frame.bytes())
              << opacity << ", " << px::name_of(filter);
        }
      }
    }
    EXPECT_EQ(frame.with(px::Color{0, 0, 0, 0}, {.blend = Blend::plus}).bytes(), frame.bytes());
    EXPECT_EQ(frame.converted(formats::rgba_f32).converted(formats::nv12).bytes(), frame.bytes());
  }
  EXPECT_NEAR(Frame::flat(2, 2, formats::nv12, {128, 250, 128}).converted(formats::rgba_f32).row(red, 0)[0],
              234 / 219.0, 1e-6);
}

TEST(Drawing, OnlyAlphaIsClampedInFloats) {
  const Frame bright = Frame::flat(3, 1, formats::rgba_f32_premul, {3, 3, 3, 1});
  for (int i = static_cast<int>(Blend::plus); i < px::blend_count; ++i)
    EXPECT_EQ(bright.with(px::Color{0, 0, 0, 0}, {.blend = static_cast<Blend>(i)}).bytes(), bright.bytes())
        << i;
  EXPECT_EQ(bright.with(bright.view(), {.blend = Blend::plus}).bytes(),
            Frame::flat(3, 1, formats::rgba_f32_premul, {6, 6, 6, 1}).bytes());
  EXPECT_NEAR(bright.with(bright.view(), {.matrix = px::ColorMatrix::saturation(0)}).row(red, 0)[0], 3, 1e-5);
  EXPECT_EQ(bright.with(bright.view(), {.blend = [](px::Rgb a, px::Rgb b) { return a * b; }}).row(red, 0)[0],
            9);
  EXPECT_NEAR(
      bright.with(px::Transformed{bright.view(), Transform::scale(2), Filter::bicubic}).row(red, 0)[0], 3,
      1e-5);
}

TEST(Drawing, LinearLightAppliesToTheFilter) {
  const Frame board = grey(64, 64, [](int x, int y) { return (x + y) % 2 == 0; });
  for (const Transform& turn : {Transform{}, Transform::rotate(0.01)}) {
    const px::Transformed halved{board.view(), turn * Transform::scale(0.5), Filter::bilinear};
    EXPECT_NEAR(Frame(16, 16, formats::rgb8).with(halved).row(green, 8)[8], 127.5, 1);
    EXPECT_NEAR(Frame(16, 16, formats::rgb8).with(halved, {.linear_light = true}).row(green, 8)[8], 187.5, 1);
  }
}

TEST(Drawing, SwappedFieldsAreHonoured) {
  px::Format swapped = formats::nv12;
  std::swap(swapped.red, swapped.blue);
  EXPECT_EQ(swapped, formats::nv21);
  const std::vector<std::uint8_t> bytes = {128, 160, 100};
  const Frame pixel = Frame(1, 1, formats::rgb8).with(px::ConstImageView(bytes.data(), 1, 1, 1, swapped));
  EXPECT_EQ(pixel.bytes(), (std::vector<std::uint8_t>{181, 115, 74}));
}

TEST(Drawing, FieldsThatMeanNothingAreRefused) {
  const auto changed = [](px::Format format, const std::function<void(px::Format&)>& change) {
    change(format);
    return format;
  };
  const std::pair<px::Format, std::string_view> cases[] = {
      {changed(formats::rgba8, [](px::Format& f) { f.red.plane = 1; }), "needs Layout::planar"},
      {changed(formats::rgba8, [](px::Format& f) { f.subsampling.x_shift = 1; }), "no chroma"},
      {changed(formats::nv12, [](px::Format& f) { f.red = f.blue; }), "overlap"},
      {changed(formats::nv12, [](px::Format& f) { f.red.step = 32; }), "differ in step"},
      {changed(formats::nv12, [](px::Format& f) { f.red = {}; }), "both U and V"},
      {changed(formats::nv12, [](px::Format& f) { f.number = px::Number::floating; }), "floats"},
      {changed(formats::i420, [](px::Format& f) { f.red.plane = 7; }), "fourth plane"},
      {changed(formats::i420, [](px::Format& f) { f.subsampling.y_shift = 9; }), "more than 4"},
      {changed(formats::yuy2, [](px::Format& f) { f.subsampling.y_shift = 1; }), "every row"},
      {changed(formats::palette8, [](px::Format& f) { f.red = {0, 5}; }), "palette"},
  };
  std::vector<std::uint8_t> memory(1024);
  const std::vector<px::PaletteEntry> palette(1);
  const Frame good(2, 2, formats::rgba8);
  for (const auto& [format, text] : cases) {
    px::ImageView bad(memory.data(), 2, 2, 32, format);
    bad.palette = palette;
    EXPECT_TRUE(refuses(text, [&] { px::resize(good.view(), bad); })) << text;
    EXPECT_TRUE(refuses(text, [&] { px::composite(good.view(), bad); })) << text;
    EXPECT_TRUE(refuses(text, [&] { px::composite(bad, good.view()); })) << text;
  }
}

// Whatever passes the checks must work, and stay inside its planes.
TEST(Drawing, ADamagedDescriptorIsRefusedOrWorks) {
  Random random(1);
  const Frame source = Frame::random(13, 5, formats::rgba8, 1);
  int accepted = 0;
  for (int round = 0; round < 4000; ++round) {
    auto bytes =
        std::bit_cast<std::array<std::uint8_t, sizeof(px::Format)>>(random.one_of(test_formats()).format);
    const int at = random.below(offsetof(px::Format, inverted));
    const auto before = std::exchange(
        bytes[at], static_cast<std::uint8_t>(random.one_of({0, 1, 2, 3, 4, 8, 10, 16, 24, 32, 64, 255})));
    const auto format = std::bit_cast<px::Format>(bytes);
    if (before == bytes[at] || format.layout == px::Layout::palette) continue;
    if (refuses("the format of", [&] { std::ignore = px::plane_sizes(format, 1, 1); })) continue;
    if (++accepted % 4 != 0) continue;
    const Frame frame = source.resized(17, 6, format).with(px::Placed{source.view(), 1, 1});
    std::ignore =
        frame.resized(9, 9, formats::nv12).with(px::Transformed{frame.view(), Transform::rotate(1)});
  }
  EXPECT_GT(accepted, 400);
}

TEST(Drawing, MasksMayBeGreyOrHaveACoverageForEachChannel) {
  const Frame mask = Frame::random(37, 3, formats::bgr8, 1);
  for (const px::Format& format : {formats::rgbx8, formats::rgb16}) {
    const Frame canvas = Frame::random(37, 3, format, 2);
    for (const Blend blend : {Blend::src_over, Blend::multiply, Blend::src}) {
      const px::Color ink{0.9F, 0.2F, 0.5F, 0.8F};
      const Frame drawn =
          canvas.with(ink, {.blend = blend, .mask = px::Placed{mask.view()}, .component_alpha = true});
      for (const int channel : {red, green, blue}) {
        const Frame single(37, 3, formats::grey8);
        for (int x = 0; x < 37; ++x)
          set_level(single.view(), green, x, 1, level_at(mask.view(), channel, x, 1));
        px::ConstImageView coverage = single.view();
        const Levels by_grey =
            canvas.with(ink, {.blend = blend, .mask = px::Placed{coverage}}).row(channel, 1);
        coverage.format = formats::a8;
        EXPECT_EQ(canvas.with(ink, {.blend = blend, .mask = px::Placed{coverage}}).row(channel, 1), by_grey);
        EXPECT_EQ(drawn.row(channel, 1), by_grey);
      }
    }
  }
  EXPECT_TRUE(
      refuses("needs a mask", [&] { std::ignore = mask.with(px::Color{}, {.component_alpha = true}); }));
}

}  // namespace
}  // namespace loopsmith::test
