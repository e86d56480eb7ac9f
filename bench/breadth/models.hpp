// Subjects from machine learning, geometry and stock keeping.
#pragma once

#include "subject.hpp"

namespace breadth {

struct Adam : Subject {
  static constexpr const char* name = "Adam update";
  static constexpr std::tuple baked{0.001F};
  static constexpr Range inputs{0, 1};
  static void describe(float rate, ls::Out<float> next, ls::In<float> weight, ls::In<float> gradient,
                       ls::In<float> mean, ls::In<float> square) {
    const auto m = 0.9F * mean + 0.1F * gradient;
    const auto v = 0.999F * square + 0.001F * gradient * gradient;
    next = weight - rate * m / (ls::sqrt(v) + 1e-8F);
  }
  static void loop(float rate, float* __restrict next, const float* weight, const float* gradient,
                   const float* mean, const float* square, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float m = 0.9F * mean[i] + 0.1F * gradient[i];
      const float v = 0.999F * square[i] + 0.001F * gradient[i] * gradient[i];
      next[i] = weight[i] - rate * m / (std::sqrt(v) + 1e-8F);
    }
  }
};

struct HardSwish : Subject {
  static constexpr const char* name = "hard swish";
  static constexpr Range inputs{-6, 6};
  static void describe(ls::Out<float> out, ls::In<float> in) { out = in * ls::clamp(in + 3, 0.0F, 6.0F) / 6; }
  static void loop(float* __restrict out, const float* in, size_t n) {
    for (size_t i = 0; i < n; ++i) out[i] = in[i] * limit(in[i] + 3, 0.0F, 6.0F) / 6;
  }
};

struct Confusion : Subject {
  static constexpr const char* name = "confusion matrix";
  static constexpr std::tuple baked{0.7F};
  static constexpr Range inputs{0, 2};
  static void describe(float threshold, ls::Result<u32> hits, ls::Result<u32> alarms, ls::Result<u32> misses,
                       ls::In<float> score, ls::In<u8> label) {
    hits = ls::count((score > threshold) & (label != 0));
    alarms = ls::count((score > threshold) & (label == 0));
    misses = ls::count((score <= threshold) & (label != 0));
  }
  static void loop(float threshold, u32* __restrict hits, u32* __restrict alarms, u32* __restrict misses,
                   const float* score, const u8* label, size_t n) {
    std::array<u32, 3> counts{};
    for (size_t i = 0; i < n; ++i) {
      const auto is_true = static_cast<u32>(label[i] != 0);
      counts[0] += static_cast<u32>(score[i] > threshold) & is_true;
      counts[1] += static_cast<u32>(score[i] > threshold) & (is_true ^ 1);
      counts[2] += static_cast<u32>(score[i] <= threshold) & is_true;
    }
    *hits = counts[0];
    *alarms = counts[1];
    *misses = counts[2];
  }
};

struct InTriangle : Subject {
  static constexpr const char* name = "points in a triangle";
  using Corners = std::array<float, 6>;
  static constexpr std::tuple baked{Corners{-0.8F, -0.6F, 0.9F, -0.3F, 0.1F, 0.7F}};
  static auto side(const Corners& c, size_t from, size_t to, auto x, auto y) {
    return (c[to] - c[from]) * (y - c[from + 1]) - (c[to + 1] - c[from + 1]) * (x - c[from]);
  }
  static void describe(Corners corners, ls::Out<u8> out, ls::In<float, 2> point) {
    const auto is_left = [&](size_t from, size_t to) {
      return side(corners, from, to, point[0], point[1]) >= 0;
    };
    out = ls::cast<u8>(is_left(0, 2) & is_left(2, 4) & is_left(4, 0));
  }
  static void loop(Corners corners, u8* __restrict out, const float* point, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto is_left = [&](size_t from, size_t to) {
        return static_cast<u8>(side(corners, from, to, point[2 * i], point[2 * i + 1]) >= 0);
      };
      out[i] = is_left(0, 2) & is_left(2, 4) & is_left(4, 0);
    }
  }
};

struct RaySphere : Subject {
  static constexpr const char* name = "rays against a sphere";
  using Point = std::array<float, 3>;
  static constexpr std::tuple baked{Point{0.5F, -1.5F, 4.0F}, 2.5F};
  static float power(Point c, float radius) {
    return c[0] * c[0] + c[1] * c[1] + c[2] * c[2] - radius * radius;
  }
  static void describe(Point centre, float radius, ls::Out<float> out, ls::In<float, 3> ray) {
    const auto along = ray[0] * centre[0] + ray[1] * centre[1] + ray[2] * centre[2];
    const auto discriminant = along * along - power(centre, radius);
    out = ls::select(discriminant >= 0, along - ls::sqrt(discriminant), -1.0F);
  }
  static void loop(Point centre, float radius, float* __restrict out, const float* ray, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float along = ray[3 * i] * centre[0] + ray[3 * i + 1] * centre[1] + ray[3 * i + 2] * centre[2];
      const float discriminant = along * along - power(centre, radius);
      const float distance = along - std::sqrt(discriminant);
      out[i] = discriminant >= 0 ? distance : -1.0F;
    }
  }
};

struct MapCell : Subject {
  static constexpr const char* name = "map cell of a position";
  static constexpr std::tuple baked{4096};
  static constexpr Range inputs{-90, 90};
  static void describe(int cells, ls::Out<i32> out, ls::In<double> longitude, ls::In<double> latitude) {
    const auto column = ls::cast<i32>(ls::floor((longitude + 180) / 360 * cells));
    const auto row = ls::cast<i32>(ls::floor((90 - latitude) / 180 * cells));
    out = ls::clamp(row, 0, cells - 1) * cells + ls::clamp(column, 0, cells - 1);
  }
  static void loop(int cells, i32* __restrict out, const double* longitude, const double* latitude,
                   size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto column = static_cast<i32>(std::floor((longitude[i] + 180) / 360 * cells));
      const auto row = static_cast<i32>(std::floor((90 - latitude[i]) / 180 * cells));
      out[i] = limit(row, 0, cells - 1) * cells + limit(column, 0, cells - 1);
    }
  }
};

struct BloomProbe : Subject {
  static constexpr const char* name = "Bloom filter probes";
  static constexpr std::tuple baked{100'003};
  static void describe(int words, ls::Out<u32> word, ls::Out<u32> mask, ls::In<u64> hash) {
    word = ls::cast<u32>(((hash >> 32) * words) >> 32);
    const auto bit = [&](int shift) { return 1U << ls::cast<u32>((hash >> shift) & 31); };
    mask = bit(0) | bit(5) | bit(10);
  }
  static void loop(int words, u32* __restrict word, u32* __restrict mask, const u64* hash, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      word[i] = static_cast<u32>(((hash[i] >> 32) * static_cast<u32>(words)) >> 32);
      const auto bit = [&](int shift) { return 1U << ((static_cast<u32>(hash[i]) >> shift) & 31); };
      mask[i] = bit(0) | bit(5) | bit(10);
    }
  }
};

struct PackedDecimal : Subject {
  static constexpr const char* name = "number to packed decimal";
  static constexpr Range inputs{0, 10000};
  static void describe(ls::Out<u16> out, ls::In<u16> in) {
    const auto v = ls::cast<i32>(in);
    out = ls::cast<u16>(v / 1000 % 10 << 12 | v / 100 % 10 << 8 | v / 10 % 10 << 4 | v % 10);
  }
  static void loop(u16* __restrict out, const u16* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto digit = [&](u16 unit) { return static_cast<u16>(static_cast<u16>(in[i] / unit) % 10); };
      out[i] = static_cast<u16>(digit(1000) << 12 | digit(100) << 8 | digit(10) << 4 | digit(1));
    }
  }
};

struct Reorder : Subject {
  static constexpr const char* name = "reorder in whole boxes";
  static constexpr std::tuple baked{24, 7};
  static constexpr Range inputs{0, 5000};
  static void describe(int box, int days, ls::Out<i32> order, ls::Result<i64> cost, ls::In<i32> stock,
                       ls::In<u16> demand, ls::In<i32> price) {
    const auto missing = ls::max(ls::cast<i32>(demand) * days - stock, 0);
    const auto units = (missing + box - 1) / box * box;
    order = units;
    cost = ls::sum(ls::cast<i64>(units) * ls::cast<i64>(price));
  }
  static void loop(int box, int days, i32* __restrict order, i64* __restrict cost, const i32* stock,
                   const u16* demand, const i32* price, size_t n) {
    i64 total = 0;
    for (size_t i = 0; i < n; ++i) {
      const i32 missing = std::max(demand[i] * days - stock[i], 0);
      order[i] = (missing + box - 1) / box * box;
      total += static_cast<i64>(order[i]) * price[i];
    }
    *cost = total;
  }
};

struct QuantizedAdd : Subject {
  static constexpr const char* name = "add int8 tensors";
  static constexpr std::tuple baked{0.61F, 0.43F, -5};
  static void describe(float left, float right, int zero, ls::Out<i8> out, ls::In<i8> a, ls::In<i8> b) {
    const auto total = ls::cast<float>(ls::cast<i32>(a) - zero) * left + ls::cast<float>(b) * right;
    out = ls::cast<i8>(ls::clamp(ls::cast<i32>(ls::round(total)) + zero, -128, 127));
  }
  static void loop(float left, float right, int zero, i8* __restrict out, const i8* a, const i8* b,
                   size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float total = static_cast<float>(a[i] - zero) * left + static_cast<float>(b[i]) * right;
      out[i] = static_cast<i8>(limit(static_cast<i32>(std::nearbyint(total)) + zero, -128, 127));
    }
  }
};

}  // namespace breadth
