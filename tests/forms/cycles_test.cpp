// States that depend on themselves other than by a plain scan: linear recurrences, flags and chains.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <string_view>
#include <vector>

#include "tests/forms/scene.hpp"

namespace loopsmith::test {
namespace {

using std::int16_t, std::int32_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

LOOPSMITH_TIER_SUITE(Cycles);

/// Checks `next(state, in)` as a kernel against `expected` on numbers, both before and after each element.
template <class T, class Input, class Next, class Expected>
void check_cycle(const Options& options, Next /*next*/, Expected expected) {
  static const Kernel kernel{"cycle", [](Out<T> before, Out<T> after, In<Input> in, State<T> state) {
                               before = state;
                               state = Next{}(Value<T>(state), Value<Input>(in));
                               after = state;
                             }};
  compare(options, kernel, [&](auto& s) {
    const auto before = s.array(T{});
    const auto after = s.array(T{});
    const auto in = s.array(Input{});
    T* state = s.values(T{});
    s.call(before, after, in, state);
    s.each([&](int x, int y) {
      before(x, y) = *state;
      after(x, y) = *state = static_cast<T>(expected(*state, in(x, y)));
    });
  });
}

TEST_P(Cycles, ScaleTheirState) {
  check_cycle<uint32_t, uint8_t>(
      options(), [](auto hash, auto in) { return (hash << 5) + hash - cast<uint32_t>(in); },
      [](uint32_t hash, uint8_t in) { return hash * 33 - in; });
  check_cycle<uint64_t, uint8_t>(
      options(), [](auto seed, auto) { return seed * 6364136223846793005U + 1; },
      [](uint64_t seed, uint8_t) { return seed * 6364136223846793005U + 1; });
  check_cycle<uint16_t, uint16_t>(
      options(), [](auto number, auto in) { return select(in < 60000, in - number * (in | 1), 0); },
      [](uint32_t number, uint32_t in) { return in < 60000 ? in - number * (in | 1) : 0; });
}

TEST_P(Cycles, StartAfreshWhereAMaskSays) {
  check_cycle<float, float>(
      options(), [](auto last, auto in) { return select(in > 20.0F, in, last); },
      [](float last, float in) { return in > 20 ? in : last; });
  check_cycle<uint8_t, int32_t>(
      options(), [](auto run, auto in) { return select(in % 16 == 0, 0, run + 1); },
      [](int run, int32_t in) { return in % 16 == 0 ? 0 : run + 1; });
  check_cycle<int16_t, int16_t>(
      options(), [](auto peak, auto in) { return select((in & 7) == 0, in, max(peak, in)); },
      [](int16_t peak, int16_t in) { return (in & 7) == 0 ? in : std::max(peak, in); });
}

TEST_P(Cycles, AFlagMayChooseItsOwnThreshold) {
  check_cycle<bool, float>(
      options(), [](auto is_on, auto in) { return in > select(is_on, Value<float>(-20.0F), 20.0F); },
      [](bool is_on, float in) { return in > (is_on ? -20 : 20); });
  // The first state is any byte.
  check_cycle<uint8_t, uint8_t>(
      options(), [](auto quoted, auto in) { return cast<uint8_t>((quoted != 0) != (in < 40)); },
      [](uint8_t quoted, uint8_t in) { return (quoted != 0) != (in < 40); });
}

TEST_P(Cycles, OfIntegersShiftCompareAndSaturate) {
  check_cycle<uint32_t, uint32_t>(
      options(), [](auto hash, auto in) { return rotl(hash ^ (in * 0xCC9E2D51U), 13) * 5 + (hash >> 17); },
      [](uint32_t hash, uint32_t in) { return std::rotl(hash ^ (in * 0xCC9E2D51U), 13) * 5 + (hash >> 17); });
  check_cycle<int16_t, int16_t>(
      options(),
      [](auto last, auto in) {
        return saturate<int16_t>(cast<int32_t>(in) + (cast<int32_t>(last) * 27853 >> 15));
      },
      [](int last, int in) { return std::clamp(in + (last * 27853 >> 15), -32768, 32767); });
  check_cycle<uint8_t, uint8_t>(
      options(), [](auto level, auto in) { return min(sub_sat(level, in >> 1) + 60, 200); },
      [](int level, int in) { return std::min((std::max(level - in / 2, 0) + 60) % 256, 200); });
}

TEST_P(Cycles, ReadTablesAtTheirState) {
  static const Kernel kernel{"crc", [](In<uint8_t> in, Table<uint32_t> table, State<uint32_t> crc) {
                               crc = table[cast<uint8_t>(crc) ^ in] ^ (crc >> 8);
                             }};
  const auto function = specialize(options(), kernel);
  check_path(options(), function);
  std::vector<uint32_t> table(256);
  for (uint32_t i = 0; i < table.size(); ++i) {
    table[i] = i;
    for (int bit = 0; bit < 8; ++bit) table[i] = table[i] >> 1 ^ (table[i] % 2 * 0xEDB88320);
  }
  const std::string_view text = "The quick brown fox jumps over the lazy dog";
  uint32_t crc = ~0U;
  function(std::vector<uint8_t>(text.begin(), text.end()), table, &crc);
  EXPECT_EQ(~crc, 0x414FA339);
}

TEST_P(Cycles, CostlyWorkAroundAChainTakesWholeSteps) {
  static const Kernel kernel{"limit", [](Out<float> out, In<float> in, State<float> peak) {
                               peak = max(sqrt(abs(in)) / (abs(in) + 3.0F), peak * 0.75F);
                               out = in / sqrt(peak + 1.0F) / (peak + 2.0F);
                             }};
  compare(options(), kernel, [](auto& s) {
    const auto out = s.array(float{});
    const auto in = s.array(float{});
    float* peak = s.values(float{});
    s.call(out, in, peak);
    s.each([&](int x, int y) {
      const float magnitude = std::abs(in(x, y));
      *peak = std::max(std::sqrt(magnitude) / (magnitude + 3), *peak * 0.75F);
      out(x, y) = in(x, y) / std::sqrt(*peak + 1) / (*peak + 2);
    });
  });
  const auto function = specialize(options(), kernel);
  if (function.isa() >= Isa::sse2) {
    EXPECT_GE(function.loop_statistics().elements, 4);
  }
}

constexpr Kernel smooth{"smooth", [](Out<float> out, In<float> in, Uniform<float> rate, State<float> mean) {
                          mean = mean + rate * (in - mean);
                          out = mean;
                        }};

TEST_P(Cycles, AFastFilterIsAsCloseToTheTruthAsRoundingAllows) {
  Random random(5);
  std::vector<float> in(20'001);
  for (float& sample : in) sample = static_cast<float>(random.between(0, 2000)) / 1000;
  std::vector<float> out(in.size());
  const auto function = specialize(options(Precision::fast), smooth);
  for (const float rate : {1.0F, 0.5F, 0.01F, 0.0005F}) {
    float mean = 2;
    function(out, in, rate, &mean);
    double truth = 2;
    for (std::size_t i = 0; i < in.size(); ++i) {
      truth += rate * (in[i] - truth);
      // A plain loop may lose half a unit in each element, for as long as the filter remembers.
      ASSERT_NEAR(out[i], truth, 0x1p-22 / rate + 0x1p-21) << "rate " << rate << ", element " << i;
    }
    EXPECT_NEAR(mean, out.back(), 0x1p-21);
  }
  if (function.isa() >= Isa::sse2) {
    EXPECT_GE(function.loop_statistics().elements, 4);
  }
}

TEST_P(Cycles, IdleLanesDoNotDecayToDenormals) {
  const std::vector<float> in(1000, 1);
  std::vector<float> out(in.size());
  const auto function = specialize(options(), smooth);
  float mean = 2;
  std::feclearexcept(FE_UNDERFLOW);
  function(out, in, 0.3F, &mean);
  EXPECT_EQ(std::fetestexcept(FE_UNDERFLOW), 0);
  EXPECT_FLOAT_EQ(mean, 1);
}

}  // namespace
}  // namespace loopsmith::test
