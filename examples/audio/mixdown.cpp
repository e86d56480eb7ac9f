// Mixes a tone with a whistle, filters the whistle out again, fades, and makes 16-bit stereo frames.
// The kernels are requested once; the loop over blocks is what an audio callback would do.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numbers>
#include <span>
#include <string>

#include <loopsmith/audio.hpp>

namespace ls = loopsmith;
namespace audio = ls::audio;

namespace {

constexpr float sample_rate = 48000;
constexpr std::size_t block = 480;
constexpr int blocks = 5;

const ls::Kernel sine_wave{
    "sine_wave", [](float hertz, ls::Out<float> out) {
      out = ls::sin(ls::index<float>() * (2 * std::numbers::pi_v<float> * hertz / sample_rate));
    }};

void play() {
  // Each block holds whole periods of both. Averaging four samples cancels a quarter of the sample rate.
  std::array<float, block> tone{};
  std::array<float, block> whistle{};
  ls::specialize(sine_wave, 400)(tone);
  ls::specialize(sine_wave, sample_rate / 4)(whistle);
  constexpr std::array taps{0.25F, 0.25F, 0.25F, 0.25F};
  constexpr std::size_t history = taps.size() - 1;

  const auto mix = audio::mix<float>(0.5F, 0.4F);
  const auto filter = audio::fir<float>(taps);
  const auto fade = audio::ramp<float>();
  const auto to_16_bits = audio::convert(audio::Format::s16, audio::Format::f32);
  const auto quieter = audio::gain<std::int16_t>(0.5F);
  const audio::Interleaver<std::int16_t> stereo(2);
  std::printf("running on %s\n", std::string(ls::name_of(mix.isa())).c_str());

  std::array<float, history + block> mixed{};
  std::array<float, block> filtered{};
  std::array<std::int16_t, block> left{};
  std::array<std::int16_t, block> right{};
  std::array<std::int16_t, 2 * block> frames{};
  for (int i = 0; i < blocks; ++i) {
    mix(std::span(mixed).last(block), tone, whistle);
    filter(filtered, mixed);
    std::ranges::copy(std::span(mixed).last(history), mixed.begin());
    fade(filtered, filtered, 1 - static_cast<float>(i) / blocks, -1.0F / (blocks * block));
    to_16_bits.call({left, filtered}, block);
    quieter(right, left);
    stereo.interleave(frames.data(), std::array<const std::int16_t*, 2>{left.data(), right.data()}, block);
    std::printf("block %d: peak %d\n", i, std::ranges::max(frames));
  }
}

}  // namespace

int main() try { play(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
