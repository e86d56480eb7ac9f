// Filters and mixers, from the kernel library wherever it has one that takes the peer's data.
#include <loopsmith/audio.hpp>

#include "trial.hpp"

namespace forms {
namespace {

namespace audio = ls::audio;

constexpr double tolerance = 1e-5;

/// The library's taps go from the newest sample back.
std::vector<float> reversed(const float* taps, size_t count) {
  return {std::reverse_iterator(taps + count), std::reverse_iterator(taps)};
}

void decimate(Trial& trial) {
  const size_t n = trial.count();
  auto* out = trial.output<float>(n);
  const float* in = trial.input<float>(n * decimation + decimation_taps, -1, 1);
  const float* taps = trial.input<float>(decimation_taps, -0.1, 0.1);
  const auto function = audio::decimate<float>(decimation, reversed(taps, decimation_taps), trial.fast());
  trial.run(
      function, [&] { function(out, in + decimation_taps - 1, n); }, &SignalLoops::decimate,
      [&](auto* loop) { loop(out, in, taps, n); }, tolerance);
}

void resample(Trial& trial) {
  static constexpr ls::Kernel kernel{
      "polyphase", [](ls::Out<float> out, ls::In<float> in, ls::Table<float, phases * phase_taps> taps) {
        in.declare_rate(phase_step, phases);
        in.declare_margins({.right = phase_taps - 1});
        const ls::Value<u32> phase = ls::index<u32>() * phase_step % phases;
        out = ls::sum_channels(in.run<phase_taps>() * taps.read<float, phase_taps>(phase * phase_taps));
      }};
  const size_t n = trial.count();
  trial.run_alike(ls::specialize(trial.fast(), kernel), &SignalLoops::resample, tolerance,
                  trial.output<float>(n), trial.input<float>(n * phase_step / phases + 1 + phase_taps, -1, 1),
                  trial.input<float>(phases * phase_taps, -0.1, 0.1));
}

void long_filter(Trial& trial) {
  const size_t n = trial.count();
  auto* out = trial.output<float>(n);
  const float* in = trial.input<float>(n + long_taps, -1, 1);
  const float* taps = trial.input<float>(long_taps, -0.05, 0.05);
  const std::vector<float> newest_first = reversed(taps, long_taps);
  const ls::DynamicFunction function = audio::variable_fir<float>(long_taps, trial.fast());
  const std::array<ls::Slot, 4> parameters{out, in + long_taps - 1, newest_first.data(), n};
  trial.run(
      function, [&] { function(parameters); }, &SignalLoops::long_filter,
      [&](auto* loop) { loop(out, in, taps, n); }, tolerance);
}

template <size_t Channels, auto Peers>
void downmix(Trial& trial) {
  const size_t n = trial.count();
  auto* out = trial.output<float>(2 * n);
  const float* in = trial.input<float>(Channels * n, -1, 1);
  const ls::DynamicFunction function =
      audio::remix<float>(2, Channels, downmix_gains<Channels>, trial.fast());
  const std::array<ls::Slot, 3> parameters{out, in, n};
  trial.run(function, [&] { function(parameters); }, Peers, [&](auto* loop) { loop(out, in, n); }, tolerance);
}

void cascade(Trial& trial) {
  const size_t n = trial.count();
  const size_t samples = biquad_channels * n;
  auto* out = trial.output<float>(samples);
  const float* in = trial.input<float>(samples, -1, 1);
  std::vector<audio::Biquad> sections;
  sections.reserve(biquads.size());
  for (const auto& [b0, b1, b2, a1, a2] : biquads) sections.push_back({b0, b1, b2, a1, a2});
  audio::BiquadCascade<float> filter(sections, biquad_channels, trial.fast());
  trial.run(
      filter.function(),
      [&] {
        filter.reset();
        filter.process({out, samples}, {in, samples});
      },
      &SignalLoops::cascade,
      [&](auto* loop) {
        std::array<float, 2 * biquads.size() * biquad_channels> state{};
        loop(out, in, state.data(), n);
      },
      tolerance);
}

}  // namespace

std::vector<Job> signal_jobs() {
  return {{"Decimate by 8, 64 taps", 1.5, decimate},
          {"Polyphase 147:160, 32 taps", 1.5, resample},
          {"FIR, 512 taps given at each call", 1, long_filter},
          {"Downmix 5.1", 1.5, downmix<6, &SignalLoops::downmix_6>},
          {"Downmix 7.1", 1.5, downmix<8, &SignalLoops::downmix_8>},
          {"Four biquads on 8 channels", 1, cascade}};
}

}  // namespace forms
