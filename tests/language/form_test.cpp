// Rates, wide records, bit fields, inner loops, state and kept lists as typed C++ writes them, on every tier.
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <tuple>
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
using testing::ElementsAre;

constexpr std::size_t length = 203;

LOOPSMITH_TIER_SUITE(Forms);

template <class T>
std::vector<T> values(std::size_t count) {
  test::Random random(count);
  std::vector<T> all(count);
  for (T& value : all) value = static_cast<T>(random.between(-1000, 1000));
  return all;
}

TEST_P(Forms, WideRecordsAreSlicedSummedAndPutTogether) {
  static constexpr Kernel kernel{"records", [](Out<int32_t, 11> out, In<int32_t, 10> in) {
                                   const Value<int32_t, 10> doubled = in * 2;
                                   out = combine(swizzle<9, 8, 7, 6, 5, 4, 3, 2, 0>(doubled),
                                                 sum_channels(slice<3, 7>(in)), 5);
                                 }};
  const auto in = values<int32_t>(10 * length);
  std::vector<int32_t> out(11 * length);
  specialize(options(), kernel)(out, in);
  std::vector<int32_t> expected;
  for (const int32_t* record = in.data(); record != in.data() + in.size(); record += 10) {
    for (const int c : {9, 8, 7, 6, 5, 4, 3, 2, 0}) expected.push_back(2 * record[c]);
    expected.insert(expected.end(), {std::accumulate(record + 3, record + 10, 0), 5});
  }
  EXPECT_EQ(out, expected);
}

TEST_P(Forms, RunsAtARateMeetRunsOfATable) {
  static constexpr std::array<int32_t, 10> weights{1, 2, 3, 4, 5, -6, 7, -8, 9, 10};
  static constexpr Kernel kernel{"resample", [](Out<int32_t> out, In<int32_t> in) {
                                   in.declare_rate(5, 2);
                                   in.declare_margins({.right = 2});
                                   out = sum_channels(in.run<5>() * lookup<5>(weights, (x() & 1) * 5));
                                 }};
  const auto in = values<int32_t>((length * 5 + 1) / 2 + 2);
  std::vector<int32_t> out(length);
  specialize(options(), kernel)(out, in);
  for (std::size_t i = 0; i < length; ++i)
    ASSERT_EQ(out[i], std::inner_product(&in[i * 5 / 2], &in[i * 5 / 2] + 5, &weights[i % 2 * 5], 0)) << i;
}

TEST_P(Forms, ALoopRunsOverTapsGivenWithTheCall) {
  static constexpr Kernel kernel{"filter", [](Out<int32_t> out, In<int32_t> in, Table<int32_t> taps) {
                                   in.declare_margins({.right = 6});
                                   out = repeat(taps.size(), 0, [&](Value<int32_t> k, Value<int32_t> total) {
                                     return total + in.at(k) * taps[k];
                                   });
                                 }};
  const auto in = values<int32_t>(length + 6);
  std::vector<int32_t> out(length);
  for (const std::size_t count : {1, 7}) {
    const auto taps = values<int32_t>(count);
    specialize(options(), kernel)(out, in, taps);
    for (std::size_t i = 0; i < length; ++i)
      ASSERT_EQ(out[i], std::inner_product(taps.begin(), taps.end(), &in[i], 0)) << i;
  }
}

TEST_P(Forms, LoopsNestAndCarrySeveralAccumulators) {
  static constexpr Kernel kernel{
      "nested", [](Out<uint32_t> out, In<uint32_t> in, Uniform<int32_t> passes) {
        const auto [a, b, odd] = repeat(
            passes, std::tuple(in, 1U, false), [&](Value<int32_t> k, auto first, auto second, Mask is_odd) {
              const auto inner =
                  repeat(k, second, [&](auto j, auto acc) { return acc * 3U + cast<uint32_t>(j) + in * 5U; });
              return std::tuple(inner, first, !is_odd);
            });
        out = select(odd, a, b);
      }};
  const auto in = values<uint32_t>(length);
  std::vector<uint32_t> out(length);
  for (const int32_t passes : {-1, 0, 1, 4, 5}) {
    specialize(options(), kernel)(out, in, passes);
    for (std::size_t i = 0; i < length; ++i) {
      uint32_t a = in[i];
      uint32_t b = 1;
      for (int k = 0; k < passes; ++k) {
        for (int j = 0; j < k; ++j) b = b * 3 + j + in[i] * 5;
        std::swap(a, b);
      }
      ASSERT_EQ(out[i], passes > 0 && passes % 2 == 1 ? a : b) << passes << " passes, element " << i;
    }
  }
}

TEST_P(Forms, StateRunsOnAndCarriedStartsEachRowAfresh) {
  static constexpr Kernel kernel{"sums", [](Out<int32_t, 2> out, In<int32_t> in, State<int32_t> total) {
                                   Carried<int32_t> previous(y() + 100);
                                   total += in;
                                   out = combine(total, previous);
                                   previous = in;
                                 }};
  const std::vector<int32_t> in{1, 2, 3, 4};
  std::vector<int32_t> out(8);
  int32_t total = 10;
  specialize_2d(options(), kernel)(SpanRows(out, 16), SpanRows(in, 8), &total, 2, 2);
  EXPECT_THAT(out, ElementsAre(11, 100, 13, 1, 16, 101, 20, 3));
  EXPECT_EQ(total, 20);
}

TEST_P(Forms, ABitmapChoosesWhatIsKept) {
  static constexpr Kernel kernel{
      "choose", [](Kept<int16_t> kept, PackedOut<bool, 1> signs, In<int16_t> in, PackedIn<bool, 1> valid) {
        kept.keep(valid, in);
        signs = in < 0;
      }};
  constexpr std::size_t offset = 11;
  const auto in = values<int16_t>(length);
  const auto valid = values<uint8_t>((length + offset + 7) / 8);
  std::vector<int16_t> expected;
  std::vector<uint8_t> expected_signs((length + 3 + 7) / 8, 0xFF);
  for (std::size_t i = 0; i < length; ++i) {
    if ((valid[(i + offset) / 8] >> (i + offset) % 8 & 1) != 0) expected.push_back(in[i]);
    if (in[i] >= 0) expected_signs[(i + 3) / 8] ^= 1U << (i + 3) % 8;
  }
  const std::size_t expected_count = expected.size();
  expected.resize(length, 7777);

  const auto choose = specialize(options(), kernel);
  for (const bool checked : {false, true}) {
    std::vector<int16_t> kept(length, 7777);
    std::vector<uint8_t> signs(expected_signs.size(), 0xFF);
    std::size_t count = 0;
    checked ? choose({kept, &count}, {signs, 3}, in, {valid, offset})
            : choose(kept.data(), &count, signs.data(), 3, in.data(), valid.data(), offset, length);
    EXPECT_EQ(count, expected_count);
    EXPECT_EQ(kept, expected);
    EXPECT_EQ(signs, expected_signs);
  }
}

TEST_P(Forms, EdgesPositionsAndOutputRates) {
  static constexpr Kernel kernel{"shapes",
                                 [](Out<uint8_t, 3> out, In<uint8_t> a, In<uint8_t> b, In<uint8_t> c) {
                                   a.declare_margins({.left = 2});
                                   a.declare_edges(EdgeMode::mirror);
                                   b.declare_margins({.right = 2});
                                   b.declare_edges(EdgeMode::clamp);
                                   c.declare_positions(std::array{4, 0, 1, 0, 2});
                                   out.declare_rate(1, 2);
                                   out = combine(a.at(-2), b.at(2), c);
                                 }};
  const std::vector<uint8_t> in{10, 11, 12, 13, 14};
  std::vector<uint8_t> out(9);
  specialize(options(), kernel)(out, in, in, in);
  EXPECT_THAT(out, ElementsAre(12, 12, 14, 10, 14, 11, 12, 14, 12));
}

TEST_P(Forms, AnArrayInPlaceSeesItsNewRowsAbove) {
  static constexpr Kernel kernel{"columns", [](InOut<int32_t> sums) {
                                   sums.declare_margins({.top = 1});
                                   sums += sums.at(0, -1);
                                 }};
  std::vector<int32_t> rows{1, 2, 10, 20, 100, 200};
  specialize_2d(options(), kernel)(SpanRows(rows, 8), 2, 2);
  EXPECT_THAT(rows, ElementsAre(1, 2, 11, 22, 111, 222));
}

TEST_P(Forms, ReductionsGoChannelByChannel) {
  static constexpr Kernel kernel{"extremes", [](Result<int32_t, 2> totals, Result<std::int64_t, 2> lowest,
                                                Result<uint32_t> highest, In<int16_t, 2> in) {
                                   totals = sum(in);
                                   lowest = argmin(in);
                                   highest = argmax(guard(in[0] > 0, sqrt(cast<float>(in[0])), 0.0F));
                                 }};
  const std::vector<int16_t> in{4, 7, -3, 9, 9, -1, -3, 0};
  std::array<int32_t, 2> totals{};
  std::array<std::int64_t, 2> lowest{};
  uint32_t highest = 0;
  specialize_2d(options(), kernel)(totals, lowest, &highest, SpanRows(in, 8), 2, 2);
  EXPECT_THAT(totals, ElementsAre(7, 15));
  EXPECT_THAT(lowest, ElementsAre(1, 2));
  EXPECT_EQ(highest, 2U);
}

TEST_P(Forms, NeighbouringEntriesKeepTheirClamps) {
  static constexpr Kernel kernel{"pairs", [](Out<int16_t, 4> out, In<int16_t> in, Table<int16_t, 600> table) {
                                   const auto any = cast<int32_t>(in);
                                   const auto inside = clamp(any, -1, 597);
                                   out = combine(table[any], table[any + 1], table[inside + 2],
                                                 table[inside + 1]);
                                 }};
  const auto in = values<int16_t>(length);
  const auto table = values<int16_t>(600);
  std::vector<int16_t> out(4 * length);
  specialize(options(), kernel)(out, in, table);
  std::vector<int16_t> expected;
  for (const int any : in) {
    const int inside = std::clamp(any, -1, 597);
    for (const int k : {any, any + 1, inside + 2, inside + 1})
      expected.push_back(table[std::clamp(k, 0, 599)]);
  }
  EXPECT_EQ(out, expected);
}

TEST(FormDump, NamesEveryForm) {
  static constexpr Kernel kernel{"all", [](Kept<int32_t> kept, Result<int32_t> where, In<int32_t> in,
                                           PackedIn<bool, 1> valid, State<int32_t> total) {
                                   in.declare_rate(3, 2);
                                   in.declare_edges(EdgeMode::mirror);
                                   in.declare_margins({.right = 18});
                                   total += repeat(19, 0, [&](auto k, auto acc) { return acc + in.at(k); });
                                   kept.keep(valid, total);
                                   where = argmax(in);
                                   Carried<int32_t> unread(0);
                                   unread = unread * in;
                                 }};
  const std::string dump = specialize(Options{.isa = Isa::scalar}, kernel).ir();
  for (const char* part : {"arg0: kept i32", "in i32, rate 3:2, mirrored", "in bool, bits 1",
                           "arg4: state i32", "counter.u32 19, 19, loop 1", "\n    v", "load_at.i32",
                           "  next v", "arg0 = keep v", "at the first max"})
    EXPECT_THAT(dump, testing::HasSubstr(part));
  EXPECT_THAT(dump, testing::Not(testing::HasSubstr("min."))) << "a baked count needs no clamp";
  EXPECT_EQ(dump.find("state."), dump.rfind("state.")) << "a state that nothing reads is dropped";
}

}  // namespace
}  // namespace loopsmith
