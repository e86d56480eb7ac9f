// What clang is given: each breadth subject's own loop with its baked values as constants, and the pixel jobs
// a byte at a time, which is the form that it vectorizes best for NEON. These are compiled, and never run.
#include <utility>

#include "bench/breadth/subjects.hpp"

namespace breadth {

struct Pointer {
  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }
  void* address;
};

template <size_t Position>
[[gnu::flatten]] void subject(const Call& call) {
  using S = std::tuple_element_t<Position, Subjects>;
  const auto run = [&]<size_t... B, size_t... K>(std::index_sequence<B...>, std::index_sequence<K...>,
                                                 auto extent) {
    S::loop(std::get<B>(S::baked)..., Pointer{call.arrays[K]}..., extent);
  };
  const std::make_index_sequence<baked_count<S>> baked;
  const std::make_index_sequence<array_count<S>> arrays;
  if constexpr (is_plane<S>) {
    run(baked, arrays,
        Row{static_cast<std::ptrdiff_t>(call.width), static_cast<std::ptrdiff_t>(call.pitch),
            static_cast<int>(call.height)});
  } else {
    run(baked, arrays, call.width);
  }
}

extern const auto all = []<size_t... Position>(std::index_sequence<Position...>) {
  return std::array{&subject<Position>...};
}(std::make_index_sequence<std::tuple_size_v<Subjects>>{});

/// round(x / 255), for x up to 255 * 255.
static u8 by_255(int x) {
  const auto biased = static_cast<u16>(x + 128);
  return static_cast<u8>(static_cast<u16>(biased + (biased >> 8)) >> 8);
}

static u8 over(u8 source, u8 alpha, u8 backdrop) {
  return static_cast<u8>(std::min(source + by_255(backdrop * static_cast<u8>(~alpha)), 255));
}

void src_over(u8* __restrict out, const u8* in, size_t n) {
  for (size_t i = 0; i < 4 * n; i += 4) {
    for (size_t c = 0; c < 4; ++c) out[i + c] = over(in[i + c], in[i + 3], out[i + c]);
  }
}

void colour_through_mask(u8* __restrict out, const u8* mask, size_t n) {
  constexpr std::array<u8, 4> colour{0, 51, 153, 153};
  for (size_t i = 0; i < n; ++i) {
    for (size_t c = 0; c < 4; ++c)
      out[4 * i + c] = over(by_255(colour[c] * mask[i]), by_255(colour[3] * mask[i]), out[4 * i + c]);
  }
}

void multiply(u8* __restrict out, const u8* in, size_t n) {
  for (size_t i = 0; i < 4 * n; i += 4) {
    const u8 uncovered = ~in[i + 3];
    const u8 empty = ~out[i + 3];
    for (size_t c = 0; c < 4; ++c)
      out[i + c] = by_255(in[i + c] * (empty + out[i + c]) + out[i + c] * uncovered);
  }
}

void over_rgb565(u16* __restrict out, const u8* in, size_t n) {
  for (size_t i = 0; i < n; ++i) {
    const auto field = [&](size_t c, int shift, int bits) {
      const int most = (1 << bits) - 1;
      const int old = out[i] >> shift & most;
      const auto expanded = static_cast<u8>(old << (8 - bits) | old >> (2 * bits - 8));
      return by_255(over(in[4 * i + c], in[4 * i + 3], expanded) * most) << shift;
    };
    out[i] = static_cast<u16>(field(0, 0, 5) | field(1, 5, 6) | field(2, 11, 5));
  }
}

void over_rgb24(u8* __restrict out, const u8* in, size_t n) {
  for (size_t i = 0; i < n; ++i) {
    for (size_t c = 0; c < 3; ++c) out[3 * i + c] = over(in[4 * i + c], in[4 * i + 3], out[3 * i + c]);
  }
}

/// BT.601 with limited range, for two pixels that share their chroma.
static void decode_pair(u8* __restrict out, const u8* luma, i16 u, i16 v) {
  for (size_t k = 0; k < 2; ++k) {
    const int y = 9539 * (luma[k] - 16) + 4096;
    const auto channel = [&](int chroma) { return static_cast<u8>(limit((y + chroma) >> 13, 0, 255)); };
    out[4 * k] = channel(16525 * u);
    out[4 * k + 1] = channel(-3209 * u - 6660 * v);
    out[4 * k + 2] = channel(13075 * v);
    out[4 * k + 3] = 255;
  }
}

void i420_to_bgra(u8* __restrict out, const u8* luma, const u8* u, const u8* v, size_t n) {
  for (size_t i = 0; i < n / 2; ++i) decode_pair(out + 8 * i, luma + 2 * i, u[i] - 128, v[i] - 128);
}

void nv12_to_bgra(u8* __restrict out, const u8* luma, const u8* pairs, size_t n) {
  for (size_t i = 0; i < n / 2; ++i)
    decode_pair(out + 8 * i, luma + 2 * i, pairs[2 * i] - 128, pairs[2 * i + 1] - 128);
}

}  // namespace breadth
