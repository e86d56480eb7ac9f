// Sums of samples times baked weights, which is what gain, mixing and filtering are.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include <loopsmith/loopsmith.hpp>

namespace loopsmith::audio {

/// Sample k, for a k that is known now, and for one that a loop counts. Only a sum that is too long to
/// write out needs the second.
template <class T>
struct Samples {
  std::function<Value<T>(int)> known;
  std::function<Value<T>(const Value<std::int32_t>&)> counted = {};

  Value<T> operator()(int k) const { return known(k); }
  Value<T> operator()(const Value<std::int32_t>& k) const { return counted(k); }
};

/// The sum of `weights[k] * sample(k)`. Samples with a zero weight are not read.
[[nodiscard]] Value<float> weighted_sum(std::span<const float> weights, const Samples<float>& sample);

/// Likewise, saturated. It takes the cheapest arithmetic that keeps every result within 1 of the real sum, or
/// within 3 under Precision::fast. No weight may exceed 32,767 in magnitude.
[[nodiscard]] Value<std::int16_t> weighted_sum(std::span<const float> weights,
                                               const Samples<std::int16_t>& sample);

/// As `weighted_sum` of one or two samples, but free to round each product by itself, which is quicker.
[[nodiscard]] Value<std::int16_t> mixture(std::span<const float> gains, const Samples<std::int16_t>& sample);

/// Whether floats keep a 16-bit result within the bound of `weighted_sum`, if no term of the sum is rounded
/// more than `roundings` times.
[[nodiscard]] bool float_suffices(std::span<const float> weights, int roundings);

}  // namespace loopsmith::audio
