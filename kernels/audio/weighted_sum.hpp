// Sums of samples times baked weights, which is what gain, mixing and filtering are.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include <loopsmith/loopsmith.hpp>

namespace loopsmith::audio {

/// The sum of `weights[k] * sample(k)`. Samples with a zero weight are not read.
[[nodiscard]] Value<float> weighted_sum(std::span<const float> weights,
                                        const std::function<Value<float>(int)>& sample);

/// Likewise, saturated. It takes the cheapest arithmetic that keeps every result within 1 of the real sum, or
/// within 3 under Precision::fast. No weight may exceed 32,767 in magnitude.
[[nodiscard]] Value<std::int16_t> weighted_sum(std::span<const float> weights,
                                               const std::function<Value<std::int16_t>(int)>& sample);

/// As `weighted_sum` of one or two samples, but free to round each product by itself, which is quicker.
[[nodiscard]] Value<std::int16_t> mixture(std::span<const float> gains,
                                          const std::function<Value<std::int16_t>(int)>& sample);

}  // namespace loopsmith::audio
