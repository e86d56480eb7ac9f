// Rates, edges, margins on updated arrays, and neighbours that are chosen in the call.
#include <algorithm>
#include <utility>

#include "tests/forms/scene.hpp"

namespace loopsmith::test {
namespace {

using std::int16_t, std::int32_t, std::uint16_t, std::uint32_t, std::uint8_t;

constexpr std::array<std::pair<int, int>, 9> rates{
    {{2, 1}, {3, 1}, {4, 1}, {8, 1}, {1, 2}, {1, 3}, {2, 3}, {3, 2}, {147, 160}}};

LOOPSMITH_TIER_SUITE(Rates);

template <class T, int channels>
void check_input_rates(const Options& options) {
  static const Kernel kernel{"read", [](int items, int elements, Out<T, channels> out, In<T, channels> in) {
                               in.declare_rate(items, elements);
                               in.declare_margins({.left = 1});
                               out = max(in, in.at(-1));
                             }};
  for (const std::pair<int, int>& rate : rates) {
    SCOPED_TRACE(testing::PrintToString(rate));
    const auto trial = [&](auto& s) {
      const auto out = s.array(T{}, {channels});
      const auto in =
          s.array(T{}, {channels, divided_up(s.width * rate.first, rate.second), {}, {.left = 1}});
      s.call(out, in);
      s.each([&](int x, int y) {
        const int item = x * rate.first / rate.second;
        for (int c = 0; c < channels; ++c) out(x, y, c) = std::max(in(item, y, c), in(item - 1, y, c));
      });
    };
    compare(options, kernel, trial, rate.first, rate.second);
  }
}

TEST_P(Rates, OfInputsPickItems) {
  check_input_rates<float, 1>(options());
  check_input_rates<uint8_t, 3>(options());
}

TEST_P(Rates, OfOutputsPickElements) {
  static const Kernel kernel{"write", [](int items, int elements, Out<uint16_t> out, In<uint8_t> in) {
                               out.declare_rate(items, elements);
                               out = cast<uint16_t>(in) * 3;
                             }};
  for (const std::pair<int, int>& rate : rates) {
    SCOPED_TRACE(testing::PrintToString(rate));
    const auto trial = [&](auto& s) {
      const int items = divided_up(s.width * rate.first, rate.second);
      const auto out = s.array(uint16_t{}, {.items = items});
      const auto in = s.array(uint8_t{});
      s.call(out, in);
      for (int y = 0; y < s.height; ++y) {
        for (int i = 0; i < items; ++i) out(i, y) = in(i * rate.second / rate.first, y) * 3;
      }
    };
    compare(options(), kernel, trial, rate.first, rate.second);
  }
}

TEST_P(Rates, SubsampledOutputsSkipRows) {
  static const Kernel kernel{"split", [](Out<uint8_t> luma, Out<uint8_t, 2> chroma, In<uint8_t, 3> in) {
                               chroma.declare_subsampling(2, 2);
                               luma = in[0];
                               chroma = swizzle<1, 2>(in);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto luma = s.array(uint8_t{});
    const auto chroma = s.array(uint8_t{}, {2, divided_up(s.width, 2), divided_up(s.height, 2)});
    const auto in = s.array(uint8_t{}, {3});
    s.call(luma, chroma, in);
    s.each([&](int x, int y) {
      luma(x, y) = in(x, y, 0);
      if (x % 2 == 0 && y % 2 == 0) std::copy_n(&in(x, y, 1), 2, &chroma(x / 2, y / 2));
    });
  });
}

TEST_P(Rates, MarginsOfSubsampledInputsCountTheirOwnItemsAndRows) {
  static const Kernel kernel{"upsample", [](Out<uint8_t> out, In<uint8_t> in) {
                               in.declare_subsampling(2, 2);
                               in.declare_margins({.right = 1, .top = 1});
                               out = average(in, in.at(1, -1));
                             }};
  compare_planes(options(), kernel, [](auto& s) {
    const auto out = s.array(uint8_t{});
    const auto in =
        s.array(uint8_t{}, {1, divided_up(s.width, 2), divided_up(s.height, 2), {.right = 1, .top = 1}});
    s.call(out, in);
    s.each([&](int x, int y) { out(x, y) = (in(x / 2, y / 2) + in(x / 2 + 1, y / 2 - 1) + 1) / 2; });
  });
}

LOOPSMITH_TIER_SUITE(Edges);

int inside(EdgeMode edge, int at, int count) {
  if (edge == EdgeMode::clamp || count == 1) return std::clamp(at, 0, count - 1);
  while (at < 0 || at >= count) at = at < 0 ? -at : 2 * (count - 1) - at;
  return at;
}

TEST_P(Edges, StandInForItemsBeyondALine) {
  static const Kernel kernel{"reach", [](EdgeMode edge, int reach, Out<float, 3> out, In<float, 3> in) {
                               in.declare_edges(edge);
                               in.declare_margins({.left = reach, .right = reach + 1});
                               out = in.at(-reach) - 2.0F * in.at(reach + 1) + in;
                             }};
  for (const EdgeMode edge : {EdgeMode::clamp, EdgeMode::mirror}) {
    for (const int reach : {1, 5, 70}) {
      const auto trial = [&](auto& s) {
        const auto out = s.array(float{}, {3});
        const auto in = s.array(float{}, {3});
        s.call(out, in);
        s.each([&](int x, int y) {
          const auto at = [&](int dx, int c) { return in(inside(edge, x + dx, s.width), y, c); };
          for (int c = 0; c < 3; ++c) out(x, y, c) = at(-reach, c) - 2 * at(reach + 1, c) + at(0, c);
        });
      };
      compare(options(), kernel, trial, edge, reach);
    }
  }
}

TEST_P(Edges, StandInForRowsAndCorners) {
  static const Kernel kernel{"stencil", [](EdgeMode edge, Out<uint16_t> out, In<uint8_t> in) {
                               in.declare_edges(edge);
                               in.declare_margins({1, 1, 2, 2});
                               Value<uint16_t> total = 0;
                               for (int i = 0; i < 15; ++i)
                                 total += cast<uint16_t>(in.at(i % 3 - 1, i / 3 - 2)) * (i + 1);
                               out = total;
                             }};
  for (const EdgeMode edge : {EdgeMode::clamp, EdgeMode::mirror}) {
    const auto trial = [&](auto& s) {
      const auto out = s.array(uint16_t{});
      const auto in = s.array(uint8_t{});
      s.call(out, in);
      s.each([&](int x, int y) {
        out(x, y) = 0;
        for (int i = 0; i < 15; ++i)
          out(x, y) +=
              in(inside(edge, x + i % 3 - 1, s.width), inside(edge, y + i / 3 - 2, s.height)) * (i + 1);
      });
    };
    compare_planes(options(), kernel, trial, edge);
  }
}

TEST_P(Edges, FoldEachItemOfARunAtAnyRate) {
  static const Kernel kernel{"window",
                             [](EdgeMode edge, int items, int elements, Out<int16_t, 4> out, In<int16_t> in) {
                               in.declare_rate(items, elements);
                               in.declare_edges(edge);
                               in.declare_margins({.left = 1, .right = 2});
                               out = in.run<4>(-1);
                             }};
  for (const EdgeMode edge : {EdgeMode::clamp, EdgeMode::mirror}) {
    for (const std::pair<int, int>& rate : {std::pair{1, 1}, {2, 1}, {1, 2}}) {
      const auto trial = [&](auto& s) {
        const int items = divided_up(s.width * rate.first, rate.second);
        const auto out = s.array(int16_t{}, {4});
        const auto in = s.array(int16_t{}, {.items = items});
        s.call(out, in);
        s.each([&](int x, int y) {
          for (int c = 0; c < 4; ++c)
            out(x, y, c) = in(inside(edge, x * rate.first / rate.second - 1 + c, items), y);
        });
      };
      compare(options(), kernel, trial, edge, rate.first, rate.second);
    }
  }
}

LOOPSMITH_TIER_SUITE(InOutMargins);

TEST_P(InOutMargins, ItemsToTheRightAreOld) {
  static const Kernel kernel{"differences", [](InOut<uint8_t> data) {
                               data.declare_margins({.right = 40});
                               data = data.at(1) - data + data.at(40);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto data = s.array(uint8_t{}, {.margins = {.right = 40}});
    s.call(data);
    s.each([&](int x, int y) { data(x, y) = data(x + 1, y) - data(x, y) + data(x + 40, y); });
  });
}

TEST_P(InOutMargins, RowsAboveAreNewAndRowsBelowOld) {
  static const Kernel kernel{"seams", [](InOut<uint32_t> cost) {
                               cost.declare_margins({1, 1, 1, 1});
                               cost = cost + min(cost.at(-1, -1), cost.at(1, -1)) - cost.at(-1, 1);
                             }};
  compare_planes(options(), kernel, [](auto& s) {
    const auto cost = s.array(uint32_t{}, {.margins = {1, 1, 1, 1}});
    s.call(cost);
    s.each([&](int x, int y) {
      cost(x, y) += std::min(cost(x - 1, y - 1), cost(x + 1, y - 1)) - cost(x - 1, y + 1);
    });
  });
}

LOOPSMITH_TIER_SUITE(Neighbours);

TEST_P(Neighbours, AreClampedToTheMargins) {
  static const Kernel kernel{"shift",
                             [](Out<int16_t> out, In<int16_t> in, Uniform<int32_t> dx, Uniform<int32_t> dy) {
                               in.declare_margins({3, 5, 1, 2});
                               out = in.at(dx, dy);
                             }};
  compare_planes(options(), kernel, [](auto& s) {
    const auto out = s.array(int16_t{});
    const auto in = s.array(int16_t{}, {.margins = {3, 5, 1, 2}});
    const int32_t dx = s.random.one_of({INT32_MIN, -4, -3, -1, 0, 2, 5, 6, INT32_MAX});
    const int32_t dy = s.random.between(-3, 4);
    s.call(out, in, dx, dy);
    s.each([&](int x, int y) { out(x, y) = in(x + std::clamp(dx, -3, 5), y + std::clamp(dy, -1, 2)); });
  });
}

TEST_P(Neighbours, RunsEndInsideTheMargins) {
  static const Kernel kernel{"window", [](Out<uint8_t, 4> out, In<uint8_t> in, Uniform<int32_t> dx) {
                               in.declare_margins({.left = 2, .right = 6});
                               out = in.run<4>(dx);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(uint8_t{}, {4});
    const auto in = s.array(uint8_t{}, {.margins = {2, 6}});
    const int32_t dx = s.random.between(-4, 8);
    s.call(out, in, dx);
    s.each([&](int x, int y) { std::copy_n(&in(x + std::clamp(dx, -2, 3), y), 4, &out(x, y)); });
  });
}

TEST_P(Neighbours, GoWithEdges) {
  static const Kernel kernel{"shift", [](EdgeMode edge, Out<float> out, In<float> in, Uniform<int32_t> by) {
                               in.declare_edges(edge);
                               in.declare_margins({9, 9, 9, 9});
                               out = in.at(by, -by);
                             }};
  for (const EdgeMode edge : {EdgeMode::clamp, EdgeMode::mirror}) {
    const auto trial = [&](auto& s) {
      const auto out = s.array(float{});
      const auto in = s.array(float{});
      const int32_t by = s.random.between(-9, 9);
      s.call(out, in, by);
      s.each([&](int x, int y) {
        out(x, y) = in(inside(edge, x + by, s.width), inside(edge, y - by, s.height));
      });
    };
    compare_planes(options(), kernel, trial, edge);
  }
}

}  // namespace
}  // namespace loopsmith::test
