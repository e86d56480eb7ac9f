// Kinds of fault that similar projects have shipped.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/guarded.hpp"
#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace ls = loopsmith;

namespace {

using ls::test::Edge;
using std::int16_t;
using std::uint8_t;
using testing::Each;

LOOPSMITH_TIER_SUITE(Pitfall);

constexpr std::size_t longest = 130;

/// Calls `run(out, in, count)` at every length and byte offset beside the guard pages. The output must be
/// `expected`, and the bytes around it must stay as they were.
template <class Out, class In, class Run>
void expect_exact_extent(const std::vector<Out>& expected, const std::vector<In>& input, const Run& run) {
  constexpr std::size_t window = 2048;
  const ls::test::GuardedBuffer sources(window);
  const ls::test::GuardedBuffer targets(window);
  for (const Edge edge : {Edge::front, Edge::back}) {
    for (std::size_t offset = 0; offset < 64; ++offset) {
      for (std::size_t count = 0; count <= longest; ++count) {
        const std::span in = sources.at(edge, count * (input.size() / longest) * sizeof(In), offset);
        const std::span out = targets.at(edge, count * (expected.size() / longest) * sizeof(Out), offset);
        const std::span around = targets.at(edge, window);
        std::memcpy(in.data(), input.data(), in.size());
        std::memset(around.data(), 0xA5, window);
        std::array<std::byte, window> wanted;
        std::memset(wanted.data(), 0xA5, window);
        std::memcpy(wanted.data() + (out.data() - around.data()), expected.data(), out.size());

        run(reinterpret_cast<Out*>(out.data()), reinterpret_cast<const In*>(in.data()), count);
        ASSERT_EQ(std::memcmp(around.data(), wanted.data(), window), 0)
            << count << " elements at offset " << offset;
      }
    }
  }
}

const ls::Kernel amplify{
    "amplify", [](float gain, bool limit, ls::Out<int16_t> out, ls::In<int16_t> in, ls::Uniform<float> bias) {
      ls::Value<float> v = ls::cast<float>(in) * gain + bias;
      if (limit) v = ls::clamp(v, -16384.0f, 16383.0f);
      out = ls::cast<int16_t>(ls::round(v));
    }};

TEST_P(Pitfall, AmplifyMatchesCxxAtEveryLengthAndOffset) {
  const auto input = ls::test::random_values<int16_t>(1, longest);
  for (const bool limit : {false, true}) {
    const float top = limit ? 16384 : 32768;
    std::vector<int16_t> expected(longest);
    std::ranges::transform(input, expected.begin(), [&](int16_t x) {
      return static_cast<int16_t>(std::nearbyint(std::clamp(x * 1.25F + 0.25F, -top, top - 1)));
    });
    const auto function = ls::specialize(options(), amplify, 1.25F, limit);
    if (options().isa >= ls::Isa::sse) {
      EXPECT_EQ(function.isa(), options().isa) << function.fallback_reason();
    }
    expect_exact_extent(expected, input, [&](int16_t* out, const int16_t* in, std::size_t count) {
      function(out, in, 0.25F, count);
    });
  }
}

TEST_P(Pitfall, ThreeByteElementsStayInsideTheirArrays) {
  static constexpr ls::Kernel kernel{
      "swap", [](ls::Out<uint8_t, 3> out, ls::In<uint8_t, 3> in) { out = ls::swizzle<2, 1, 0>(in); }};
  const auto input = ls::test::random_values<uint8_t>(1, 3 * longest);
  std::vector<uint8_t> expected = input;
  for (std::size_t i = 0; i < expected.size(); i += 3) std::swap(expected[i], expected[i + 2]);
  expect_exact_extent(expected, input, ls::specialize(options(), kernel));
}

TEST_P(Pitfall, ArraysOfDifferentWidthsEndTogether) {
  static constexpr ls::Kernel kernel{
      "widen", [](ls::Out<std::uint64_t> out, ls::In<uint8_t> in) { out = ls::cast<std::uint64_t>(in); }};
  const auto input = ls::test::random_values<uint8_t>(1, longest);
  expect_exact_extent(std::vector<std::uint64_t>(input.begin(), input.end()), input,
                      ls::specialize(options(), kernel));
}

TEST_P(Pitfall, NoElementsNeedNoArrays) {
  static constexpr ls::Kernel kernel{"total", [](ls::InOut<int16_t> x, ls::Result<int> total) {
                                       x += 1;
                                       total = ls::sum(x);
                                     }};
  for (const auto& [width, height] : {std::pair{0U, 0U}, {5U, 0U}, {0U, 5U}}) {
    int total = 1;
    ls::specialize_2d(options(), kernel)(ls::Rows<int16_t>(nullptr, 0), &total, width, height);
    EXPECT_EQ(total, 0);
  }
}

TEST_P(Pitfall, EveryPairOfBytesIsDividedBy255Exactly) {
  static constexpr ls::Kernel kernel{
      "scale", [](ls::Out<uint8_t> named, ls::Out<uint8_t> spelled) {
        const auto a = ls::cast<uint8_t>(ls::x());
        const auto b = ls::cast<uint8_t>(ls::y());
        named = ls::mul_norm(a, b);
        spelled = ls::cast<uint8_t>((ls::cast<int>(a) * ls::cast<int>(b) + 127) / 255);
      }};
  std::vector<uint8_t> named(65536);
  std::vector<uint8_t> spelled(65536);
  ls::specialize_2d(options(), kernel)(ls::SpanRows(named, 256), ls::SpanRows(spelled, 256), 256, 256);
  for (int a = 0; a < 256; ++a) {
    for (int b = 0; b < 256; ++b) ASSERT_EQ(named[b * 256 + a], std::lround(a * b / 255.0)) << a << ' ' << b;
  }
  EXPECT_EQ(spelled, named);
}

TEST_P(Pitfall, FloatsOutOfRangeConvertTheSameInEveryLane) {
  static constexpr ls::Kernel kernel{
      "to_byte", [](ls::Out<uint8_t> out, ls::In<float> in) { out = ls::cast<uint8_t>(in); }};
  for (const auto& [value, expected] : {std::pair{NAN, 0}, {INFINITY, 255}, {-1.0F, 0}, {3e9F, 255}}) {
    std::vector<uint8_t> out(longest, 7);
    ls::specialize(options(), kernel)(out, std::vector<float>(longest, value));
    EXPECT_THAT(out, Each(expected)) << value;
  }
}

constexpr ls::Kernel decay{"decay",
                           [](float rate, ls::Out<float> out, ls::In<float> in) { out = in - rate * in; }};

TEST_P(Pitfall, DenormalsAreKept) {
  std::vector<float> out(longest);
  ls::specialize(options(), decay, 0.5F)(out, std::vector<float>(longest, FLT_MIN));
  EXPECT_THAT(out, Each(0x1p-127F));
}

TEST_P(Pitfall, InPlaceEachElementIsDoneOnce) {
  for (std::size_t count = 1; count <= longest; ++count) {
    std::vector<float> x(count, 1);
    ls::specialize(options(), decay, 0.001F)(x, x);
    ASSERT_THAT(x, Each(1 - 0.001F));
  }
}

constexpr ls::Kernel copy{"copy", [](ls::Out<uint8_t> out, ls::In<uint8_t> in) { out = in; }};

TEST_P(Pitfall, ANegativeStrideReadsUpwards) {
  const std::array<uint8_t, 3> rows{1, 2, 3};
  std::array<uint8_t, 3> out{};
  ls::specialize_2d(options(), copy)(ls::Rows(out.data(), 1), ls::Rows(&rows[2], -1), 1, 3);
  EXPECT_THAT(out, testing::ElementsAre(3, 2, 1));
}

TEST_P(Pitfall, OffsetsHaveSixtyFourBits) {
  static constexpr ls::Kernel kernel{"far",
                                     [](ls::Out<uint8_t> out, ls::In<uint8_t> in, ls::Table<uint8_t> table) {
                                       in.declare_margins({.bottom = 1});
                                       out = in + in.at(0, 1) + table[ls::cast<std::uint32_t>(in) << 24];
                                     }};
  if (sizeof(void*) < 8) GTEST_SKIP() << "addresses have 32 bits";
  const auto stride = static_cast<std::ptrdiff_t>((std::uint64_t{1} << 32U) + 64);
  const std::size_t size = 2 * stride + 1;
  void* mapping =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) GTEST_SKIP() << "8 GiB of addresses are not to be had";
  auto* bytes = static_cast<uint8_t*>(mapping);
  bytes[0] = 130;
  bytes[stride] = 2;
  bytes[2 * stride] = 4;
  bytes[130U << 24U] = 100;
  std::array<uint8_t, 2> out{};
  ls::specialize_2d(options(), kernel)(ls::Rows(out.data(), 1), ls::Rows(bytes, stride), bytes, size, 1, 2);
  munmap(mapping, size);
  EXPECT_THAT(out, testing::ElementsAre(232, 6));
}

}  // namespace
