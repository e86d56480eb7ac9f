// The rows of docs/migrating.md that peers_test.cpp does not cover, each against its peer.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#if HAVE_PIXMAN
#include <pixman.h>
#endif
#if HAVE_LIBYUV
#include <libyuv.h>
#endif

#include <loopsmith/pixel.hpp>

#include "tests/pixel/picture.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;
using px::Transform;

constexpr int width = 32;
constexpr int height = 12;

[[maybe_unused]] int distance(const Picture& a, const Picture& b) {
  int largest = 0;
  for (std::size_t i = 0; i < a.bytes.size(); ++i)
    largest = std::max(largest, std::abs(a.bytes[i] - b.bytes[i]));
  return largest;
}

[[maybe_unused]] Picture noise(const px::Format& format, std::uint64_t seed) {
  return Picture::random(width, height, format, seed);
}

/// With alpha 255.
[[maybe_unused]] Picture opaque(std::uint64_t seed, const px::Format& format = formats::bgra8_premul) {
  return Picture(width, height, format).with(noise(formats::rgb8, seed).view());
}

#if HAVE_PIXMAN

using Image =
    std::unique_ptr<pixman_image_t, decltype([](pixman_image_t* image) { pixman_image_unref(image); })>;

Image wrap(const Picture& picture, pixman_format_code_t code = PIXMAN_a8r8g8b8) {
  const px::ConstImageView view = picture.view();
  return Image(pixman_image_create_bits(
      code, view.width, view.height, static_cast<std::uint32_t*>(const_cast<void*>(view.data)), view.stride));
}

Picture by_pixman(Picture canvas, const Image& source, const Image& mask = {},
                  pixman_op_t op = PIXMAN_OP_OVER, pixman_format_code_t code = PIXMAN_a8r8g8b8) {
  pixman_image_composite32(op, source.get(), mask.get(), wrap(canvas, code).get(), 0, 0, 0, 0, 0, 0, width,
                           height);
  return canvas;
}

TEST(FromPixman, FormatNames) {
  constexpr px::Alpha premultiplied = px::Alpha::premultiplied;
  const Picture blank(width, height, formats::bgra8_premul);
  for (const auto& [code, format] : {std::pair{PIXMAN_a8r8g8b8, formats::bgra8_premul},
                                     {PIXMAN_a8b8g8r8, formats::rgba8_premul},
                                     {PIXMAN_b8g8r8a8, formats::argb8_premul},
                                     {PIXMAN_r8g8b8a8, formats::abgr8_premul},
                                     {PIXMAN_x8r8g8b8, formats::bgrx8},
                                     {PIXMAN_x8b8g8r8, formats::rgbx8},
                                     {PIXMAN_r8g8b8, formats::bgr8},
                                     {PIXMAN_b8g8r8, formats::rgb8},
                                     {PIXMAN_r5g6b5, formats::rgb565},
                                     {PIXMAN_a1r5g5b5, formats::argb1555.with(premultiplied)},
                                     {PIXMAN_a4r4g4b4, formats::argb4444.with(premultiplied)},
                                     {PIXMAN_a2r10g10b10, formats::argb2101010.with(premultiplied)},
                                     {PIXMAN_a8, formats::a8},
                                     {PIXMAN_rgba_float, formats::rgba_f32_premul},
                                     {PIXMAN_yuy2, formats::yuy2}}) {
    const Picture source = noise(format, 1);
    EXPECT_LE(distance(blank.with(source.view()), by_pixman(blank, wrap(source, code))),
              format.is_yuv() ? 3 : 1)
        << std::hex << code;
  }

  Picture frame = noise(formats::i420, 1);
  px::ImageView swapped = frame.view();
  std::swap(swapped.chroma[0], swapped.chroma[1]);
  const Image yv12(
      pixman_image_create_bits(PIXMAN_yv12, width, height, static_cast<std::uint32_t*>(swapped.data), width));
  EXPECT_LE(distance(blank.with(swapped), by_pixman(blank, yv12)), 3);

  const auto indexed = std::make_unique<pixman_indexed_t>();
  const Picture entries = Picture::random(256, 1, formats::bgra8_premul, 2);
  std::memcpy(indexed->rgba, entries.bytes.data(), entries.bytes.size());
  const Picture indices = noise(formats::palette8, 3);
  const Image c8 = wrap(indices, PIXMAN_c8);
  pixman_image_set_indexed(c8.get(), indexed.get());
  px::ConstImageView view = indices.view();
  view.format = formats::palette8_bgra.with(premultiplied);
  view.palette = {reinterpret_cast<const px::PaletteEntry*>(indexed->rgba), 256};
  EXPECT_EQ(distance(blank.with(view), by_pixman(blank, c8)), 0);
}

TEST(FromPixman, OffsetsMasksFillsAndClips) {
  const Picture canvas = noise(formats::bgra8_premul, 1);
  const Picture source = noise(formats::bgra8_premul, 2);
  const Picture mask = noise(formats::a8, 3);
  Picture theirs = canvas;
  Picture ours = canvas;
  pixman_image_composite32(PIXMAN_OP_OVER, wrap(source).get(), wrap(mask, PIXMAN_a8).get(),
                           wrap(theirs).get(), 5, 1, 2, 3, 4, 2, 20, 8);
  px::composite(ours.view().crop({4, 2, 20, 8}), px::Placed{source.view(), -5, -1},
                {.mask = px::Placed{mask.view(), -2, -3}});
  EXPECT_LE(distance(ours, theirs), 1);

  constexpr pixman_color_t half_red = {0x8080, 0, 0, 0x8080};
  const Image solid(pixman_image_create_solid_fill(&half_red));
  EXPECT_LE(distance(canvas.with(px::Color::from_bytes(255, 0, 0, 128)), by_pixman(canvas, solid)), 1);
  EXPECT_LE(
      distance(canvas.with(source.view(), {.opacity = 128 / 255.0F}), by_pixman(canvas, wrap(source), solid)),
      1);

  pixman_fill(static_cast<std::uint32_t*>(theirs.view().data), width, 32, 0, 0, width, height, 0x80800000);
  EXPECT_EQ(distance(canvas.with(px::Color::from_bytes(255, 0, 0, 128), {.blend = Blend::src}), theirs), 0);

  theirs = ours = canvas;
  pixman_region32_t region;
  pixman_region32_init_rect(&region, 3, 2, 9, 7);
  const Image clipped = wrap(theirs);
  pixman_image_set_clip_region32(clipped.get(), &region);
  pixman_region32_fini(&region);
  pixman_image_composite32(PIXMAN_OP_OVER, wrap(source).get(), nullptr, clipped.get(), 0, 0, 0, 0, 0, 0,
                           width, height);
  px::Pipeline(ours.view(), source.view()).run({3, 2, 9, 7});
  EXPECT_EQ(distance(ours, theirs), 0);
}

TEST(FromPixman, ComponentAlpha) {
  const Picture canvas = opaque(1);
  const Picture source = noise(formats::bgra8_premul, 2);
  const Picture mask = noise(formats::bgra8, 3);
  const Image theirs = wrap(mask);
  pixman_image_set_component_alpha(theirs.get(), 1);
  EXPECT_LE(distance(canvas.with(source.view(), {.mask = px::Placed{mask.view()}, .component_alpha = true}),
                     by_pixman(canvas, wrap(source), theirs)),
            1);
}

TEST(FromPixman, NearestAgreesOnceNudgedOffItsTies) {
  const Picture source = Picture::random(2 * width, 2 * height, formats::bgra8_premul, 1);
  const Picture blank(width, height, formats::bgra8_premul);
  const Image image = wrap(source);
  pixman_transform_t inverse;
  pixman_transform_init_scale(&inverse, 2 * pixman_fixed_1, 2 * pixman_fixed_1);
  pixman_image_set_transform(image.get(), &inverse);
  pixman_image_set_filter(image.get(), PIXMAN_FILTER_NEAREST, nullptr, 0);
  const Transform nudged = Transform::scale(0.5) * Transform::translate(1.0 / 256, 1.0 / 256);
  EXPECT_EQ(distance(blank.with(px::Transformed{source.view(), nudged, px::Filter::nearest}),
                     by_pixman(blank, image)),
            0);
}

TEST(FromPixman, Gradients) {
  const std::vector<px::Stop> stops = {{0, {1, 0, 0}}, {1, {0, 1, 1}}};
  const std::array<pixman_gradient_stop_t, 2> theirs = {
      {{0, {0xFFFF, 0, 0, 0xFFFF}}, {pixman_fixed_1, {0, 0xFFFF, 0xFFFF, 0xFFFF}}}};
  const Picture blank(width, height, formats::bgra8_premul);
  const auto agrees = [&](const px::Gradient& ours, pixman_image_t* gradient) {
    pixman_image_set_repeat(gradient, PIXMAN_REPEAT_PAD);
    return distance(blank.with(ours), by_pixman(blank, Image(gradient))) <= 1;
  };
  constexpr pixman_point_fixed_t from = {4 * pixman_fixed_1, 2 * pixman_fixed_1};
  constexpr pixman_point_fixed_t to = {25 * pixman_fixed_1, 9 * pixman_fixed_1};
  EXPECT_TRUE(agrees(px::Gradient::linear({4, 2}, {25, 9}, stops),
                     pixman_image_create_linear_gradient(&from, &to, theirs.data(), 2)));
  EXPECT_TRUE(
      agrees(px::Gradient::radial({4, 2}, 20, stops),
             pixman_image_create_radial_gradient(&from, &from, 0, 20 * pixman_fixed_1, theirs.data(), 2)));
  const std::vector<px::Stop> reversed = {{0, stops[1].color}, {1, stops[0].color}};
  EXPECT_TRUE(agrees(px::Gradient::conic({4, 2}, -0.5235987756, reversed),
                     pixman_image_create_conical_gradient(&from, 30 * pixman_fixed_1, theirs.data(), 2)));
}

TEST(FromPixman, SrgbAgreesOnOpaqueImages) {
  const Picture canvas = opaque(1);
  const Picture source = opaque(2);
  const Picture mask = noise(formats::a8, 3);
  EXPECT_LE(distance(canvas.with(source.view(), {.mask = px::Placed{mask.view()}, .linear_light = true}),
                     by_pixman(canvas, wrap(source, PIXMAN_a8r8g8b8_sRGB), wrap(mask, PIXMAN_a8),
                               PIXMAN_OP_OVER, PIXMAN_a8r8g8b8_sRGB)),
            1);
}

#else
TEST(FromPixman, Agrees) { GTEST_SKIP() << "pixman is not installed"; }
#endif

#if HAVE_LIBYUV

/// The result of a function that takes one packed image and gives another.
template <class Function, class... Rest>
Picture by_libyuv(Function function, const Picture& source, const px::Format& format, Rest... rest) {
  Picture result(width, height, format);
  function(source.bytes.data(), source.view().stride, result.bytes.data(), result.view().stride, width,
           height, rest...);
  return result;
}

/// Likewise, from two.
template <class Function, class... Rest>
Picture by_libyuv(Function function, const Picture& first, const Picture& second, Rest... rest) {
  Picture result(width, height, first.view().format);
  function(first.bytes.data(), 4 * width, second.bytes.data(), 4 * width, result.bytes.data(), 4 * width,
           width, height, rest...);
  return result;
}

Picture converted(const Picture& source, const px::Format& format) {
  return Picture(width, height, format).with(source.view(), {.blend = Blend::src});
}

TEST(FromLibyuv, FormatNames) {
  using Function = int (*)(const std::uint8_t*, int, std::uint8_t*, int, int, int);
  for (const auto& [function, format] : {std::pair<Function, px::Format>{libyuv::ABGRToARGB, formats::rgba8},
                                         {libyuv::BGRAToARGB, formats::argb8},
                                         {libyuv::RGBAToARGB, formats::abgr8},
                                         {libyuv::RGB24ToARGB, formats::bgr8},
                                         {libyuv::RAWToARGB, formats::rgb8},
                                         {libyuv::RGB565ToARGB, formats::rgb565},
                                         {libyuv::ARGB1555ToARGB, formats::argb1555},
                                         {libyuv::ARGB4444ToARGB, formats::argb4444},
                                         {libyuv::AR30ToARGB, formats::argb2101010},
                                         {libyuv::J400ToARGB, formats::grey8}}) {
    const Picture source = noise(format, 1);
    EXPECT_LE(distance(converted(source, formats::bgra8), by_libyuv(function, source, formats::bgra8)), 1);
  }
  const Picture frame =
      converted(Picture(width, height, formats::rgb8)
                    .with(px::Gradient::linear({0, 0}, {width, height},
                                               {{0, {0.6F, 0.4F, 0.4F}}, {1, {0.2F, 0.5F, 0.4F}}})),
                formats::yuy2);
  EXPECT_LE(distance(converted(frame, formats::bgra8), by_libyuv(libyuv::YUY2ToARGB, frame, formats::bgra8)),
            2);
  const Picture deep = converted(frame, formats::p010);
  const auto* words = reinterpret_cast<const std::uint16_t*>(deep.bytes.data());
  Picture theirs(width, height, formats::bgra8);
  libyuv::P010ToARGBMatrix(words, width, words + width * height, width, theirs.bytes.data(), 4 * width,
                           &libyuv::kYuvI601Constants, width, height);
  EXPECT_LE(distance(converted(deep, formats::bgra8), theirs), 2);
}

TEST(FromLibyuv, AlphaAndBlends) {
  const Picture straight = noise(formats::bgra8, 1);
  EXPECT_LE(distance(converted(straight, formats::bgra8_premul),
                     by_libyuv(libyuv::ARGBAttenuate, straight, formats::bgra8_premul)),
            1);
  const Picture faint =
      Picture(width, height, formats::bgra8_premul).with(opaque(1).view(), {.opacity = 0.6F});
  EXPECT_LE(
      distance(converted(faint, formats::bgra8), by_libyuv(libyuv::ARGBUnattenuate, faint, formats::bgra8)),
      2);

  const Picture source = noise(formats::bgra8_premul, 2);
  const Picture other = noise(formats::bgra8_premul, 3);
  EXPECT_LE(distance(opaque(4).with(source.view()), by_libyuv(libyuv::ARGBBlend, source, opaque(4))), 1);
  EXPECT_EQ(
      distance(other.with(source.view(), {.blend = Blend::plus}), by_libyuv(libyuv::ARGBAdd, source, other)),
      0);
  EXPECT_LE(distance(opaque(4).with(opaque(5).view(), {.opacity = 0.25F}),
                     by_libyuv(libyuv::ARGBInterpolate, opaque(4), opaque(5), 64)),
            1);
}

TEST(FromLibyuv, ColourChanges) {
  const Picture source = noise(formats::bgra8, 1);
  const auto ours = [&](px::Style style) {
    style.blend = Blend::src;
    return Picture(width, height, formats::bgra8).with(source.view(), style);
  };
  const auto weighted = [](std::array<float, 3> r, std::array<float, 3> g, std::array<float, 3> b) {
    return px::ColorMatrix{{{{r[0], r[1], r[2]}, {g[0], g[1], g[2]}, {b[0], b[1], b[2]}, {0, 0, 0, 1}}}};
  };
  EXPECT_LE(distance(ours({.tint = px::Color::from_bytes(200, 100, 50)}),
                     by_libyuv(libyuv::ARGBShade, source, formats::bgra8, 0xFFC86432)),
            1);
  constexpr std::array grey = {0.299F, 0.587F, 0.114F};
  EXPECT_LE(distance(ours({.matrix = weighted(grey, grey, grey)}),
                     by_libyuv(libyuv::ARGBGrayTo, source, formats::bgra8)),
            1);

  // Its rows and columns start with blue, in 64ths.
  constexpr std::array<std::int8_t, 16> factors = {32, 16, 0, 0, 0, 48, 16, 0, -8, 0, 64, 0, 0, 0, 0, 64};
  Picture theirs = source;
  libyuv::ARGBColorMatrix(source.bytes.data(), 4 * width, theirs.bytes.data(), 4 * width, factors.data(),
                          width, height);
  EXPECT_LE(
      distance(ours({.matrix = weighted({1, 0, -0.125F}, {0.25F, 0.75F, 0}, {0, 0.25F, 0.5F})}), theirs), 1);

  theirs = source;
  libyuv::ARGBSepia(theirs.bytes.data(), 4 * width, 0, 0, width, height);
  EXPECT_LE(distance(ours({.matrix = weighted({0.391F, 0.766F, 0.188F}, {0.352F, 0.688F, 0.172F},
                                              {0.273F, 0.531F, 0.133F})}),
                     theirs),
            1);

  const Picture table = Picture::random(256, 1, formats::bgra8, 2);
  px::Curves curves;
  for (std::size_t i = 0; i < table.bytes.size(); ++i)
    (*std::array{&curves.blue, &curves.green, &curves.red, &curves.alpha}[i % 4])[i / 4] = table.bytes[i];
  theirs = source;
  libyuv::ARGBColorTable(theirs.bytes.data(), 4 * width, table.bytes.data(), 0, 0, width, height);
  EXPECT_EQ(distance(ours({.curves = &curves}), theirs), 0);
}

TEST(FromLibyuv, TurnsMirrorsAndScales) {
  const Picture source = noise(formats::bgra8, 1);
  Picture ours = source;
  px::orient(ours.view(), source.view(), px::Orientation::mirror_x);
  EXPECT_EQ(distance(ours, by_libyuv(libyuv::ARGBMirror, source, formats::bgra8)), 0);

  Picture theirs = source;
  libyuv::ARGBCopy(source.bytes.data(), 4 * width, theirs.bytes.data(), 4 * width, width, -height);
  px::convert(ours.view(),
              {&source.bytes[4 * width * (height - 1)], width, height, -4 * width, formats::bgra8});
  EXPECT_EQ(distance(ours, theirs), 0);

  ours = theirs = Picture(height, width, formats::bgra8);
  libyuv::ARGBRotate(source.bytes.data(), 4 * width, theirs.bytes.data(), 4 * height, width, height,
                     libyuv::kRotate90);
  px::orient(ours.view(), source.view(), px::Orientation::rotate_90);
  EXPECT_EQ(distance(ours, theirs), 0);

  const Picture large = Picture::random(2 * width, 2 * height, formats::bgra8_premul, 2);
  ours = theirs = Picture(width, height, formats::bgra8_premul);
  libyuv::ARGBScale(large.bytes.data(), 8 * width, 2 * width, 2 * height, theirs.bytes.data(), 4 * width,
                    width, height, libyuv::kFilterBilinear);
  px::resize(ours.view(), large.view(), {px::Filter::two_by_two});
  EXPECT_LE(distance(ours, theirs), 1);

  const Picture plane = Picture::random(4 * width, 4 * height, formats::grey8, 3);
  ours = theirs = Picture(width, height, formats::grey8);
  libyuv::ScalePlane(plane.bytes.data(), 4 * width, 4 * width, 4 * height, theirs.bytes.data(), width, width,
                     height, libyuv::kFilterBox);
  px::resize(ours.view(), plane.view(), {px::Filter::area});
  EXPECT_LE(distance(ours, theirs), 1);
}

#else
TEST(FromLibyuv, Agrees) { GTEST_SKIP() << "libyuv is not installed"; }
#endif

}  // namespace
}  // namespace loopsmith::test
