// The numeric kernels against their formulas in plain C++.
#include <loopsmith/numeric.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::numeric {
namespace {

using std::int16_t;
using std::int8_t;
using std::uint8_t;
using test::random_values;

constexpr std::size_t length = 1003;

template <Real T>
std::vector<T> within(double bound, std::uint64_t seed) {
  test::Random random(seed);
  std::vector<T> values(length);
  for (T& value : values) value = static_cast<T>(random.real(-bound, bound));
  return values;
}

template <Real T>
void check_reals(const Options& options) {
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  const std::vector<T> x = within<T>(2, 1);
  const std::vector<T> y = within<T>(2, 2);
  std::vector<T> updated = y;
  std::vector<T> cubic(length);
  T total = 0;
  axpy<T>(options)(updated, x, T{0.75});
  polynomial<T>(std::vector<T>{1, -2, 0, 0.5}, options)(cubic, x);
  dot<T>(options)(&total, x, y);
  long double expected_total = 0;
  for (std::size_t i = 0; i < length; ++i) {
    const long double wide = x[i];
    ASSERT_NEAR(updated[i], 0.75 * wide + y[i], 4 * epsilon);
    ASSERT_NEAR(cubic[i], 1 - 2 * wide + wide * wide * wide / 2, 8 * epsilon);
    expected_total += wide * y[i];
  }
  EXPECT_NEAR(total, expected_total, length * epsilon);
}

template <Real T>
void check_sigmoid(const Options& options, double relative_error) {
  const std::vector<T> x = within<T>(options.precision == Precision::fast ? 20 : 87, 1);
  std::vector<T> out(length);
  sigmoid<T>(options)(out, x);
  for (std::size_t i = 0; i < length; ++i)
    ASSERT_NEAR(out[i] * (1 + std::exp(-static_cast<long double>(x[i]))), 1, relative_error) << x[i];
}

template <Quantized T>
void check_integers(const Options& options) {
  using Limits = std::numeric_limits<T>;
  // The second pair is long and extreme enough to overflow any narrow partial sum.
  const std::vector<T> extreme(300'001, Limits::is_signed ? Limits::min() : Limits::max());
  const std::vector<T> opposite(extreme.size(), static_cast<T>(~extreme[0]));
  for (const auto& [a, b] : {std::pair(random_values<T>(1, length), random_values<T>(2, length)),
                             {extreme, extreme},
                             {extreme, opposite}}) {
    std::int64_t products = 0;
    std::uint64_t distance = 0;
    dot<T>(options)(&products, a, b);
    sum_of_absolute_differences<T>(options)(&distance, a, b);
    for (std::size_t i = 0; i < a.size(); ++i) {
      products -= a[i] * b[i];
      distance -= std::abs(a[i] - b[i]);
    }
    EXPECT_EQ(products, 0);
    EXPECT_EQ(distance, 0U);
  }

  const auto x = random_values<float>(1, length);
  for (const int zero : {0, 17}) {
    std::vector<T> q(length);
    std::vector<float> back(length);
    quantize<T>(0.3F, zero, options)(q, x);
    dequantize<T>(0.3F, zero, options)(back, q);
    for (std::size_t i = 0; i < length; ++i) {
      const double steps = std::nearbyint(x[i] / 0.3F);
      ASSERT_EQ(q[i],
                std::isnan(steps) ? zero : std::clamp<double>(steps + zero, Limits::min(), Limits::max()))
          << x[i];
      ASSERT_EQ(back[i], static_cast<float>(q[i] - zero) * 0.3F);
    }
  }
}

LOOPSMITH_TIER_SUITE(Numeric);

TEST_P(Numeric, AxpyPolynomialAndDotMatchTheirFormulas) {
  for (const Precision precision : {Precision::exact, Precision::fast}) {
    check_reals<float>(options(precision));
    check_reals<double>(options(precision));
  }
}

TEST_P(Numeric, SigmoidStaysWithinItsBounds) {
  check_sigmoid<float>(options(), 3e-7);
  check_sigmoid<double>(options(), 6e-16);
  check_sigmoid<float>(options(Precision::fast), 6e-6);
}

TEST_P(Numeric, SigmoidSaturatesAtBothEnds) {
  for (const Precision precision : {Precision::exact, Precision::fast}) {
    if (precision == Precision::fast && options().isa == Isa::amd3dnow) continue;  // It has no infinity.
    std::vector<float> x{-INFINITY, -1000, 0, 1000, INFINITY};
    sigmoid<float>(options(precision))(x, x);
    EXPECT_THAT(x, testing::ElementsAre(0, 0, 0.5F, 1, 1));
  }
}

TEST_P(Numeric, IntegerKernelsAreExact) {
  check_integers<uint8_t>(options());
  check_integers<int8_t>(options());
  check_integers<int16_t>(options());
}

TEST_P(Numeric, AFastFloatKernelIsMachineCodeOnEveryTierWithFloats) {
  const Isa isa = options().isa;
  EXPECT_EQ(axpy<float>(options(Precision::fast)).isa(), isa == Isa::mmx ? Isa::scalar : isa);
}

TEST(NumericErrors, BadParametersAreRefused) {
  EXPECT_THROW(std::ignore = polynomial<float>({}), Error);
  for (const float scale : {0.0F, -1.0F, NAN, INFINITY})
    EXPECT_THROW(std::ignore = quantize<int8_t>(scale, 0), Error);
  EXPECT_THROW(std::ignore = dequantize<int8_t>(1, 128), Error);
}

}  // namespace
}  // namespace loopsmith::numeric
