#include <algorithm>
#include <cmath>

#include "bench/arrays/cases.hpp"

namespace bench::arrays {

const Loops generic{
    .clamped_sum =
        [](const Parameters& p, float* out, const float* x, const float* y, std::size_t count) {
          for (std::size_t i = 0; i < count; ++i) out[i] = std::clamp(p.a * x[i] + p.b * y[i], p.low, p.high);
        },
    .polynomial =
        [](const Parameters& p, float* out, const float* x, const float*, std::size_t count) {
          for (std::size_t i = 0; i < count; ++i) {
            float value = p.coefficients[p.degree];
            for (std::size_t k = p.degree; k-- > 0;) value = value * x[i] + p.coefficients[k];
            out[i] = value;
          }
        },
    .absolute_differences =
        [](const Parameters&, std::uint64_t* out, const std::uint8_t* x, const std::uint8_t* y,
           std::size_t count) {
          std::uint64_t total = 0;
          for (std::size_t i = 0; i < count; ++i) total += std::abs(x[i] - y[i]);
          *out = total;
        },
    .sigmoid =
        [](const Parameters&, float* out, const float* x, const float*, std::size_t count) {
          for (std::size_t i = 0; i < count; ++i) out[i] = 1 / (1 + std::exp(-x[i]));
        },
    .mix =
        [](const Parameters& p, std::int16_t* out, const std::int16_t* x, const std::int16_t* y,
           std::size_t count) {
          for (std::size_t i = 0; i < count; ++i) {
            const int total = ((x[i] * p.gain_x + 0x4000) >> 15) + ((y[i] * p.gain_y + 0x4000) >> 15);
            out[i] = static_cast<std::int16_t>(std::clamp(total, INT16_MIN, INT16_MAX));
          }
        },
    .divide =
        [](const Parameters& p, std::uint32_t* out, const std::uint32_t* x, const std::uint32_t*,
           std::size_t count) {
          for (std::size_t i = 0; i < count; ++i) out[i] = x[i] / p.divisor;
        },
};

}  // namespace bench::arrays
