// Levels, formats and layouts, against their formulas in double precision.
#include <loopsmith/audio.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <vector>

#include <gmock/gmock.h>

#include "tests/audio/signals.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::audio {
namespace {

LOOPSMITH_TIER_SUITE(Audio);

TEST_P(Audio, GainRoundsAndSaturatesEverySample) {
  std::vector<int16_t> in(65536);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = static_cast<int16_t>(i);
  std::vector<int16_t> out(in.size());
  for (const float factor : {0.0F, 0.375F, -0.5F, 1.0F, -1.0F, 1.5F, 100.25F, -32767.0F}) {
    gain<int16_t>(factor, options())(out, in);
    for (std::size_t i = 0; i < in.size(); ++i)
      ASSERT_EQ(out[i], clipped(half_up(in[i] * double{factor}))) << in[i] << " * " << factor;
  }
  for (const float factor : {0.001F, 0.7079F, 0.99999F, 1.00003F, 3.1623F, -1.9999F, 5000.3F}) {
    gain<int16_t>(factor, options())(out, in);
    for (std::size_t i = 0; i < in.size(); ++i)
      ASSERT_NEAR(out[i], clipped(in[i] * double{factor}), 1) << in[i] << " * " << factor;
  }
}

TEST_P(Audio, AMixClipsOnlyItsSum) {
  const auto a = random_values<int16_t>(1, length);
  const auto b = random_values<int16_t>(2, length);
  std::vector<int16_t> out(length);
  for (const auto& [x, y] :
       {std::pair{0.75F, 0.625F}, {1, 1}, {1, -1}, {2.5F, -0.25F}, {0.7F, 0.3F}, {0.001F, 1.9F}}) {
    mix<int16_t>(x, y, options())(out, a, b);
    for (std::size_t i = 0; i < length; ++i)
      ASSERT_NEAR(out[i], clipped(a[i] * double{x} + b[i] * double{y}), 1) << x << ' ' << y;
  }
  // Large gains that almost cancel.
  mix<int16_t>(100.3F, -100.1F, options())(out, a, a);
  for (std::size_t i = 0; i < length; ++i) ASSERT_NEAR(out[i], a[i] * (double{100.3F} - 100.1F), 1);
  EXPECT_EQ(mix<int16_t>(0.75F, 0.625F, options()).isa(), options().isa);
}

TEST_P(Audio, FloatsAreScaledMixedAndFaded) {
  const std::vector<float> a = noise(1, length);
  const std::vector<float> b = noise(2, length);
  std::vector<float> louder(length);
  std::vector<float> mixed(length);
  std::vector<float> faded(length);
  gain<float>(3, options())(louder, a);
  mix<float>(0.3F, 1.7F, options())(mixed, a, b);
  ramp<float>(options())(faded, a, 1, -0.001F);
  for (std::size_t i = 0; i < length; ++i) {
    ASSERT_EQ(louder[i], a[i] * 3);
    ASSERT_NEAR(mixed[i], a[i] * 0.3 + b[i] * 1.7, 3e-7);
    ASSERT_NEAR(faded[i], a[i] * (1 - 0.001 * i), 3e-7);
  }
}

TEST_P(Audio, ARampSaturatesIntegers) {
  std::vector<int16_t> samples(5, 10001);
  ramp<int16_t>(options())(samples, samples, -0.75F, 1.5F);
  EXPECT_THAT(samples, testing::ElementsAre(-7501, 7501, 22502, 32767, 32767));
}

TEST_P(Audio, AMatrixMixesAnyChannelsIntoAny) {
  constexpr std::size_t frames = 67;
  for (const auto& [outputs, inputs] : {std::pair{2, 6}, {2, 8}, {1, 2}, {6, 2}, {5, 7}, {3, 64}, {64, 1}}) {
    std::vector<float> gains = noise(inputs, std::size_t{1} * outputs * inputs);
    // Rows have equally many zeros in some cases, and not in others.
    gains[1] = 0;
    if (inputs == 8) gains[8] = 0;
    const std::vector<float> floats = noise(1, frames * inputs);
    const auto integers = random_values<int16_t>(1, floats.size());
    std::vector<float> float_out(frames * outputs);
    std::vector<int16_t> integer_out(float_out.size());
    remix<float>(outputs, inputs, gains, options()).call({float_out, floats}, frames);
    remix<int16_t>(outputs, inputs, gains, options()).call({integer_out, integers}, frames);
    for (std::size_t i = 0; i < float_out.size(); ++i) {
      const auto mixed = [&](const auto& in) {
        return std::inner_product(&in[i / outputs * inputs], &in[i / outputs * inputs] + inputs,
                                  &gains[i % outputs * inputs], 0.0, std::plus<double>(),
                                  std::multiplies<double>());
      };
      ASSERT_NEAR(float_out[i], mixed(floats), 5e-6) << outputs << " of " << inputs;
      ASSERT_NEAR(integer_out[i], clipped(mixed(integers)), 1) << outputs << " of " << inputs;
    }
  }
}

struct Encoding {
  Format format;
  int size;
  Lane lane;

  [[nodiscard]] double full_scale() const { return is_float(lane) ? 1 : std::ldexp(1.0, 8 * size - 1); }

  [[nodiscard]] double read(const std::vector<std::byte>& bytes, std::size_t i) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size], size);
    if (is_float(lane)) return lane == Lane::f32 ? Slot(bits).as<float>() : Slot(bits).as<double>();
    const auto raw = static_cast<double>(bits);
    return format == Format::u8 ? raw - 128 : raw >= full_scale() ? raw - 2 * full_scale() : raw;
  }
};

TEST_P(Audio, ConvertsBetweenAllFormats) {
  const std::vector<Encoding> encodings{{Format::u8, 1, Lane::u8},   {Format::s16, 2, Lane::i16},
                                        {Format::s24, 3, Lane::u8},  {Format::s32, 4, Lane::i32},
                                        {Format::f32, 4, Lane::f32}, {Format::f64, 8, Lane::f64}};
  test::Random random(1);
  for (const Encoding& from : encodings) {
    std::vector<std::byte> in(length * from.size);
    test::fill_random(random, from.lane, in);
    for (const Encoding& to : encodings) {
      std::vector<std::byte> out(length * to.size);
      convert(to.format, from.format, options()).call({out, in}, length);
      for (std::size_t i = 0; i < length; ++i) {
        double expected = from.read(in, i) / from.full_scale() * to.full_scale();
        if (to.lane == Lane::f32) expected = static_cast<float>(expected);
        if (!is_float(to.lane)) {
          const double rounded = is_float(from.lane) ? std::nearbyint(expected) : half_up(expected);
          expected = std::isnan(expected) ? 0 : std::clamp(rounded, -to.full_scale(), to.full_scale() - 1);
        }
        const double actual = to.read(out, i);
        ASSERT_TRUE(actual == expected || (std::isnan(actual) && std::isnan(expected)))
            << from.read(in, i) << " in " << from.size << " bytes gives " << actual << " in " << to.size
            << ", not " << expected;
      }
    }
  }
}

template <class T>
void expect_interleaves(int channels, const Options& options) {
  const auto planar = random_values<T>(1, channels * length);
  std::vector<T> frames(planar.size());
  std::vector<T> restored(planar.size());
  std::vector<T> expected(planar.size());
  std::vector<const T*> sources;
  std::vector<T*> targets;
  for (int c = 0; c < channels; ++c) {
    sources.push_back(&planar[c * length]);
    targets.push_back(&restored[c * length]);
    for (std::size_t i = 0; i < length; ++i) expected[i * channels + c] = planar[c * length + i];
  }
  const Interleaver<T> interleaver(channels, options);
  interleaver.interleave(frames.data(), sources, length);
  interleaver.deinterleave(targets, expected.data(), length);
  EXPECT_EQ(test::difference(frames, expected), "") << channels;
  EXPECT_EQ(test::difference(restored, planar), "") << channels;
}

TEST_P(Audio, InterleavesAnyNumberOfChannels) {
  for (const int channels : {1, 2, 3, 4, 5, 6, 7, 8, 12, 32, 33, 100}) {
    expect_interleaves<int16_t>(channels, options());
    expect_interleaves<float>(channels, options());
  }
}

TEST(AudioErrors, BadParametersAreRefused) {
  EXPECT_THROW(std::ignore = gain<float>(NAN), Error);
  EXPECT_THROW(std::ignore = gain<int16_t>(40000), Error);
  EXPECT_THROW(std::ignore = mix<int16_t>(1, INFINITY), Error);
  EXPECT_THROW(std::ignore = remix<float>(2, 6, std::vector<float>(11)), Error);
  EXPECT_THROW(std::ignore = remix<float>(1, 65, std::vector<float>(65)), Error);
  EXPECT_THROW(std::ignore = remix<float>(-1, -1, std::vector<float>(1)), Error);
  EXPECT_THROW(std::ignore = remix<float>(1, 1, std::vector<float>{NAN}), Error);
  for (const int channels : {-1, 0}) EXPECT_THROW(Interleaver<float>{channels}, Error);
  EXPECT_THROW(Interleaver<std::int32_t>(2).interleave(nullptr, {}, 0), Error);
}

}  // namespace
}  // namespace loopsmith::audio
