// Subjects from signal processing, machine learning, databases, finance and text.
#pragma once

#include <numbers>

#include "subject.hpp"

namespace breadth {

struct MuLaw : Subject {
  static constexpr const char* name = "mu-law encode";
  static void describe(ls::Out<u8> out, ls::In<i16> in) {
    const auto sample = ls::cast<i32>(in);
    const auto magnitude = ls::min(ls::abs(sample), 32635) + 132;
    ls::Value<i32> segment = 0;
    for (int k = 1; k < 8; ++k) segment = ls::select(magnitude >= 128 << k, k, segment);
    const auto step = (magnitude >> (segment + 3)) & 15;
    out = ls::cast<u8>(~(ls::select(sample < 0, 128, 0) | segment << 4 | step));
  }
  static void loop(u8* __restrict out, const i16* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const i16 sample = limit<i16>(in[i], -32635, 32635);
      const i16 magnitude = std::max(sample, static_cast<i16>(-sample)) + 132;
      i16 segment = 0;
      for (int k = 1; k < 8; ++k) segment += magnitude >= 128 << k;
      out[i] =
          static_cast<u8>(~((sample < 0 ? 128 : 0) | segment << 4 | ((magnitude >> (segment + 3)) & 15)));
    }
  }
};

struct ComplexMultiply : Subject {
  static constexpr const char* name = "complex multiply";
  static void describe(ls::Out<float, 2> out, ls::In<float, 2> a, ls::In<float, 2> b) {
    out = ls::combine(a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]);
  }
  static constexpr double tolerance = 1e-6;  // g++ 12 fuses this pattern in spite of -ffp-contract=off.
  static void loop(float* __restrict out, const float* a, const float* b, size_t n) {
    for (size_t i = 0; i < 2 * n; i += 2) {
      out[i] = a[i] * b[i] - a[i + 1] * b[i + 1];
      out[i + 1] = a[i] * b[i + 1] + a[i + 1] * b[i];
    }
  }
};

struct LowPass : Subject {
  static constexpr const char* name = "11-tap low-pass";
  using Taps = std::array<float, 11>;
  static constexpr std::tuple baked{
      Taps{-.004f, -.012f, .011f, .112f, .243f, .3f, .243f, .112f, .011f, -.012f, -.004f}};
  static void describe(Taps taps, ls::Out<float> out, ls::In<float> in) {
    in.declare_margins({.right = 10});
    auto sum = in * taps[0];
    for (int k = 1; k < 11; ++k) sum += in.at(k) * taps[k];
    out = sum;
  }
  static void loop(Taps taps, float* __restrict out, const float* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      float sum = in[i] * taps[0];
      for (int k = 1; k < 11; ++k) sum += in[i + k] * taps[k];
      out[i] = sum;
    }
  }
};

struct Downmix : Subject {
  static constexpr const char* name = "stereo downmix";
  static constexpr std::tuple baked{0.8f, 0.6f};
  static void describe(float left, float right, ls::Out<i16> out, ls::In<i16, 2> in) {
    const auto mixed = ls::cast<float>(in[0]) * left + ls::cast<float>(in[1]) * right;
    out = ls::cast<i16>(ls::round(ls::clamp(mixed, -32768.0f, 32767.0f)));
  }
  static void loop(float left, float right, i16* __restrict out, const i32* frames, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float mixed =
          static_cast<float>(frames[i] << 16 >> 16) * left + static_cast<float>(frames[i] >> 16) * right;
      out[i] = static_cast<i16>(static_cast<i32>(std::rint(limit(mixed, -32768.0f, 32767.0f))));
    }
  }
};

struct Requantize : Subject {
  static constexpr const char* name = "int8 requantize";
  static constexpr std::tuple baked{1'518'500'250, 39, -3};
  static constexpr Range inputs{-60'000, 60'000};
  static void describe(i32 multiplier, int shift, int zero, ls::Out<i8> out, ls::In<i32> in) {
    const auto scaled = (ls::cast<i64>(in) * multiplier + (i64{1} << (shift - 1))) >> shift;
    out = ls::cast<i8>(ls::clamp(ls::cast<i32>(scaled) + zero, -128, 127));
  }
  static void loop(i32 multiplier, int shift, int zero, i8* __restrict out, const i32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const i64 scaled = (i64{in[i]} * multiplier + (i64{1} << (shift - 1))) >> shift;
      out[i] = static_cast<i8>(limit(static_cast<i32>(scaled) + zero, -128, 127));
    }
  }
};

struct Gelu : Subject {
  static constexpr const char* name = "GELU";
  static constexpr Range inputs{-5, 5};
  static constexpr double tolerance = 1e-6;
  // x/2 * (1 + tanh(z)) is x / (1 + exp(-2z)). libmvec's tanh is too recent for clang 19 to call.
  static void describe(ls::Out<float> out, ls::In<float> x) {
    out = x / (1.0f + ls::exp(-1.5957691f * (x + 0.044715f * x * x * x)));
  }
  static void loop(float* __restrict out, const float* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float x = in[i];
      out[i] = x / (1 + expf(-1.5957691f * (x + 0.044715f * x * x * x)));
    }
  }
};

struct HashBucket : Subject {
  static constexpr const char* name = "hash to bucket";
  static constexpr std::tuple baked{0x9747b28cU, 10'007U};
  // MurmurHash3's finalizer.
  static auto mix(auto h) {
    h = (h ^ (h >> 16)) * 0x85ebca6bU;
    h = (h ^ (h >> 13)) * 0xc2b2ae35U;
    return h ^ (h >> 16);
  }
  static void describe(u32 seed, u32 buckets, ls::Out<u32> out, ls::In<u32> key) {
    out = mix(key ^ seed) % buckets;
  }
  static void loop(u32 seed, u32 buckets, u32* __restrict out, const u32* key, size_t n) {
    for (size_t i = 0; i < n; ++i) out[i] = mix(key[i] ^ seed) % buckets;
  }
};

struct HashMixer : Subject {
  static constexpr const char* name = "64-bit hash mixer";
  static constexpr std::tuple baked{u64{0x9e3779b97f4a7c15}};
  // SplitMix64's.
  static auto mix(auto h) {
    h = (h ^ (h >> 30)) * u64{0xbf58476d1ce4e5b9};
    h = (h ^ (h >> 27)) * u64{0x94d049bb133111eb};
    return h ^ (h >> 31);
  }
  static void describe(u64 seed, ls::Out<u64> out, ls::In<u64> key) { out = mix(key + seed); }
  static void loop(u64 seed, u64* __restrict out, const u64* key, size_t n) {
    for (size_t i = 0; i < n; ++i) out[i] = mix(key[i] + seed);
  }
};

struct FilteredSum : Subject {
  static constexpr const char* name = "filtered column sum";
  static constexpr std::tuple baked{2000, 7000, 24};
  static constexpr Range inputs{0, 10'000};
  static void describe(i32 from, i32 until, u8 most, ls::Result<i64> revenue, ls::In<i32> day,
                       ls::In<u8> quantity, ls::In<i32> price) {
    const auto chosen = day >= from && day < until && quantity <= most;
    revenue = ls::sum(ls::select(chosen, ls::cast<i64>(price) * ls::cast<i64>(quantity), 0));
  }
  static void loop(i32 from, i32 until, u8 most, i64* revenue, const i32* day, const u8* quantity,
                   const i32* price, size_t n) {
    i64 sum = 0;
    for (size_t i = 0; i < n; ++i) {
      const i32 sold = quantity[i];
      const i32 chosen = -(i32{day[i] >= from} & i32{day[i] < until} & i32{sold <= most});
      sum += i64{price[i]} * (sold & chosen);
    }
    *revenue = sum;
  }
};

struct OptionPrice : Subject {
  static constexpr const char* name = "f64 option pricing";
  static constexpr std::tuple baked{0.02, 0.3};
  static constexpr Range inputs{0.5, 2};
  static constexpr double tolerance = 1e-12;
  // Black and Scholes's price of a call, with Abramowitz and Stegun's normal distribution (26.2.17).
  static auto price(double rate, double volatility, auto spot, auto strike, auto years, auto select) {
    using std::abs;
    using std::exp;
    using std::log;
    using std::sqrt;
    const auto normal = [&](auto d) {
      const auto k = 1.0 / (1.0 + 0.2316419 * abs(d));
      const auto series =
          k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
      const auto tail = std::numbers::inv_sqrtpi / std::numbers::sqrt2 * exp(-0.5 * d * d) * series;
      return select(d > 0.0, 1.0 - tail, tail);
    };
    const auto spread = volatility * sqrt(years);
    const auto d = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
    return spot * normal(d) - strike * exp(-rate * years) * normal(d - spread);
  }
  static void describe(double rate, double volatility, ls::Out<double> out, ls::In<double> spot,
                       ls::In<double> strike, ls::In<double> years) {
    out = price(rate, volatility, spot, strike, years, [](auto... v) { return ls::select(v...); });
  }
  static void loop(double rate, double volatility, double* __restrict out, const double* spot,
                   const double* strike, const double* years, size_t n) {
    const auto select = [](bool condition, double a, double b) { return condition ? a : b; };
    for (size_t i = 0; i < n; ++i) out[i] = price(rate, volatility, spot[i], strike[i], years[i], select);
  }
};

struct TransformPoints : Subject {
  static constexpr const char* name = "3D point transform";
  using Matrix = std::array<float, 12>;
  static constexpr std::tuple baked{Matrix{.36f, .48f, -.8f, 10, -.8f, .6f, 0, -4, .48f, .64f, .6f, 2.5f}};
  static void describe(Matrix m, ls::Out<float, 3> out, ls::In<float, 3> p) {
    const auto row = [&](int k) { return p[0] * m[k] + p[1] * m[k + 1] + p[2] * m[k + 2] + m[k + 3]; };
    out = ls::combine(row(0), row(4), row(8));
  }
  static void loop(Matrix m, float* __restrict out, const float* p, size_t n) {
    for (size_t i = 0; i < 3 * n; i += 3) {
      const auto row = [&](int k) {
        return p[i] * m[k] + p[i + 1] * m[k + 1] + p[i + 2] * m[k + 2] + m[k + 3];
      };
      out[i] = row(0);
      out[i + 1] = row(4);
      out[i + 2] = row(8);
    }
  }
};

struct LocalHour : Subject {
  static constexpr const char* name = "timestamp to hour";
  static constexpr std::tuple baked{7200U};
  static void describe(u32 zone, ls::Out<u8> hour, ls::In<u32> seconds) {
    hour = ls::cast<u8>((seconds + zone) / 3600 % 24);
  }
  static void loop(u32 zone, u8* __restrict hour, const u32* seconds, size_t n) {
    for (size_t i = 0; i < n; ++i) hour[i] = static_cast<u8>((seconds[i] + zone) / 3600 % 24);
  }
};

struct UpperCase : Subject {
  static constexpr const char* name = "ASCII upper case";
  static void describe(ls::Out<u8> out, ls::In<u8> c) {
    out = ls::select(c >= u8{'a'} && c <= u8{'z'}, c - 32, c);
  }
  static void loop(u8* __restrict out, const u8* in, size_t n) {
    for (size_t i = 0; i < n; ++i) out[i] = static_cast<u8>(in[i] - 'a') < 26 ? in[i] - 32 : in[i];
  }
};

struct CountFields : Subject {
  static constexpr const char* name = "count delimiters";
  static constexpr std::tuple baked{u8{','}, u8{'\n'}};
  static void describe(u8 field, u8 record, ls::Result<u32> total, ls::In<u8> c) {
    total = ls::count(c == field || c == record);
  }
  // A count kept in a byte, block by block, spares the widening of every element.
  static void loop(u8 field, u8 record, u32* total, const u8* c, size_t n) {
    constexpr size_t block = 192;
    const auto matches = [&](size_t i) { return u8{c[i] == field} | u8{c[i] == record}; };
    u32 sum = 0;
    size_t i = 0;
    for (; i + block <= n; i += block) {
      u8 few = 0;
      for (size_t k = 0; k < block; ++k) few += matches(i + k);
      sum += few;
    }
    for (; i < n; ++i) sum += matches(i);
    *total = sum;
  }
};

}  // namespace breadth
