// What the audio kernels refuse. Each check throws Error.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include <loopsmith/error.hpp>

namespace loopsmith::audio {

/// `things` is a plural, as in "taps".
void check_count(const std::string& kernel, const std::string& things, std::integral auto count, int most) {
  if (count >= 1 && std::cmp_less_equal(count, most)) return;
  throw Error("kernel '" + kernel + "': it takes 1 to " + std::to_string(most) + " " + things + ", not " +
              std::to_string(count));
}

template <class T>
void check_weights(const std::string& kernel, std::span<const float> weights) {
  for (const float weight : weights) {
    if (!std::isfinite(weight)) throw Error("kernel '" + kernel + "': a gain or tap is not finite");
    if (std::is_integral_v<T> && std::abs(weight) > INT16_MAX)
      throw Error("kernel '" + kernel + "': its gains or taps are too large for 16-bit samples");
  }
}

template <class T>
void check_apart(const char* kernel, std::span<const T> out, std::span<const T> in) {
  constexpr std::less<> before;
  if (!out.empty() && !in.empty() && before(out.data(), in.data() + in.size()) &&
      before(in.data(), out.data() + out.size())) {
    throw Error("kernel '" + std::string(kernel) + "': the output overlaps the input");
  }
}

}  // namespace loopsmith::audio
