// Recurrences in C++. This file is compiled once for each compiler and tier.
#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/harness/builds.hpp"
#include "loops.hpp"

namespace forms {
namespace {

void smooth(float* __restrict out, const float* in, float rate, size_t count) {
  float mean = 0;
  for (size_t i = 0; i < count; ++i) out[i] = mean += rate * (in[i] - mean);
}

/// With one operation from each element to the next.
void smooth_fused(float* __restrict out, const float* in, float rate, size_t count) {
  float mean = 0;
  for (size_t i = 0; i < count; ++i) out[i] = mean = std::fma(mean, 1 - rate, rate * in[i]);
}

void fill_forward(i32* __restrict out, const i32* in, size_t count) {
  i32 last = 0;
  for (size_t i = 0; i < count; ++i) out[i] = last = in[i] >= 0 ? in[i] : last;
}

void hash_prefixes(u32* __restrict out, const u8* in, size_t count) {
  u32 hash = 0;
  for (size_t i = 0; i < count; ++i) out[i] = hash = hash * 31 + in[i];
}

void predict(i32* __restrict out, const i32* residuals, size_t count) {
  i32 last = 0;
  i32 older = 0;
  for (size_t i = 0; i < count; ++i) {
    out[i] = residuals[i] + ((last * 1500 - older * 700) >> 10);
    older = std::exchange(last, out[i]);
  }
}

float level_of(float sample) { return std::log(std::abs(sample) + 1e-6F) + 1; }

void compress(float* __restrict out, const float* in, size_t count) {
  float excess = 0;
  for (size_t i = 0; i < count; ++i) {
    excess = std::max(level_of(in[i]), excess * 0.99F);
    out[i] = in[i] * std::exp(excess * -0.75F);
  }
}

/// So that the first and the last can be vectorized.
void compress_in_passes(float* __restrict out, const float* in, size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = level_of(in[i]);
  float excess = 0;
  for (size_t i = 0; i < count; ++i) out[i] = excess = std::max(out[i], excess * 0.99F);
  for (size_t i = 0; i < count; ++i) out[i] = in[i] * std::exp(out[i] * -0.75F);
}

const bench::Build<RecurrenceLoops> build{BENCH_COMPILER,
                                          BENCH_ISA,
                                          {.smooth = {smooth, smooth_fused},
                                           .fill_forward = {fill_forward},
                                           .hash_prefixes = {hash_prefixes},
                                           .predict = {predict},
                                           .compress = {compress, compress_in_passes}}};

}  // namespace
}  // namespace forms
