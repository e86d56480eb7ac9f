// Inner loops and guards.
#include <algorithm>
#include <tuple>
#include <utility>

#include "tests/forms/scene.hpp"

namespace loopsmith::test {
namespace {

using std::int16_t, std::int32_t, std::uint16_t, std::uint32_t, std::uint8_t;

LOOPSMITH_TIER_SUITE(Loops);

TEST_P(Loops, AFilterTakesItsLengthFromTheCall) {
  static const Kernel kernel{
      "fir", [](Out<float> out, In<float> in, Table<float, 20> taps, Uniform<int32_t> length) {
        in.declare_margins({.right = 19});
        out = repeat(length, Value<float>(0.5F),
                     [&](Value<int32_t> k, Value<float> total) { return total + in.at(k) * taps[k] / 3.0F; });
      }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(float{});
    const auto in = s.array(float{}, {.margins = {.right = 19}});
    const float* taps = s.values(float{}, 20);
    const int32_t length = s.random.between(-2, 20);
    s.call(out, in, taps, length);
    s.each([&](int x, int y) {
      out(x, y) = 0.5F;
      for (int k = 0; k < length; ++k) out(x, y) += in(x + k, y) * taps[k] / 3.0F;
    });
  });
}

TEST_P(Loops, RowsAreSummedIntoWiderLanes) {
  static const Kernel kernel{"rows", [](int rows, Out<uint16_t, 3> out, In<uint8_t, 3> in) {
                               in.declare_margins({.bottom = rows - 1});
                               out = repeat(rows, Value<uint16_t, 3>({1, 2, 3}),
                                            [&](Value<int32_t> k, Value<uint16_t, 3> total) {
                                              return total + cast<uint16_t>(in.at(0, k));
                                            });
                             }};
  for (const int rows : {7, 17}) {  // One is written out, and the other stays a loop.
    const auto trial = [&](auto& s) {
      const auto out = s.array(uint16_t{}, {3});
      const auto in = s.array(uint8_t{}, {.channels = 3, .margins = {.bottom = rows - 1}});
      s.call(out, in);
      s.each([&](int x, int y) {
        for (int c = 0; c < 3; ++c) {
          out(x, y, c) = c + 1;
          for (int k = 0; k < rows; ++k) out(x, y, c) += in(x, y + k, c);
        }
      });
    };
    compare_planes(options(), kernel, trial, rows);
    EXPECT_EQ(specialize_2d(options(), kernel, rows).ir().find("counter") != std::string::npos, rows > 16);
  }
}

TEST_P(Loops, AccumulatorsChangeAtOnce) {
  static const Kernel kernel{"fibonacci", [](Out<uint32_t, 3> out, In<uint32_t> in, Uniform<int32_t> passes) {
                               using V = Value<uint32_t>;
                               const auto [a, b, c] = repeat(
                                   passes, std::tuple{V(in), V(1), V(in * 7)},
                                   [](Value<int32_t>, V p, V q, V r) { return std::tuple{q, r, p + q}; });
                               out = combine(a, b, c);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(uint32_t{}, {3});
    const auto in = s.array(uint32_t{});
    const int32_t passes = s.random.below(8);
    s.call(out, in, passes);
    s.each([&](int x, int y) {
      std::array<uint32_t, 3> all{in(x, y), 1, in(x, y) * 7};
      for (int k = 0; k < passes; ++k) all = {all[1], all[2], all[0] + all[1]};
      std::ranges::copy(all, &out(x, y));
    });
  });
}

TEST_P(Loops, NestAndFollowOneAnother) {
  static const Kernel kernel{
      "triangle", [](Out<uint32_t> out, In<uint8_t> in) {
        using V = Value<uint32_t>;
        in.declare_margins({.right = 6});
        const V first = repeat(4, V(0), [&](Value<int32_t> i, V outer) {
          const V scaled = outer * 3;
          return scaled ^ repeat(i, outer, [&](Value<int32_t> j, V inner) {
                   return inner + scaled + cast<uint32_t>(in.at(i + j));
                 });
        });
        out = repeat(y() + 2, first, [&](Value<int32_t> k, V v) { return v * first + cast<uint32_t>(k); });
      }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(uint32_t{});
    const auto in = s.array(uint8_t{}, {.margins = {.right = 6}});
    s.call(out, in);
    s.each([&](int x, int y) {
      uint32_t first = 0;
      for (int i = 0; i < 4; ++i) {
        uint32_t inner = first;
        for (int j = 0; j < i; ++j) inner += first * 3 + in(x + i + j, y);
        first = first * 3 ^ inner;
      }
      out(x, y) = first;
      for (int k = 0; k < y + 2; ++k) out(x, y) = out(x, y) * first + k;
    });
  });
}

LOOPSMITH_TIER_SUITE(Guards);

TEST_P(Guards, MeanSelectWhetherNoLaneOrEveryLaneIsSet) {
  static const Kernel kernel{"rare", [](Out<uint32_t> a, Out<uint32_t> b, In<uint32_t> in, In<bool> needed,
                                        Table<uint32_t, 16> table) {
                               const Mask mask = needed;
                               const Value<uint32_t> shared = in * in;
                               const Value<uint32_t> costly = table[shared >> 28] / (in | 1);
                               a = guard(mask, costly + shared, shared);
                               b = guard(mask, guard(in > 1000, costly * costly, 5), in);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto a = s.array(uint32_t{});
    const auto b = s.array(uint32_t{});
    const auto in = s.array(uint32_t{});
    const auto needed = s.array(bool{});
    const uint32_t* table = s.values(uint32_t{}, 16);
    const int percent = s.random.one_of({0, 1, 1, 5, 50, 100});
    s.each([&](int x, int y) { needed(x, y) = s.random.percent(percent); });
    s.call(a, b, in, needed, table);
    s.each([&](int x, int y) {
      const uint32_t shared = in(x, y) * in(x, y);
      const uint32_t costly = table[shared >> 28U] / (in(x, y) | 1U);
      a(x, y) = needed(x, y) ? costly + shared : shared;
      b(x, y) = !needed(x, y) ? in(x, y) : in(x, y) > 1000 ? costly * costly : 5;
    });
  });
}

TEST_P(Guards, WorkInsideAndAroundLoops) {
  static const Kernel kernel{"collatz", [](Out<uint16_t> out, In<uint16_t> in) {
                               using V = Value<uint16_t>;
                               const Mask is_small = in < 3;
                               const V stepped = repeat(17, V(in), [](Value<int32_t>, V v) {
                                 const Mask is_odd = (v & 1) != 0;
                                 return guard(is_odd, v * 3 + 1, v >> 1);
                               });
                               out = guard(is_small, stepped, in);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(uint16_t{});
    const auto in = s.array(uint16_t{});
    s.call(out, in);
    s.each([&](int x, int y) {
      uint16_t v = in(x, y);
      for (int k = 0; k < 17 && in(x, y) < 3; ++k) v = v % 2 != 0 ? v * 3 + 1 : v / 2;
      out(x, y) = v;
    });
  });
}

}  // namespace
}  // namespace loopsmith::test
