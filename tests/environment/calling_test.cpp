// A kernel that is called in another rounding mode, or with denormals flushed, stays inside its tables, and
// is still exact on integers.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/environment/modes.hpp"
#include "tests/support/guarded.hpp"
#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith {
namespace {

LOOPSMITH_TIER_SUITE(Calling);

constexpr std::size_t entries = 1024;

/// In the default mode each of these is an index of the table.
Value<std::int32_t> fragile_index(int which, const Value<float>& a) {
  const Value<float> small = clamp(abs(a), 1e-20F, 1);
  const Value<float> denormal = clamp(abs(a), 1e-40F, 1);
  const Value<double> wide = clamp(cast<double>(abs(a)), 1e-160, 1);
  switch (which) {
    case 0: return cast<std::int32_t>(1e-37F / (small * small) * 0.5F);
    case 1: return cast<std::int32_t>(1e-37F / denormal);
    case 2: return cast<std::int32_t>(1e-318 / (wide * wide));
    case 3: return cast<std::int32_t>(1e-37F / cast<float>(max(wide, 1e-40)));
    default: return cast<std::int32_t>(round(small * 1022.9F));
  }
}

TEST_P(Calling, NoIndexLeavesItsTable) {
  static constexpr Kernel kernel{"fragile",
                                 [](int which, Out<float> out, In<float> a, Table<float, entries> table) {
                                   out = table[fragile_index(which, a)];
                                 }};
  const test::GuardedBuffer memory(entries * sizeof(float));
  const std::span<float> table = memory.at<float>(test::Edge::back, entries);
  std::ranges::fill(table, 7);
  std::vector<float> in = test::random_values<float>(1, 200);
  in.resize(300);
  for (const Precision precision : {Precision::exact, Precision::fast}) {
    for (int which = 0; which < 5; ++which) {
      const auto function = specialize(options(precision), kernel, which);
      for (const test::FloatMode& mode : test::calling_modes()) {
        std::vector<float> out(in.size());
        const test::ScopedMode scope(mode);
        function(out, in, table);
        ASSERT_TRUE(scope.is_unchanged());
        ASSERT_EQ(std::ranges::count(out, 7), std::ssize(out)) << which << " under " << mode;
      }
    }
  }
}

/// Integer division goes through floats. It is closest to failing beside multiples of the divisor, at the top
/// of the range that a float type is chosen for.
template <class T>
void expect_exact_quotients(const Options& options, T most) {
  static constexpr Kernel kernel{"divide", [](T top, Out<T> varying, Out<T> by_constant, In<T> a, In<T> b) {
                                   const auto bounded = [&](const Value<T>& x) {
                                     return clamp(x, std::is_signed_v<T> ? T(0 - top) : T(0), top);
                                   };
                                   varying = bounded(a) / bounded(b);
                                   by_constant = bounded(a) / 7;
                                 }};
  test::Random random(most);
  std::vector<T> a;
  std::vector<T> b;
  while (a.size() < 3000) {
    const T divisor = std::max<T>(
        1, static_cast<T>(random.bits() % most >> random.below(std::bit_width(std::uint64_t{0} + most))));
    const auto multiple = static_cast<T>(most / divisor * divisor);
    for (const T dividend : {most, multiple, static_cast<T>(multiple - 1)}) {
      a.push_back(std::is_signed_v<T> && random.percent(50) ? static_cast<T>(0 - dividend) : dividend);
      b.push_back(random.percent(1) ? 0 : divisor);
    }
  }
  const auto function = specialize(options, kernel, most);
  for (const test::FloatMode& mode : test::calling_modes()) {
    std::vector<T> varying(a.size());
    std::vector<T> by_constant(a.size());
    const test::ScopedMode scope(mode);
    function(varying, by_constant, a, b);
    for (std::size_t i = 0; i < a.size(); ++i) {
      ASSERT_TRUE(varying[i] == (b[i] == 0 ? 0 : a[i] / b[i]) && by_constant[i] == a[i] / 7)
          << +a[i] << " / " << +b[i] << " under " << mode;
    }
  }
}

TEST_P(Calling, IntegerDivisionIsExact) {
  for (const Precision precision : {Precision::exact, Precision::fast}) {
    const Options chosen = options(precision);
    expect_exact_quotients<std::uint8_t>(chosen, UINT8_MAX);
    expect_exact_quotients<std::int16_t>(chosen, INT16_MAX);
    for (const std::uint32_t most : {1U << 21U, 4'000'000U, UINT32_MAX}) expect_exact_quotients(chosen, most);
    for (const std::int32_t most : {1 << 21, INT32_MAX}) expect_exact_quotients(chosen, most);
    expect_exact_quotients<std::uint64_t>(chosen, UINT64_MAX);
    for (const std::int64_t most : {std::int64_t{1} << 32, INT64_MAX}) expect_exact_quotients(chosen, most);
  }
}

}  // namespace
}  // namespace loopsmith
