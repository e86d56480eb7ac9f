// Sample rate conversion by a rational factor. Each result is the dot product of a window of samples with one
// phase of a low-pass filter: the one that is centred on the result's place between two samples.
#include <loopsmith/audio.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>

#include "kernels/audio/checks.hpp"
#include "kernels/audio/series.hpp"

namespace loopsmith::audio {
namespace {

using std::uint32_t;

constexpr int most_taps = 1024;
constexpr std::uint64_t most_weights = std::uint64_t{1} << 22U;
/// Input samples for one call of the kernel. With `most_weights`, it keeps a count of ticks within 31 bits.
constexpr std::size_t block = 2048;
constexpr double attenuation = 100;  // Decibels.

/// `rate` in the lowest terms of its ratio to `other`.
uint32_t reduced(int rate, int other) {
  if (rate < 1 || other < 1) {
    throw Error("kernel 'resample': a rate must be positive, not " + std::to_string(std::min(rate, other)));
  }
  return rate / std::gcd(rate, other);
}

uint32_t length_of_phase(uint32_t phases, uint32_t step, int taps) {
  if (taps < run_length || taps > most_taps || taps % run_length != 0) {
    throw Error("kernel 'resample': its taps are a multiple of " + std::to_string(run_length) + " up to " +
                std::to_string(most_taps) + ", not " + std::to_string(taps));
  }
  const std::uint64_t ticks = std::uint64_t{std::max(phases, step)} * taps;
  const std::uint64_t per_run = std::uint64_t{phases} * run_length;
  const std::uint64_t length = (ticks + per_run - 1) / per_run * run_length;
  if (length * phases > most_weights) {
    throw Error("kernel 'resample': the ratio " + std::to_string(phases) + ":" + std::to_string(step) +
                " needs " + std::to_string(length * phases) + " weights, and the most is " +
                std::to_string(most_weights) + "; take a simpler ratio or fewer taps");
  }
  return static_cast<uint32_t>(length);
}

/// The modified Bessel function I0, by its power series.
double bessel(double x) {
  double total = 1;
  double term = 1;
  for (int k = 1; term > total * 1e-12; ++k) {
    term *= x * x / (4.0 * k * k);
    total += term;
  }
  return total;
}

/// A sinc under a Kaiser window, whose stop band starts at half the lower rate. Phase by phase, oldest sample
/// first. The constants are from Kaiser's design formulas.
std::vector<float> low_pass(uint32_t phases, uint32_t step, uint32_t length) {
  const DefaultFloatEnvironment environment;
  const double beta = 0.1102 * (attenuation - 8.7);
  const double transition = (attenuation - 7.95) / (14.36 * length);
  const double cutoff = (std::min(1.0, static_cast<double>(phases) / step) - transition) / 2;
  const double reach = length / 2.0;

  std::vector<float> weights;
  weights.reserve(std::size_t{phases} * length + run_length);
  std::vector<double> row(length);
  for (uint32_t phase = 0; phase < phases; ++phase) {
    for (uint32_t k = 0; k < length; ++k) {
      const double distance = k + 1 - reach - static_cast<double>(phase) / phases;
      const double angle = 2 * std::numbers::pi * cutoff * distance;
      const double window =
          bessel(beta * std::sqrt(std::max(0.0, 1 - distance * distance / (reach * reach))));
      row[k] = angle == 0 ? window : window * std::sin(angle) / angle;
    }
    const double gain = std::accumulate(row.begin(), row.end(), 0.0);
    for (const double weight : row) weights.push_back(static_cast<float>(weight / gain));
  }
  return weights;
}

// The samples are a table, not an array with a rate, since a block may start at any phase.
template <class T>
constexpr Kernel polyphase{
    "resample", [](uint32_t phases, uint32_t step, uint32_t length, Out<T> out, Table<float> window,
                   Table<float> weights, Uniform<uint32_t> first_tick) {
      const Value<uint32_t> tick = first_tick + index<uint32_t>() * step;
      const Value<uint32_t> oldest = tick / phases;
      const Value<uint32_t> row = tick % phases * length;
      const Series series(static_cast<int>(length / run_length), most_runs_written_out);
      out = to_sample<T>(sum_channels(series.sum([&](const Value<std::int32_t>& run) -> Expr {
        const Value<uint32_t> offset = cast<uint32_t>(run * run_length);
        return window.read<float, run_length>(oldest + offset) *
               weights.read<float, run_length>(row + offset);
      })));
    }};

}  // namespace

template <Sample T>
Resampler<T>::Resampler(int to_rate, int from_rate, int taps, const Options& options)
    : phases_(reduced(to_rate, from_rate)),
      step_(reduced(from_rate, to_rate)),
      length_(length_of_phase(phases_, step_, taps)),
      weights_(low_pass(phases_, step_, length_)),
      window_(length_ - 1 + block),
      filter_(specialize(options, polyphase<T>, phases_, step_, length_)) {
  // A run of weights that straddles two cache lines takes twice as long to read.
  weights_.resize(weights_.size() + run_length);
  padding_ = -reinterpret_cast<std::uintptr_t>(weights_.data()) / sizeof(float) % run_length;
  std::ranges::rotate(weights_, weights_.end() - static_cast<std::ptrdiff_t>(padding_));
}

template <Sample T>
std::size_t Resampler<T>::output_count(std::size_t input_count) const {
  const std::uint64_t end = std::uint64_t{input_count} * phases_;
  const std::uint64_t count = end > next_ ? (end - next_ + step_ - 1) / step_ : 0;
  return static_cast<std::size_t>(std::min<std::uint64_t>(count, SIZE_MAX));
}

template <Sample T>
std::size_t Resampler<T>::process(std::span<T> out, std::span<const T> in) {
  const std::size_t total = output_count(in.size());
  if (out.size() < total) {
    throw Error("kernel 'resample': " + std::to_string(in.size()) + " samples give " + std::to_string(total) +
                " results, and the output has room for " + std::to_string(out.size()));
  }
  check_apart<T>("resample", out.first(total), in);
  const std::size_t history = length_ - 1;
  while (!in.empty()) {
    const std::size_t taken = std::min(in.size(), block);
    const std::size_t count = output_count(taken);
    std::copy_n(in.data(), taken, window_.data() + history);
    filter_(out.data(), window_.data(), window_.size(), &weights_[padding_], weights_.size() - run_length,
            next_, count);
    std::copy(window_.data() + taken, window_.data() + taken + history, window_.data());
    next_ = static_cast<uint32_t>(next_ + count * step_ - taken * phases_);
    in = in.subspan(taken);
    out = out.subspan(count);
  }
  return total;
}

template <Sample T>
void Resampler<T>::reset() {
  next_ = 0;
  std::ranges::fill(window_, 0.0F);
}

template class Resampler<std::int16_t>;
template class Resampler<float>;

}  // namespace loopsmith::audio
