// What the audio tests share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "tests/support/values.hpp"

namespace loopsmith::audio {

using std::int16_t;
using test::random_values;

inline constexpr std::size_t length = 1003;

inline double half_up(double x) { return std::floor(x + 0.5); }
inline double clipped(double x) { return std::clamp(x, -32768.0, 32767.0); }

inline std::vector<float> noise(std::uint64_t seed, std::size_t count) {
  test::Random random(seed);
  std::vector<float> samples(count);
  for (float& sample : samples) sample = static_cast<float>(random.real(-1, 1));
  return samples;
}

}  // namespace loopsmith::audio
