// Sums that are longer than their accumulators can hold, and extremes that are kept in narrow lanes.
#include <array>
#include <cmath>
#include <limits>
#include <tuple>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

LOOPSMITH_TIER_SUITE(LongReductions);

constexpr Kernel float_sum{"float_sum", [](Result<float> total, In<float> x) { total = sum(x); }};

TEST_P(LongReductions, AFloatSumKeepsItsPrecisionOnALine) {
  static const std::vector<float> tenths(20'000'000, 0.1F);
  float total = 0;
  specialize(options(), float_sum)(&total, tenths);
  EXPECT_NEAR(total, 2e6, 2e6 * 1e-5);
}

TEST_P(LongReductions, AFloatSumKeepsItsPrecisionOnAnyPlane) {
  const std::vector<float> row(5000, 0.1F);
  const auto function = specialize_2d(options(), float_sum);
  for (const std::size_t width : {1, 7, 100, 5000}) {
    const std::size_t height = std::min<std::size_t>(20'000'000 / width, 1'000'000);
    float total = 0;
    function(&total, Rows{row.data(), 0}, width, height);
    const double expected = 0.1 * static_cast<double>(width * height);
    EXPECT_NEAR(total, expected, expected * 1e-5) << width;
  }
}

TEST_P(LongReductions, AFloatSumStaysInfinite) {
  std::vector<float> values(100'000, 1);
  values[10] = std::numeric_limits<float>::infinity();
  float total = 0;
  specialize(options(), float_sum)(&total, values);
  EXPECT_EQ(total, values[10]);
}

TEST_P(LongReductions, ASumOfAUniformIsItsProductWithTheArea) {
  static constexpr Kernel kernel{"repeat", [](Result<u32> total, Uniform<u32> x) { total = sum(x * 3); }};
  const auto function = specialize_2d(options(), kernel);
  for (const auto& [width, height] : {std::pair(0U, 5U), {5U, 0U}, {1U, 1U}, {1001U, 77U}}) {
    u32 total = 1;
    function(&total, 0x1234567U, width, height);
    EXPECT_EQ(total, 0x1234567U * 3 * width * height);
  }
}

/// Adds up `term(a, b)` over the extremes of T, on a long line and on a plane of short rows.
template <class T, class Total, class Term, class Expected>
void expect_exact_sums(const Options& options, Term, Expected expected) {
  static constexpr Kernel kernel{"total",
                                 [](Result<Total> total, In<T> a, In<T> b) { total = sum(Term{}(a, b)); }};
  constexpr std::size_t length = 3'000'001;
  constexpr T low = std::numeric_limits<T>::lowest();
  constexpr T high = std::numeric_limits<T>::max();
  for (const auto& [x, y] : {std::pair(low, low), std::pair(high, low), std::pair(high, high)}) {
    const std::vector<T> a(length, x);
    const std::vector<T> b(length, y);
    Total total = 0;
    specialize(options, kernel)(&total, a, b);
    EXPECT_EQ(total, static_cast<Total>(expected(x, y) * i64{length})) << +x << ' ' << +y;
    specialize_2d(options, kernel)(&total, Rows{a.data(), 0}, Rows{b.data(), 0}, 67, 70'000);
    EXPECT_EQ(total, static_cast<Total>(expected(x, y) * 67 * 70'000)) << +x << ' ' << +y;
  }
}

TEST_P(LongReductions, NarrowAccumulatorsNeverOverflow) {
  const auto first = [](const auto& a, const auto&) { return a; };
  const auto just = [](i64 a, i64) { return a; };
  expect_exact_sums<i8, i64>(options(), first, just);
  expect_exact_sums<u8, u32>(options(), first, just);
  expect_exact_sums<i16, i64>(options(), first, just);
  expect_exact_sums<u16, i64>(options(), first, just);
  expect_exact_sums<i32, i64>(options(), first, just);
  expect_exact_sums<u32, i64>(options(), first, just);
  const auto product = [](const auto& a, const auto& b) { return cast<i32>(a) * cast<i32>(b); };
  expect_exact_sums<i16, i64>(options(), product, std::multiplies<i64>{});
  expect_exact_sums<u8, i64>(options(), product, std::multiplies<i64>{});
  const auto equal = [](const auto& a, const auto& b) { return cast<u8>(a == b); };
  const auto one_if_equal = [](i64 a, i64 b) { return i64{a == b}; };
  expect_exact_sums<u8, i64>(options(), equal, one_if_equal);
}

TEST_P(LongReductions, CountsReachFloatResults) {
  static constexpr Kernel counts{"counts", [](Result<float> few, Result<double> many, In<bool> x) {
                                   few = count(x);
                                   many = count(x);
                                 }};
  const std::vector<u8> set(1'000'003, 1);
  float few = 0;
  double many = 0;
  specialize(options(), counts)(&few, &many, reinterpret_cast<const bool*>(set.data()), set.size());
  EXPECT_EQ(few, 1'000'003);
  EXPECT_EQ(many, 1'000'003);
}

TEST_P(LongReductions, TheExtremeOfNothingIsThatOfTheResultsType) {
  static constexpr Kernel extremes{"extremes", [](Result<i32> least, Result<i32> most, In<i16> x) {
                                     least = min_of(x);
                                     most = max_of(x);
                                   }};
  const i16 x = -5;
  i32 least = 0;
  i32 most = 0;
  const auto on_plane = specialize_2d(options(), extremes);
  for (const auto& [width, height] : {std::pair(0, 1), std::pair(1, 0), std::pair(1, 1)}) {
    on_plane(&least, &most, Rows{&x, 0}, width, height);
    EXPECT_EQ(least, width * height == 0 ? INT32_MAX : -5);
    EXPECT_EQ(most, width * height == 0 ? INT32_MIN : -5);
  }
}

TEST_P(LongReductions, OperationsThatAreDoneToTheTotalGiveTheSameResults) {
  static constexpr Kernel kernel{"finished", [](Result<i64> total, Result<i32> most, Result<float> root,
                                                In<i16> x, In<float> y, Uniform<i64> k) {
                                   total = sum((cast<i64>(x) - 3) * k);
                                   most = max_of((cast<i32>(x) * 5 + 1) >> 2);
                                   root = max_of(sqrt(y * 4));
                                 }};
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const std::array<i16, 4> x{-7, -9, -2, 100};
  const std::array<float, 4> y{nan, -1, 9, nan};
  const auto results = [&](std::size_t count) {
    std::tuple<i64, i32, float> all;
    auto& [total, most, root] = all;
    specialize(options(), kernel)(&total, &most, &root, x.data(), y.data(), -1000, count);
    return all;
  };
  constexpr float none = -std::numeric_limits<float>::infinity();
  EXPECT_EQ(results(0), std::tuple(0, INT32_MIN, none));
  EXPECT_EQ(results(2), std::tuple(22'000, -9, none));
  EXPECT_EQ(results(4), std::tuple(-70'000, 125, 6));
}

TEST(Reductions, WhatCommutesWithThemLeavesTheLoop) {
  const Loop peak([](Result<float> most, In<i16> x) { most = max_of(cast<float>(x) * 0.25F + 1); });
  EXPECT_THAT(peak.kinds(), UnorderedElementsAre("vpmaxsw"));
  const Loop scaled([](Result<i64> total, In<i64> x, Uniform<i64> k) { total = sum(x * k + 7); });
  EXPECT_THAT(scaled.kinds(), UnorderedElementsAre("vpaddq"));
  const Loop falling([](Result<float> most, In<float> x) { most = max_of(x * -2); });
  EXPECT_THAT(falling.kinds(), Contains("vmulps"));
}

TEST(Reductions, SeveralAtOnceStayInRegistersAndInNarrowLanes) {
  for (const Isa isa : {Isa::avx2, Isa::avx512}) {
    const int lanes = isa == Isa::avx2 ? 8 : 16;
    const Loop summary(
        [](Result<i64> a, Result<i64> b, Result<i64> c, In<i32> x) {
          a = min_of(x);
          b = max_of(x);
          c = sum(x);
        },
        {.isa = isa});
    EXPECT_EQ(summary.spills(), 0);
    EXPECT_EQ(summary.per(lanes, "vpminsd"), 1);
    const Loop moments(
        [](Result<double> a, Result<double> b, Result<double> c, In<double> x, In<bool> v) {
          const auto t = select(v, x, 0);
          a = sum(t);
          b = sum(t * t);
          c = count(v);
        },
        {.isa = isa});
    EXPECT_EQ(moments.spills(), 0);
    EXPECT_EQ(moments.per(lanes, "vaddpd"), 4);
    const Loop widening(
        [](Out<u32> o, Result<u32> t, In<u8> a) {
          o = cast<u32>(a);
          t = sum(a);
        },
        {.isa = isa});
    EXPECT_EQ(widening.spills(), 0);
  }
}

}  // namespace
}  // namespace loopsmith::test
