// Operations that the optimizer builds from others, run against plain C++.
#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include <gtest/gtest.h>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::test {
namespace {

LOOPSMITH_TIER_SUITE(Exactness);

/// `formula` of three arrays and a uniform, as machine code from SSE2 on.
template <class R, class T>
class Compiled {
 public:
  template <class Formula>
  Compiled(const Options& options, Formula formula) : function_(specialize(options, record(formula))) {
    if (options.isa >= Isa::sse2) {
      EXPECT_EQ(function_.fallback_reason(), "");
    }
  }

  std::vector<R> operator()(const std::vector<T>& a, const std::vector<T>& b, const std::vector<T>& c, T k,
                            int rounding = FE_TONEAREST) const {
    std::vector<R> out(a.size());
    const std::array<Slot, 6> slots{out.data(), a.data(), b.data(), c.data(), k, a.size()};
    std::fesetround(rounding);
    function_.pointer()(slots.data(), function_.context());
    std::fesetround(FE_TONEAREST);
    return out;
  }

 private:
  template <class Formula>
  static DynamicKernel record(Formula formula) {
    Builder builder("exactness");
    auto out = builder.out(lane_of<R>);
    const Expr a = builder.in(lane_of<T>);
    const Expr b = builder.in(lane_of<T>);
    const Expr c = builder.in(lane_of<T>);
    out = formula(a, b, c, Expr(builder.uniform(lane_of<T>)));
    return builder.finish();
  }

  DynamicFunction function_;
};

constexpr std::array roundings{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

template <class T>
T quotient(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return static_cast<T>(0 - static_cast<std::uint64_t>(a));
  return b == 0 ? 0 : static_cast<T>(a / b);
}

/// An edge value, or one of any length.
template <class T>
T any_size(Random& random) {
  return static_cast<T>(random.percent(20) ? random.one_of(edge_values(lane_of<T>))
                                           : static_cast<T>(random.bits()) >> random.below(8 * sizeof(T)));
}

/// Mostly on or beside a multiple of the divisor, where an estimate goes wrong.
template <class T>
T dividend_for(Random& random, T divisor) {
  const T any = random.percent(50) ? static_cast<T>(random.bits()) : any_size<T>(random);
  const auto multiple =
      static_cast<std::uint64_t>(quotient(any, divisor)) * static_cast<std::uint64_t>(divisor);
  return random.percent(25) ? any : static_cast<T>(multiple + random.between(-1, 1));
}

template <class T>
void check_division(const Options& options) {
  const Compiled<T, T> by_column(options, [](Expr a, Expr b, Expr, Expr) { return a / b; });
  const Compiled<T, T> by_uniform(options, [](Expr a, Expr, Expr, Expr k) { return a / k; });
  const Compiled<T, T> remainder(options, [](Expr a, Expr, Expr, Expr k) { return a % k; });
  Random random(sizeof(T));
  for (std::uint64_t round = 0; round < 400 * from_environment("LOOPSMITH_TEST_SCALE", 1); ++round) {
    const T k = any_size<T>(random);
    std::vector<T> a, b, x, column, uniform, rest;  // NOLINT(readability-isolate-declaration)
    for (int i = 0; i < 100; ++i) {
      b.push_back(any_size<T>(random));
      a.push_back(dividend_for(random, b[i]));
      x.push_back(dividend_for(random, k));
      column.push_back(quotient(a[i], b[i]));
      uniform.push_back(quotient(x[i], k));
      rest.push_back(static_cast<T>(x[i] - static_cast<std::uint64_t>(uniform[i]) * k));
    }
    for (const int rounding : roundings) {
      ASSERT_EQ(difference(by_column(a, b, b, k, rounding), column), "") << rounding;
      ASSERT_EQ(difference(by_uniform(x, b, b, k, rounding), uniform), "") << k << ' ' << rounding;
      ASSERT_EQ(difference(remainder(x, b, b, k, rounding), rest), "") << k << ' ' << rounding;
    }
    if (k == 0 || round % 4 != 0) continue;
    const Compiled<T, T> by_constant(options, [&](Expr v, Expr, Expr, Expr) { return v / k; });
    ASSERT_EQ(difference(by_constant(x, b, b, k, random.one_of(roundings)), uniform), "") << k;
  }
}

TEST_P(Exactness, IntegerQuotientsAreRightInEveryRoundingMode) {
  check_division<std::uint64_t>(options());
  check_division<std::int64_t>(options());
  check_division<std::uint32_t>(options());
  check_division<std::int32_t>(options());
  check_division<std::uint16_t>(options());
  check_division<std::uint8_t>(options());
}

TEST_P(Exactness, QuadwordQuotientsAreExactUnderFastToo) {
  check_division<std::int64_t>(options(Precision::fast));
}

/// (x * y + half) >> shift, cut to the lanes of x or clamped to them, where y is a column, a uniform or a
/// constant.
template <class T>
void check_scaled_products(const Options& options) {
  using Wide = std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>;
  constexpr Wide lowest = std::numeric_limits<T>::min();
  constexpr Wide highest = std::numeric_limits<T>::max();
  Random random(3);
  std::vector<T> x(400);
  std::vector<T> y(x.size());
  for (int round = 0; round < 16 * 12; ++round) {
    const int shift = 1 + round % 16;
    const int kind = round / 16 % 3;
    const Wide half = round / 48 % 2 << (shift - 1);
    const bool clamps = round >= 96;
    // Half of the gains are near 1.
    const T k = random.percent(50) ? any_size<T>(random) : static_cast<T>(random.below(2 << shift));
    std::vector<T> expected;
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = any_size<T>(random);
      y[i] = kind == 0 ? any_size<T>(random) : k;
      const Wide exact = (Wide{x[i]} * y[i] + half) >> shift;
      expected.push_back(static_cast<T>(clamps ? std::clamp(exact, lowest, highest) : exact));
    }
    const Compiled<T, T> compiled(options, [&](Expr a, Expr b, Expr, Expr uniform) {
      const std::array factors{b, uniform, constant(lane_of<T>, k)};
      const Expr exact = (cast<Wide>(a) * cast<Wide>(factors[kind]) + half) >> shift;
      return cast<T>(clamps ? clamp(exact, lowest, highest) : exact);
    });
    ASSERT_EQ(difference(compiled(x, y, y, k), expected), "") << round << ' ' << k;
  }
}

TEST_P(Exactness, FixedPointProductsAreRightAtEveryShift) {
  check_scaled_products<std::int16_t>(options());
  check_scaled_products<std::uint16_t>(options());
}

/// Dividends of every size: with the lowest and highest exponents and with special values, too.
template <class T>
void check_float_division(const Options& options) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> x = random_values<T>(5, 3000);
  Random random(6);
  for (int i = 0; i < 1000; ++i) {
    x.push_back(Limits::denorm_min() * static_cast<T>(i - 500));
    x.push_back(Limits::min() * static_cast<T>(random.real(-1000, 1000)));
    x.push_back(Limits::max() * static_cast<T>(random.real(-1, 1)));
  }
  // One tiny number sends its whole step to the divider, so these rise through every exponent.
  for (int exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent; ++exponent) {
    for (int i = 0; i < 4; ++i) x.push_back(std::ldexp(static_cast<T>(random.real(-1, 1)), exponent));
  }
  for (const T special : {T{0}, -T{0}, Limits::infinity(), -Limits::infinity()})
    x.insert(x.end(), 128, special);
  for (const double number :
       {3.0, 255.0, -7.0, 32'767.0, 6.0, 0.229, -0.9, 0.8123, 1e9, 127.5, -0.375, 1'048'573.0}) {
    const auto d = static_cast<T>(number);
    // On either side of where the quotient overflows.
    T large = std::min(Limits::max(), std::nextafter(std::abs(d) * Limits::max(), Limits::infinity()));
    for (int i = 0; i < 4; ++i, large = std::nextafter(large, T{0})) x.insert(x.end(), {large, -large});
    const auto check = [&](auto formula) {
      std::vector<T> expected(x.size());
      std::ranges::transform(x, expected.begin(), formula);
      const Compiled<T, T> compiled(options, [&](Expr a, Expr, Expr, Expr) { return formula(a); });
      EXPECT_EQ(difference(compiled(x, x, x, 0), expected), "") << number;
    };
    check([d](auto a) { return a / d; });
    check([d](auto a) { return (a - T{1}) / d; });
  }
}

TEST_P(Exactness, EveryWordDividesAsAFloatAsTheDividerDoes) {
  std::vector<std::int16_t> x(1 << 16);
  std::iota(x.begin(), x.end(), std::numeric_limits<std::int16_t>::min());
  for (const float d : {3.0F, 10.0F, 127.5F, 255.0F, -1000.0F, 32'767.0F, 65'535.0F, 999'983.0F}) {
    const Compiled<float, std::int16_t> compiled(
        options(), [d](Expr a, Expr, Expr, Expr) { return cast<float>(a) / d; });
    std::vector<float> expected(x.size());
    std::ranges::transform(x, expected.begin(), [d](std::int16_t a) { return static_cast<float>(a) / d; });
    EXPECT_EQ(difference(compiled(x, x, x, 0), expected), "") << d;
  }
}

TEST_P(Exactness, FloatsDivideByConstantsAsTheDividerDoes) {
  check_float_division<float>(options());
  check_float_division<double>(options());
}

/// Rounding down, a corrected product may give just under 1 for n / n. The lower bound must stay for that.
TEST_P(Exactness, BoundsOnQuotientsHoldInEveryRoundingMode) {
  const std::vector<std::uint8_t> zeros(100);
  for (int n = 3; n < 64; n += 2) {
    const Compiled<std::int32_t, std::uint8_t> bounded(options(), [n](Expr a, Expr, Expr, Expr) {
      return max(cast(Lane::i32, cast(Lane::f32, cast(Lane::i32, a) + n) / n), 1);
    });
    for (const int rounding : roundings)
      EXPECT_EQ(bounded(zeros, zeros, zeros, 0, rounding), std::vector<std::int32_t>(100, 1)) << n;
  }
}

/// Few bits are set, so that products often fall on or beside a tie.
double sparse_significand(Random& random) {
  if (random.percent(30)) return random.real(-2, 2);
  double value = 1;
  for (int bits = random.below(4); bits > 0; --bits)
    value += std::ldexp(random.one_of({-1, 1}), -random.between(1, 52));
  return random.percent(50) ? value : -value;
}

TEST_P(Exactness, FusedDoublesRoundOnceAtEveryMagnitude) {
  const Compiled<double, double> fused(options(), [](Expr a, Expr b, Expr c, Expr) { return fma(a, b, c); });
  Random random(7);
  std::array<std::vector<double>, 4> columns;
  const auto add = [&](double a, double b, double c) {
    for (int i = 0; const double value : {a, b, c, std::fma(a, b, c)}) columns[i++].push_back(value);
  };
  constexpr std::array specials{0.0,
                                -0.0,
                                1.0,
                                -1.0,
                                0x1p-1074,
                                -0x1p-1022,
                                0x1.fffffffffffffp1023,
                                -0x1p1023,
                                HUGE_VAL,
                                -HUGE_VAL,
                                std::numeric_limits<double>::quiet_NaN()};
  for (const double a : specials) {
    for (const double b : specials) {
      for (const double c : specials) add(a, b, c);
    }
  }
  for (std::uint64_t i = 0; i < 100'000 * from_environment("LOOPSMITH_TEST_SCALE", 1); ++i) {
    const int product =
        random.one_of({0, -1022, -1050, -1075, 1023, random.between(-2100, 2040)}) + random.between(-3, 3);
    const int first = random.between(std::max(-1074, product - 1023), std::min(1023, product + 1074));
    const double a = std::ldexp(sparse_significand(random), first);
    const double b = std::ldexp(sparse_significand(random), product - first);
    const int gap =
        random.one_of({random.between(-3, 3), random.between(-110, 60), random.between(-2000, 2000)});
    add(a, b, random.percent(15) ? -(a * b) : std::ldexp(sparse_significand(random), product + gap));
  }
  EXPECT_EQ(difference(fused(columns[0], columns[1], columns[2], 0), columns[3]), "");
}

template <class T>
void check_clamped_conversion(const Options& options) {
  std::vector<T> x = random_values<T>(3, 2000);
  for (int i = -40; i < 40; ++i) x.push_back(static_cast<T>(i) / 4);
  const auto check = [&](T k, auto formula, auto truth) {
    std::vector<std::int32_t> expected;
    expected.reserve(x.size());
    for (const T value : x)
      expected.push_back(truth(
          std::isnan(value) ? 0
                            : static_cast<std::int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX))));
    const Compiled<std::int32_t, T> compiled(options, [&](Expr a, Expr, Expr, Expr uniform) {
      return formula(cast(Lane::i32, a), cast(Lane::i32, uniform));
    });
    EXPECT_EQ(difference(compiled(x, x, x, k, FE_UPWARD), expected), "");
  };
  constexpr std::array bounds{INT32_MIN, -16'777'217, -5, 0, 7, 16'777'217, INT32_MAX};
  for (const int low : bounds) {
    for (const int high : bounds) {
      check(
          0, [&](Expr v, Expr) { return min(max(v, low), high); },
          [&](int v) { return std::min(std::max(v, low), high); });
      check(
          0, [&](Expr v, Expr) { return max(min(v, high), low); },
          [&](int v) { return std::max(std::min(v, high), low); });
    }
    for (const int k : {-3, 0, 9, 1 << 30}) {
      check(
          static_cast<T>(k), [&](Expr v, Expr high) { return min(max(v, low), high); },
          [&](int v) { return std::min(std::max(v, low), k); });
    }
  }
}

TEST_P(Exactness, ClampedConversionsSaturateAndTakeNanAsZero) {
  check_clamped_conversion<float>(options());
  check_clamped_conversion<double>(options());
}

template <class R>
void check_quantizing(const Options& options) {
  constexpr float most = std::numeric_limits<R>::max();
  std::vector<float> x = random_values<float>(5, 2000);
  for (int i = -600; i < 600; ++i) x.push_back(static_cast<float>(i) / 510);
  std::vector<R> expected;
  for (const float value : x) {
    const float scaled = (std::isnan(value) ? 0 : std::clamp(value, 0.0F, 1.0F)) * most;
    expected.push_back(static_cast<R>(std::floor(scaled + 0.5F)));
  }
  const Compiled<R, float> quantize(
      options, [&](Expr a, Expr, Expr, Expr) { return cast(lane_of<R>, clamp(a, 0, 1) * most + 0.5F); });
  EXPECT_EQ(difference(quantize(x, x, x, 0), expected), "");
}

TEST_P(Exactness, QuantizingClampsEveryFloat) {
  check_quantizing<std::uint8_t>(options());
  check_quantizing<std::uint16_t>(options());
}

TEST_P(Exactness, OneConversionOutOfRangeSaturatesAmongOthersThatFit) {
  const Compiled<std::int32_t, float> mixed(options(), [](Expr a, Expr b, Expr c, Expr) {
    return cast(Lane::i32, a) ^ cast(Lane::i32, floor(b)) ^ cast(Lane::i32, ceil(c));
  });
  for (std::size_t column = 0; column < 3; ++column) {
    for (std::size_t at = 0; at < 100; ++at) {
      std::array<std::vector<float>, 3> x;
      x.fill(std::vector<float>(100, -2.5F));
      x[column][at] = 3e9F;
      constexpr std::array converted{-2, -3, -2};
      std::vector<std::int32_t> expected(100, converted[0] ^ converted[1] ^ converted[2]);
      expected[at] ^= converted[column] ^ INT32_MAX;
      ASSERT_EQ(difference(mixed(x[0], x[1], x[2], 0, roundings[at % 4]), expected), "")
          << column << ' ' << at;
    }
  }
}

TEST_P(Exactness, IntegersAreComparedWithAnyDouble) {
  constexpr Kernel compare{"compare", [](Out<std::uint8_t> out, In<std::int32_t> in, Uniform<double> k) {
                             const Value<double> x = cast<double>(in);
                             const auto bit = [](const Mask& mask, int place) {
                               return cast<std::uint8_t>(mask) << place;
                             };
                             out = bit(x < k, 0) | bit(x <= k, 1) | bit(x > k, 2) | bit(x >= k, 3);
                           }};
  const auto function = specialize(options(), compare);
  const std::vector<std::int32_t> in{INT32_MIN, INT32_MIN + 1, -1, 0, 1, 7, INT32_MAX - 1, INT32_MAX};
  std::vector<double> bounds{std::nan(""), HUGE_VAL, -HUGE_VAL, 3e9, -3e9};
  for (const std::int32_t x : in) bounds.insert(bounds.end(), {x - 1.0, x - 0.5, x + 0.0, x + 0.5, x + 1.0});
  for (const double k : bounds) {
    std::vector<std::uint8_t> out(in.size());
    function(out.data(), in.data(), k, in.size());
    for (std::size_t i = 0; i < in.size(); ++i) {
      const double x = in[i];
      EXPECT_EQ(out[i], (x < k ? 1 : 0) + (x <= k ? 2 : 0) + (x > k ? 4 : 0) + (x >= k ? 8 : 0))
          << x << ", " << k;
    }
  }
}

// Some of so many sums may be done as fused products by 1.
TEST_P(Exactness, ManySumsKeepTheirBitsAndTheSignsOfZeros) {
  const auto sums = [](auto a, auto b, auto c, auto k) { return ((a + b) - (c + k)) - ((a - c) + (b - k)); };
  const std::vector<float> a = random_values<float>(1, 3000);
  std::vector<float> b = random_values<float>(2, 3000);
  std::vector<float> c = random_values<float>(3, 3000);
  for (std::size_t i = 0; i < a.size(); i += 3) b[i] = -(c[i] = a[i]);
  std::vector<float> expected(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) expected[i] = sums(a[i], b[i], c[i], -0.0F);
  EXPECT_EQ(difference(Compiled<float, float>(options(), sums)(a, b, c, -0.0F), expected), "");
}

}  // namespace
}  // namespace loopsmith::test
