// The files in version1/ stand for what users have stored: every release must read them, unchanged, as the
// kernels below.
#include <array>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <numbers>
#include <string>

#include <gtest/gtest.h>

#include <loopsmith/direct.hpp>
#include <loopsmith/export.hpp>
#include <loopsmith/loopsmith.hpp>
#include <loopsmith/text.hpp>

#include "tests/support/tiers.hpp"
#include "tests/text/exercise.hpp"

namespace loopsmith::test {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

DynamicKernel sample(const std::string& name, std::initializer_list<Binding> values = {}) {
  return TextKernel::read(std::filesystem::path(SAMPLES) / (name + ".loop")).bind(values);
}

// C++ leaves the order of operands open, and the order of nodes decides that of instructions. So wherever
// two operands are both computed, these kernels name them first.

constexpr Kernel amplify{"amplify",
                         [](float gain, bool limit, Out<int16_t> dst, In<int16_t> src, Uniform<float> bias) {
                           Value<float> v = cast<float>(src) * gain + bias;
                           if (limit) v = clamp(v, -16384.0F, 16383.0F);
                           dst = cast<int16_t>(round(v));
                         }};

constexpr Kernel src_over{
    "src_over", [](bool swap, InOut<uint8_t, 4> dst, In<uint8_t, 4> src, Uniform<uint8_t, 4> tint) {
      const auto s = mul_norm(swap ? swizzle<2, 1, 0, 3>(src) : Value<uint8_t, 4>(src), tint);
      dst = add_sat(s, mul_norm(dst, ~s[3]));
    }};

constexpr Kernel fir{"fir", [](std::span<const float> taps, Out<float> out, In<float> in) {
                       const auto count = static_cast<int>(taps.size());
                       in.declare_margins({.left = count - 1});
                       Value<float> total = in * taps[0];
                       for (int i = 1; i < count; ++i) {
                         if (taps[i] != 0) total += in.at(-i) * taps[i];
                       }
                       out = total;
                     }};

constexpr Kernel gradient{"gradient", [](Out<uint8_t> edges, Out<int32_t> position, In<uint8_t> image) {
                            image.declare_margins({1, 1, 1, 1});
                            const auto left = image.at(-1, 0);
                            const auto across = abs_diff(left, image.at(1, 0));
                            const auto above = image.at(0, -1);
                            const auto down = abs_diff(above, image.at(0, 1));
                            edges = select(max(across, down) > 32, uint8_t{255}, 0);
                            const auto column = x();
                            position = column + (y() << 16);
                          }};

constexpr Kernel nv12{"nv12", [](Out<uint8_t, 4> dst, In<uint8_t> luma, In<uint8_t, 2> chroma) {
                        chroma.declare_subsampling(2, 2);
                        const auto l = cast<int16_t>(luma);
                        const auto uv = cast<int16_t>(chroma) - 128;
                        const auto r = l + (uv[1] * 90 >> 6);
                        const auto b = l + (uv[0] * 113 >> 6);
                        dst = saturate<uint8_t>(combine(r, l, b, 255));
                      }};

constexpr Kernel tables{"tables", [](Out<uint8_t> digit, Out<float> level, Out<uint32_t> word,
                                     In<int32_t> key, Table<float, 16> levels, Table<uint8_t> bytes) {
                          digit = lookup(std::array<uint8_t, 4>{'0', '1', '2', '3'}, key);
                          level = levels[key];
                          word = bit_cast<uint32_t>(bytes.read<uint8_t, 4>(key));
                        }};

constexpr Kernel statistics{
    "statistics", [](In<int16_t> in, Result<int64_t> total, Result<int16_t> lowest, Result<int16_t> highest,
                     Result<uint32_t> silent, Result<bool> clipped, Result<bool> positive) {
      total = sum(in);
      lowest = min_of(in);
      highest = max_of(in);
      silent = count(in == 0);
      const Mask at_top = in == 32767;
      clipped = any(at_top || in == -32768);
      positive = all(in > 0);
    }};

class SameCode : public TierTest {
 protected:
  template <Shape S = Shape::line, class K, class... Values>
  static void expect(const DynamicKernel& text, const K& kernel, const Values&... baked) {
    for (const Precision precision : {Precision::exact, Precision::fast}) {
      const auto from_text = Specializer::shared().specialize<S>(options(precision), Direct{text});
      const auto from_cpp = Specializer::shared().specialize<S>(options(precision), kernel, baked...);
      ASSERT_EQ(from_text.isa(), from_cpp.isa());
      if (from_text.isa() == Isa::scalar) {
        EXPECT_EQ(from_text.native(), nullptr);
      } else {
        EXPECT_TRUE(export_kernel(from_text, "k").object == export_kernel(from_cpp, "k").object)
            << from_text.listing() << from_cpp.listing();
      }
    }
  }
};
INSTANTIATE_TEST_SUITE_P(On, SameCode, testing::ValuesIn(all_tiers()), testing::PrintToStringParamName());

TEST_P(SameCode, ConstantsAndFlags) {
  expect(sample("amplify", {{"gain", 0.3}}), amplify, 0.3F, false);
  expect(sample("amplify", {{"gain", 2}, {"limit", true}}), amplify, 2.0F, true);
}

TEST_P(SameCode, Channels) {
  expect(sample("src_over"), src_over, true);
  expect<Shape::plane>(sample("src_over", {{"swap", false}}), src_over, false);
}

TEST_P(SameCode, BakedArrays) {
  expect(sample("fir"), fir, std::array{0.25F, 0.5F, 0.0F, 0.25F});
  expect(sample("fir", {{"taps", "1, -2, 1.5"}}), fir, std::array{1.0F, -2.0F, 1.5F});
}

TEST_P(SameCode, Neighbours) { expect<Shape::plane>(sample("gradient"), gradient); }
TEST_P(SameCode, Subsampling) { expect<Shape::plane>(sample("nv12"), nv12); }
TEST_P(SameCode, Tables) { expect(sample("tables"), tables); }
TEST_P(SameCode, Reductions) { expect(sample("statistics"), statistics); }

DynamicKernel every_function() {
  Builder builder("functions");
  auto bits = builder.out(Lane::u16);
  auto fraction = builder.out(Lane::i16);
  auto wide = builder.out(Lane::u32);
  auto order = builder.out(Lane::boolean);
  auto real = builder.out(Lane::f32);
  auto half = builder.out(Lane::f16);
  auto pair = builder.out({Lane::f64, 2});
  auto triple = builder.out({Lane::i8, 3});
  auto place = builder.out(Lane::u64);
  const Expr a = builder.in(Lane::u16);
  const Expr b = builder.in(Lane::u16);
  const Expr f = builder.in(Lane::f32);

  Expr n = a * b - a / b + -a % b;
  n = (n & a) | ((~a & b) ^ (a << (b >> 12)));
  n = rotl(n, 3) + rotr(n, b) + popcount(n) + byte_swap(n) + a / 3 - a % 7 * b;
  n = (add_sat(sub_sat(n, a), mul_norm(a, b)) ^ mul_high(a, b)) | (average(a, b) & abs_diff(a, b));
  n = ((((((n + 1 - b) * 3 / 2 % 999) & 0xFFFE) | 4) ^ a) << 2) >> 1;
  bits = select(a == b, min(n, a), max(n, b));
  fraction = abs(mul_round(cast<int16_t>(a), cast<int16_t>(b)));
  wide = cast<uint32_t>(a) * 3 + cast<uint32_t>(b) * cast<uint32_t>(a);
  order = (a != b && a < n) || (((b <= n) != (a < b)) == (a <= n));

  const Expr g = floor(f) + ceil(f) * round(f) - trunc(f) + fma(f, 2.5F, reciprocal(f)) + rsqrt(sqrt(f));
  real = exp(f) + log(f) + pow(f, g) + sin(f * std::numbers::pi) + cos(f) + tanh(f) + atan2(f, -1e-3);
  using Limits = std::numeric_limits<float>;
  half = cast<Half>(select(f < Limits::infinity(), g, Limits::quiet_NaN()));
  pair = combine(cast<double>(f), 0.5) + cast<double>(a);
  triple = cast<int8_t>(a);
  place = cast<uint64_t>(index<int64_t>()) * 2;
  return builder.finish();
}

TEST(Version1, EveryFunctionKeepsItsMeaning) {
  Specializer specializer;
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    EXPECT_EQ(compare(specializer, sample("functions"), every_function(), {.width = 500, .seed = seed}), "");
  }
}

LOOPSMITH_TIER_SUITE(Samples);

TEST_P(Samples, StayInsideTheirArrays) {
  Specializer specializer;
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(SAMPLES)) {
    const TextKernel text = TextKernel::read(file);
    const DynamicKernel kernel = text.name() == "amplify" ? text.bind({{"gain", 1.5}}) : text.bind();
    for (const std::size_t width : {0, 1, 3, 17, 64, 131}) {
      for (const Edge edge : {Edge::front, Edge::back}) {
        EXPECT_EQ(compare(specializer, kernel, kernel, {options(), width, width % 3, edge, width}), "")
            << file;
      }
    }
    ++files;
  }
  EXPECT_EQ(files, 8);
}

}  // namespace
}  // namespace loopsmith::test
