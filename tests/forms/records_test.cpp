// Values of more than four channels, and runs of items.
#include <algorithm>
#include <array>

#include "tests/forms/scene.hpp"

namespace loopsmith::test {
namespace {

using std::int16_t, std::int32_t, std::uint16_t, std::uint32_t, std::uint8_t;

LOOPSMITH_TIER_SUITE(Wide);

template <class T, int channels>
void check_lanewise(const Options& options) {
  static const Kernel kernel{"larger", [](Out<T, channels> out, In<T, channels> a, In<T> b,
                                          Uniform<T, channels> gains) { out = select(a > b, a, gains); }};
  compare(options, kernel, [](auto& s) {
    const auto out = s.array(T{}, {channels});
    const auto a = s.array(T{}, {channels});
    const auto b = s.array(T{});
    const T* gains = s.values(T{}, channels);
    s.call(out, a, b, gains);
    s.each([&](int x, int y) {
      for (int c = 0; c < channels; ++c) out(x, y, c) = a(x, y, c) > b(x, y) ? a(x, y, c) : gains[c];
    });
  });
}

TEST_P(Wide, OperationsTakeAnyNumberOfChannels) {
  check_lanewise<float, 6>(options());
  check_lanewise<uint8_t, 5>(options());
  check_lanewise<int16_t, 16>(options());
  check_lanewise<uint8_t, 64>(options());
}

TEST_P(Wide, SurroundSoundIsMixedDown) {
  static const Kernel kernel{"downmix", [](Out<float, 2> out, In<int16_t, 6> in) {
                               const auto v = cast<float>(in);
                               out = slice<0, 2>(v) + v[2] * 0.5F + slice<4, 2>(v) * 0.25F;
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(float{}, {2});
    const auto in = s.array(int16_t{}, {6});
    s.call(out, in);
    s.each([&](int x, int y) {
      for (int c = 0; c < 2; ++c)
        out(x, y, c) = static_cast<float>(in(x, y, c) + in(x, y, 2) * 0.5 + in(x, y, 4 + c) * 0.25);
    });
  });
}

TEST_P(Wide, ChannelsAreCombinedAndRearranged) {
  static const Kernel kernel{"weave", [](Out<uint16_t, 12> out, In<uint16_t, 7> a, In<uint16_t> b) {
                               out = swizzle<8, 0, 7, 1, 6, 2, 5, 3, 4, 4, 7, 0>(combine(a, b, 9));
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(uint16_t{}, {12});
    const auto a = s.array(uint16_t{}, {7});
    const auto b = s.array(uint16_t{});
    s.call(out, a, b);
    s.each([&](int x, int y) {
      for (int c = 0; const int source : {8, 0, 7, 1, 6, 2, 5, 3, 4, 4, 7, 0})
        out(x, y, c++) = source < 7 ? a(x, y, source) : source == 7 ? b(x, y) : 9;
    });
  });
}

TEST_P(Wide, ChannelsAreAddedInTheStatedOrder) {
  static const Kernel kernel{"total", [](Out<float> out, In<float, 8> in) { out = sum_channels(in / 7.0F); }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(float{});
    const auto in = s.array(float{}, {8});
    s.call(out, in);
    s.each([&](int x, int y) {
      const auto v = [&](int c) { return in(x, y, c) / 7.0F; };
      out(x, y) = ((v(0) + v(4)) + (v(2) + v(6))) + ((v(1) + v(5)) + (v(3) + v(7)));
    });
  });
}

TEST_P(Wide, TablesAreReadARecordAtATime) {
  static const Kernel kernel{"rows", [](Out<float, 16> out, In<uint8_t> index, Table<float, 200> table) {
                               out = table.read<float, 16>(index);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(float{}, {16});
    const auto index = s.array(uint8_t{});
    const float* table = s.values(float{}, 200);
    s.call(out, index, table);
    s.each([&](int x, int y) { std::copy_n(table + std::min<int>(index(x, y), 184), 16, &out(x, y)); });
  });
}

LOOPSMITH_TIER_SUITE(Runs);

TEST_P(Runs, OverlapAtRateOne) {
  static const Kernel kernel{"fir", [](Out<float> out, In<float> in, Uniform<float, 8> taps) {
                               in.declare_margins({.left = 3, .right = 4});
                               out = sum_channels(in.run<8>(-3) * taps);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(float{});
    const auto in = s.array(float{}, {.margins = {3, 4}});
    const float* taps = s.values(float{}, 8);
    s.call(out, in, taps);
    s.each([&](int x, int y) {
      out(x, y) = -0.0F;
      for (int k = 0; k < 8; ++k) out(x, y) += in(x - 3 + k, y) * taps[k];
    });
  });
}

TEST_P(Runs, NeedNoMarginWithinTheRate) {
  static const Kernel kernel{"pairs", [](Out<uint8_t, 9> out, In<uint8_t, 3> in) {
                               in.declare_rate(3, 1);
                               out = ~in.run<3>();
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(uint8_t{}, {9});
    const auto in = s.array(uint8_t{}, {3, 3 * s.width});
    s.call(out, in);
    s.each([&](int x, int y) {
      for (int c = 0; c < 9; ++c) out(x, y, c) = ~in(3 * x, y, c);
    });
  });
}

TEST_P(Runs, MakeAPolyphaseResampler) {
  static const Kernel kernel{
      "resample", [](Out<float> out, In<float> in, Table<float, 160 * 16> phases) {
        in.declare_rate(147, 160);
        in.declare_margins({.right = 15});
        out = sum_channels(in.run<16>() * phases.read<float, 16>(loopsmith::x() % 160 * 16));
      }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(float{});
    const auto in = s.array(float{}, {.items = divided_up(s.width * 147, 160), .margins = {.right = 15}});
    const float* phases = s.values(float{}, 160 * 16);
    s.call(out, in, phases);
    s.each([&](int x, int y) {
      out(x, y) = -0.0F;
      for (int k = 0; k < 16; ++k) out(x, y) += in(x * 147 / 160 + k, y) * phases[x % 160 * 16 + k];
    });
  });
}

LOOPSMITH_TIER_SUITE(Positions);

TEST_P(Positions, StartEachColumnsWindow) {
  static const Kernel kernel{
      "scale", [](std::span<const int32_t> starts, Out<int32_t> out, In<uint8_t> in) {
        in.declare_positions(starts);
        in.declare_margins({.left = 1, .right = 2});
        out = sum_channels(cast<int32_t>(in.run<4>(-1)) * Value<int32_t, 4>({-1, 9, 7, 2}));
      }};
  // Enlarging, shrinking, backwards and scattered. Columns from 300 on use the last entry.
  for (int style = 0; style < 4; ++style) {
    std::vector<int32_t> starts(300);
    for (int x = 0; x < 300; ++x)
      starts[x] = std::array{x * 2 / 3, x * 9 / 4, 299 - x, x * 7919 % 1000}[style];
    const auto trial = [&](auto& s) {
      const auto out = s.array(int32_t{});
      const auto in = s.array(uint8_t{}, {.items = std::ranges::max(starts) + 1, .margins = {1, 2}});
      s.call(out, in);
      s.each([&](int x, int y) {
        const int at = starts[std::min(x, 299)];
        out(x, y) = -in(at - 1, y) + 9 * in(at, y) + 7 * in(at + 1, y) + 2 * in(at + 2, y);
      });
    };
    compare(options(), kernel, trial, starts);
  }
}

}  // namespace
}  // namespace loopsmith::test
