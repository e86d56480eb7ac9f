// Cross-checks against pixman and libyuv, within what each is known to get wrong.
#include <algorithm>
#include <cstdlib>

#if HAVE_PIXMAN
#include <pixman.h>
#endif
#if HAVE_LIBYUV
#include <libyuv/convert.h>
#include <libyuv/convert_argb.h>
#include <libyuv/convert_from_argb.h>
#endif

#include "tests/pixel/picture.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;

[[maybe_unused]] int largest_difference(const Picture& a, const Picture& b) {
  int largest = 0;
  for (std::size_t i = 0; i < a.bytes.size(); ++i)
    largest = std::max(largest, std::abs(a.bytes[i] - b.bytes[i]));
  return largest;
}

#if HAVE_PIXMAN

/// Both pictures are bgra8_premul.
Picture by_pixman(pixman_op_t op, Picture canvas, Picture source, const pixman_transform_t* inverse = nullptr,
                  pixman_repeat_t repeat = PIXMAN_REPEAT_NONE) {
  const auto wrap = [](const px::ImageView& view) {
    return pixman_image_create_bits(PIXMAN_a8r8g8b8, view.width, view.height,
                                    static_cast<std::uint32_t*>(view.data), view.stride);
  };
  pixman_image_t* from = wrap(source.view());
  pixman_image_t* to = wrap(canvas.view());
  pixman_image_set_transform(from, inverse);
  pixman_image_set_filter(from, PIXMAN_FILTER_BILINEAR, nullptr, 0);
  pixman_image_set_repeat(from, repeat);
  pixman_image_composite32(op, from, nullptr, to, 0, 0, 0, 0, 0, 0, canvas.view().width,
                           canvas.view().height);
  pixman_image_unref(from);
  pixman_image_unref(to);
  return canvas;
}

LOOPSMITH_TIER_SUITE(PixmanTiers);

TEST_P(PixmanTiers, SrcOverIsEqualForEveryAlphaAndDestination) {
  Picture source(256, 256, formats::bgra8_premul);
  Picture canvas = source;
  for (int alpha = 0; alpha < 256; ++alpha) {
    for (int value = 0; value < 256; ++value) {
      const int at = 4 * (256 * alpha + value);
      // Blue goes above alpha, where both saturate.
      std::ranges::copy(std::array{255 - value, 0, alpha * value / 255, alpha}, &source.bytes[at]);
      std::fill_n(&canvas.bytes[at], 4, value);
    }
  }
  EXPECT_EQ(largest_difference(canvas.with(source.view(), {.options = options()}),
                               by_pixman(PIXMAN_OP_OVER, canvas, source)),
            0);
}

TEST(Pixman, EveryModeIsWithinOne) {
  constexpr pixman_op_t ops[px::blend_count] = {PIXMAN_OP_CLEAR,        PIXMAN_OP_SRC,
                                                PIXMAN_OP_DST,          PIXMAN_OP_OVER,
                                                PIXMAN_OP_OVER_REVERSE, PIXMAN_OP_IN,
                                                PIXMAN_OP_IN_REVERSE,   PIXMAN_OP_OUT,
                                                PIXMAN_OP_OUT_REVERSE,  PIXMAN_OP_ATOP,
                                                PIXMAN_OP_ATOP_REVERSE, PIXMAN_OP_XOR,
                                                PIXMAN_OP_ADD,          PIXMAN_OP_MULTIPLY,
                                                PIXMAN_OP_SCREEN,       PIXMAN_OP_OVERLAY,
                                                PIXMAN_OP_DARKEN,       PIXMAN_OP_LIGHTEN,
                                                PIXMAN_OP_COLOR_DODGE,  PIXMAN_OP_COLOR_BURN,
                                                PIXMAN_OP_HARD_LIGHT,   PIXMAN_OP_SOFT_LIGHT,
                                                PIXMAN_OP_DIFFERENCE,   PIXMAN_OP_EXCLUSION,
                                                PIXMAN_OP_HSL_HUE,      PIXMAN_OP_HSL_SATURATION,
                                                PIXMAN_OP_HSL_COLOR,    PIXMAN_OP_HSL_LUMINOSITY};
  const Picture source = Picture::random(128, 64, formats::bgra8_premul, 1);
  const Picture canvas = Picture::random(128, 64, formats::bgra8_premul, 2);
  for (const Blend mode : all_blends()) {
    EXPECT_LE(largest_difference(canvas.with(source.view(), {.blend = mode}),
                                 by_pixman(ops[static_cast<int>(mode)], canvas, source)),
              1)
        << px::name_of(mode);
  }
}

// At a scale of 4 the weights are eighths, which pixman's 7 bits hold. It truncates the result.
TEST(Pixman, BilinearSamplesTheSamePlaces) {
  const Picture source = Picture::random(7, 5, formats::bgra8_premul, 1);
  const Picture canvas(80, 60, formats::bgra8_premul);
  constexpr pixman_transform_t inverse = {{{pixman_fixed_1 / 4, 0, -3 * pixman_fixed_1},
                                           {0, pixman_fixed_1 / 4, -pixman_fixed_1},
                                           {0, 0, pixman_fixed_1}}};
  for (const auto& [edge, repeat] : {std::pair{px::Edge::transparent, PIXMAN_REPEAT_NONE},
                                     {px::Edge::pad, PIXMAN_REPEAT_PAD},
                                     {px::Edge::repeat, PIXMAN_REPEAT_NORMAL},
                                     {px::Edge::reflect, PIXMAN_REPEAT_REFLECT}}) {
    const px::Transformed scaled{source.view(), {4, 0, 12, 0, 4, 4}, px::Filter::two_by_two, edge};
    EXPECT_LE(
        largest_difference(canvas.with(scaled), by_pixman(PIXMAN_OP_OVER, canvas, source, &inverse, repeat)),
        1);
  }
}

#else
TEST(Pixman, Agrees) { GTEST_SKIP() << "pixman is not installed"; }
#endif

#if HAVE_LIBYUV

std::uint8_t* bytes_of(const px::Plane<void>& plane) { return static_cast<std::uint8_t*>(plane.data); }

// libyuv clamps a blue coefficient, which shows less the nearer U is to 128.
TEST(Libyuv, DecodesAlike) {
  Picture frame = Picture::random(67, 33, formats::i420, 1);
  const px::ImageView view = frame.view();
  const auto [u, v] = view.chroma;
  std::for_each(bytes_of(u), bytes_of(v), [](std::uint8_t& byte) { byte = 120 + byte % 16; });
  const Picture canvas(67, 33, formats::bgra8);
  for (const auto& [matrix, range, convert] :
       {std::tuple{px::YuvMatrix::bt601, px::YuvRange::limited, &libyuv::I420ToARGB},
        {px::YuvMatrix::bt601, px::YuvRange::full, &libyuv::J420ToARGB},
        {px::YuvMatrix::bt709, px::YuvRange::limited, &libyuv::H420ToARGB},
        {px::YuvMatrix::bt2020, px::YuvRange::limited, &libyuv::U420ToARGB}}) {
    Picture theirs = canvas;
    convert(frame.bytes.data(), 67, bytes_of(u), u.stride, bytes_of(v), v.stride, theirs.bytes.data(), 4 * 67,
            67, 33);
    px::ImageView ours = view;
    ours.format = formats::i420.with(matrix, range);
    EXPECT_LE(largest_difference(canvas.with(ours), theirs), 2);
  }
}

TEST(Libyuv, EncodesAlike) {
  const Picture source = Picture::random(67, 33, formats::bgrx8, 1);
  Picture theirs(67, 33, formats::nv12);
  const px::Plane<void> pairs = theirs.view().chroma[0];
  libyuv::ARGBToNV12(source.bytes.data(), 4 * 67, theirs.bytes.data(), 67, bytes_of(pairs), pairs.stride, 67,
                     33);
  EXPECT_LE(largest_difference(Picture(67, 33, formats::nv12).with(source.view()), theirs), 2);
}

#else
TEST(Libyuv, Agrees) { GTEST_SKIP() << "libyuv is not installed"; }
#endif

}  // namespace
}  // namespace loopsmith::test
