// Keeping some elements, finding extremes, and reducing several channels.
#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/forms/scene.hpp"

namespace loopsmith::test {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

LOOPSMITH_TIER_SUITE(Keeping);

template <class T, int channels>
void check_compaction(const Options& options) {
  static const Kernel kernel{
      "compact", [](Kept<T, channels> out, In<T, channels> in, In<bool> wanted) { out.keep(wanted, in); }};
  compare(options, kernel, [](auto& s) {
    const auto in = s.array(T{}, {channels});
    const auto wanted = s.array(bool{});
    const int percent = s.random.one_of({0, 3, 50, 50, 97, 100});
    int kept = 0;
    s.each([&](int x, int y) { kept += (wanted(x, y) = s.random.percent(percent)) ? 1 : 0; });
    T* out = s.values(T{}, kept * channels);  // So that a write past the count meets the guard page.
    std::size_t* count = s.values(std::size_t{});
    s.call(out, count, in, wanted);
    *count = 0;
    s.each([&](int x, int y) {
      if (wanted(x, y)) std::copy_n(&in(x, y), channels, out + (*count)++ * channels);
    });
  });
}

TEST_P(Keeping, WritesNothingPastTheCount) {
  check_compaction<uint8_t, 1>(options());
  check_compaction<uint8_t, 3>(options());
  check_compaction<int16_t, 1>(options());
  check_compaction<float, 1>(options());
  check_compaction<uint64_t, 1>(options());
  check_compaction<float, 3>(options());
  check_compaction<float, 6>(options());
}

TEST_P(Keeping, GivesASelectionVectorBesideOtherEffects) {
  static const Kernel kernel{
      "select", [](Kept<int32_t> rows, Kept<double> others, In<double> in, Result<double> total) {
        rows.keep(in > 0.0, loopsmith::x());
        others.keep(in < -20.0, in * 2.0);
        total = sum(in);
      }};
  compare(options(), kernel, [](auto& s) {
    int32_t* rows = s.values(int32_t{}, s.width * s.height);
    double* others = s.values(double{}, s.width * s.height);
    std::size_t* counts = s.values(std::size_t{}, 2);
    const auto in = s.array(double{});
    double* total = s.values(double{});
    s.call(rows, counts, others, counts + 1, in, total);
    counts[0] = counts[1] = 0;
    *total = 0;
    s.each([&](int x, int y) {
      if (in(x, y) > 0) rows[counts[0]++] = x;
      if (in(x, y) < -20) others[counts[1]++] = in(x, y) * 2;
      *total += in(x, y);
    });
  });
}

TEST_P(Keeping, WorksInPlaceOnALine) {
  static const Kernel kernel{"remove",
                             [](Kept<uint16_t> out, In<uint16_t> in) { out.keep((in & 3) != 0, in + 1); }};
  compare_lines(options(), kernel, [](auto& s) {
    const auto data = s.array(uint16_t{});
    std::size_t* count = s.values(std::size_t{});
    s.call(data.origin, count, data);
    *count = 0;
    s.each([&](int x, int y) {
      if (data(x, y) % 4 != 0) data.origin[(*count)++] = data(x, y) + 1;
    });
  });
}

LOOPSMITH_TIER_SUITE(Extremes);

template <class Key, class Position>
void check_extremes(const Options& options) {
  static const Kernel kernel{"extremes", [](In<Key> in, Result<Position> lowest, Result<Position> highest) {
                               lowest = argmin(in);
                               highest = argmax(in);
                             }};
  compare(options, kernel, [](auto& s) {
    using Limits = std::numeric_limits<Key>;
    const auto in = s.array(Key{});
    // Often all keys are one that a search might start from, or one that it passes over.
    const std::array<Key, 4> special =
        Limits::has_infinity ? std::array{Limits::quiet_NaN(), Limits::infinity(),
                                          static_cast<Key>(-Limits::infinity()), static_cast<Key>(-Key{0})}
                             : std::array{Limits::max(), Limits::lowest(), Key{0}, Key{1}};
    const int percent = s.random.one_of({0, 5, 95, 100});
    const Key usual = s.random.one_of(special);
    s.each([&](int x, int y) { in(x, y) = s.random.percent(percent) ? usual : in(x, y); });
    Position* lowest = s.values(Position{});
    Position* highest = s.values(Position{});
    s.call(in, lowest, highest);

    *lowest = *highest = static_cast<Position>(-1);
    std::optional<Key> least;
    std::optional<Key> most;
    s.each([&](int x, int y) {
      if (std::isnan(in(x, y))) return;
      if (!least || in(x, y) < *least) std::tie(least, *lowest) = std::pair(in(x, y), y * s.width + x);
      if (!most || in(x, y) > *most) std::tie(most, *highest) = std::pair(in(x, y), y * s.width + x);
    });
  });
}

TEST_P(Extremes, AreFoundAtTheirFirstPosition) {
  check_extremes<uint8_t, uint32_t>(options());
  check_extremes<int16_t, int64_t>(options());
  check_extremes<uint32_t, int32_t>(options());
  check_extremes<uint64_t, uint64_t>(options());
  check_extremes<float, int32_t>(options());
  check_extremes<float, uint64_t>(options());
  check_extremes<double, int64_t>(options());
}

LOOPSMITH_TIER_SUITE(Results);

template <class T, class Total, int channels>
void check_channels(const Options& options) {
  static const Kernel kernel{"statistics", [](In<T, channels> in, Result<Total, channels> total,
                                              Result<T, channels> peak, Result<bool, channels> has_zero) {
                               total = sum(in);
                               peak = max_of(in);
                               has_zero = any(in == 0);
                             }};
  compare(options, kernel, [](auto& s) {
    using Limits = std::numeric_limits<T>;
    const auto in = s.array(T{}, {channels});
    Total* total = s.values(Total{}, channels);
    T* peak = s.values(T{}, channels);
    bool* has_zero = s.values(bool{}, channels);
    s.call(in, total, peak, has_zero);
    for (int c = 0; c < channels; ++c) {
      total[c] = 0;
      peak[c] = Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
      has_zero[c] = false;
      s.each([&](int x, int y) {
        total[c] += in(x, y, c);
        peak[c] = std::max(peak[c], in(x, y, c));
        has_zero[c] |= in(x, y, c) == 0;
      });
    }
  });
}

TEST_P(Results, AreFoldedChannelByChannel) {
  check_channels<uint8_t, uint64_t, 4>(options());
  check_channels<uint8_t, uint32_t, 3>(options());
  check_channels<float, float, 6>(options());
}

TEST_P(Results, LongFloatSumsOfSeveralChannelsKeepTheirBound) {
  static const Kernel kernel{"totals", [](Uniform<float, 6> term, Result<float, 6> total) {
                               total = sum(term + cast<float>(loopsmith::x() & 1));
                             }};
  constexpr std::size_t length = 3'000'000;
  const std::array<float, 6> term{0.1F, 1.0F / 3, 7.7F, 1e-3F, 12345.6F, 0.9F};
  std::array<float, 6> total{};
  specialize(options(), kernel)(term.data(), total.data(), length);
  for (std::size_t c = 0; c < term.size(); ++c) {
    const double exact = (double{term[c]} + double{term[c] + 1}) / 2 * length;
    EXPECT_NEAR(total[c], exact, 1e-5 * exact) << c;
  }
}

}  // namespace
}  // namespace loopsmith::test
