// Packed and nullable data in C++, and in intrinsics where a compiler does not find the instruction. This
// file is compiled once for each compiler and tier.
#include <algorithm>
#include <cstring>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "bench/harness/builds.hpp"
#include "loops.hpp"

namespace forms {
namespace {

/// Four words hold six pixels, three 10-bit fields to a word, in the order Cb Y Cr Y.
[[gnu::flatten]] void unpack_v210(u16* __restrict luma, u16* __restrict blue, u16* __restrict red,
                                  const u32* words, size_t groups) {
  for (size_t i = 0; i < groups; ++i) {
    const auto field = [&](size_t f) {
      return static_cast<u16>(words[4 * i + f / 3] >> (f % 3 * 10) & 1023);
    };
#pragma GCC unroll 3
    for (size_t pair = 0; pair < 3; ++pair) {
      blue[3 * i + pair] = field(4 * pair);
      luma[6 * i + 2 * pair] = field(4 * pair + 1);
      red[3 * i + pair] = field(4 * pair + 2);
      luma[6 * i + 2 * pair + 1] = field(4 * pair + 3);
    }
  }
}

void sum_valid(i64* total, const i64* values, const u8* validity, size_t count) {
  i64 sum = 0;
  for (size_t i = 0; i < count; ++i) sum += values[i] & -static_cast<i64>(validity[i / 8] >> (i % 8) & 1);
  *total = sum;
}

void compare(u8* __restrict bitmap, const i32* values, i32 limit, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    bitmap[i / 8] =
        static_cast<u8>((bitmap[i / 8] & ~(1 << (i % 8))) | (values[i] < limit ? 1 : 0) << (i % 8));
  }
}

size_t select_from(size_t first, u32* __restrict positions, const i32* values, i32 limit, size_t count) {
  size_t kept = 0;
  for (size_t i = first; i < count; ++i) {
    positions[kept] = static_cast<u32>(i);
    kept += values[i] < limit ? 1 : 0;
  }
  return kept;
}

void select(u32* positions, size_t* kept, const i32* values, i32 limit, size_t count) {
  *kept = select_from(0, positions, values, limit, count);
}

#ifdef __AVX2__
// NOLINTBEGIN(portability-simd-intrinsics)
#ifdef __AVX512F__
constexpr size_t register_bytes = 64;
using Mask = u16;
#else
constexpr size_t register_bytes = 32;
using Mask = u8;
#endif
using Longs [[gnu::vector_size(register_bytes)]] = long long;
using Ints [[gnu::vector_size(register_bytes)]] = int;
constexpr size_t longs = register_bytes / sizeof(i64);
constexpr size_t ints = register_bytes / sizeof(i32);

#ifdef __AVX512F__
Longs add_valid(Longs sum, const i64* values, const u8* validity, size_t part) {
  return _mm512_mask_add_epi64(sum, validity[part], sum, _mm512_loadu_si512(values + part * longs));
}

Mask below(const i32* values, i32 limit) {
  return _mm512_cmpgt_epi32_mask(_mm512_set1_epi32(limit), _mm512_loadu_si512(values));
}

Longs compress(Mask mask, Ints values) { return _mm512_maskz_compress_epi32(mask, Longs(values)); }
#else
Longs add_valid(Longs sum, const i64* values, const u8* validity, size_t part) {
  u16 bits = 0;
  std::memcpy(&bits, validity, sizeof bits);
  const Longs signs = _mm256_set1_epi16(static_cast<short>(bits))
                      << (Longs{63, 62, 61, 60} - static_cast<int>(part * longs));
  return sum + _mm256_maskload_epi64(reinterpret_cast<const long long*>(values + part * longs), signs);
}

Mask below(const i32* values, i32 limit) {
  const __m256i loaded = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values));
  return static_cast<Mask>(
      _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(_mm256_set1_epi32(limit), loaded))));
}

Longs compress(Mask mask, Ints values) {
  alignas(32) static constexpr auto orders = [] {
    std::array<std::array<i32, 8>, 256> all{};
    for (int bits = 0; bits < 256; ++bits) {
      for (int lane = 0, kept = 0; lane < 8; ++lane) {
        if ((bits >> lane & 1) != 0) all[bits][kept++] = lane;
      }
    }
    return all;
  }();
  return _mm256_permutevar8x32_epi32(Longs(values),
                                     _mm256_load_si256(reinterpret_cast<const __m256i*>(&orders[mask])));
}
#endif

[[gnu::flatten]] void sum_valid_by_hand(i64* total, const i64* values, const u8* validity, size_t count) {
  Longs a{};
  Longs b{};
  Longs c{};
  Longs d{};
  size_t i = 0;
  for (; i + 4 * longs <= count; i += 4 * longs) {
    a = add_valid(a, values + i, validity + i / 8, 0);
    b = add_valid(b, values + i, validity + i / 8, 1);
    c = add_valid(c, values + i, validity + i / 8, 2);
    d = add_valid(d, values + i, validity + i / 8, 3);
  }
  sum_valid(total, values + i, validity + i / 8, count - i);
  a += b + c + d;
  for (size_t lane = 0; lane < longs; ++lane) *total += a[lane];
}

[[gnu::flatten]] void compare_by_hand(u8* __restrict bitmap, const i32* values, i32 limit, size_t count) {
  const size_t registers = count / ints;
#pragma GCC unroll 4
  for (size_t r = 0; r < registers; ++r) {
    const Mask mask = below(values + r * ints, limit);
    std::memcpy(bitmap + r * sizeof mask, &mask, sizeof mask);
  }
  compare(bitmap + registers * sizeof(Mask), values + registers * ints, limit, count % ints);
}

[[gnu::flatten]] void select_by_hand(u32* positions, size_t* kept, const i32* values, i32 limit,
                                     size_t count) {
  Ints indices{};
  for (size_t lane = 0; lane < ints; ++lane) indices[lane] = static_cast<int>(lane);
  const size_t registers = count / ints;
  u32* next = positions;
#pragma GCC unroll 4
  for (size_t r = 0; r < registers; ++r) {
    const Mask mask = below(values + r * ints, limit);
    const Longs chosen = compress(mask, indices);
    std::memcpy(next, &chosen, sizeof chosen);
    next += __builtin_popcountll(mask);
    indices += static_cast<int>(ints);
  }
  *kept = (next - positions) + select_from(registers * ints, next, values, limit, count);
}
// NOLINTEND(portability-simd-intrinsics)
#else
constexpr std::nullptr_t sum_valid_by_hand = nullptr;
constexpr std::nullptr_t compare_by_hand = nullptr;
constexpr std::nullptr_t select_by_hand = nullptr;
#endif

i32 term_of(i32 value) { return value; }
i32 term_of(u16 zigzag) { return (zigzag >> 1) ^ -(zigzag & 1); }

template <class T>
[[gnu::flatten]] void accumulate(i32* __restrict out, const T* in, i32 total, size_t count) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) out[i] = total += term_of(in[i]);
}

/// g++ vectorizes this. clang refuses it in a template.
template <class T>
[[gnu::flatten]] void scan(i32* __restrict out, const T* in, i32 total, size_t count) {
#ifdef __clang__
  accumulate(out, in, total, count);
#else
#pragma omp simd reduction(inscan, + : total)
  for (size_t i = 0; i < count; ++i) {
    total += term_of(in[i]);
#pragma omp scan inclusive(total)
    out[i] = total;
  }
#endif
}

template <auto Loop>
void from_zero(i32* out, const i32* in, size_t count) {
  Loop(out, in, 0, count);
}

void divide_by_uniform(i64* __restrict out, const i64* in, i64 divisor, size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = in[i] / divisor;
}

void divide_by_column(i64* __restrict out, const i64* in, const i64* divisors, size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = in[i] / divisors[i];
}

const bench::Build<ColumnLoops> build{BENCH_COMPILER,
                                      BENCH_ISA,
                                      {.unpack_v210 = {unpack_v210},
                                       .sum_valid = {sum_valid, sum_valid_by_hand},
                                       .compare = {compare, compare_by_hand},
                                       .select = {select, select_by_hand},
                                       .prefix_sum = {from_zero<accumulate<i32>>, from_zero<scan<i32>>},
                                       .decode_deltas = {accumulate<u16>, scan<u16>},
                                       .divide_by_uniform = {divide_by_uniform},
                                       .divide_by_column = {divide_by_column}}};

}  // namespace
}  // namespace forms
