// Subjects from cameras, radios and instruments.
#pragma once

#include "subject.hpp"

namespace breadth {

struct FlatField : Subject {
  static constexpr const char* name = "flat-field correction";
  static constexpr Range inputs{0, 4096};
  static void describe(ls::Out<u16> out, ls::In<u16> raw, ls::In<u16> dark, ls::In<u16> gain) {
    const auto signal = ls::max(ls::cast<i32>(raw) - ls::cast<i32>(dark), 0);
    out = ls::cast<u16>(ls::min((signal * ls::cast<i32>(gain) + 512) >> 10, 4095));
  }
  static void loop(u16* __restrict out, const u16* raw, const u16* dark, const u16* gain, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto signal = static_cast<u16>(raw[i] > dark[i] ? raw[i] - dark[i] : 0);
      out[i] = static_cast<u16>(std::min((static_cast<u32>(signal) * gain[i] + 512) >> 10, 4095U));
    }
  }
};

struct HotPixels : Subject {
  static constexpr const char* name = "hot pixel removal";
  static constexpr std::tuple baked{300};
  static constexpr Range inputs{0, 4096};
  static void describe(int excess, ls::Out<u16> out, ls::In<u16> in) {
    in.declare_margins({.left = 2, .right = 2});
    const auto left = ls::cast<i32>(in.at(-2));
    const auto right = ls::cast<i32>(in.at(2));
    const auto own = ls::cast<i32>(in);
    out = ls::cast<u16>(ls::select(own > ls::max(left, right) + excess, (left + right) / 2, own));
  }
  static void loop(int excess, u16* __restrict out, const u16* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const u16 left = (in + i)[-2];
      const u16 right = in[i + 2];
      const auto mean = static_cast<u16>((left + right) / 2);
      out[i] = in[i] > std::max(left, right) + excess ? mean : in[i];
    }
  }
};

struct CtWindow : Subject {
  static constexpr const char* name = "CT window to bytes";
  static constexpr std::tuple baked{40, 400};
  static constexpr Range inputs{-1000, 2000};
  static void describe(int level, int width, ls::Out<u8> out, ls::In<i16> in) {
    out = ls::cast<u8>(ls::clamp((ls::cast<i32>(in) - (level - width / 2)) * 255 / width, 0, 255));
  }
  static void loop(int level, int width, u8* __restrict out, const i16* in, size_t n) {
    for (size_t i = 0; i < n; ++i)
      out[i] = static_cast<u8>(limit((in[i] - (level - width / 2)) * 255 / width, 0, 255));
  }
};

struct Vegetation : Subject {
  static constexpr const char* name = "vegetation index";
  static constexpr Range inputs{0, 10000};
  static void describe(ls::Out<float> out, ls::In<u16> infrared, ls::In<u16> red) {
    const auto a = ls::cast<float>(infrared);
    const auto b = ls::cast<float>(red);
    out = ls::select(a + b > 0, (a - b) / (a + b), -1.0F);
  }
  static void loop(float* __restrict out, const u16* infrared, const u16* red, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const i32 total = infrared[i] + red[i];
      const float ratio = static_cast<float>(infrared[i] - red[i]) / static_cast<float>(total);
      out[i] = total > 0 ? ratio : -1.0F;
    }
  }
};

struct Disparity : Subject {
  static constexpr const char* name = "disparity to depth";
  static constexpr std::tuple baked{52000.0F, 10000.0F};
  static constexpr Range inputs{0, 2048};
  static void describe(float scale, float furthest, ls::Out<u16> out, ls::In<u16> disparity) {
    const auto depth = ls::min(scale / (ls::cast<float>(disparity) / 16), furthest);
    out = ls::cast<u16>(ls::select(disparity == 0, 0.0F, depth));
  }
  static void loop(float scale, float furthest, u16* __restrict out, const u16* disparity, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float depth = scale / (static_cast<float>(disparity[i]) / 16);
      const auto whole = static_cast<u16>(static_cast<i32>(depth < furthest ? depth : furthest));
      out[i] = disparity[i] == 0 ? 0 : whole;
    }
  }
};

struct Envelope : Subject {
  static constexpr const char* name = "I/Q envelope";
  static void describe(ls::Out<u16> out, ls::In<u8, 2> in) {
    const auto i = ls::abs(ls::cast<i32>(in[0]) - 128);
    const auto q = ls::abs(ls::cast<i32>(in[1]) - 128);
    out = ls::cast<u16>(ls::max(i, q) * 123 + ls::min(i, q) * 51);
  }
  static void loop(u16* __restrict out, const u16* in, size_t n) {
    for (size_t k = 0; k < n; ++k) {
      const auto i = static_cast<i16>(std::abs(static_cast<i16>((in[k] & 255) - 128)));
      const auto q = static_cast<i16>(std::abs(static_cast<i16>((in[k] >> 8) - 128)));
      out[k] = static_cast<u16>(std::max(i, q) * 123 + std::min(i, q) * 51);
    }
  }
};

struct Crossings : Subject {
  static constexpr const char* name = "zero crossings and energy";
  static void describe(ls::Result<u32> crossings, ls::Result<i64> energy, ls::In<i16> in) {
    in.declare_margins({.left = 1});
    crossings = ls::count((in < 0) != (in.at(-1) < 0));
    energy = ls::sum(ls::cast<i64>(in) * ls::cast<i64>(in));
  }
  static void loop(u32* __restrict crossings, i64* __restrict energy, const i16* in, size_t n) {
    u32 changes = 0;
    i64 total = 0;
    for (size_t i = 0; i < n; ++i) {
      changes += static_cast<u16>(in[i] ^ (in + i)[-1]) >> 15;
      total += static_cast<u32>(in[i] * in[i]);
    }
    *crossings = changes;
    *energy = total;
  }
};

struct Thermistor : Subject {
  static constexpr const char* name = "calibration polynomial";
  using Terms = std::array<float, 5>;
  static constexpr std::tuple baked{Terms{-41.5F, 0.061F, -2.3e-5F, 6.1e-9F, -4.4e-13F}};
  static constexpr Range inputs{0, 4096};
  static void describe(Terms c, ls::Out<i16> out, ls::In<u16> in) {
    const auto x = ls::cast<float>(in & 4095);
    out = ls::cast<i16>(ls::round(((((c[4] * x + c[3]) * x + c[2]) * x + c[1]) * x + c[0]) * 100));
  }
  static void loop(Terms c, i16* __restrict out, const u16* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto x = static_cast<float>(in[i] & 4095);
      const float degrees = (((c[4] * x + c[3]) * x + c[2]) * x + c[1]) * x + c[0];
      out[i] = static_cast<i16>(static_cast<i32>(std::nearbyint(degrees * 100)));
    }
  }
};

struct Background : Subject {
  static constexpr const char* name = "background model";
  static constexpr std::tuple baked{25};
  static void describe(int threshold, ls::Out<u16> next, ls::Out<u8> moving, ls::In<u16> mean,
                       ls::In<u8> in) {
    const auto old = ls::cast<i32>(mean);
    const auto now = ls::cast<i32>(in);
    next = ls::cast<u16>(old + (now * 256 - old) / 32);
    moving = ls::cast<u8>(ls::select(ls::abs(now - (old >> 8)) > threshold, 255, 0));
  }
  static void loop(int threshold, u16* __restrict next, u8* __restrict moving, const u16* mean, const u8* in,
                   size_t n) {
    for (size_t i = 0; i < n; ++i) {
      next[i] = static_cast<u16>(mean[i] + (in[i] * 256 - mean[i]) / 32);
      moving[i] = std::abs(static_cast<i16>(in[i] - (mean[i] >> 8))) > threshold ? 255 : 0;
    }
  }
};

struct NormalMap : Subject {
  static constexpr const char* name = "pack unit normals";
  static void describe(ls::Out<u32> out, ls::In<float> x, ls::In<float> y, ls::In<float> z) {
    const auto scale = 1 / ls::sqrt(x * x + y * y + z * z + 1e-12F);
    const auto field = [&](auto v) { return ls::cast<u32>(ls::clamp(v * scale * 511.5F + 512, 0, 1023)); };
    out = field(x) | field(y) << 10 | field(z) << 20;
  }
  static void loop(u32* __restrict out, const float* x, const float* y, const float* z, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float scale = 1 / std::sqrt(x[i] * x[i] + y[i] * y[i] + z[i] * z[i] + 1e-12F);
      const auto field = [&](float v) {
        return static_cast<u32>(static_cast<i32>(limit(v * scale * 511.5F + 512, 0.0F, 1023.0F)));
      };
      out[i] = field(x[i]) | field(y[i]) << 10 | field(z[i]) << 20;
    }
  }
};

}  // namespace breadth
