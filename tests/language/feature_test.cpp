// The typed language as users write it, on every tier.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith {
namespace {

using std::int16_t;
using std::int32_t;
using std::uint32_t;
using std::uint8_t;
using test::random_values;
using testing::ElementsAre;

constexpr std::size_t length = 203;

LOOPSMITH_TIER_SUITE(Language);

/// Reads the same as C++ and as a description.
template <class T>
T with_every_operator(T a, T b) {
  T x = (a + 3U) * b - (7U - a) / (b | 1U) + a % 10U;
  x ^= ~a & -b;
  x += a << 3U;
  x -= b >> (a & 31U);
  x *= 5U;
  x |= 1U << (b % 32U);
  x &= ~4U;
  x /= 3U;
  x <<= 2U;
  x >>= 1U;
  x %= 1'000'003U;
  return x;
}

TEST_P(Language, OperatorsMeanWhatTheyDoInCxx) {
  static constexpr Kernel kernel{"operators", [](Out<uint32_t> out, In<uint32_t> a, In<uint32_t> b) {
                                   out = with_every_operator<Value<uint32_t>>(a, b);
                                 }};
  const auto a = random_values<uint32_t>(1, length);
  const auto b = random_values<uint32_t>(2, length);
  std::vector<uint32_t> out(length);
  specialize(options(), kernel)(out, a, b);
  for (std::size_t i = 0; i < length; ++i) ASSERT_EQ(out[i], with_every_operator(a[i], b[i])) << i;
}

TEST_P(Language, MasksCombineAndAreStoredAsBool) {
  static constexpr Kernel kernel{
      "masks", [](Out<bool> out, In<int16_t> a, In<float> b, In<bool> flag, Uniform<bool> invert) {
        out = ((a > 0 && !(b >= 1.5F)) || (flag && a <= -5 && 0 != b)) ^ invert;
      }};
  const auto a = random_values<int16_t>(1, length);
  const auto b = random_values<float>(2, length);
  std::array<bool, length> flag{};
  std::array<bool, length> out{};
  for (std::size_t i = 0; i < length; i += 3) flag[i] = true;
  for (const bool invert : {false, true}) {
    specialize(options(), kernel)(out, a, b, flag, invert);
    for (std::size_t i = 0; i < length; ++i) {
      ASSERT_EQ(out[i], ((a[i] > 0 && !(b[i] >= 1.5F)) || (flag[i] && a[i] <= -5 && 0 != b[i])) != invert)
          << i;
    }
  }
}

TEST_P(Language, NamedFunctionsAreTheirOperations) {
  static constexpr Kernel kernel{
      "named", [](Out<int16_t, 4> first, Out<int16_t, 4> second, Out<int32_t> wide, Out<uint8_t, 4> bytes,
                  Out<float, 4> rounded, Out<float, 4> roots, In<int16_t> a, In<float> x) {
        first = combine(add_sat(a, 30000), sub_sat(-30000, a), mul_high(a, 1024), mul_round(a, 16384));
        second = combine(average(a, 1), rotl(a, 4), rotr(a, 4), byte_swap(a));
        wide = mul_add_wide(a, 1000, a, a);
        const Value<uint8_t> low = cast<uint8_t>(a);
        bytes = combine(mul_norm(low, 128), abs_diff(low, 60), popcount(low), saturate<uint8_t>(a));
        rounded = combine(floor(x), ceil(x), round(x), trunc(x));
        roots = combine(sqrt(abs(x) * 10), reciprocal(x * 2 + 1), rsqrt(x + 6.5F), fma(x, 2, 1));
      }};
  std::array<int16_t, 4> first{};
  std::array<int16_t, 4> second{};
  int32_t wide = 0;
  std::array<uint8_t, 4> bytes{};
  std::array<float, 4> rounded{};
  std::array<float, 4> roots{};
  const int16_t a = 0x1235;
  const float x = -2.5F;
  specialize(options(), kernel)(first.data(), second.data(), &wide, bytes.data(), rounded.data(),
                                roots.data(), &a, &x, 1);
  EXPECT_THAT(first, ElementsAre(32767, -32768, 72, 2331));
  EXPECT_THAT(second, ElementsAre(2331, 0x2351, 0x5123, 0x3512));
  EXPECT_EQ(wide, 4661 * 5661);
  EXPECT_THAT(bytes, ElementsAre(27, 7, 4, 255));
  EXPECT_THAT(rounded, ElementsAre(-3, -2, -2, -2));
  EXPECT_THAT(roots, ElementsAre(5, -0.25F, 0.5F, -4));
}

TEST_P(Language, ChannelsAreSplitCombinedAndRepeated) {
  static constexpr Kernel kernel{
      "channels",
      [](Out<uint32_t> packed, Out<uint8_t, 2> pair, In<uint8_t, 3> rgb, Uniform<uint8_t, 3> tint) {
        const Value<uint8_t, 3> shifted = rgb + tint + Value<uint8_t, 3>({1, 2, 3}) + rgb[0];
        packed = bit_cast<uint32_t>(combine(swizzle<2, 1, 0>(shifted), 255));
        pair = splat<2>(rgb[1]);
      }};
  const auto rgb = random_values<uint8_t>(1, 3 * length);
  const std::array<uint8_t, 3> tint{10, 20, 30};
  std::vector<uint32_t> packed(length);
  std::vector<uint8_t> pair(2 * length);
  specialize(options(), kernel)(packed, pair, rgb, tint);
  for (std::size_t i = 0; i < length; ++i) {
    const auto shifted = [&](int c) { return (rgb[3 * i + c] + 11U * (c + 1) + rgb[3 * i]) % 256; };
    ASSERT_EQ(packed[i], 0xFF00'0000 | shifted(0) << 16U | shifted(1) << 8U | shifted(2));
    ASSERT_EQ(pair[2 * i], rgb[3 * i + 1]);
    ASSERT_EQ(pair[2 * i + 1], rgb[3 * i + 1]);
  }
}

TEST_P(Language, AnOutputHoldsItsLastAssignmentAndCanBeReadBack) {
  static constexpr Kernel kernel{"assignments", [](Out<int32_t> out, InOut<int32_t> both, Out<int32_t> copy) {
                                   out = 1;
                                   out = both * 2;
                                   both += out;
                                   out += both;
                                   copy = out;
                                 }};
  std::vector<int32_t> both{1, 2, 3};
  std::vector<int32_t> out(3);
  std::vector<int32_t> copy(3);
  specialize(options(), kernel)(out, both, copy);
  EXPECT_THAT(both, ElementsAre(3, 6, 9));
  EXPECT_THAT(out, ElementsAre(5, 10, 15));
  EXPECT_EQ(copy, out);
}

TEST_P(Language, HalvesAreStoredAndPassed) {
  static constexpr Kernel kernel{"halves", [](InOut<Half> x, Uniform<Half> factor) {
                                   x = cast<Half>(cast<float>(x) * cast<float>(factor));
                                 }};
  std::array<Half, 3> x{{{0x3C00}, {0xC100}, {0x7BFF}}};  // 1, -2.5, the largest
  specialize(options(), kernel)(x, Half{0x4000});
  EXPECT_THAT((std::array{x[0].bits, x[1].bits, x[2].bits}), ElementsAre(0x4000, 0xC500, 0x7C00));
}

TEST_P(Language, AStencilSeesNeighboursCoordinatesAndSubsampledRows) {
  static constexpr Kernel kernel{"stencil", [](Out<int32_t> out, In<int16_t> in, In<uint8_t> coarse) {
                                   in.declare_margins({.left = 2, .right = 1, .top = 1, .bottom = 1});
                                   coarse.declare_subsampling(2, 2);
                                   out = cast<int32_t>(in.at(-2, 1)) - cast<int32_t>(in.at(1, -1)) +
                                         cast<int32_t>(coarse) + x() * 3 + y() * 1000;
                                 }};
  constexpr int width = 37;
  constexpr int height = 5;
  constexpr int pitch = width + 3;
  constexpr int coarse_pitch = (width + 1) / 2;
  const auto in = random_values<int16_t>(1, pitch * (height + 2));
  const auto coarse = random_values<uint8_t>(2, coarse_pitch * 3);
  std::vector<int32_t> out(width * height);
  specialize_2d(options(), kernel)(SpanRows(out, 4 * width), SpanRows(in, 2 * pitch),
                                   SpanRows(coarse, coarse_pitch), width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      ASSERT_EQ(out[y * width + x], in[(y + 2) * pitch + x] - in[y * pitch + x + 3] +
                                        coarse[y / 2 * coarse_pitch + x / 2] + x * 3 + y * 1000);
    }
  }
}

TEST_P(Language, TheIndexCountsPastSixteenBits) {
  static constexpr Kernel kernel{"ramp", [](Out<std::int64_t> wide, Out<float> real) {
                                   wide = index<std::int64_t>();
                                   real = index<float>();
                                 }};
  std::vector<std::int64_t> wide(70'001);
  std::vector<float> real(wide.size());
  specialize(options(), kernel)(wide, real);
  for (std::int64_t i = 0; i < std::ssize(wide); ++i) {
    ASSERT_EQ(wide[i], i);
    ASSERT_EQ(real[i], static_cast<float>(i));
  }
}

TEST_P(Language, AMatrixIsPassedWithEachCall) {
  static constexpr Kernel kernel{"transform", [](InOut<float, 2> point, Table<float, 3, 2> columns) {
                                   point = columns[0] * point[0] + columns[1] * point[1] + columns[2];
                                 }};
  std::vector<float> points{1, 0, 2, 3};
  specialize(options(), kernel)(points, std::array<float, 6>{0, 1, -1, 0, 10, 20});
  EXPECT_THAT(points, ElementsAre(10, 21, 7, 22));
}

TEST_P(Language, AWideReadStaysInsideItsTableAndAShortTableReadsAsZeros) {
  static constexpr Kernel kernel{"pairs", [](Out<uint8_t, 2> out, In<int32_t> at, Table<uint8_t> table) {
                                   out = table.read<uint8_t, 2>(at);
                                 }};
  const auto pairs = specialize(options(), kernel);
  const std::vector<int32_t> at{-5, 1, 2, 1 << 30};
  std::vector<uint8_t> out(8);
  pairs(out, at, std::vector<uint8_t>{7, 8, 9});
  EXPECT_THAT(out, ElementsAre(7, 8, 8, 9, 8, 9, 8, 9));
  const std::vector<uint8_t> too_short{7};
  EXPECT_THROW(pairs(out, at, too_short), Error);
  pairs(out.data(), at.data(), too_short.data(), too_short.size(), at.size());
  EXPECT_THAT(out, testing::Each(0));
  pairs(out.data(), at.data(), nullptr, 0, at.size());
  EXPECT_THAT(out, testing::Each(0));
}

TEST_P(Language, ABakedTableServesEveryChannel) {
  static constexpr Kernel kernel{"curve", [](std::span<const int16_t> curve, Out<int16_t, 2> out,
                                             In<std::int8_t, 2> in) { out = lookup(curve, in); }};
  std::vector<int16_t> out(4);
  specialize(options(), kernel, std::vector<int16_t>{-100, 200, 300})(
      out, std::vector<std::int8_t>{-1, 1, 2, 100});
  EXPECT_THAT(out, ElementsAre(-100, 200, 300, 300));
}

TEST_P(Language, ReductionsAreFusedWithStoresAndWiden) {
  static constexpr Kernel kernel{"statistics",
                                 [](InOut<uint8_t> x, Result<std::uint64_t> total, Result<uint32_t> bright,
                                    Result<bool> some, Result<bool> every) {
                                   x = ~x;
                                   total = sum(x);
                                   bright = count(x > 200);
                                   some = any(x == 0);
                                   every = all(x == 255);
                                 }};
  const auto statistics = specialize(options(), kernel);
  const auto run = [&](std::vector<uint8_t> x) {
    std::tuple<std::uint64_t, uint32_t, bool, bool> results;
    std::apply([&](auto&... each) { statistics(x, &each...); }, results);
    return results;
  };
  // Enough to overflow 16-bit partial sums in every lane.
  std::vector<uint8_t> x(1'100'003);
  EXPECT_EQ(run(x), std::tuple(255 * x.size(), x.size(), false, true));
  x.back() = 255;
  EXPECT_EQ(run(x), std::tuple(255 * (x.size() - 1), x.size() - 1, true, false));
  EXPECT_EQ(run({}), std::tuple(0, 0, false, true));
}

TEST_P(Language, ADescriptionCanAskAboutItsTarget) {
  static constexpr Kernel kernel{
      "ask", [](Out<int32_t, 3> out) {
        out = Value<int32_t, 3>(
            {static_cast<int>(target().isa), target().fast() ? 1 : 0, target().has(Feature::fma) ? 1 : 0});
      }};
  std::array<int32_t, 3> out{};
  specialize(options(Precision::fast), kernel)(out);
  EXPECT_THAT(out, ElementsAre(static_cast<int>(options().isa), 1, resolve(options()).has(Feature::fma)));
}

DynamicKernel scaled_sum(Lane lane, int inputs) {
  Builder builder("scaled_sum");
  auto out = builder.add<Out<float>>();
  Expr total = constant(Lane::f32, 0);
  for (int i = 0; i < inputs; ++i) total += cast(Lane::f32, builder.in(lane));
  out = exp(total * builder.uniform(Lane::f32));
  return builder.finish();
}

TEST_P(Language, ABuilderMakesKernelsThatAreKeyedByContent) {
  Specializer specializer;
  const std::vector<int16_t> in{0, 1, -2};
  std::vector<float> out(in.size());
  specializer.specialize(options(), scaled_sum(Lane::i16, 2)).call({out, in, in, 0.5F}, in.size());
  for (std::size_t i = 0; i < in.size(); ++i) EXPECT_FLOAT_EQ(out[i], std::exp(in[i]));

  for (const Lane lane : {Lane::i16, Lane::u16})
    std::ignore = specializer.specialize(options(), scaled_sum(lane, 2));
  EXPECT_EQ(specializer.statistics().misses, 2U);
}

}  // namespace
}  // namespace loopsmith
