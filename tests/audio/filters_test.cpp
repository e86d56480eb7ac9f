// Filters and the resampler, against their formulas in double precision.
#include <loopsmith/audio.hpp>

#include <array>
#include <numbers>

#include <gmock/gmock.h>

#include "tests/audio/signals.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::audio {
namespace {

LOOPSMITH_TIER_SUITE(Filter);

template <class T>
double convolved(const std::vector<float>& taps, const std::vector<T>& in, std::size_t i) {
  double total = 0;
  for (std::size_t k = 0; k < taps.size(); ++k) total += double{taps[k]} * in[i + taps.size() - 1 - k];
  return total;
}

TEST_P(Filter, AFilterConvolvesWithItsHistory) {
  for (const std::size_t count : {1, 2, 7, 16, 33, 100}) {
    // Multiples of 1/256 are exact in fixed point.
    std::vector<float> taps = noise(count, count);
    for (float& tap : taps) tap = std::round(tap * 200) / 256;
    if (count > 2) taps[1] = 0;
    const std::vector<float> floats = noise(1, length + count - 1);
    const auto integers = random_values<int16_t>(1, floats.size());
    std::vector<float> float_out(length);
    std::vector<int16_t> integer_out(length);
    fir<float>(taps, options())(float_out, floats);
    fir<int16_t>(taps, options())(integer_out, integers);
    for (std::size_t i = 0; i < length; ++i) {
      ASSERT_NEAR(float_out[i], convolved(taps, floats, i), 1e-5) << count;
      ASSERT_EQ(integer_out[i], clipped(half_up(convolved(taps, integers, i)))) << count;
    }
  }
}

void expect_filter_within(double bound, const Options& options, const std::vector<float>& taps) {
  constexpr std::size_t results = 40;
  const auto filter = fir<int16_t>(taps, options);
  const std::size_t size = results + taps.size() - 1;
  for (const auto& in : {std::vector<int16_t>(size, 10'000), std::vector<int16_t>(size, -32'768),
                         random_values<int16_t>(1, size)}) {
    std::vector<int16_t> out(results);
    filter(out, in);
    for (std::size_t i = 0; i < results; ++i)
      ASSERT_NEAR(out[i], clipped(convolved(taps, in, i)), bound) << taps.size() << " taps from " << taps[0];
  }
}

std::vector<float> random_taps(std::size_t count, float largest) {
  std::vector<float> taps = noise(count, count);
  for (float& tap : taps) tap *= largest;
  return taps;
}

TEST_P(Filter, AnIntegerFilterIsWithinOneOfTheRealSum) {
  for (const std::size_t count : {3, 16, 101, 700}) {
    for (const auto& taps : {std::vector<float>(count, 1.0F / count),
                             random_taps(count, 1 / std::sqrt(count + 0.0F)), random_taps(count, 1e-5F)}) {
      expect_filter_within(1, options(), taps);
      if (count < 100) expect_filter_within(3, options(Precision::fast), taps);
    }
  }
  expect_filter_within(1, options(), {9000.3F, -18'000.1F, 9000.2F});
}

TEST(AudioFilter, LongIntegerFiltersAreWithinOneToo) {
  for (const std::size_t count : {4800, 20'000})
    expect_filter_within(1, {}, std::vector<float>(count, 1.0F / count));
  std::vector<float> reverberation = random_taps(32'768, 0.003F);
  reverberation[0] = 0.9F;
  expect_filter_within(1, {}, reverberation);
}

TEST(AudioFilter, TakesTheMostTapsAndAllZeros) {
  constexpr std::size_t most = 32768;
  std::vector<float> out(3);
  fir<float>(std::vector<float>(most, 0.25F))(out, std::vector<float>(most + 2, 1));
  EXPECT_THAT(out, testing::Each(most / 4));
  fir<float>(std::vector<float>(2))(out, std::vector<float>(4, NAN));
  EXPECT_THAT(out, testing::Each(0));
}

TEST(AudioFilter, CodeDoesNotGrowWithTheTaps) {
  const auto operations = [](std::size_t count) {
    return std::ranges::count(fir<float>(random_taps(count, 1)).ir(), '\n');
  };
  EXPECT_LE(operations(32'768), operations(100));
}

TEST_P(Filter, ALongFilterOfFloatsIsALoop) {
  constexpr std::size_t results = 150;
  for (const std::size_t count : {513, 514, 5000}) {
    const std::vector<float> taps = random_taps(count, 1 / std::sqrt(count + 0.0F));
    const std::vector<float> in = noise(1, results + count - 1);
    std::vector<float> out(results);
    const auto filter = fir<float>(taps, options());
    EXPECT_TRUE(options().isa < Isa::sse2 || filter.fallback_reason().empty()) << filter.fallback_reason();
    filter(out, in);
    for (std::size_t i = 0; i < results; ++i) ASSERT_NEAR(out[i], convolved(taps, in, i), 1e-6) << count;
  }
}

TEST_P(Filter, ALongFilterReadsNoSampleUnderAZeroTap) {
  std::vector<float> taps(1201);
  std::vector<float> in(taps.size(), NAN);
  for (std::size_t k = 2; k < taps.size(); k += 2) taps[k] = in[taps.size() - 1 - k] = 2;
  std::vector<float> out(1);
  fir<float>(taps, options())(out, in);
  EXPECT_EQ(out[0], 600 * 4);
}

TEST_P(Filter, TapsCanComeWithEachCall) {
  constexpr std::size_t results = 150;
  for (const std::size_t count : {1, 12, 13, 70, 512}) {
    const DynamicFunction on_floats = variable_fir<float>(count, options());
    const DynamicFunction on_integers = variable_fir<int16_t>(count, options());
    const std::vector<float> floats = noise(1, results + count - 1);
    const auto integers = random_values<int16_t>(1, floats.size());
    std::vector<float> float_out(results);
    std::vector<int16_t> integer_out(results);
    for (const float largest : {2.0F / count, -0.5F / count}) {
      const std::vector<float> taps = random_taps(count, largest);
      on_floats.call({float_out, floats, taps}, results);
      on_integers.call({integer_out, integers, taps}, results);
      for (std::size_t i = 0; i < results; ++i) {
        ASSERT_NEAR(float_out[i], convolved(taps, floats, i), 3e-7) << count;
        ASSERT_NEAR(integer_out[i], clipped(convolved(taps, integers, i)), 1) << count;
      }
    }
    const std::vector<float> too_few(count - 1);
    EXPECT_THROW(on_floats.call({float_out, floats, too_few}, results), Error);
  }
}

TEST_P(Filter, DecimationKeepsEveryNthResult) {
  constexpr std::size_t results = 37;
  for (const auto& [factor, count] :
       {std::pair{1, 5}, {2, 1}, {2, 16}, {3, 31}, {8, 64}, {5, 301}, {7, 1100}, {100, 7}}) {
    const std::vector<float> taps = random_taps(count, 1 / std::sqrt(count + 0.0F));
    const std::vector<float> floats = noise(1, results * factor + count - 1);
    const auto integers = random_values<int16_t>(1, floats.size());
    std::vector<float> float_out(results);
    std::vector<int16_t> integer_out(results);
    decimate<float>(factor, taps, options())(float_out, floats);
    decimate<int16_t>(factor, taps, options())(integer_out, integers);
    for (std::size_t i = 0; i < results; ++i) {
      ASSERT_NEAR(float_out[i], convolved(taps, floats, i * factor), 1e-6) << factor << ' ' << count;
      ASSERT_NEAR(integer_out[i], clipped(convolved(taps, integers, i * factor)), 1)
          << factor << ' ' << count;
    }
  }
}

/// Feeds the resampler blocks of uneven lengths, some empty and one longer than its own buffer.
template <class T>
std::vector<T> stream(Resampler<T>& resampler, std::span<const T> in) {
  constexpr std::array<std::size_t, 6> lengths{1, 0, 64, 7, 2500, 333};
  std::vector<T> out(resampler.output_count(in.size()));
  std::size_t filled = 0;
  for (std::size_t i = 0; !in.empty(); ++i) {
    const std::size_t taken = std::min(lengths[i % lengths.size()], in.size());
    filled += resampler.process(std::span(out).subspan(filled), in.first(taken));
    in = in.subspan(taken);
  }
  EXPECT_EQ(filled, out.size());
  return out;
}

/// Resamples a tone at `share` of the lower rate. Gives the largest distance from that tone times `gain`, as
/// a fraction of its amplitude, once the filter is full.
template <class T>
double tone_error(Resampler<T>& resampler, int to, int from, double share, double gain) {
  constexpr double amplitude = 30'000;
  const double radians = 2 * std::numbers::pi * share * std::min(to, from) / from;
  std::vector<T> in(3000);
  for (std::size_t i = 0; i < in.size(); ++i) {
    const double exact = amplitude * std::sin(radians * i + 1);
    in[i] = static_cast<T>(std::is_integral_v<T> ? std::round(exact) : exact);
  }
  resampler.reset();
  const std::vector<T> out = stream<T>(resampler, in);
  EXPECT_EQ(out.size(), (in.size() * to + from - 1) / from);
  double largest = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const double time = static_cast<double>(i) * from / to - resampler.delay();
    if (time < resampler.delay()) continue;
    largest = std::max(largest, std::abs(out[i] / amplitude - gain * std::sin(radians * time + 1)));
  }
  return largest;
}

TEST_P(Filter, TheResamplerPassesTonesAndStopsAliases) {
  for (const auto& [to, from] :
       {std::pair{44'100, 48'000}, {48'000, 44'100}, {8000, 48'000}, {3, 1}, {1, 1}}) {
    Resampler<float> resampler(to, from, 64, options());
    for (const double share : {0.0, 0.21, 0.39}) {
      EXPECT_LT(tone_error(resampler, to, from, share, 1), 3e-5) << to << ':' << from << " at " << share;
    }
    if (to < from) {
      for (const double share : {0.505, 0.53})
        EXPECT_LT(tone_error(resampler, to, from, share, 0), 2e-5) << to;
    }
  }
  Resampler<int16_t> integers(44'100, 48'000, 128, options());
  EXPECT_LT(tone_error(integers, 44'100, 48'000, 0.44, 1), 8e-5);
}

TEST(AudioFilter, ResamplingDoesNotDependOnTheBlocks) {
  const std::vector<float> in = noise(1, 7000);
  Resampler<float> resampler(147, 160, 32);
  const std::vector<float> in_blocks = stream<float>(resampler, in);
  resampler.reset();
  std::vector<float> at_once(in_blocks.size());
  EXPECT_THROW(resampler.process(std::span(at_once).subspan(1), in), Error);
  EXPECT_THROW(resampler.process(at_once, std::span(at_once).last(at_once.size() - 1)), Error);
  EXPECT_EQ(resampler.process(at_once, in), at_once.size());
  EXPECT_EQ(at_once, in_blocks);
}

template <class T>
void expect_cascade(const std::vector<Biquad>& sections, int channels, const Options& options, double bound) {
  constexpr std::size_t frames = 200;
  const std::vector<float> in = noise(channels, frames * channels);
  std::vector<double> expected(in.begin(), in.end());
  for (const auto& [b0, b1, b2, a1, a2] : sections) {
    const std::vector<double> x = expected;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto ago = [&](const std::vector<double>& v, std::size_t n) {
        return i < n * channels ? 0 : v[i - n * channels];
      };
      expected[i] =
          b0 * x[i] + b1 * ago(x, 1) + b2 * ago(x, 2) - a1 * ago(expected, 1) - a2 * ago(expected, 2);
    }
  }

  BiquadCascade<T> cascade(sections, channels, options);
  std::vector<T> samples(in.begin(), in.end());
  std::vector<T> discarded(samples.size());
  cascade.process(discarded, samples);
  cascade.reset();
  std::span<T> rest = samples;
  for (const std::size_t count : {1, 0, 36, 163}) {
    cascade.process(rest.first(count * channels), rest.first(count * channels));
    rest = rest.subspan(count * channels);
  }
  for (std::size_t i = 0; i < samples.size(); ++i) ASSERT_NEAR(samples[i], expected[i], bound) << channels;
}

TEST_P(Filter, BiquadsRunOnFromBlockToBlock) {
  const std::vector<Biquad> sections{
      {0.21, 0.41, 0.21, -0.37, 0.2}, {0.95, -1.7, 0.81, -1.68, 0.77}, {1, -1, 0, -0.9, 0}};
  for (const int channels : {1, 2, 6, 8, 64}) {
    expect_cascade<float>(sections, channels, options(), 1e-5);
    expect_cascade<double>(sections, channels, options(), 1e-13);
  }
  expect_cascade<float>(std::vector<Biquad>(31, {0.5, 0.3, 1, 0.3, 0.5}), 2, options(Precision::fast), 1e-5);
}

TEST(AudioFilter, BadParametersAreRefused) {
  const std::vector<float> taps(3);
  EXPECT_THROW(std::ignore = fir<float>({}), Error);
  EXPECT_THROW(std::ignore = fir<float>(std::vector<float>(32769)), Error);
  EXPECT_THROW(std::ignore = variable_fir<float>(0), Error);
  EXPECT_THROW(std::ignore = decimate<float>(0, taps), Error);
  EXPECT_THROW(std::ignore = decimate<float>(2, {}), Error);
  EXPECT_THROW(Resampler<float>(0, 48'000), Error);
  EXPECT_THROW(Resampler<float>(1, 2, 20), Error);
  EXPECT_THROW(Resampler<float>(INT32_MAX, INT32_MAX - 1), Error);
  EXPECT_THROW(BiquadCascade<float>({}, 2), Error);
  EXPECT_THROW(BiquadCascade<float>(std::vector<Biquad>(32), 2), Error);
  EXPECT_THROW(BiquadCascade<float>(std::vector<Biquad>(1), 0), Error);
  EXPECT_THROW(BiquadCascade<float>(std::vector<Biquad>{{.a1 = 1e300}}, 1), Error);

  BiquadCascade<float> stereo(std::vector<Biquad>(1), 2);
  std::array<float, 8> storage{};
  const std::span<float> samples = storage;
  EXPECT_THROW(stereo.process(samples.first(3), samples.last(3)), Error);
  EXPECT_THROW(stereo.process(samples.first(2), samples.last(4)), Error);
  EXPECT_THROW(stereo.process(samples.first(6), samples.last(6)), Error);
}

}  // namespace
}  // namespace loopsmith::audio
