// Ready-made audio kernels. Each request compiles or finds a kernel; keep the handle, whose calls neither
// lock nor allocate. docs/kernels.md gives the exact arithmetic. Bad parameters throw Error.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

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
  static Function<Out<T>, In<T>> fir(std::span<const float> taps, const Options& options);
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

/// out[i] = taps[0] * in[i] + taps[1] * in[i - 1] + ... The taps.size() - 1 samples before the first are
/// read too: they lie before a pointer, and at the start of a span.
template <Sample T>
[[nodiscard]] Function<Out<T>, In<T>> fir(std::span<const float> taps, const Options& options = {}) {
  return detail::Levels<T>::fir(taps, options);
}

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
  /// For 1, 2, 3, 4, 6 or 8 channels.
  explicit Interleaver(int channels, const Options& options = {});

  /// Both throw Error unless there is one plane for each channel.
  void interleave(T* frames, std::span<const T* const> planes, std::size_t frame_count) const;
  void deinterleave(std::span<T* const> planes, const T* frames, std::size_t frame_count) const;

 private:
  DynamicFunction interleave_;
  DynamicFunction deinterleave_;
};

}  // namespace loopsmith::audio
