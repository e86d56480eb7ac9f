// Subjects that were written after the compiler had been tuned on all the others.
#pragma once

#include <bit>

#include "subject.hpp"

namespace breadth {

struct Rgb565 : Subject {
  static constexpr const char* name = "round to RGB565";
  static void describe(ls::Out<u16> out, ls::In<u8, 4> in) {
    const auto scaled = [&](int c, int most) { return (ls::cast<i32>(in[c]) * most + 127) / 255; };
    out = ls::cast<u16>(scaled(0, 31) << 11 | scaled(1, 63) << 5 | scaled(2, 31));
  }
  static void loop(u16* __restrict out, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto scaled = [&](int c, int most) {
        return static_cast<u16>(channel(in[i], c) * most + 127) / 255;
      };
      out[i] = static_cast<u16>(scaled(0, 31) << 11 | scaled(1, 63) << 5 | scaled(2, 31));
    }
  }
};

struct ToYuv : Subject {
  static constexpr const char* name = "RGB to planar YUV";
  using Matrix = std::array<i16, 9>;
  static constexpr std::tuple baked{Matrix{66, 129, 25, -38, -74, 112, 112, -94, -18}};
  static void describe(Matrix m, ls::Out<u8> y, ls::Out<u8> u, ls::Out<u8> v, ls::In<u8, 4> in) {
    const auto p = ls::cast<i32>(in);
    const auto row = [&](int k, int offset) {
      return ls::cast<u8>(((p[0] * m[k] + p[1] * m[k + 1] + p[2] * m[k + 2] + 128) >> 8) + offset);
    };
    y = row(0, 16);
    u = row(3, 128);
    v = row(6, 128);
  }
  static void loop(Matrix m, u8* __restrict y, u8* __restrict u, u8* __restrict v, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto p = [&](int c) { return static_cast<i16>(channel(in[i], c)); };
      const auto row = [&](int k, int offset) {
        return static_cast<u8>(
            (static_cast<u16>(p(0) * m[k] + p(1) * m[k + 1] + p(2) * m[k + 2] + 128) >> 8) + offset);
      };
      y[i] = row(0, 16);
      u[i] = row(3, 128);
      v[i] = row(6, 128);
    }
  }
};

struct Binomial : Subject {
  static constexpr const char* name = "5-tap blur";
  using Taps = std::array<u16, 5>;
  static constexpr std::tuple baked{Taps{1, 4, 6, 4, 1}, 4};
  static void describe(Taps taps, int shift, ls::Out<u8> out, ls::In<u8> in) {
    in.declare_margins({.left = 2, .right = 2});
    ls::Value<i32> sum = 1 << (shift - 1);
    for (int k = 0; k < 5; ++k) sum += ls::cast<i32>(in.at(k - 2)) * taps[k];
    out = ls::cast<u8>(sum >> shift);
  }
  static void loop(Taps taps, int shift, u8* __restrict out, const u8* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      u16 sum = 1 << (shift - 1);
      for (int k = 0; k < 5; ++k) sum += (in + i)[k - 2] * taps[k];
      out[i] = static_cast<u8>(sum >> (shift & 15));
    }
  }
};

struct VideoRange : Subject {
  static constexpr const char* name = "10-bit video to bytes";
  static constexpr std::tuple baked{64, 940};
  static constexpr Range inputs{0, 1024};
  static void describe(int black, int white, ls::Out<u8> out, ls::In<u16> in) {
    const auto level = ls::clamp(ls::cast<i32>(in), black, white) - black;
    out = ls::cast<u8>((level * 255 + (white - black) / 2) / (white - black));
  }
  // A product with the reciprocal is exact for these operands, and unlike integer division it vectorizes.
  static void loop(u16 black, u16 white, u8* __restrict out, const u16* in, size_t n) {
    const int span = white - black;
    const float scale = 255 / static_cast<float>(span);
    const float offset = 0.5f + 0.25f / static_cast<float>(span);
    for (size_t i = 0; i < n; ++i) {
      const u16 level = limit(in[i], black, white) - black;
      out[i] = static_cast<u8>(static_cast<i32>(static_cast<float>(level) * scale + offset));
    }
  }
};

struct SoftClip : Subject {
  static constexpr const char* name = "soft clip to i16";
  static constexpr std::tuple baked{2.5f};
  static void describe(float drive, ls::Out<i16> out, ls::In<float> in) {
    const auto x = ls::clamp(in * drive, -1.0f, 1.0f);
    out = ls::cast<i16>(ls::round((1.5f * x - 0.5f * x * x * x) * 32767.0f));
  }
  static void loop(float drive, i16* __restrict out, const float* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float x = limit(in[i] * drive, -1.0f, 1.0f);
      out[i] = static_cast<i16>(static_cast<i32>(std::rint((1.5f * x - 0.5f * x * x * x) * 32767)));
    }
  }
};

struct BrainFloat : Subject {
  static constexpr const char* name = "leaky ReLU to bfloat16";
  static constexpr std::tuple baked{0.01f};
  static void describe(float leak, ls::Out<u16> out, ls::In<float> in) {
    const auto bits = ls::bit_cast<u32>(ls::select(in > 0.0f, in, in * leak));
    out = ls::cast<u16>((bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16);
  }
  static void loop(float leak, u16* __restrict out, const float* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto bits = std::bit_cast<u32>(in[i] * (in[i] > 0 ? 1 : leak));
      out[i] = static_cast<u16>((bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16);
    }
  }
};

struct Base64 : Subject {
  static constexpr const char* name = "base64 encode";
  static constexpr std::tuple baked{u8{'+'}, u8{'/'}};
  static void describe(u8 plus, u8 slash, ls::Out<u8, 4> text, ls::In<u8, 3> in) {
    const auto b = ls::cast<i32>(in);
    const auto bits = b[0] << 16 | b[1] << 8 | b[2];
    const auto s = ls::combine(bits >> 18, bits >> 12 & 63, bits >> 6 & 63, bits & 63);
    const auto other =
        ls::select(s < 62, s - 52 + int{'0'}, ls::select(s == 62, int{plus}, ls::Value<i32, 4>(slash)));
    text = ls::cast<u8>(ls::select(s < 26, s + int{'A'}, ls::select(s < 52, s - 26 + int{'a'}, other)));
  }
  static void loop(u8 plus, u8 slash, u8* __restrict text, const u8* in, size_t n) {
    const auto character = [&](u8 s) -> u8 {
      u8 offset = s < 26 ? u8{'A'} : u8{'a' - 26};
      offset = s >= 52 ? static_cast<u8>('0' - 52) : offset;
      offset = s == 62 ? static_cast<u8>(plus - 62) : offset;
      return s + (s == 63 ? static_cast<u8>(slash - 63) : offset);
    };
    for (size_t i = 0; i < n; ++i) {
      const u8* b = in + 3 * i;
      text[4 * i] = character(b[0] >> 2);
      text[4 * i + 1] = character((b[0] << 4 | b[1] >> 4) & 63);
      text[4 * i + 2] = character((b[1] << 2 | b[2] >> 6) & 63);
      text[4 * i + 3] = character(b[2] & 63);
    }
  }
};

struct Hamming : Subject {
  static constexpr const char* name = "Hamming distance";
  static void describe(ls::Result<u64> total, ls::In<u32> a, ls::In<u32> b) {
    total = ls::sum(ls::popcount(a ^ b));
  }
  // Within a block the sum fits 32 bits.
  static void loop(u64* total, const u32* a, const u32* b, size_t n) {
    constexpr size_t block = size_t{1} << 24;
    u64 sum = 0;
    for (size_t start = 0; start < n; start += block) {
      u32 part = 0;
      for (size_t i = start; i < std::min(n, start + block); ++i) part += std::popcount(a[i] ^ b[i]);
      sum += part;
    }
    *total = sum;
  }
};

struct Escape : Subject {
  static constexpr const char* name = "Mandelbrot, 8 rounds";
  static constexpr Range inputs{-1.2, 0.8};
  static auto rounds_inside(auto cx, auto cy, auto count, auto as_number) {
    auto x = cx;
    auto y = cy;
    for (int round = 0; round < 8; ++round) {
      count += as_number(x * x + y * y < 4.0f);
      const auto next = x * x - y * y + cx;
      y = 2.0f * x * y + cy;
      x = next;
    }
    return count;
  }
  static void describe(ls::Out<u8> out, ls::In<float> x, ls::In<float> y) {
    const auto as_number = [](auto inside) { return ls::cast<i32>(inside); };
    out = ls::cast<u8>(rounds_inside(ls::Value<float>(x), ls::Value<float>(y), ls::Value<i32>(0), as_number));
  }
  static void loop(u8* __restrict out, const float* x, const float* y, size_t n) {
    for (size_t i = 0; i < n; ++i)
      out[i] = static_cast<u8>(rounds_inside(x[i], y[i], 0, [](bool inside) { return i32{inside}; }));
  }
};

struct Zigzag : Subject {
  static constexpr const char* name = "varint size of deltas";
  static constexpr Range inputs{0, 3'000'000};
  static auto zigzag(auto delta) { return delta << 1 ^ delta >> 31; }
  static void describe(ls::Out<u8> size, ls::In<i32> in) {
    in.declare_margins({.left = 1});
    const auto code = ls::cast<u32>(zigzag(in - in.at(-1)));
    ls::Value<i32> bytes = 1;
    for (int k = 1; k < 5; ++k) bytes += ls::cast<i32>(code >= 1U << (7 * k));
    size = ls::cast<u8>(bytes);
  }
  static void loop(u8* __restrict size, const i32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto code = static_cast<u32>(zigzag(in[i] - (in + i)[-1]));
      i32 bytes = 1;
      for (int k = 1; k < 5; ++k) bytes += code >= 1U << (7 * k);
      size[i] = static_cast<u8>(bytes);
    }
  }
};

}  // namespace breadth
