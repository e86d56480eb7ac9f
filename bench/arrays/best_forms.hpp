// The fastest plain C++ found for each case. Each source that includes this gets its own copies, built with
// its own flags.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <numbers>

#include "bench/arrays/cases.hpp"

namespace bench::arrays {

[[gnu::flatten]] static void clamped_sum(const Parameters& parameters, float* __restrict out, const float* x,
                                         const float* y, std::size_t count) {
  const Parameters p = parameters;
  for (std::size_t i = 0; i < count; ++i) {
    const float sum = p.a * x[i] + p.b * y[i];
    const float raised = sum > p.low ? sum : p.low;
    out[i] = raised < p.high ? raised : p.high;
  }
}

[[gnu::flatten]] static void polynomial(const Parameters& parameters, float* __restrict out, const float* x,
                                        const float*, std::size_t count) {
  const auto c = parameters.coefficients;
  for (std::size_t i = 0; i < count; ++i) {
    float value = c[8];
    for (int k = 7; k >= 0; --k) value = value * x[i] + c[k];
    out[i] = value;
  }
}

/// Compilers use psadbw only for a 32-bit total, so that is what each run has.
[[gnu::flatten]] static void absolute_differences(const Parameters&, std::uint64_t* out,
                                                  const std::uint8_t* x, const std::uint8_t* y,
                                                  std::size_t count) {
  constexpr std::size_t run = 1U << 23U;
  *out = 0;
  for (std::size_t first = 0; first < count; first += run) {
    const std::size_t end = std::min(count, first + run);
    int total = 0;
    for (std::size_t i = first; i < end; ++i) total += std::abs(x[i] - y[i]);
    *out += total;
  }
}

/// The method of loopsmith's fast exp, with its accuracy.
[[gnu::flatten]] static void sigmoid(const Parameters&, float* __restrict out, const float* x, const float*,
                                     std::size_t count) {
  constexpr float rounder = 0x1.8p23F + 127;
  for (std::size_t i = 0; i < count; ++i) {
    const float raised = x[i] > -89 ? x[i] : -89;
    const float t = (raised < 88 ? raised : 88) * -std::numbers::log2e_v<float>;
    const float n = t + rounder;
    const float f = t - (n - rounder);
    const float p =
        (((0x1.3a02b4p-7F * f + 0x1.c9fc5p-5F) * f + 0x1.ec0378p-3F) * f + 0x1.62e12cp-1F) * f + 1;
    out[i] = 1 / (p * std::bit_cast<float>(std::bit_cast<std::uint32_t>(n) << 23U) + 1);
  }
}

[[gnu::flatten]] static void mix(const Parameters& parameters, std::int16_t* __restrict out,
                                 const std::int16_t* x, const std::int16_t* y, std::size_t count) {
  const Parameters p = parameters;
  const auto scaled = [](std::int16_t sample, std::int16_t gain) {
    return static_cast<std::int16_t>(((sample * gain >> 14) + 1) >> 1);
  };
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = static_cast<std::int16_t>(
        std::clamp(scaled(x[i], p.gain_x) + scaled(y[i], p.gain_y), INT16_MIN, INT16_MAX));
  }
}

/// Granlund and Montgomery's multiplication, which suits every divisor above 1.
[[gnu::flatten]] static void divide(const Parameters& p, std::uint32_t* __restrict out,
                                    const std::uint32_t* x, const std::uint32_t*, std::size_t count) {
  const auto bits = static_cast<unsigned>(std::bit_width(p.divisor - 1));
  const auto magic =
      static_cast<std::uint32_t>((((std::uint64_t{1} << bits) - p.divisor) << 32U) / p.divisor + 1);
  for (std::size_t i = 0; i < count; ++i) {
    const auto high = static_cast<std::uint32_t>(std::uint64_t{x[i]} * magic >> 32U);
    out[i] = (((x[i] - high) >> 1U) + high) >> (bits - 1);
  }
}

/// Two channels in each 32-bit word.
[[gnu::flatten]] static void src_over(const Parameters&, std::uint8_t* __restrict out, const std::uint8_t* x,
                                      const std::uint8_t* y, std::size_t count) {
  constexpr std::uint32_t even = 0x00FF'00FF;
  for (std::size_t i = 0; i < 4 * count; i += 4) {
    std::uint32_t source = 0;
    std::uint32_t backdrop = 0;
    std::memcpy(&source, x + i, 4);
    std::memcpy(&backdrop, y + i, 4);
    const auto faded = [&](std::uint32_t channels) {
      const std::uint32_t t = (channels & even) * (~source >> 24U) + 0x0080'0080;
      return (t + (t >> 8U & even)) & ~even;
    };
    const std::uint32_t result = source + (faded(backdrop) >> 8U | faded(backdrop >> 8U));
    std::memcpy(out + i, &result, 4);
  }
}

constexpr Loops best_forms{clamped_sum, polynomial, absolute_differences, sigmoid, mix, divide, src_over};

}  // namespace bench::arrays
