// Subjects from video, audio and games.
#pragma once

#include <cstring>

#include "subject.hpp"

namespace breadth {

struct FromYuy2 : Subject {
  static constexpr const char* name = "YUY2 to RGBA";
  static void describe(ls::Out<u8, 8> out, ls::In<u8, 4> in) {
    const auto p = ls::cast<i32>(in);
    const auto u = p[1] - 128;
    const auto v = p[3] - 128;
    const auto pixel = [&](int c) {
      const auto y = 298 * (p[c] - 16) + 128;
      const auto rgb = ls::combine(y + 409 * v, y - 100 * u - 208 * v, y + 516 * u) >> 8;
      return ls::combine(ls::cast<u8>(ls::clamp(rgb, 0, 255)), 255);
    };
    out = ls::combine(pixel(0), pixel(2));
  }
  static void loop(u32* __restrict out, const u32* in, size_t n) {
    const auto level = [](i32 scaled) { return static_cast<u32>(limit(scaled >> 8, 0, 255)); };
    for (size_t i = 0; i < n; ++i) {
      const u32 pair = in[i];
      const i32 u = channel(pair, 1) - 128;
      const i32 v = channel(pair, 3) - 128;
      const auto pixel = [&](int c) {
        const i32 y = 298 * (channel(pair, c) - 16) + 128;
        return pack(level(y + 409 * v), level(y - 100 * u - 208 * v), level(y + 516 * u), 255);
      };
      out[2 * i] = pixel(0);
      out[2 * i + 1] = pixel(2);
    }
  }
};

struct Overlay : Subject {
  static constexpr const char* name = "overlay blend";
  static void describe(ls::Out<u8> out, ls::In<u8> base, ls::In<u8> layer) {
    const auto a = ls::cast<i32>(base);
    const auto b = ls::cast<i32>(layer);
    out = ls::cast<u8>(ls::select(a < 128, 2 * a * b / 255, 255 - 2 * (255 - a) * (255 - b) / 255));
  }
  // The light half is the dark half with everything inverted, so one product serves both.
  static void loop(u8* __restrict out, const u8* base, const u8* layer, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const u8 invert = base[i] < 128 ? 0 : 255;
      const u8 a = base[i] ^ invert;
      const u8 b = layer[i] ^ invert;
      out[i] = static_cast<u8>(static_cast<u16>(2 * a * b) / 255) ^ invert;
    }
  }
};

struct Dither : Subject {
  static constexpr const char* name = "ordered dither";
  using Matrix = std::array<u8, 16>;
  static constexpr std::tuple baked{
      Matrix{8, 136, 40, 168, 200, 72, 232, 104, 56, 184, 24, 152, 248, 120, 216, 88}, 6};
  static void describe(Matrix thresholds, int levels, ls::Out<u8> out, ls::In<u8> in) {
    const auto threshold = ls::lookup(thresholds, ls::y() % 4 * 4 + ls::x() % 4);
    out = ls::cast<u8>((ls::cast<i32>(in) * (levels - 1) + ls::cast<i32>(threshold)) / 255);
  }
  // The row's thresholds are repeated to the length of a block, which spares a lookup for every pixel.
  static void loop(Matrix thresholds, int levels, u8* __restrict out, const u8* in, Row row) {
    constexpr std::ptrdiff_t block = 64;
    std::array<u8, block> pattern{};
    for (std::ptrdiff_t k = 0; k < block; k += 4)
      std::memcpy(pattern.data() + k, thresholds.data() + row.y % 4 * 4, 4);
    const auto run = [&](std::ptrdiff_t start, std::ptrdiff_t count) {
      for (std::ptrdiff_t k = 0; k < count; ++k)
        out[start + k] = static_cast<u8>(static_cast<u16>(in[start + k] * (levels - 1) + pattern[k]) / 255);
    };
    std::ptrdiff_t x = 0;
    for (; x + block <= row.width; x += block) run(x, block);
    run(x, row.width - x);
  }
};

struct ToneMap : Subject {
  static constexpr const char* name = "filmic tone map";
  static constexpr std::tuple baked{0.6f};
  static constexpr Range inputs{0, 8};
  // Narkowicz's fit to the ACES curve. A square root then stands in for the display's gamma.
  static auto curve(auto x) { return x * (2.51f * x + 0.03f) / (x * (2.43f * x + 0.59f) + 0.14f); }
  static void describe(float exposure, ls::Out<u8, 3> out, ls::In<float, 3> light) {
    out = ls::cast<u8>(ls::sqrt(ls::clamp(curve(light * exposure), 0.0f, 1.0f)) * 255.0f + 0.5f);
  }
  static void loop(float exposure, u8* __restrict out, const float* light, size_t n) {
    for (size_t i = 0; i < 3 * n; ++i) {
      const float level = std::sqrt(limit(curve(light[i] * exposure), 0.0f, 1.0f)) * 255 + 0.5f;
      out[i] = static_cast<u8>(static_cast<i32>(level));
    }
  }
};

struct Paeth : Subject {
  static constexpr const char* name = "PNG Paeth filter";
  static void describe(ls::Out<u8> out, ls::In<u8> in) {
    in.declare_margins({1, 1, 1, 1});
    const auto left = ls::cast<i32>(in.at(-1, 0));
    const auto above = ls::cast<i32>(in.at(0, -1));
    const auto corner = ls::cast<i32>(in.at(-1, -1));
    const auto guess = left + above - corner;
    const auto to_left = ls::abs(guess - left);
    const auto to_above = ls::abs(guess - above);
    const auto to_corner = ls::abs(guess - corner);
    const auto nearest = ls::select(to_left <= to_above && to_left <= to_corner, left,
                                    ls::select(to_above <= to_corner, above, corner));
    out = in - ls::cast<u8>(nearest);
  }
  static void loop(u8* __restrict out, const u8* in, Row row) {
    const auto magnitude = [](int v) { return static_cast<i16>(std::abs(static_cast<i16>(v))); };
    for (std::ptrdiff_t x = 0; x < row.width; ++x) {
      const u8 left = in[x - 1];
      const u8 above = in[x - row.pitch];
      const u8 corner = in[x - row.pitch - 1];
      const i16 to_left = magnitude(above - corner);
      const i16 to_above = magnitude(left - corner);
      const i16 to_corner = magnitude(left + above - 2 * corner);
      const u8 other = to_above <= to_corner ? above : corner;
      const i16 to_other = to_above <= to_corner ? to_above : to_corner;
      out[x] = static_cast<u8>(in[x] - (to_left <= to_other ? left : other));
    }
  }
};

struct Pcm24 : Subject {
  static constexpr const char* name = "24-bit PCM to float";
  static void describe(ls::Out<float> out, ls::In<u8, 3> in) {
    const auto b = ls::cast<i32>(in);
    out = ls::cast<float>((b[0] << 8 | b[1] << 16 | b[2] << 24) >> 8) / 8'388'608.0f;
  }
  static void loop(float* __restrict out, const u8* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const i32 sample = in[3 * i] << 8 | in[3 * i + 1] << 16 | in[3 * i + 2] << 24;
      out[i] = static_cast<float>(sample) * 0x1p-31f;
    }
  }
};

struct Wavetable : Subject {
  static constexpr const char* name = "wavetable oscillator";
  using Wave = std::array<float, 1025>;  // One period, and its first entry again.
  static constexpr std::tuple baked{[] {
    Wave wave{};
    for (size_t i = 0; i < wave.size(); ++i) {
      const float t = static_cast<float>(i) / 512 - 1;
      wave[i] = 2.598f * t * (1 - t * t);
    }
    return wave;
  }()};
  static void describe(const Wave& wave, ls::Out<float> out, ls::In<u32> phase) {
    const auto entry = phase >> 22;
    const auto fraction = ls::cast<float>(phase & 0x3fffffU) / 4'194'304.0f;
    const auto from = ls::lookup(wave, entry);
    out = from + (ls::lookup(wave, entry + 1U) - from) * fraction;
  }
  static void loop(const Wave& wave, float* __restrict out, const u32* phase, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto entry = static_cast<i32>(phase[i] >> 22);
      const float fraction = static_cast<float>(static_cast<i32>(phase[i] & 0x3fffffU)) * 0x1p-22f;
      out[i] = wave[entry] + (wave[entry + 1] - wave[entry]) * fraction;
    }
  }
};

struct PeakMeter : Subject {
  static constexpr const char* name = "stereo peak meter";
  static constexpr std::tuple baked{32'000};
  static void describe(int ceiling, ls::Result<i32, 2> peak, ls::Result<u32> clipped, ls::In<i16, 2> in) {
    const auto level = ls::abs(ls::cast<i32>(in));
    peak = ls::max_of(level);
    clipped = ls::count(level[0] >= ceiling || level[1] >= ceiling);
  }
  static void loop(int ceiling, i32* peak, u32* clipped, const i32* frames, size_t n) {
    i32 left_peak = 0;
    i32 right_peak = 0;
    u32 count = 0;
    for (size_t i = 0; i < n; ++i) {
      const i32 left = std::abs(frames[i] << 16 >> 16);
      const i32 right = std::abs(frames[i] >> 16);
      left_peak = left > left_peak ? left : left_peak;
      right_peak = right > right_peak ? right : right_peak;
      count += (left > right ? left : right) >= ceiling;
    }
    peak[0] = left_peak;
    peak[1] = right_peak;
    *clipped = count;
  }
};

struct Bounce : Subject {
  static constexpr const char* name = "bouncing particles";
  static constexpr std::tuple baked{1.0f / 60, 9.81f, 0.7f};
  static void describe(float step, float gravity, float elasticity, ls::Out<float, 2> next,
                       ls::In<float, 2> particle) {
    const auto speed = particle[1] - gravity * step;
    const auto height = particle[0] + speed * step;
    next = ls::select(height < 0.0f, ls::combine(height, speed) * -elasticity, ls::combine(height, speed));
  }
  static void loop(float step, float gravity, float elasticity, float* __restrict next, const float* particle,
                   size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float speed = particle[2 * i + 1] - gravity * step;
      const float height = particle[2 * i] + speed * step;
      const float factor = height < 0 ? -elasticity : 1;
      next[2 * i] = height * factor;
      next[2 * i + 1] = speed * factor;
    }
  }
};

struct Cull : Subject {
  static constexpr const char* name = "frustum culling";
  using Planes = std::array<float, 24>;  // Six of them, each an inward normal and an offset.
  static constexpr std::tuple baked{Planes{.864f, .152f,  .48f,  21, -.288f, .616f, -.733f, 34,
                                           .36f,  .48f,   -.8f,  27, -.48f,  -.64f, .6f,    18,
                                           .667f, -.333f, .667f, 40, -.667f, .333f, -.667f, 60}};
  static constexpr Range inputs{0, 100};
  static void describe(Planes planes, ls::Out<bool> visible, ls::In<float, 4> sphere) {
    const auto reaches = [&](int k) {
      return sphere[0] * planes[k] + sphere[1] * planes[k + 1] + sphere[2] * planes[k + 2] + planes[k + 3] >
             -sphere[3];
    };
    auto inside = reaches(0);
    for (int k = 4; k < 24; k += 4) inside = inside && reaches(k);
    visible = inside;
  }
  static void loop(Planes planes, u8* __restrict visible, const float* spheres, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float* s = spheres + 4 * i;
      const auto reaches = [&](int k) {
        return i32{s[0] * planes[k] + s[1] * planes[k + 1] + s[2] * planes[k + 2] + planes[k + 3] > -s[3]};
      };
      visible[i] =
          static_cast<u8>(reaches(0) & reaches(4) & reaches(8) & reaches(12) & reaches(16) & reaches(20));
    }
  }
};

}  // namespace breadth
