// LOOPSMITH_PIXEL_SWEEP=1 tries twenty times as many random jobs.
#include <algorithm>
#include <cmath>
#include <thread>

#include "tests/support/tiers.hpp"
#include "tests/video/reference.hpp"

namespace loopsmith::test {
namespace {

using px::Filter;
using px::Siting;
using Levels = std::vector<double>;

constexpr std::array filters = {Filter::nearest,  Filter::bilinear, Filter::bicubic,   Filter::mitchell,
                                Filter::lanczos3, Filter::area,     Filter::two_by_two};

int rounds(int usual) { return from_environment("LOOPSMITH_PIXEL_SWEEP", 0) != 0 ? 20 * usual : usual; }

struct Task {
  px::NamedFormat from;
  px::NamedFormat to;
  Frame source;
  px::ImageShape destination;
  px::Resizing resizing;

  [[nodiscard]] Frame result(const Options& options = {}) const {
    px::Resizing given = resizing;
    given.options = options;
    return source.resized(static_cast<int>(destination.width), static_cast<int>(destination.height),
                          destination.format, given);
  }

  friend std::ostream& operator<<(std::ostream& out, const Task& task) {
    const auto describe = [&](std::string_view name, const px::ImageShape& shape) {
      out << name << " " << shape.width << " x " << shape.height << ", siting " << int(shape.format.siting)
          << ", matrix " << int(shape.format.matrix) << ", range " << int(shape.format.range) << "; ";
    };
    describe(task.from.name, task.source.view());
    describe(task.to.name, task.destination);
    return out << px::name_of(task.resizing.filter) << (task.resizing.region ? ", region" : "");
  }
};

Task random_task(std::uint64_t seed) {
  Random random(seed);
  const auto any_format = [&] {
    px::NamedFormat named = random.one_of(test_formats());
    if (!named.format.is_yuv()) return named;
    named.format = named.format.with(
        random.percent(80) ? px::YuvMatrix::bt709 : static_cast<px::YuvMatrix>(random.below(5)),
        static_cast<px::YuvRange>(random.below(2)));
    if (random.percent(50)) named.format.siting = static_cast<Siting>(random.below(7));
    return named;
  };
  const auto any_size = [&](int most) {
    return random.percent(15) ? random.between(1, 4) : random.between(1, most);
  };
  const px::NamedFormat from = any_format();
  const px::NamedFormat to = any_format();
  const int width = any_size(150);
  const int height = any_size(30);
  const bool keeps_size = random.percent(25);
  const int new_width = keeps_size || random.percent(10) ? width : any_size(150);
  const int new_height = keeps_size || random.percent(10) ? height : any_size(30);
  px::Resizing resizing{.filter = random.one_of(filters)};
  if (!keeps_size && random.percent(20)) {
    const double x = random.real(0, 0.5) * width;
    const double y = random.real(0, 0.5) * height;
    resizing.region = {x, y, random.real(0.2, 0.5) * width, random.real(0.2, 0.5) * height};
  }
  return {from,
          to,
          Frame::random(width, height, from.format, seed),
          {new_width, new_height, to.format},
          resizing};
}

TEST(Resize, RandomJobsAreWithinOneStepOfTheFormula) {
  for (int seed = 0; seed < rounds(600); ++seed) {
    const Task task = random_task(seed);
    // Fixed samples are there to be rounded again, and are as fine as 10 bits.
    const double steps = task.to.format.number == px::Number::fixed ? 4 : 1;
    EXPECT_TRUE(resizes(task.source, task.destination, task.resizing, steps)) << seed << ": " << task;
  }
}

TEST(Resize, EveryFormatIsASourceAndADestination) {
  for (const auto& [name, format] : test_formats()) {
    for (const px::Format& other : {formats::rgb16, formats::i420_10.with(Siting::left)}) {
      for (const int width : {37, 50}) {
        EXPECT_TRUE(resizes(Frame::random(37, 7, format, 1), {width, 7, other}, {})) << "from " << name;
        EXPECT_TRUE(resizes(Frame::random(37, 7, other, 2), {width, 7, format}, {},
                            format.number == px::Number::fixed ? 4 : 1))
            << "to " << name;
      }
    }
  }
}

TEST(Resize, GreyIsTheLumaOfEveryYuvFormat) {
  for (const auto& [name, format] : test_formats()) {
    if (!format.is_yuv()) continue;
    const Frame source = Frame::random(37, 7, format.with(Siting::left), 1);
    for (const px::Format& grey : {formats::grey8, formats::grey_alpha8, formats::grey_f32}) {
      for (const int width : {37, 50}) EXPECT_TRUE(resizes(source, {width, 7, grey}, {})) << name;
    }
  }
  // Chroma this far out would be clipped on the way through RGB.
  const std::array<std::uint8_t, 6> samples{126, 126, 126, 126, 0, 255};
  std::uint8_t grey = 0;
  px::resize({&grey, 1, 1, 1, formats::grey8}, {samples.data(), 2, 2, 2, formats::i420});
  EXPECT_EQ(grey, 128);
}

TEST(Resize, TheSameShapeIsCopiedExactly) {
  for (const auto& [name, format] : test_formats()) {
    const Frame source = Frame::random(29, 5, format.with(Siting::left), 1);
    EXPECT_EQ(largest_difference(source.resized(29, 5, source.view().format, {Filter::mitchell}).view(),
                                 source.view()),
              0)
        << name;
    EXPECT_EQ(largest_difference(source.converted(source.view().format).view(), source.view()), 0) << name;
  }
}

LOOPSMITH_TIER_SUITE(ResizeTiers);

TEST_P(ResizeTiers, GiveTheBitsOfTheScalarPath) {
  const int first = 1000 * static_cast<int>(GetParam().name.size() + static_cast<int>(options().isa));
  for (int seed = first; seed < first + rounds(40); ++seed) {
    Task task = random_task(seed);
    task.resizing.dither = seed % 5 == 0;
    task.resizing.linear_light = seed % 7 == 0;
    EXPECT_TRUE(task.result(options()).bytes() == task.result({.isa = Isa::scalar}).bytes())
        << seed << ": " << task;
    if (options().isa != Isa::avx2 && options().isa != Isa::avx512) continue;
    task.resizing.options = options();
    for (const DynamicFunction& function :
         px::Resizer(task.destination, task.source.view(), task.resizing).functions())
      EXPECT_EQ(function.isa(), options().isa) << task << ": " << function.fallback_reason();
  }
}

TEST(Resize, FlatColoursStayFlat) {
  Random random(3);
  for (const px::Format& format :
       {formats::i420, formats::p010, formats::rgba8, formats::rgb16, formats::v210}) {
    for (const Filter filter : filters) {
      const double top = (1 << format.green.bits) - 1;
      const std::array levels = {top, std::floor(random.real(0, top)), 0.0, std::floor(random.real(1, top))};
      const int width = random.between(1, 300);
      const int height = random.between(1, 40);
      const Frame result = Frame::flat(97, 23, format, levels).resized(width, height, format, {filter});
      EXPECT_EQ(largest_difference(result.view(), Frame::flat(width, height, format, levels).view()), 0)
          << px::name_of(filter) << ", " << width << " x " << height;
    }
  }
}

TEST(Resize, ExtremeRatiosWorkInLittleMemory) {
  for (const Filter filter : {Filter::area, Filter::lanczos3}) {
    for (const px::Format& format : {formats::grey8, formats::rgba8}) {
      EXPECT_TRUE(resizes(Frame::random(16000, 2, format, 1), {1, 3, format}, {filter}));
      EXPECT_TRUE(resizes(Frame::random(3, 16000, format, 2), {2, 1, format}, {filter}));
      EXPECT_TRUE(resizes(Frame::random(1, 2, format, 3), {16000, 3, format}, {filter}));
      EXPECT_TRUE(resizes(Frame::random(2, 1, format, 4), {2, 16000, format}, {filter}));
    }
  }
  for (const px::Format& format : {formats::i420, formats::rgba8, formats::v210}) {
    const px::ImageShape large{16000, 16000, format};
    const px::ImageShape dot{1, 1, format};
    constexpr std::size_t rows_of_floats = 160 * 16000 * 4 * sizeof(float);
    EXPECT_LT(px::Resizer(dot, large, {Filter::lanczos3}).scratch_bytes(), rows_of_floats);
    EXPECT_LT(px::Resizer(large, dot, {Filter::lanczos3}).scratch_bytes(), rows_of_floats);
  }
}

TEST(Resize, NearestBreaksTiesInExactArithmetic) {
  Frame source(576, 1, formats::grey16);
  for (int x = 0; x < 576; ++x) set_level(source.view(), green, x, 0, x);
  const Levels row = source.resized(600, 1, formats::grey16, {Filter::nearest}).row(green, 0);
  for (int x = 0; x < 600; ++x) EXPECT_EQ(row[x], (2 * x + 1) * 576 / 1200) << x;
}

TEST(Resize, ChromaIsInterpolatedAtItsSiting) {
  Frame source(8, 2, formats::i420);
  for (int x = 0; x < 4; ++x) set_level(source.view(), blue, x, 0, 32 + 64 * x);
  EXPECT_EQ(source.resized(16, 4, formats::i420, {Filter::bilinear}).row(blue, 0),
            (Levels{32, 48, 80, 112, 144, 176, 208, 224}));
  const auto unsubsampled = [&](Siting siting) {
    px::ConstImageView view = source.view();
    view.format.siting = siting;
    const Frame result(8, 2, formats::i444);
    px::convert(result.view(), view);
    return result.row(blue, 1);
  };
  EXPECT_EQ(unsubsampled(Siting::unstated), (Levels{32, 32, 96, 96, 160, 160, 224, 224}));
  EXPECT_EQ(unsubsampled(Siting::left), (Levels{32, 64, 96, 128, 160, 192, 224, 224}));
  EXPECT_EQ(unsubsampled(Siting::centre), (Levels{32, 48, 80, 112, 144, 176, 208, 224}));
}

TEST(Resize, LinearLightKeepsTheBrightnessOfACheckerboard) {
  Frame board(8, 8, formats::rgb8);
  for (int i = 0; i < 64 * 3; ++i) set_level(board.view(), i / 64, i % 8, i / 8 % 8, (i + i / 8) % 2 * 255);
  EXPECT_EQ(board.resized(4, 4, formats::rgb8, {.filter = Filter::area}).row(green, 1), Levels(4, 128));
  EXPECT_EQ(board.resized(4, 4, formats::rgb8, {.filter = Filter::area, .linear_light = true}).row(green, 1),
            Levels(4, 188));
  for (const px::Format& format : {formats::rgba8, formats::nv12, formats::rgb16.with(px::Transfer::bt1886)})
    EXPECT_TRUE(resizes(Frame::random(40, 9, format, 1), {23, 14, format},
                        {.filter = Filter::bilinear, .linear_light = true}));
}

TEST(Resize, StraightAlphaLeavesNoFringe) {
  Frame source(8, 1, formats::rgba8);
  for (int i = 0; i < 16; ++i) set_level(source.view(), i % 4, i / 4, 0, i % 4 == alpha ? 255 : 200);
  const Frame result = source.resized(61, 1, formats::rgba8, {Filter::lanczos3});
  for (int x = 0; x < 61; ++x) {
    if (level_at(result.view(), alpha, x, 0) == 0) continue;
    EXPECT_EQ(level_at(result.view(), red, x, 0), 200) << x;
  }
}

TEST(Resize, OpaqueBandsTakeAShortcutThatNoSplitChanges) {
  for (const px::Format& format : {formats::bgra8, formats::i444_alpha}) {
    const Frame source = Frame::random(300, 500, format, 1);
    for (int i = 0; i < 300 * 500; ++i) {
      if (i / 300 != 499 || i % 300 < 290) set_level(source.view(), alpha, i % 300, i / 300, 255);
    }
    const Frame whole = source.resized(410, 700, format);
    EXPECT_TRUE(is_near(whole.view(), reference_resize(source.view(), whole.view(), {}), 1));
    const Frame split(410, 700, format);
    const px::Resizer resizer(split.view(), source.view());
    for (int top = 0; top < 700; top += 7) resizer.run_rows(split.view(), source.view(), top, top + 7);
    EXPECT_TRUE(split.bytes() == whole.bytes());
  }
}

TEST(Resize, DitherKeepsTheMeanOfEachTile) {
  for (const px::Format& format : {formats::i420, formats::yuy2}) {
    const Frame result =
        Frame::flat(40, 40, formats::i420_10, {514, 401, 403}).resized(16, 16, format, {.dither = true});
    for (const auto& [channel, wanted] : {std::pair{green, 100.25}, {blue, 100.75}, {red, 128.5}}) {
      double sum = 0;
      for (int i = 0; i < 64; ++i) sum += level_at(result.view(), channel, i % 8, i / 8);
      EXPECT_EQ(sum / 64, wanted);
    }
  }
}

TEST(Resize, APaletteGetsItsNearestEntries) {
  const std::vector<px::PaletteEntry> palette = {
      {0, 0, 0, 255}, {250, 10, 0, 255}, {0, 0, 250, 255}, {9, 9, 9, 0}};
  const std::vector<std::uint8_t> pixels = {200, 50, 0,   255, 20,  20,  20,  255,
                                            0,   90, 200, 255, 255, 255, 255, 0};
  std::vector<std::uint8_t> indices(4);
  px::ImageView view(indices.data(), 4, 1, 4, formats::palette8);
  view.palette = palette;
  px::convert(view, {pixels.data(), 4, 1, 16, formats::rgba8});
  EXPECT_EQ(indices, (std::vector<std::uint8_t>{1, 0, 2, 3}));
  px::convert(view, {pixels.data(), 4, 1, 16, formats::bgra8});
  EXPECT_EQ(indices, (std::vector<std::uint8_t>{2, 0, 1, 3}));
  view.format = formats::palette8_bgra;
  const Frame larger(8, 1, formats::rgb8);
  px::resize(larger.view(), view, {Filter::nearest});
  EXPECT_EQ(larger.row(red, 0), (Levels{250, 250, 0, 0, 0, 0, 0, 0}));
}

TEST(Resize, ACroppedBlockLeavesItsOtherPixelsAlone) {
  const Frame canvas = Frame::random(12, 2, formats::v210, 1);
  const Levels before = canvas.row(green, 1);
  px::resize(canvas.view().crop({0, 0, 8, 2}), Frame::flat(3, 3, formats::i444_10, {512, 700, 512}).view());
  Levels wanted = before;
  std::fill_n(wanted.begin(), 8, 700);
  EXPECT_EQ(canvas.row(green, 1), wanted);
}

TEST(Resize, ALastBlockIsUnpackedOnlyAsFarAsTheRow) {
  for (int width = 1; width <= 12; ++width) {
    const Frame source = Frame::random(width, 2, formats::v210, 1);
    const Frame planes(width, 2, formats::i422_10);
    px::convert(planes.view(), source.view());
    EXPECT_EQ(largest_difference(planes.view(), source.view()), 0) << width;
  }
}

TEST(Resize, AnOverlappingSourceBehavesAsIfCopiedFirst) {
  const Frame frame = Frame::random(64, 32, formats::nv12, 1);
  const Frame wanted(64, 32, formats::nv12);
  px::resize(wanted.view(), frame.view().crop({2, 2, 20, 10}));
  px::resize(frame.view(), frame.view().crop({2, 2, 20, 10}));
  EXPECT_TRUE(frame.bytes() == wanted.bytes());
}

TEST(Resize, RowsCanRunUpwards) {
  const Frame source = Frame::random(33, 20, formats::rgb8, 1);
  const auto flipped = [](px::ImageView view) {
    view.data = static_cast<std::byte*>(view.data) + (view.height - 1) * view.stride;
    view.stride = -view.stride;
    return view;
  };
  const Frame result(50, 31, formats::rgb8);
  px::resize(flipped(result.view()), flipped(source.view()));
  EXPECT_TRUE(is_near(result.view(), reference_resize(source.view(), result.view(), {}), 1));
}

TEST(Resize, BadInputIsRefusedBeforeAnyPixelIsWritten) {
  const Frame source = Frame::random(8, 8, formats::i420, 1);
  const Frame canvas(4, 4, formats::nv12);
  const auto refused = [&](std::string_view text, const px::ConstImageView& from,
                           const px::Resizing& resizing = {}) {
    return refuses(text, [&] { px::resize(canvas.view(), from, resizing); });
  };
  EXPECT_TRUE(refused("is 0 x 8, so it cannot fill 4 x 4", source.view().crop({0, 0, 0, 8})));
  EXPECT_TRUE(refused("negative size: -1 x 1", {source.view().data, -1, 1, 8, formats::grey8}));
  EXPECT_TRUE(
      refused("too large: 2000000000 x 1", {source.view().data, 2'000'000'000, 1, 8, formats::grey8}));
  EXPECT_TRUE(refused("null data", {nullptr, 8, 8, 8, formats::grey8}));
  EXPECT_TRUE(refused("the alpha plane", px::ImageView{source.view().plane(0), source.view().plane(1),
                                                       source.view().plane(2), 8, 8, formats::i420_alpha}));
  EXPECT_TRUE(refused("no channels", {source.view().data, 8, 8, 8, {}}));
  EXPECT_TRUE(refused("filter", source.view(), {Filter{99}}));
  EXPECT_TRUE(refused("peak", source.view(), {.tone_mapping = {.peak = 0}}));
  for (const px::Region region :
       {px::Region{-1, 0, 4, 4}, {5, 0, 4, 4}, {0, 0, 0, 4}, {0, NAN, 4, 4}, {0, 0, 4, INFINITY}})
    EXPECT_TRUE(refused("region", source.view(), {.region = region}));
  const px::Resizer resizer(canvas.view(), source.view());
  EXPECT_TRUE(
      refuses("made for 8 x 8", [&] { resizer.run(canvas.view(), source.view().crop({0, 0, 8, 6})); }));
  EXPECT_TRUE(
      refuses("another format", [&] { resizer.run(canvas.view(), Frame(8, 8, formats::nv12).view()); }));
  EXPECT_TRUE(refuses("multiples of 2", [&] { resizer.run_rows(canvas.view(), source.view(), 1, 4); }));
  EXPECT_EQ(canvas.bytes(), std::vector<std::uint8_t>(24));
  px::resize(canvas.view().crop({0, 0, 0, 0}), source.view());
}

TEST(Resizer, SlicesNeedOnlyTheRowsThatHaveArrived) {
  for (int seed = 5000; seed < 5000 + rounds(60); ++seed) {
    const Task task = random_task(seed);
    const px::ImageView& whole = task.source.view();
    const int height = static_cast<int>(whole.height);
    const Frame arriving = Frame::random(static_cast<int>(whole.width), height, whole.format, seed + 1);
    const Frame result(static_cast<int>(task.destination.width), static_cast<int>(task.destination.height),
                       task.to.format);
    const px::Resizer resizer(result.view(), whole, task.resizing);
    int written = 0;
    for (int rows = 0; rows < height;) {
      const px::Rect slice{0, rows, static_cast<int>(whole.width), std::min(4, height - rows)};
      px::resize(arriving.view().crop(slice), whole.crop(slice));
      rows += slice.height;
      const int ready = resizer.rows_ready(rows);
      resizer.run_rows(result.view(), arriving.view(), std::exchange(written, ready), ready);
    }
    EXPECT_TRUE(result.bytes() == task.result().bytes()) << seed << ": " << task;
  }
  EXPECT_NEAR(px::Resizer({1280, 720, formats::i420}, {1920, 1080, formats::i420}).rows_ready(540), 356, 4);
}

TEST(Resizer, BandsRunOnTheCallersThreads) {
  const Frame source = Frame::random(700, 450, formats::rgb8, 1);
  const Frame result(1001, 603, formats::nv12.with(Siting::left));
  px::Resizer(result.view(), source.view())
      .run_bands(result.view(), source.view(), [](std::size_t count, const auto& band) {
        EXPECT_GT(count, 2);
        std::vector<std::jthread> threads(count);
        for (std::size_t i = 0; i < count; ++i) threads[i] = std::jthread(band, i);
      });
  EXPECT_TRUE(result.bytes() == source.resized(1001, 603, result.view().format).bytes());
}

TEST(Resize, ThreadsShareRecentPlans) {
  const Frame source = Frame::random(40, 20, formats::i420, 1);
  std::vector<std::vector<std::uint8_t>> wanted(12);
  for (int i = 0; i < 12; ++i) wanted[i] = source.resized(10 + i, 9, formats::i420).bytes();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 60; ++i)
        EXPECT_TRUE(source.resized(10 + i / 2 % 12, 9, formats::i420).bytes() == wanted[i / 2 % 12]);
    });
  }
}

}  // namespace
}  // namespace loopsmith::test
