// Filters and mixers in C++. This file is compiled once for each compiler and tier.
#include <cstring>

#include "bench/harness/builds.hpp"
#include "loops.hpp"

namespace forms {
namespace {

template <size_t Taps>
float dot(const float* in, const float* taps) {
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (size_t k = 0; k < Taps; ++k) total += in[k] * taps[k];
  return total;
}

#ifdef __AVX512F__
constexpr size_t lanes = 16;
#else
constexpr size_t lanes = 8;
#endif
using Floats [[gnu::vector_size(lanes * sizeof(float))]] = float;
using Frame [[gnu::vector_size(biquad_channels * sizeof(float))]] = float;

/// The same in registers, which clang does not manage by itself for a short filter.
template <size_t Taps>
float dot_of_registers(const float* in, const float* taps) {
  Floats sums{};
#pragma GCC unroll 8
  for (size_t k = 0; k < Taps; k += lanes) {
    Floats samples;
    Floats weights;
    std::memcpy(&samples, in + k, sizeof samples);
    std::memcpy(&weights, taps + k, sizeof weights);
    sums = k == 0 ? samples * weights : sums + samples * weights;
  }
#ifdef __AVX512F__
  const auto eight = __builtin_shufflevector(sums, sums, 0, 1, 2, 3, 4, 5, 6, 7) +
                     __builtin_shufflevector(sums, sums, 8, 9, 10, 11, 12, 13, 14, 15);
#else
  const Floats eight = sums;
#endif
  const auto four =
      __builtin_shufflevector(eight, eight, 0, 1, 2, 3) + __builtin_shufflevector(eight, eight, 4, 5, 6, 7);
  const auto two = four + __builtin_shufflevector(four, four, 2, 3, 2, 3);
  return two[0] + two[1];
}

/// A block of outputs whose sums stay in registers while the taps go by.
struct Block {
  static constexpr size_t registers = 8;
  static constexpr size_t size = registers * lanes;

  void add(const float* in, float tap) {
#pragma GCC unroll 8
    for (size_t r = 0; r < registers; ++r) {
      Floats samples;
      std::memcpy(&samples, in + r * lanes, sizeof samples);
      sums[r] += samples * tap;
    }
  }

  void store(float* out) const {
#pragma GCC unroll 8
    for (size_t r = 0; r < registers; ++r) std::memcpy(out + r * lanes, &sums[r], sizeof(Floats));
  }

  Floats sums[registers] = {};  // NOLINT(modernize-avoid-c-arrays): a template argument loses vector_size
};

template <auto Dot = dot<decimation_taps>>
[[gnu::flatten]] void decimate_by_dots(float* __restrict out, const float* in, const float* taps,
                                       size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = Dot(in + i * decimation, taps);
}

/// Sorts the samples by phase first, so that the filter reads consecutive ones.
[[gnu::flatten]] void decimate_by_phases(float* __restrict out, const float* in, const float* taps,
                                         size_t count) {
  constexpr size_t depth = decimation_taps / decimation;
  size_t i = 0;
  for (; i + Block::size + 1 <= count; i += Block::size) {
    alignas(64) std::array<std::array<float, Block::size + 16>, decimation> sorted;
    for (size_t j = 0; j < Block::size + depth; ++j) {
      for (size_t p = 0; p < decimation; ++p) sorted[p][j] = in[(i + j) * decimation + p];
    }
    Block block;
    for (size_t p = 0; p < decimation; ++p) {
      for (size_t k = 0; k < depth; ++k) block.add(&sorted[p][k], taps[k * decimation + p]);
    }
    block.store(out + i);
  }
  decimate_by_dots(out + i, in + i * decimation, taps, count - i);
}

[[gnu::flatten]] void resample_by_division(float* __restrict out, const float* in, const float* taps,
                                           size_t count) {
  for (size_t i = 0; i < count; ++i) {
    out[i] = dot_of_registers<phase_taps>(in + i * phase_step / phases,
                                          taps + i * phase_step % phases * phase_taps);
  }
}

template <auto Dot>
[[gnu::flatten]] void resample_by_steps(float* __restrict out, const float* in, const float* taps,
                                        size_t count) {
  size_t phase = 0;
  for (size_t i = 0; i < count; ++i) {
    out[i] = Dot(in, taps + phase * phase_taps);
    in += phase_step / phases;
    phase += phase_step % phases;
    if (phase >= phases) {
      phase -= phases;
      ++in;
    }
  }
}

[[gnu::flatten]] void filter_by_dots(float* __restrict out, const float* in, const float* taps,
                                     size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = dot<long_taps>(in + i, taps);
}

[[gnu::flatten]] void filter_by_blocks(float* __restrict out, const float* in, const float* taps,
                                       size_t count) {
  size_t i = 0;
  for (; i + Block::size <= count; i += Block::size) {
    Block block;
    for (size_t k = 0; k < long_taps; ++k) block.add(in + i + k, taps[k]);
    block.store(out + i);
  }
  filter_by_dots(out + i, in + i, taps, count - i);
}

template <size_t Channels>
[[gnu::flatten]] void downmix(float* __restrict out, const float* in, size_t count) {
  constexpr auto gains = downmix_gains<Channels>;
  for (size_t i = 0; i < count; ++i) {
    const float* frame = in + i * Channels;
    const float shared = frame[2] * gains[2] + frame[3] * gains[3];
    for (size_t side = 0; side < 2; ++side) {
      float total = shared + frame[side] * gains[0];
      for (size_t c = 4; c < Channels; c += 2) total += frame[c + side] * gains[c];
      out[2 * i + side] = total;
    }
  }
}

/// Transposed direct form II, with a frame in one register. Compilers do worse with a loop over the channels.
[[gnu::flatten]] void cascade(float* out, const float* in, float* state, size_t count) {
  Frame z[2 * biquads.size()];  // NOLINT(modernize-avoid-c-arrays): as above
  std::memcpy(z, state, sizeof z);
  for (size_t i = 0; i < count; ++i) {
    Frame x;
    std::memcpy(&x, in + i * biquad_channels, sizeof x);
#pragma GCC unroll 4
    for (size_t s = 0; s < biquads.size(); ++s) {
      const auto [b0, b1, b2, a1, a2] = biquads[s];
      const Frame y = b0 * x + z[2 * s];
      z[2 * s] = (b1 * x + z[2 * s + 1]) - a1 * y;
      z[2 * s + 1] = b2 * x - a2 * y;
      x = y;
    }
    std::memcpy(out + i * biquad_channels, &x, sizeof x);
  }
  std::memcpy(state, z, sizeof z);
}

const bench::Build<SignalLoops> build{
    BENCH_COMPILER,
    BENCH_ISA,
    {.decimate = {decimate_by_dots<>, decimate_by_dots<dot_of_registers<decimation_taps>>,
                  decimate_by_phases},
     .resample = {resample_by_division, resample_by_steps<dot<phase_taps>>,
                  resample_by_steps<dot_of_registers<phase_taps>>},
     .long_filter = {filter_by_dots, filter_by_blocks},
     .downmix_6 = {downmix<6>},
     .downmix_8 = {downmix<8>},
     .cascade = {cascade}}};

}  // namespace
}  // namespace forms
