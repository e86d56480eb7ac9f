// What one element leaves for the next: delays, scans and recurrences.
#include <algorithm>
#include <utility>

#include "tests/forms/scene.hpp"

namespace loopsmith::test {
namespace {

using std::int16_t, std::int32_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

LOOPSMITH_TIER_SUITE(States);

TEST_P(States, DelayFromCallToCallAndRowToRow) {
  static const Kernel kernel{
      "delays", [](Out<uint8_t, 3> out, In<uint8_t, 3> in, State<uint8_t, 3> last, State<uint8_t, 3> older) {
        out = in - last + older;
        older = last;
        last = in;
      }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(uint8_t{}, {3});
    const auto in = s.array(uint8_t{}, {3});
    uint8_t* last = s.values(uint8_t{}, 3);
    uint8_t* older = s.values(uint8_t{}, 3);
    s.call(out, in, last, older);
    s.each([&](int x, int y) {
      for (int c = 0; c < 3; ++c) {
        out(x, y, c) = in(x, y, c) - last[c] + older[c];
        older[c] = std::exchange(last[c], in(x, y, c));
      }
    });
  });
}

template <class T, int channels>
void check_prefix_sums(const Options& options) {
  static const Kernel kernel{"prefix", [](InOut<T, channels> data, State<T, channels> total) {
                               total = total + data;
                               data = total;
                             }};
  compare(options, kernel, [](auto& s) {
    const auto data = s.array(T{}, {channels});
    T* total = s.values(T{}, channels);
    s.call(data, total);
    s.each([&](int x, int y) {
      for (int c = 0; c < channels; ++c) data(x, y, c) = total[c] += data(x, y, c);
    });
  });
}

TEST_P(States, GivePrefixSums) {
  check_prefix_sums<uint8_t, 1>(options());
  check_prefix_sums<uint8_t, 4>(options());
  check_prefix_sums<uint16_t, 3>(options());
  check_prefix_sums<uint32_t, 1>(options());
  check_prefix_sums<uint64_t, 1>(options());
  check_prefix_sums<float, 1>(options());
  check_prefix_sums<float, 2>(options(Precision::fast));
}

template <class Wide, class Narrow>
void check_widening_sums(const Options& options) {
  static const Kernel kernel{"offsets", [](Out<Wide> starts, Out<Wide> ends, In<Narrow> gains,
                                           In<Narrow> losses, State<Wide> total) {
                               starts = total;
                               total = total + cast<Wide>(gains) - cast<Wide>(losses);
                               ends = total;
                             }};
  compare(options, kernel, [](auto& s) {
    const auto starts = s.array(Wide{});
    const auto ends = s.array(Wide{});
    const auto gains = s.array(Narrow{});
    const auto losses = s.array(Narrow{});
    Wide* total = s.values(Wide{});
    s.call(starts, ends, gains, losses, total);
    s.each([&](int x, int y) {
      starts(x, y) = *total;
      ends(x, y) = *total += static_cast<Wide>(gains(x, y) - std::int64_t{losses(x, y)});
    });
  });
}

TEST_P(States, SumNarrowerTerms) {
  check_widening_sums<uint16_t, uint8_t>(options());
  check_widening_sums<uint32_t, int16_t>(options());
  check_widening_sums<uint64_t, int32_t>(options());
}

TEST_P(States, GiveRunningExtremes) {
  static const Kernel kernel{"least", [](Out<int32_t> out, In<int32_t> in, State<int32_t> least) {
                               least = min(least, in);
                               out = least;
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(int32_t{});
    const auto in = s.array(int32_t{});
    int32_t* least = s.values(int32_t{});
    s.call(out, in, least);
    s.each([&](int x, int y) { out(x, y) = *least = std::min(*least, in(x, y)); });
  });
}

TEST_P(States, CarriedValuesStartAnewInEveryRow) {
  static const Kernel kernel{
      "peaks", [](Out<int16_t> before, Out<uint32_t> blur, In<int16_t> in, Uniform<int16_t> floor) {
        in.declare_margins({.left = 3});
        Carried<int16_t> peak(floor);
        Carried<uint32_t> window(cast<uint32_t>(y()));
        before = peak;
        peak = max(peak, in);
        window = window + (cast<uint32_t>(in) - cast<uint32_t>(in.at(-3)));
        blur = window;
      }};
  compare(options(), kernel, [](auto& s) {
    const auto before = s.array(int16_t{});
    const auto blur = s.array(uint32_t{});
    const auto in = s.array(int16_t{}, {.margins = {.left = 3}});
    const auto floor = static_cast<int16_t>(s.random.bits());
    s.call(before, blur, in, floor);
    s.each([&](int x, int y) {
      before(x, y) = x == 0 ? floor : std::max(before(x - 1, y), in(x - 1, y));
      blur(x, y) = (x == 0 ? y : blur(x - 1, y)) + in(x, y) - in(x - 3, y);
    });
  });
}

template <int channels>
void check_biquads(const Options& options) {
  static const Kernel kernel{"biquad", [](Out<float, channels> out, In<float, channels> in,
                                          State<float, channels> z1, State<float, channels> z2) {
                               out = 0.2F * in + z1;
                               z1 = 0.4F * in + 0.3F * out + z2;
                               z2 = 0.2F * in - 0.1F * out;
                             }};
  compare(options, kernel, [](auto& s) {
    const auto out = s.array(float{}, {channels});
    const auto in = s.array(float{}, {channels});
    float* z1 = s.values(float{}, channels);
    float* z2 = s.values(float{}, channels);
    s.call(out, in, z1, z2);
    s.each([&](int x, int y) {
      for (int c = 0; c < channels; ++c) {
        out(x, y, c) = 0.2F * in(x, y, c) + z1[c];
        z1[c] = 0.4F * in(x, y, c) + 0.3F * out(x, y, c) + z2[c];
        z2[c] = 0.2F * in(x, y, c) - 0.1F * out(x, y, c);
      }
    });
  });
}

TEST_P(States, RecurrencesRunAcrossChannels) {
  check_biquads<1>(options());
  check_biquads<2>(options());
  check_biquads<6>(options());
  check_biquads<8>(options());
}

TEST_P(States, FeedOneAnotherAndInnerLoops) {
  static const Kernel kernel{
      "chain", [](Out<uint32_t> out, In<uint8_t> in, State<uint32_t> hash, State<uint32_t> fixed) {
        using V = Value<uint32_t>;
        Carried<uint32_t> total(0);
        Carried<uint32_t> late(7);
        total = total + cast<uint32_t>(in);
        hash = repeat(17, hash ^ late, [&](Value<int32_t>, V v) { return v * 33 + fixed; });
        late = total * 5;
        out = hash - total;
      }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(uint32_t{});
    const auto in = s.array(uint8_t{});
    uint32_t* hash = s.values(uint32_t{});
    uint32_t* fixed = s.values(uint32_t{});
    s.call(out, in, hash, fixed);
    uint32_t total = 0;
    s.each([&](int x, int y) {
      *hash ^= x == 0 ? 7 : total * 5;
      total = (x == 0 ? 0 : total) + in(x, y);
      for (int k = 0; k < 17; ++k) *hash = *hash * 33 + *fixed;
      out(x, y) = *hash - total;
    });
  });
}

}  // namespace
}  // namespace loopsmith::test
