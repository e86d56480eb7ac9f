// Subjects from many fields, written apart from the others to show how well the compiler's tuning carries
// over.
#pragma once

#include "subject.hpp"

namespace breadth {

struct Hue : Subject {
  static constexpr const char* name = "RGB to hue";
  static void describe(ls::Out<float> degrees, ls::In<u8, 4> in) {
    const auto p = ls::cast<float>(in);
    const auto high = ls::max(ls::max(p[0], p[1]), p[2]);
    const auto spread = high - ls::min(ls::min(p[0], p[1]), p[2]);
    const auto lean =
        ls::select(high == p[0], p[1] - p[2], ls::select(high == p[1], p[2] - p[0], p[0] - p[1]));
    const auto base = ls::select(high == p[0], 0.0f, ls::select(high == p[1], 120.0f, 240.0f));
    const auto hue = base + 60.0f * lean / ls::max(spread, 1.0f);
    degrees = ls::select(hue < 0.0f, hue + 360.0f, hue);
  }
  static void loop(float* __restrict degrees, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const i32 r = channel(in[i], 0);
      const i32 g = channel(in[i], 1);
      const i32 b = channel(in[i], 2);
      const i32 greater = std::max(r, g);
      const i32 lesser = std::min(r, g);
      const i32 high = std::max(greater, b);
      const i32 spread = high - std::min(lesser, b);
      const i32 lean = high == r ? g - b : high == g ? b - r : r - g;
      const float base = high == r ? 0.0f : high == g ? 120.0f : 240.0f;
      const float hue = base + 60 * static_cast<float>(lean) / static_cast<float>(std::max(spread, 1));
      degrees[i] = hue + (hue < 0 ? 360.0f : 0.0f);
    }
  }
};

struct Motion : Subject {
  static constexpr const char* name = "motion mask";
  static constexpr std::tuple baked{25, 20};
  static void describe(int threshold, int rate, ls::Out<u8> moving, ls::Out<u8> learned, ls::In<u8> frame,
                       ls::In<u8> background) {
    const auto now = ls::cast<i32>(frame);
    const auto before = ls::cast<i32>(background);
    moving = ls::cast<u8>(ls::select(ls::abs(now - before) > threshold, 255, 0));
    learned = ls::cast<u8>((before * (256 - rate) + now * rate + 128) >> 8);
  }
  static void loop(u8 threshold, u8 rate, u8* __restrict moving, u8* __restrict learned, const u8* frame,
                   const u8* background, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const u8 now = frame[i];
      const u8 before = background[i];
      const u8 change = std::max(now, before) - std::min(now, before);
      moving[i] = change > threshold ? 255 : 0;
      learned[i] = static_cast<u16>(before * (256 - rate) + now * rate + 128) >> 8;
    }
  }
};

struct HalfSize : Subject {
  static constexpr const char* name = "2x2 box downscale";
  static void describe(ls::Out<u8> out, ls::In<u8, 2> upper, ls::In<u8, 2> lower) {
    const auto columns = ls::cast<i32>(upper) + ls::cast<i32>(lower);
    out = ls::cast<u8>((columns[0] + columns[1] + 2) / 4);
  }
  static void loop(u8* __restrict out, const u16* upper, const u16* lower, size_t n) {
    for (size_t i = 0; i < n; ++i)
      out[i] =
          static_cast<u16>((upper[i] & 255) + (upper[i] >> 8) + (lower[i] & 255) + (lower[i] >> 8) + 2) >> 2;
  }
};

struct Life : Subject {
  static constexpr const char* name = "Game of Life";
  static constexpr Range inputs{0, 2};
  static void describe(ls::Out<u8> next, ls::In<u8> cell) {
    cell.declare_margins({1, 1, 1, 1});
    ls::Value<i32> neighbours = 0;
    for (int k = 0; k < 9; ++k) {
      if (k != 4) neighbours += ls::cast<i32>(cell.at(k % 3 - 1, k / 3 - 1));
    }
    next = ls::cast<u8>(ls::select(neighbours == 3 || (neighbours == 2 && cell == 1), 1, 0));
  }
  static void loop(u8* __restrict next, const u8* cell, Row row) {
    for (std::ptrdiff_t x = 0; x < row.width; ++x) {
      const auto p = [&](int dx, int dy) { return cell[x + dx + dy * row.pitch]; };
      const u8 neighbours =
          p(-1, -1) + p(0, -1) + p(1, -1) + p(-1, 0) + p(1, 0) + p(-1, 1) + p(0, 1) + p(1, 1);
      next[x] = u8{neighbours == 3} | (u8{neighbours == 2} & u8{p(0, 0) == 1});
    }
  }
};

struct SquaredError : Subject {
  static constexpr const char* name = "sum of squared errors";
  static void describe(ls::Result<i64> total, ls::In<u8> a, ls::In<u8> b) {
    const auto error = ls::cast<i32>(a) - ls::cast<i32>(b);
    total = ls::sum(error * error);
  }
  // Within a block the sum fits 32 bits.
  static void loop(i64* total, const u8* a, const u8* b, size_t n) {
    constexpr size_t block = 32'768;
    i64 sum = 0;
    for (size_t start = 0; start < n; start += block) {
      i32 part = 0;
      for (size_t i = start; i < std::min(n, start + block); ++i) {
        const i16 error = a[i] - b[i];
        part += error * error;
      }
      sum += part;
    }
    *total = sum;
  }
};

struct Dequantize : Subject {
  static constexpr const char* name = "4-bit dequantize";
  static constexpr std::tuple baked{0.037f, 8};
  static void describe(float scale, int zero, ls::Out<float, 2> out, ls::In<u8> packed) {
    const auto both = ls::cast<i32>(packed);
    out = ls::cast<float>(ls::combine(both & 15, both >> 4) - zero) * scale;
  }
  static void loop(float scale, int zero, float* __restrict out, const u8* packed, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      out[2 * i] = static_cast<float>((packed[i] & 15) - zero) * scale;
      out[2 * i + 1] = static_cast<float>((packed[i] >> 4) - zero) * scale;
    }
  }
};

struct Morton : Subject {
  static constexpr const char* name = "Morton code";
  static auto spread(auto v) {
    v = (v | v << 8) & 0x00ff00ffU;
    v = (v | v << 4) & 0x0f0f0f0fU;
    v = (v | v << 2) & 0x33333333U;
    return (v | v << 1) & 0x55555555U;
  }
  static void describe(ls::Out<u32> code, ls::In<u16> x, ls::In<u16> y) {
    code = spread(ls::cast<u32>(x)) | spread(ls::cast<u32>(y)) << 1;
  }
  static void loop(u32* __restrict code, const u16* x, const u16* y, size_t n) {
    for (size_t i = 0; i < n; ++i) code[i] = spread(u32{x[i]}) | spread(u32{y[i]}) << 1;
  }
};

struct Hex : Subject {
  static constexpr const char* name = "hex encode";
  static constexpr std::tuple baked{u8{'a'}};
  static void describe(u8 ten, ls::Out<u8, 2> text, ls::In<u8> in) {
    const auto digits = ls::combine(in / 16, in % 16);
    text = ls::select(digits < 10, digits + u8{'0'}, digits - 10 + ten);
  }
  static void loop(u8 ten, u8* __restrict text, const u8* in, size_t n) {
    const u8 to_letter = ten - 10;
    const auto character = [&](u8 digit) -> u8 { return digit + (digit < 10 ? u8{'0'} : to_letter); };
    for (size_t i = 0; i < n; ++i) {
      text[2 * i] = character(in[i] >> 4);
      text[2 * i + 1] = character(in[i] & 15);
    }
  }
};

struct Year : Subject {
  static constexpr const char* name = "day number to year";
  static constexpr std::tuple baked{719'162U};  // From 1 January of the year 1 to that of 1970.
  static constexpr Range inputs{0, 50'000};
  // Taking out the leap days leaves years of 365.
  static auto year_of(auto days) {
    const auto day = days % 146'097U;
    return days / 146'097U * 400U + (day - day / 1460U + day / 36'524U - day / 146'096U) / 365U + 1U;
  }
  static void describe(u32 epoch, ls::Out<u16> year, ls::In<u32> days) {
    year = ls::cast<u16>(year_of(days + epoch));
  }
  static void loop(u32 epoch, u16* __restrict year, const u32* days, size_t n) {
    for (size_t i = 0; i < n; ++i) year[i] = static_cast<u16>(year_of(days[i] + epoch));
  }
};

struct Decibels : Subject {
  static constexpr const char* name = "spectrum in decibels";
  static constexpr std::tuple baked{1e-10f, 0.25f};
  static constexpr double tolerance = 1e-5;
  static void describe(float least, float scale, ls::Out<float> out, ls::In<float, 2> bin) {
    out = 4.3429448f * ls::log(ls::max((bin[0] * bin[0] + bin[1] * bin[1]) * scale, least));
  }
  static void loop(float least, float scale, float* __restrict out, const float* bin, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float power = (bin[2 * i] * bin[2 * i] + bin[2 * i + 1] * bin[2 * i + 1]) * scale;
      out[i] = 4.3429448f * logf(power > least ? power : least);
    }
  }
};

}  // namespace breadth
