// The elementary functions against libm in a wider type. LOOPSMITH_MATH_SAMPLES sets the number of samples
// in each domain; run with --gtest_filter='*Bounds*' to see the largest errors.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>
#include <numbers>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith {
namespace {

using test::Random;

constexpr std::array functions{Op::exp,  Op::log,   Op::sin,   Op::cos,   Op::tanh,    Op::tan,   Op::asin,
                               Op::acos, Op::atan,  Op::sinh,  Op::cosh,  Op::asinh,   Op::acosh, Op::atanh,
                               Op::exp2, Op::expm1, Op::log2,  Op::log10, Op::log1p,   Op::cbrt,  Op::erf,
                               Op::pow,  Op::atan2, Op::hypot, Op::fmod,  Op::copysign};

template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

/// The largest angle that is reduced accurately under Precision::fast.
template <class T>
constexpr double moderate_angle = std::is_same_v<T, float> ? 1e4 : 1e9;

bool takes_angle(Op op) { return op == Op::sin || op == Op::cos || op == Op::tan; }

template <class T>
Wider<T> libm(Op op, Wider<T> a, Wider<T> b) {
  switch (op) {
    case Op::exp: return std::exp(a);
    case Op::log: return std::log(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tanh: return std::tanh(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::asinh: return std::asinh(a);
    case Op::acosh: return std::acosh(a);
    case Op::atanh: return std::atanh(a);
    case Op::exp2: return std::exp2(a);
    case Op::expm1: return std::expm1(a);
    case Op::log2: return std::log2(a);
    case Op::log10: return std::log10(a);
    case Op::log1p: return std::log1p(a);
    case Op::cbrt: return std::cbrt(a);
    case Op::erf: return std::erf(a);
    case Op::pow: return std::pow(a, b);
    case Op::atan2: return std::atan2(a, b);
    case Op::hypot: return std::hypot(a, b);
    case Op::fmod: return std::fmod(a, b);
    default: return std::copysign(a, b);
  }
}

template <class T>
struct Samples {
  std::vector<T> a;
  std::vector<T> b;

  void add(long double first, long double second = 0) {
    a.push_back(static_cast<T>(first));
    b.push_back(static_cast<T>(second));
  }
};

template <class T>
std::vector<T> evaluate(const Options& options, Op op, const Samples<T>& samples) {
  static constexpr Kernel kernel{"function", [](Op which, Out<T> out, In<T> a, In<T> b) {
                                   const std::array<Operand, 2> operands{a, b};
                                   out = operate(which, std::span(operands).first(info(which).arity));
                                 }};
  std::vector<T> results(samples.a.size());
  specialize(options, kernel, op)(results, samples.a, samples.b);
  return results;
}

/// Arguments from all over the domain, and from where the function is hardest.
template <class T>
Samples<T> samples_for(Op op, std::size_t count, Precision precision = Precision::exact) {
  using Limits = std::numeric_limits<T>;
  constexpr int least = Limits::min_exponent - Limits::digits;
  Random random(static_cast<std::uint64_t>(op));
  const auto sized = [&](int low, int high) {
    const double fraction = random.real(1, 2);
    return std::ldexp(fraction, random.between(low, high - 1));
  };
  const auto either_sign = [&](double x) { return random.percent(50) ? x : -x; };
  const auto any_size = [&] { return sized(least, Limits::max_exponent); };
  const auto near_one = [&] { return 1 + either_sign(sized(-Limits::digits, -1)); };
  const auto result_exponent = [&] { return random.real(least - 2, Limits::max_exponent + 1); };

  Samples<T> samples;
  for (std::size_t i = 0; i < count; ++i) {
    if (op == Op::exp || op == Op::exp2 || op == Op::expm1 || op == Op::sinh || op == Op::cosh) {
      samples.add(result_exponent() * (op == Op::exp2 ? 1 : std::numbers::ln2));
      samples.add(either_sign(sized(-30, 3)));
      samples.add(random.real(-1.5, 1.5));
    } else if (op == Op::log || op == Op::log2 || op == Op::log10 || op == Op::pow) {
      for (const double x : {any_size(), random.real(0.5, 2), near_one()}) {
        const double log2_x = std::log2(static_cast<double>(static_cast<T>(x)));
        samples.add(x, log2_x == 0 ? 3 : result_exponent() / log2_x);
      }
      const double x = random.real(-20, 20);
      samples.add(x, random.between(-20, 20));
    } else if (takes_angle(op)) {
      samples.add(either_sign(sized(-30, 4)));
      samples.add(random.real(-moderate_angle<T>, moderate_angle<T>));
      samples.add(std::floor(random.real(0, moderate_angle<T> * 0.63)) * std::numbers::pi_v<long double> / 2);
      if (precision == Precision::fast) continue;
      samples.add(either_sign(sized(10, Limits::max_exponent)));
      samples.add(std::floor(sized(10, Limits::digits)) * std::numbers::pi_v<long double> / 2);
    } else if (info(op).arity == 1) {
      samples.add(either_sign(sized(-30, 6)));
      samples.add(random.real(-1.5, 1.5));
      samples.add(either_sign(near_one()));
      if (op != Op::tanh) samples.add(either_sign(any_size()));
    } else {
      const double x = either_sign(any_size());
      samples.add(either_sign(any_size()), x);
      samples.add(x * random.real(-1, 1), x);
      samples.add(x, x * random.real(-1, 1));
      if (op == Op::fmod)
        samples.add(x, std::nextafter(static_cast<T>(sized(-9, 9) > 1 ? 2 : 0x1p-9), T(random.below(2) * 4)));
    }
  }
  return samples;
}

/// In units of the last place of the right answer. Infinity counts as the number after the largest.
template <class T>
double ulps(T actual, Wider<T> expected) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(actual) || std::isnan(expected))
    return std::isnan(actual) == std::isnan(expected) ? 0 : HUGE_VAL;
  const Wider<T> top = std::ldexp(Wider<T>{1}, Limits::max_exponent);
  const int exponent = std::clamp(std::ilogb(expected), Limits::min_exponent - 1, Limits::max_exponent - 1);
  const Wider<T> distance = std::clamp<Wider<T>>(actual, -top, top) - std::clamp(expected, -top, top);
  return static_cast<double>(std::ldexp(std::abs(distance), Limits::digits - 1 - exponent));
}

/// `error(result, right answer)` must stay at or below `bound`.
template <class T, class Measure>
void expect_within(double bound, const Options& options, Op op, std::size_t count, Measure error) {
  const Samples<T> samples = samples_for<T>(op, count, options.precision);
  const std::vector<T> results = evaluate(options, op, samples);
  double worst = 0;
  std::size_t where = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double each = error(results[i], libm<T>(op, samples.a[i], samples.b[i]));
    if (each > worst || std::isnan(each)) std::tie(worst, where) = std::pair(each, i);
  }
  const std::string name = std::string(info(op).name) + " " + name_of(lane_of<T>);
  if (test::from_environment("LOOPSMITH_MATH_SAMPLES", 0) != 0)
    std::printf("%s: %.3g\n", name.c_str(), worst);
  EXPECT_LE(worst, bound) << name << " of " << std::hexfloat << samples.a[where] << ", " << samples.b[where];
}

double ulp_bound(Op op) {
  switch (op) {
    case Op::fmod:
    case Op::copysign: return 0;
    case Op::cbrt: return 1;
    case Op::asin:
    case Op::asinh:
    case Op::acosh:
    case Op::atanh: return 3;
    case Op::pow:
    case Op::tan: return 4;
    default: return 2;
  }
}

std::size_t sample_count(std::size_t usual) {
  return test::from_environment("LOOPSMITH_MATH_SAMPLES", usual);
}

template <class T>
Samples<T> edge_pairs() {
  std::vector<T> edges;
  for (const std::uint64_t bits : test::edge_values(lane_of<T>)) edges.push_back(Slot(bits).as<T>());
  Samples<T> samples;
  for (const T a : edges) {
    for (const T b : edges) {
      samples.a.push_back(a);
      samples.b.push_back(b);
    }
  }
  return samples;
}

template <class T>
class Math : public testing::Test {
 protected:
  void SetUp() override {
    if (std::numeric_limits<Wider<T>>::digits <= std::numeric_limits<T>::digits)
      GTEST_SKIP() << "no wider type";
  }
};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Math, Floats, );

TYPED_TEST(Math, StaysWithinItsBounds) {
  for (const Op op : functions)
    expect_within<TypeParam>(ulp_bound(op), {}, op, sample_count(10'000), ulps<TypeParam>);
}

TYPED_TEST(Math, GivesWhatCDoesForSpecialValues) {
  const Samples<TypeParam> samples = edge_pairs<TypeParam>();
  for (const Op op : functions) {
    const std::vector<TypeParam> results = evaluate({}, op, samples);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const TypeParam a = samples.a[i];
      auto expected = libm<TypeParam>(op, a, samples.b[i]);
      // glibc's powl(-inf, -2^63) is wrong. Powers of infinity need no wider type.
      if (op == Op::pow && std::isinf(a)) expected = std::pow(a, samples.b[i]);
      const bool special = expected == 0 || std::isinf(expected);
      const bool right = ulps(results[i], expected) <= (special ? 0 : ulp_bound(op)) &&
                         (std::isnan(expected) || std::signbit(expected) == std::signbit(results[i]));
      ASSERT_TRUE(right) << info(op).name << '(' << a << ", " << samples.b[i] << ") = " << results[i];
    }
  }
}

TYPED_TEST(Math, ReducesTheHardestAngles) {
  Samples<TypeParam> samples;
  for (const double x : {1e6, 1e7, 1e22, 0x1.fffffep127}) samples.add(x);
  // The f32 and the f64 that lie closest to a multiple of pi/2.
  samples.add(16'367'173 * 0x1p72);
  if (std::is_same_v<TypeParam, double>) samples.add(6'381'956'970'095'103 * 0x1p797);
  for (const Op op : {Op::sin, Op::cos, Op::tan}) {
    const std::vector<TypeParam> results = evaluate({}, op, samples);
    for (std::size_t i = 0; i < results.size(); ++i) {
      EXPECT_LE(ulps(results[i], libm<TypeParam>(op, samples.a[i], 0)), ulp_bound(op))
          << info(op).name << ' ' << samples.a[i];
    }
  }
}

TYPED_TEST(Math, IsExactWhereTheAnswerIsRound) {
  Samples<TypeParam> exponents;
  Samples<TypeParam> powers_of_two;
  Samples<TypeParam> powers_of_ten;
  Samples<TypeParam> cubes;
  for (int n = 0; n <= 10; ++n) {
    exponents.add(n);
    powers_of_two.add(1 << n);
    powers_of_ten.add(std::round(std::pow(10.0, n)));
    cubes.add(n * n * n);
  }
  EXPECT_EQ(evaluate({}, Op::exp2, exponents), powers_of_two.a);
  EXPECT_EQ(evaluate({}, Op::log2, powers_of_two), exponents.a);
  EXPECT_EQ(evaluate({}, Op::log10, powers_of_ten), exponents.a);
  EXPECT_EQ(evaluate({}, Op::cbrt, cubes), exponents.a);
}

template <class T>
constexpr Kernel baked_power{"baked_power", [](T y, Out<T> out, In<T> x) { out = pow(x, y); }};

TYPED_TEST(Math, BakedWholePowersKeepTheBound) {
  using Limits = std::numeric_limits<TypeParam>;
  Random random(3);
  for (int y = -5; y <= 17; ++y) {
    Samples<TypeParam> samples = edge_pairs<TypeParam>();
    for (std::size_t i = 0; i < sample_count(1000) && y != 0; ++i) {
      samples.add(random.real(-2, 2));
      // Results around both ends of the range.
      samples.add(std::exp2((Limits::max_exponent - random.real(-1e-3, 1e-3)) / y));
      samples.add(std::exp2((Limits::min_exponent - random.real(-8, 8)) / y));
    }
    std::vector<TypeParam> results(samples.a.size());
    specialize(baked_power<TypeParam>, y)(results, samples.a);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto expected = libm<TypeParam>(Op::pow, samples.a[i], y);
      ASSERT_LE(ulps(results[i], expected), 4) << samples.a[i] << " ^ " << y;
      ASSERT_TRUE(std::isnan(expected) || std::signbit(expected) == std::signbit(results[i]))
          << samples.a[i] << " ^ " << y;
    }
  }
}

LOOPSMITH_TIER_SUITE(MathOnTier);

template <class T>
void expect_scalar_bits(const Options& options) {
  for (const Op op : functions) {
    for (const Samples<T>& samples : {samples_for<T>(op, 200), edge_pairs<T>()}) {
      EXPECT_EQ(test::difference(evaluate(options, op, samples), evaluate({.isa = Isa::scalar}, op, samples)),
                "")
          << info(op).name;
    }
  }
}

TEST_P(MathOnTier, ExactGivesTheBitsOfTheScalarPath) {
  expect_scalar_bits<float>(options());
  expect_scalar_bits<double>(options());
}

TEST_P(MathOnTier, FastStaysWithinItsBounds) {
  const Options fast = options(Precision::fast);
  const std::size_t count = sample_count(1000);
  const auto ordinary = [](double expected) {
    return std::abs(expected) >= 0x1p-126 && std::abs(expected) <= 0x1p127;
  };
  const auto relative = [=](float actual, double expected) {
    return ordinary(expected) ? std::abs(actual / expected - 1) : 0;
  };
  const auto absolute = [](float actual, double expected) { return std::abs(actual - expected); };
  const auto per_octave = [=](float actual, double expected) {
    return ordinary(expected)
               ? relative(actual, expected) / (1 + std::abs(std::log2(std::abs(expected))) / 16)
               : 0;
  };
  expect_within<float>(4e-6, fast, Op::exp, count, per_octave);
  expect_within<float>(4e-6, fast, Op::tanh, count, relative);
  expect_within<float>(3e-7, fast, Op::sin, count, absolute);
  expect_within<float>(3e-7, fast, Op::cos, count, absolute);
  for (const Op op : functions) expect_within<double>(ulp_bound(op), fast, op, count, ulps<double>);
  if (fast.isa == Isa::amd3dnow) return;  // The other samples include denormals.
  expect_within<float>(4e-7, fast, Op::log, count, relative);
  expect_within<float>(4e-6, fast, Op::pow, count, per_octave);
  expect_within<float>(1e-6, fast, Op::atan2, count, relative);
  expect_within<float>(1e-6, fast, Op::atan, count, relative);
  expect_within<float>(4e-6, fast, Op::exp2, count, relative);
  for (const Op op : functions) {
    constexpr std::array shorter{Op::exp, Op::exp2, Op::log,  Op::pow,  Op::sin,
                                 Op::cos, Op::tanh, Op::atan, Op::atan2};
    if (std::ranges::count(shorter, op) == 0)
      expect_within<float>(ulp_bound(op), fast, op, count, ulps<float>);
  }
}

TEST(FastMath, KeepsSpecialValues) {
  const Samples<float> samples = edge_pairs<float>();
  for (const Op op : functions) {
    const std::vector<float> fast = evaluate({.precision = Precision::fast}, op, samples);
    for (std::size_t i = 0; i < fast.size(); ++i) {
      const double expected = libm<float>(op, samples.a[i], samples.b[i]);
      const bool special = !std::isfinite(expected) || expected == 0;
      ASSERT_TRUE(special ? ulps(fast[i], expected) == 0 : !std::isnan(fast[i]))
          << info(op).name << '(' << samples.a[i] << ", " << samples.b[i] << ") = " << fast[i];
    }
  }
}

TEST_P(MathOnTier, FastEstimatesHoldAtBothEndsOfTheRange) {
  if (options().isa == Isa::amd3dnow) GTEST_SKIP() << "3DNow! has no denormals";
  Samples<float> samples;
  for (int tenth = -1490; tenth < 1280; ++tenth) samples.add(std::exp2(tenth / 10.0));
  const std::vector<float> reciprocals = evaluate(options(Precision::fast), Op::reciprocal, samples);
  const std::vector<float> roots = evaluate(options(Precision::fast), Op::rsqrt, samples);
  for (std::size_t i = 0; i < samples.a.size(); ++i) {
    const double x = samples.a[i];
    if (x > 0x1.01p-128) {
      ASSERT_NEAR(reciprocals[i] * x, 1, 0x1p-11) << x;
    }
    ASSERT_NEAR(roots[i] * std::sqrt(x), 1, 0x1p-11) << x;
  }
}

TEST_P(MathOnTier, ABakedExponentThatIsNoProductChangesNoBit) {
  Samples<float> samples{test::random_values<float>(1, 500), {}};
  for (const float y : {0.0F, 0.5F, 1.0F, 2.0F, 17.0F, 2.2F, -5.0F, HUGE_VALF, NAN}) {
    samples.b.assign(samples.a.size(), y);
    std::vector<float> results(samples.a.size());
    specialize(options(), baked_power<float>, y)(results, samples.a);
    EXPECT_EQ(test::difference(results, evaluate(options(), Op::pow, samples)), "") << y;
  }
}

TEST(FastMath, SmallWholeExponentsBecomeProducts) {
  const std::vector<float> bases{-2, 1.5F, 0};
  for (int y = 1; y <= 15; ++y) {
    std::vector<float> results(bases.size());
    specialize({.precision = Precision::fast}, baked_power<float>, y)(results, bases);
    for (std::size_t i = 0; i < bases.size(); ++i) EXPECT_EQ(results[i], std::pow(bases[i], y));
  }
}

TEST(BakedPower, IsAFewMultiplications) {
  const auto cube = specialize(baked_power<double>, 3);
  if (cube.isa() == Isa::scalar) GTEST_SKIP() << "no machine code here";
  EXPECT_LT(cube.listing().size() * 4, specialize(baked_power<double>, 3.5).listing().size());
}

TEST_P(MathOnTier, AKnownRangeChangesNoBit) {
  static constexpr Kernel kernel{"bounded", [](bool prove, Out<float> e, Out<float> l, In<float> in) {
                                   const Value<float> x = prove ? clamp(in, 0.001F, 80) : in;
                                   e = exp(-x) + sin(x) + exp2(x) * fmod(x * 1000, x + 0.1F);
                                   l = log(x);
                                 }};
  Random random(2);
  std::vector<float> in(2000);
  for (float& x : in) x = static_cast<float>(random.real(0.001, 80));
  std::array<std::vector<float>, 4> out{in, in, in, in};
  specialize(options(), kernel, true)(out[0], out[1], in);
  specialize(options(), kernel, false)(out[2], out[3], in);
  EXPECT_EQ(out[0], out[2]);
  EXPECT_EQ(out[1], out[3]);
}

}  // namespace
}  // namespace loopsmith
