// Gain, mixing and filtering.
#include <loopsmith/audio.hpp>

#include <array>
#include <cmath>
#include <string>

#include "kernels/audio/weighted_sum.hpp"

namespace loopsmith::audio::detail {
namespace {

template <class T>
void check_weights(const std::string& kernel, std::span<const float> weights) {
  for (const float weight : weights) {
    if (!std::isfinite(weight)) throw Error("kernel '" + kernel + "': a gain or tap is not finite");
    if (std::is_integral_v<T> && std::abs(weight) > INT16_MAX)
      throw Error("kernel '" + kernel + "': its gains or taps are too large for 16-bit samples");
  }
}

}  // namespace

template <class T>
Function<Out<T>, In<T>> Levels<T>::gain(float factor, const Options& options) {
  static constexpr Kernel kernel{"gain", [](float baked, Out<T> out, In<T> in) {
                                   check_weights<T>("gain", std::array{baked});
                                   if constexpr (std::same_as<T, float>) {
                                     out = in * baked;
                                   } else {
                                     out = mixture(std::array{baked}, [&](int) -> Value<T> { return in; });
                                   }
                                 }};
  return specialize(options, kernel, factor);
}

template <class T>
Function<Out<T>, In<T>, Uniform<float>, Uniform<float>> Levels<T>::ramp(const Options& options) {
  static constexpr Kernel kernel{"ramp", [](Out<T> out, In<T> in, Uniform<float> start, Uniform<float> step) {
                                   const Value<float> scaled =
                                       cast<float>(in) * (index<float>() * step + start);
                                   out = cast<T>(std::same_as<T, float> ? scaled : round(scaled));
                                 }};
  return specialize(options, kernel);
}

template <class T>
Function<Out<T>, In<T>, In<T>> Levels<T>::mix(float gain_a, float gain_b, const Options& options) {
  static constexpr Kernel kernel{"mix", [](float first, float second, Out<T> out, In<T> a, In<T> b) {
                                   check_weights<T>("mix", std::array{first, second});
                                   if constexpr (std::same_as<T, float>) {
                                     out = a * first + b * second;
                                   } else {
                                     out = mixture(std::array{first, second},
                                                   [&](int k) -> Value<T> { return k == 0 ? a : b; });
                                   }
                                 }};
  return specialize(options, kernel, gain_a, gain_b);
}

template <class T>
Function<Out<T>, In<T>> Levels<T>::fir(std::span<const float> taps, const Options& options) {
  static constexpr Kernel kernel{"fir", [](std::span<const float> baked, Out<T> out, In<T> in) {
                                   if (baked.empty() || baked.size() > limits::margin + 1) {
                                     throw Error("kernel 'fir': it takes 1 to " +
                                                 std::to_string(limits::margin + 1) + " taps, not " +
                                                 std::to_string(baked.size()));
                                   }
                                   in.declare_margins({.left = static_cast<int>(baked.size()) - 1});
                                   check_weights<T>("fir", baked);
                                   out = weighted_sum(baked, [&](int k) -> Value<T> { return in.at(-k); });
                                 }};
  return specialize(options, kernel, taps);
}

template struct Levels<std::int16_t>;
template struct Levels<float>;

}  // namespace loopsmith::audio::detail
