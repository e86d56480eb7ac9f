// This file is compiled once for each compiler and tier.
#include "amplify.hpp"

#include <cmath>

#include "bench/harness/builds.hpp"

namespace interfaces {
namespace {

[[gnu::flatten]] void amplify(float gain, bool limit, std::int16_t* __restrict out, const std::int16_t* in,
                              float bias, std::size_t count) {
  const float low = limit ? -16384 : -32768;
  const float high = limit ? 16383 : 32767;
  for (std::size_t i = 0; i < count; ++i) {
    float v = static_cast<float>(in[i]) * gain + bias;
    v = v > low ? v : low;
    v = v < high ? v : high;
    out[i] = static_cast<std::int16_t>(static_cast<std::int32_t>(std::rint(v)));
  }
}

const bench::Build<Loops> build{BENCH_COMPILER, BENCH_ISA, {amplify}};

}  // namespace
}  // namespace interfaces
