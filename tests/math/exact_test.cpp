// The composite operations that do not round, against the standard library.
#include <bit>
#include <cmath>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith {
namespace {

LOOPSMITH_TIER_SUITE(ExactOperations);

template <class T>
void expect_counts_and_signs(const Options& options) {
  static constexpr Kernel kernel{"counts", [](Out<T> leading, Out<T> trailing, Out<T> signum, In<T> x) {
                                   leading = countl_zero(x);
                                   trailing = countr_zero(x);
                                   signum = sign(x);
                                 }};
  using Unsigned = std::make_unsigned_t<T>;
  std::vector<T> in = test::random_values<T>(1, 300);
  for (std::size_t bit = 0; bit < 8 * sizeof(T); ++bit) {
    const auto one = std::uint64_t{1} << bit;
    for (const std::uint64_t each : {one, one - 1, -one}) in.push_back(static_cast<T>(each));
  }
  std::array<std::vector<T>, 3> out{in, in, in};
  specialize(options, kernel)(out[0], out[1], out[2], in);
  for (std::size_t i = 0; i < in.size(); ++i) {
    ASSERT_EQ(out[0][i], T(std::countl_zero(static_cast<Unsigned>(in[i])))) << +in[i];
    ASSERT_EQ(out[1][i], T(std::countr_zero(static_cast<Unsigned>(in[i])))) << +in[i];
    ASSERT_EQ(out[2][i], T(in[i] > 0 ? 1 : in[i] == 0 ? 0 : -1)) << +in[i];
  }
}

TEST_P(ExactOperations, CountZerosAndTakeSigns) {
  [&]<class... T>(std::tuple<T...>) {
    (expect_counts_and_signs<T>(options()), ...);
  }(std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
               std::uint64_t, std::int64_t>{});
}

template <class T>
void expect_classes(const Options& options) {
  static constexpr Kernel kernel{"classes", [](Out<std::uint8_t, 3> classes, Out<T> signum, In<T> x) {
                                   classes = cast<std::uint8_t>(combine(isnan(x), isinf(x), isfinite(x)));
                                   signum = sign(x);
                                 }};
  const std::vector<T> in = test::random_values<T>(1, 1000);
  std::vector<std::uint8_t> classes(3 * in.size());
  std::vector<T> signs(in.size());
  specialize(options, kernel)(classes, signs, in);
  std::vector<std::uint8_t> right_classes;
  std::vector<T> right_signs;
  for (const T x : in) {
    right_classes.insert(right_classes.end(), {std::isnan(x), std::isinf(x), std::isfinite(x)});
    right_signs.push_back(x == 0 || std::isnan(x) ? x : std::copysign(T{1}, x));
  }
  EXPECT_EQ(test::difference(classes, right_classes), "");
  EXPECT_EQ(test::difference(signs, right_signs), "");
}

TEST_P(ExactOperations, ClassifyFloats) {
  expect_classes<float>(options());
  expect_classes<double>(options());
}

TEST_P(ExactOperations, TakeRemaindersOfABakedDivisorInEveryChannel) {
  for (const double divisor : {360.0, 0.1, -3e200, 5e-324}) {
    Builder builder("wrap");
    auto out = builder.out({Lane::f64, 2});
    out = fmod(builder.in({Lane::f64, 2}), divisor);
    const std::vector<double> in = test::random_values<double>(2, 600);
    std::vector<double> actual(in.size());
    specialize(options(), builder.finish()).call({actual, in}, in.size() / 2);
    std::vector<double> expected;
    expected.reserve(in.size());
    for (const double x : in) expected.push_back(std::fmod(x, divisor));
    EXPECT_EQ(test::difference(actual, expected), "") << divisor;
  }
}

}  // namespace
}  // namespace loopsmith
