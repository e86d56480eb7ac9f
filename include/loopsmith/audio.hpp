// Ready-made audio kernels. Each request compiles or finds a kernel; keep the handle, whose calls neither
// lock nor allocate. docs/kernels.md gives the exact arithmetic. Bad parameters throw Error.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/loopsmith.hpp>

namespace loopsmith::audio {

/// Integer results are rounded and saturated. Float results are not clipped.
template <class T>
concept Sample = std::same_as<T, std::int16_t> || std::same_as<T, float>;

namespace detail {

// Compilers disagree on how to mangle a function template with constraints, so the library exports members of
// class templates instead.

template <class T>
struct LOOPSMITH_API Levels {
  static Function<Out<T>, In<T>> gain(float factor, const Options& options);
  static Function<Out<T>, In<T>, Uniform<float>, Uniform<float>> ramp(const Options& options);
  static Function<Out<T>, In<T>, In<T>> mix(float gain_a, float gain_b, const Options& options);
  static DynamicFunction remix(int outputs, int inputs, std::span<const float> gains, const Options& options);
};

template <class T>
struct LOOPSMITH_API Filters {
  static Function<Out<T>, In<T>> fir(std::span<const float> taps, const Options& options);
  static DynamicFunction variable_fir(std::size_t tap_count, const Options& options);
  static Function<Out<T>, In<T>> decimate(int factor, std::span<const float> taps, const Options& options);
};

}  // namespace detail

/// out = in * factor
template <Sample T>
[[nodiscard]] Function<Out<T>, In<T>> gain(float factor, const Options& options = {}) {
  return detail::Levels<T>::gain(factor, options);
}

/// out[i] = in[i] * (start + i * step), with start and step given in each call: for fades, and for a gain
/// that changes too often to be baked.
template <Sample T>
[[nodiscard]] Function<Out<T>, In<T>, Uniform<float>, Uniform<float>> ramp(const Options& options = {}) {
  return detail::Levels<T>::ramp(options);
}

/// out = a * gain_a + b * gain_b
template <Sample T>
[[nodiscard]] Function<Out<T>, In<T>, In<T>> mix(float gain_a, float gain_b, const Options& options = {}) {
  return detail::Levels<T>::mix(gain_a, gain_b, options);
}

/// A channel matrix, from frames of `inputs` interleaved channels to frames of `outputs`; 1 to 64 of each.
/// `gains` has a row of `inputs` for each output. Called with the output, then the input.
template <Sample T>
[[nodiscard]] DynamicFunction remix(int outputs, int inputs, std::span<const float> gains,
                                    const Options& options = {}) {
  return detail::Levels<T>::remix(outputs, inputs, gains, options);
}

/// out[i] = taps[0] * in[i] + taps[1] * in[i - 1] + ... The taps.size() - 1 samples before the first are
/// read too: they lie before a pointer, and at the start of a span.
template <Sample T>
[[nodiscard]] Function<Out<T>, In<T>> fir(std::span<const float> taps, const Options& options = {}) {
  return detail::Filters<T>::fir(taps, options);
}

/// As `fir`, for taps that keep changing. Called with the output, the input and `tap_count` floats.
template <Sample T>
[[nodiscard]] DynamicFunction variable_fir(std::size_t tap_count, const Options& options = {}) {
  return detail::Filters<T>::variable_fir(tap_count, options);
}

/// Every `factor`th result of `fir`, from the first on. After its history, the input has `factor` samples for
/// each result.
template <Sample T>
[[nodiscard]] Function<Out<T>, In<T>> decimate(int factor, std::span<const float> taps,
                                               const Options& options = {}) {
  return detail::Filters<T>::decimate(factor, taps, options);
}

/// Changes the sample rate of one channel, by a polyphase filter. It remembers where the stream stands, so
/// blocks may have any lengths, and each stream needs a Resampler of its own.
template <Sample T>
class LOOPSMITH_API Resampler {
 public:
  /// The filter is as long as `taps` samples at the lower rate: a multiple of 16, up to 1,024.
  Resampler(int to_rate, int from_rate, int taps = 64, const Options& options = {});

  /// How many results the next `input_count` samples give.
  [[nodiscard]] std::size_t output_count(std::size_t input_count) const;
  /// Takes all of `in`, and returns how much of `out` it has filled. Throws Error, with nothing changed, if
  /// `out` is shorter than that or overlaps `in`.
  std::size_t process(std::span<T> out, std::span<const T> in);
  /// Starts a new stream, with silence before it.
  void reset();
  /// Result i is the signal at input sample i * from_rate / to_rate - delay().
  [[nodiscard]] std::size_t delay() const { return length_ / 2; }

 private:
  std::uint32_t phases_;     // Time counts in ticks, so many to an input sample,
  std::uint32_t step_;       // and so many to a result.
  std::uint32_t length_;     // Of one phase of the filter.
  std::uint32_t next_ = 0;   // From the next input sample to the next result.
  std::size_t padding_ = 0;  // Before the weights.
  std::vector<float> weights_;
  std::vector<float> window_;  // History, then room for a block.
  Function<Out<T>, Table<float>, Table<float>, Uniform<std::uint32_t>> filter_;
};

/// y[i] = b0 * x[i] + b1 * x[i - 1] + b2 * x[i - 2] - a1 * y[i - 1] - a2 * y[i - 2]
struct Biquad {
  double b0 = 1;
  double b1 = 0;
  double b2 = 0;
  double a1 = 0;
  double a2 = 0;
};

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// Second-order sections, one after another, on each channel of interleaved frames. It holds their state, so
/// each stream needs a cascade of its own.
template <Real T>
class LOOPSMITH_API BiquadCascade {
 public:
  /// For 1 to 31 sections and 1 to 64 channels.
  BiquadCascade(std::span<const Biquad> sections, int channels, const Options& options = {});

  /// Throws Error, with nothing changed, unless both hold the same number of whole frames, in the same place
  /// or apart.
  void process(std::span<T> out, std::span<const T> in);
  /// Starts a new stream, with silence before it.
  void reset();

  [[nodiscard]] const DynamicFunction& function() const { return function_; }

 private:
  DynamicFunction function_;
  std::size_t channels_;
  std::vector<T> state_;
};

/// Full scale is -1 to 1 in floats. Silence is 128 in `u8`. `s24` takes three bytes, lowest first.
enum class Format : std::uint8_t { u8, s16, s24, s32, f32, f64 };

/// Called with the output, then the input. Rounds to nearest and clips to an integer format; adds no dither.
[[nodiscard]] LOOPSMITH_API DynamicFunction convert(Format to, Format from, const Options& options = {});

template <class T>
concept Storable = Sample<T> || std::same_as<T, std::int32_t>;

/// Moves samples between one array for each channel and one array of frames. The arrays must not overlap.
template <Storable T>
class LOOPSMITH_API Interleaver {
 public:
  /// For any number of channels from 1.
  explicit Interleaver(int channels, const Options& options = {});

  /// Both throw Error unless there is one plane for each channel.
  void interleave(T* frames, std::span<const T* const> planes, std::size_t frame_count) const;
  void deinterleave(std::span<T* const> planes, const T* frames, std::size_t frame_count) const;

 private:
  std::size_t channels_;
  DynamicFunction interleave_;
  DynamicFunction deinterleave_;
};

}  // namespace loopsmith::audio
