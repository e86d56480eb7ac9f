#include <sys/mman.h>

#include <climits>
#include <cmath>
#include <thread>

#if HAVE_TBB
#include <loopsmith/pixel/tbb.hpp>
#endif

#include "tests/pixel/picture.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;
using px::Transform;
using Bytes = std::vector<std::uint8_t>;

TEST(Composite, SourcesAndMasksAreClipped) {
  const Picture canvas = Picture::random(20, 10, formats::rgba8_premul, 1);
  const Picture source = Picture::random(12, 14, formats::rgba8_premul, 2);
  const Picture mask = Picture::random(30, 5, formats::a8, 3);
  const px::Style style{.blend = Blend::src, .mask = px::Placed{mask.view(), -4, 2}};
  for (const int dx : {INT_MIN, -12, -5, 3, 15, 20, INT_MAX}) {
    EXPECT_TRUE(matches(
        canvas.with(px::Placed{source.view(), dx, -2}, style).view(),
        [&](int x, int y) {
          const Real old = color_at(canvas.view(), x, y);
          const bool inside = x >= dx && x - 12 < dx && y >= 2 && y < 7;
          return inside ? compose(color_at(source.view(), x - dx, y + 2), old, style, x, y) : old;
        },
        1))
        << dx;
  }
}

TEST(Composite, LeavesTheBytesBetweenRowsAlone) {
  Bytes memory(3 * 40, 7);
  px::composite({&memory[1], 11, 3, 40, formats::rgb8}, px::Color{1, 1, 1});
  for (std::size_t i = 0; i < memory.size(); ++i) EXPECT_EQ(memory[i], i % 40 >= 1 && i % 40 <= 33 ? 255 : 7);
}

TEST(Composite, ANegativeStrideReadsRowsUpwards) {
  const Bytes rows = {1, 2, 3};
  const px::ConstImageView flipped{&rows[2], 1, 3, -1, formats::grey8};
  EXPECT_EQ(Picture(1, 3, formats::grey8).with(flipped).bytes, (Bytes{3, 2, 1}));
  EXPECT_EQ(Picture(1, 6, formats::grey8)
                .with(px::Transformed{flipped, Transform::scale(2), px::Filter::nearest})
                .bytes,
            (Bytes{3, 3, 2, 2, 1, 1}));
}

TEST(Composite, RowsCanLieGigabytesApart) {
  if constexpr (sizeof(void*) < 8) GTEST_SKIP() << "addresses have 32 bits";
  constexpr std::int64_t stride = std::int64_t{5} << 29U;
  const auto size = static_cast<std::size_t>(2 * stride + 4096);
  void* memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "no room for a sparse mapping of 5 GiB";
  const Picture original = Picture::random(37, 3, formats::rgba8_premul, 1);
  const Picture blank(37, 3, formats::rgba8_premul);
  const Transform shrink = Transform::scale(0.9);
  for (const px::ImageView& sparse :
       {px::ImageView{memory, 37, 3, stride, formats::rgba8_premul},
        px::ImageView{static_cast<char*>(memory) + 2 * stride, 37, 3, -stride, formats::rgba8_premul}}) {
    px::convert(sparse, original.view());
    EXPECT_EQ(blank.with(sparse).bytes, original.bytes);
    EXPECT_EQ(blank.with(px::Transformed{sparse, shrink}).bytes,
              blank.with(px::Transformed{original.view(), shrink}).bytes);
  }
  munmap(memory, size);
}

TEST(Composite, OverlappingImagesBehaveAsIfCopiedFirst) {
  const auto expect_as_copied = [](const px::Format& format,
                                   const std::function<void(px::ImageView, px::ImageView)>& draw) {
    Picture original = Picture::random(70, 10, format, 1);
    Picture expected = original;
    Picture actual = original;
    draw(expected.view(), original.view());
    draw(actual.view(), actual.view());
    EXPECT_EQ(actual.bytes, expected.bytes);
    EXPECT_NE(actual.bytes, original.bytes);
  };
  for (const px::Format& format : {formats::rgba8_premul, formats::rgb8, formats::nv12}) {
    for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {4, -2}, {0, 0}}) {
      expect_as_copied(format, [&](auto to, auto from) {
        px::composite(to, px::Placed{from, dx, dy}, {.blend = Blend::multiply});
      });
    }
    expect_as_copied(
        format, [](auto to, auto from) { px::composite(to, px::Transformed{from, Transform::scale(1.5)}); });
    expect_as_copied(format, [](auto to, auto from) {
      px::composite(to.crop({36, 0, 34, 10}), from.crop({2, 0, 34, 10}));
    });
    expect_as_copied(format, [](auto to, auto from) {
      px::composite(to.crop({30, 2, 40, 8}), from.crop({2, 0, 34, 10}));
    });
  }
  expect_as_copied(formats::a8, [](auto to, auto from) {
    px::composite(to, px::Color{}, {.mask = px::Placed{from, 3, 1}});
  });
  expect_as_copied(formats::rgba8, [](auto to, auto from) {
    px::composite(to.crop({1, 1, 60, 9}), px::Color{1, 0, 0, 0.5F}, {.backdrop = from});
  });
  for (const px::Format& stored : {formats::bgra8, formats::rgb565}) {
    expect_as_copied(formats::rgba8, [&](auto to, auto from) {
      from.format = stored;
      px::convert(to, from);
    });
  }
}

TEST(Composite, BadInputIsRefusedBeforeAnyPixelIsWritten) {
  Picture canvas(4, 4, formats::rgba8);
  const Picture source = Picture::random(4, 4, formats::rgba8, 1);
  void* data = canvas.bytes.data();
  const std::pair<px::ImageView, std::string_view> views[] = {
      {{nullptr, 4, 4, 16, formats::rgba8}, "null data"},
      {{data, -1, 4, 16, formats::rgba8}, "negative size"},
      {{data, 0, -4, 16, formats::rgba8}, "negative size"},
      {{data, std::int64_t{1} << 32U, 1, 16, formats::rgba8}, "too large"},
      {{data, 4, 4, 15, formats::rgba8}, "shorter than its rows"},
      {{data, 4, 4, -15, formats::rgba8}, "shorter than its rows"},
      {{{data, 4}, {data, 2}, {}, 4, 4, formats::i420}, "chroma plane"},
      {{{data, 3}, {data, 3}, {}, 3, 3, formats::nv12}, "chroma plane"},
      {{data, 4, 4, 4, formats::palette8}, "no palette"},
  };
  for (const auto& [view, text] : views) {
    EXPECT_TRUE(refuses(text, [&] { px::composite(view, source.view()); })) << text;
    EXPECT_TRUE(refuses(text, [&] { px::composite(canvas.view(), view); })) << text;
  }
  const auto refused = [&](std::string_view text, const px::Source& what, const px::Style& style = {}) {
    return refuses(text, [&] { px::composite(canvas.view(), what, style); });
  };
  EXPECT_TRUE(refused("NaN", px::Transformed{source.view(), Transform::rotate(NAN)}));
  EXPECT_TRUE(refused("singular", px::Transformed{source.view(), Transform::scale(0, 1)}));
  EXPECT_TRUE(refused("singular", px::Transformed{source.view(), {0.1, 0.3, 0, 0.7, 2.1, 0}}));
  EXPECT_TRUE(refused("not finite", px::Color{NAN}));
  EXPECT_TRUE(refused("opacity", source.view(), {.opacity = NAN}));
  EXPECT_TRUE(refused("a8", source.view(), {.mask = px::Placed{source.view()}}));
  EXPECT_TRUE(refused("tint", source.view(), {.tint = {INFINITY}}));
  EXPECT_TRUE(refused("matrix", source.view(), {.matrix = px::ColorMatrix::saturation(NAN)}));
  EXPECT_TRUE(refused("run_span", source.view(), {.coverage_per_span = true}));
  EXPECT_TRUE(refuses("inside the image", [&] { std::ignore = source.view().crop({2, 2, 3, 1}); }));
  EXPECT_EQ(canvas.bytes, Bytes(64));
}

TEST(Composite, EmptyImagesDrawNothing) {
  const Picture canvas = Picture::random(4, 4, formats::rgba8, 1);
  for (const px::ImageView& empty :
       {px::ImageView{nullptr, 0, 5, 0, formats::rgba8}, px::ImageView{nullptr, 5, 0, 0, formats::nv12}}) {
    px::composite(empty, canvas.view());
    EXPECT_EQ(canvas.with(empty, {.blend = Blend::src}).bytes, canvas.bytes);
    EXPECT_EQ(canvas.with(px::Transformed{empty, Transform::scale(2), {}, px::Edge::repeat}).bytes,
              canvas.bytes);
  }
}

TEST(Pipeline, PiecesAddUpToTheWhole) {
  const Picture image = Picture::random(40, 12, formats::nv12, 1);
  const Picture canvas = Picture::random(50, 12, formats::rgb565, 2);
  const px::Style style{.opacity = 0.7F, .dither = true};
  for (const px::Source& source :
       {px::Source(px::Placed{image.view(), 3, -1}),
        px::Source(px::Transformed{image.view(), Transform::rotate(0.2)}),
        px::Source(px::Gradient::radial({9, 5}, 30, {{0, {1, 0, 0}}, {1, {0, 0, 1}}}))}) {
    Picture pieces = canvas;
    const px::Pipeline pipeline(pieces.view(), source, style);
    pipeline.run({-10, -10, 27, INT_MAX});
    for (int y = -1; y < 14; ++y) {
      pipeline.run_span(17, y, y + 1);
      pipeline.run_span(18 + y, y, INT_MAX);
    }
    EXPECT_EQ(pieces.bytes, canvas.with(source, style).bytes);
    EXPECT_TRUE(refuses("negative size", [&] { pipeline.run_span(0, 0, -1); }));
  }
}

TEST(Pipeline, ASpanIsClippedAtEveryEdgeOfTheArea) {
  const Picture canvas = Picture::random(7, 5, formats::rgba8_premul, 1);
  const Picture image = Picture::random(3, 2, formats::rgba8_premul, 2);
  const px::Placed source{image.view(), 2, 1};
  for (int position = 0; position < 7 * 5; ++position) {
    for (int count = 0; count < 6; ++count) {
      Picture span = canvas;
      Picture rect = canvas;
      px::Pipeline(span.view(), source).run_span(position % 7, position / 7, count);
      px::Pipeline(rect.view(), source).run({position % 7, position / 7, count, 1});
      ASSERT_EQ(span.bytes, rect.bytes) << position << " " << count;
    }
  }
}

TEST(Pipeline, OutlivesItsGradientAndSeesNewPixels) {
  Picture canvas(2, 1, formats::grey8);
  Picture mask(2, 1, formats::a8);
  const px::Pipeline pipeline(canvas.view(), px::Gradient::linear({0, 0}, {2, 0}, {{0, {}}, {1, {1, 1, 1}}}),
                              {.mask = px::Placed{mask.view()}});
  EXPECT_EQ(pipeline.area(), (px::Rect{0, 0, 2, 1}));
  mask.bytes[1] = 255;
  pipeline.run();
  EXPECT_EQ(canvas.bytes, (Bytes{0, 191}));
}

TEST(Pipeline, SpansCanBringTheirOwnCoverage) {
  const Picture mask = Picture::random(40, 1, formats::a8, 1);
  const px::Color color{1, 0.5F, 0, 0.8F};
  for (const px::Format& format : {formats::bgra8_premul, formats::nv12}) {
    const Picture canvas = Picture::random(30, 3, format, 2);
    for (const int x : {-5, 3}) {
      Picture spans = canvas;
      px::Pipeline(spans.view(), color, {.coverage_per_span = true}).run_span(x, 1, mask.bytes);
      EXPECT_EQ(spans.bytes, canvas.with(color, {.mask = px::Placed{mask.view(), x, 1}}).bytes);
      EXPECT_TRUE(refuses("coverage_per_span",
                          [&] { px::Pipeline(spans.view(), color).run_span(x, 1, mask.bytes); }));
    }
  }
}

/// Draws a large picture onto itself, so that any band that read another's output would show.
void expect_split_like_whole(const std::function<void(const px::Pipeline&)>& run) {
  for (const px::Format& format : {formats::rgba8_premul, formats::i420}) {
    const Picture original = Picture::random(601, 333, format, 1);
    Picture split = original;
    run(px::Pipeline(split.view(), px::Placed{split.view(), 3, 5}, {.opacity = 0.5F}));
    EXPECT_TRUE(split.bytes == original.with(px::Placed{original.view(), 3, 5}, {.opacity = 0.5F}).bytes);
  }
}

TEST(Pipeline, BandsRunOnTheCallersThreads) {
  expect_split_like_whole([](const px::Pipeline& pipeline) {
    pipeline.run_bands([](std::size_t count, const std::function<void(std::size_t)>& band) {
      EXPECT_GT(count, 2);
      std::vector<std::jthread> threads(count);
      for (std::size_t i = 0; i < count; ++i) threads[i] = std::jthread(band, i);
    });
  });
}

TEST(Pipeline, BandsRunOnTbb) {
#if HAVE_TBB && !defined(__SANITIZE_THREAD__)
  expect_split_like_whole(px::run_parallel);
#else
  GTEST_SKIP() << "oneTBB is not installed, or not built for ThreadSanitizer";
#endif
}

}  // namespace
}  // namespace loopsmith::test
