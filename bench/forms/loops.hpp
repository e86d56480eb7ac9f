// The peers: each job in C++, written in every way that is the fastest for some compiler and tier.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "examples/rasterizer/span.hpp"

namespace forms {

using std::size_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

/// Ways to write one loop, of which the fastest counts. Spare places are null.
template <class Function>
using Spellings = std::array<Function*, 3>;

inline constexpr size_t decimation = 8;
inline constexpr size_t decimation_taps = 64;
inline constexpr size_t phases = 147;  ///< Outputs for every `phase_step` inputs: 48 kHz to 44.1.
inline constexpr size_t phase_step = 160;
inline constexpr size_t phase_taps = 32;
inline constexpr size_t long_taps = 512;
inline constexpr size_t biquad_channels = 8;

/// Front left and right, centre, low frequencies, then pairs of surround channels.
template <size_t Channels>
inline constexpr auto downmix_gains = [] {
  std::array<float, 2 * Channels> gains{};
  for (size_t side = 0; side < 2; ++side) {
    float* row = &gains[side * Channels];
    row[side] = 0.4F;
    row[2] = 0.28F;
    row[3] = 0.1F;
    for (size_t c = 4 + side; c < Channels; c += 2) row[c] = 0.2F;
  }
  return gains;
}();

/// b0, b1, b2, a1 and a2 of each section.
inline constexpr std::array<std::array<float, 5>, 4> biquads{{{0.21F, 0.41F, 0.21F, -0.37F, 0.2F},
                                                              {0.95F, -1.7F, 0.81F, -1.68F, 0.77F},
                                                              {1.05F, -1.2F, 0.55F, -1.21F, 0.6F},
                                                              {0.9F, 0.3F, 0.4F, 0.31F, 0.35F}}};

/// Filters read forwards from `in`, so their taps are in the order of the samples.
struct SignalLoops {
  using Filter = void(float* out, const float* in, const float* taps, size_t count);
  using Mixer = void(float* out, const float* in, size_t count);

  Spellings<Filter> decimate;
  Spellings<Filter> resample;
  Spellings<Filter> long_filter;
  Spellings<Mixer> downmix_6;
  Spellings<Mixer> downmix_8;
  Spellings<void(float* out, const float* in, float* state, size_t count)> cascade;
};

struct ColumnLoops {
  Spellings<void(u16* luma, u16* blue, u16* red, const u32* words, size_t groups)> unpack_v210;
  Spellings<void(i64* total, const i64* values, const u8* validity, size_t count)> sum_valid;
  Spellings<void(u8* bitmap, const i32* values, i32 limit, size_t count)> compare;
  /// May write anywhere in the first `count` positions.
  Spellings<void(u32* positions, size_t* kept, const i32* values, i32 limit, size_t count)> select;
  Spellings<void(i32* out, const i32* in, size_t count)> prefix_sum;
  Spellings<void(i32* out, const u16* zigzag, i32 first, size_t count)> decode_deltas;
  Spellings<void(i64* out, const i64* in, i64 divisor, size_t count)> divide_by_uniform;
  Spellings<void(i64* out, const i64* in, const i64* divisors, size_t count)> divide_by_column;
};

struct RecurrenceLoops {
  Spellings<void(float* out, const float* in, float rate, size_t count)> smooth;
  Spellings<void(i32* out, const i32* in, size_t count)> fill_forward;
  Spellings<void(u32* out, const u8* in, size_t count)> hash_prefixes;
  Spellings<void(i32* out, const i32* residuals, size_t count)> predict;
  Spellings<void(float* out, const float* in, size_t count)> compress;
};

inline constexpr raster::RenderState span_state{.fog_density = 0.02F, .fog_colour = 0xFFE6D2BE};

struct SpanLoops {
  Spellings<void(u32* colours, float* depths, const raster::Interpolants& span, const u32* texture,
                 int length)>
      draw;
};

}  // namespace forms
