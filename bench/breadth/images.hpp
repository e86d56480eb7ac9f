// Subjects from image processing.
#pragma once

#include "subject.hpp"

namespace breadth {

struct ChromaKey : Subject {
  static constexpr const char* name = "chroma key";
  static constexpr std::tuple baked{40, 200, 60, 90};
  static void describe(int red, int green, int blue, int radius, ls::Out<u8, 4> out, ls::In<u8, 4> front,
                       ls::In<u8, 4> back) {
    const auto r = ls::cast<i32>(front[0]) - red;
    const auto g = ls::cast<i32>(front[1]) - green;
    const auto b = ls::cast<i32>(front[2]) - blue;
    out = ls::select(r * r + g * g + b * b < radius * radius, back, front);
  }
  static void loop(int red, int green, int blue, int radius, u32* __restrict out, const u32* front,
                   const u32* back, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const u32 kept = front[i];
      const u32 replaced = back[i];
      const i32 r = channel(kept, 0) - red;
      const i32 g = channel(kept, 1) - green;
      const i32 b = channel(kept, 2) - blue;
      out[i] = r * r + g * g + b * b < radius * radius ? replaced : kept;
    }
  }
};

struct Levels : Subject {
  static constexpr const char* name = "levels and gamma";
  static constexpr std::tuple baked{16.0f, 235.0f, 1.8f};
  static constexpr double tolerance = 1;
  static void describe(float black, float white, float gamma, ls::Out<u8> out, ls::In<u8> in) {
    const auto level = ls::clamp((ls::cast<float>(in) - black) / (white - black), 0.0f, 1.0f);
    out = ls::cast<u8>(ls::pow(level, 1 / gamma) * 255.0f + 0.5f);
  }
  // The table is built once, outside the timing.
  static void loop(float black, float white, float gamma, u8* __restrict out, const u8* in, size_t n) {
    static const auto table = [&] {
      std::array<u8, 256> entries{};
      for (int i = 0; i < 256; ++i) {
        const float level = limit((static_cast<float>(i) - black) / (white - black), 0.0f, 1.0f);
        entries[i] = static_cast<u8>(std::rint(std::pow(level, 1 / gamma) * 255));
      }
      return entries;
    }();
    for (size_t i = 0; i < n; ++i) out[i] = table[in[i]];
  }
};

struct Convolve : Subject {
  static constexpr const char* name = "3x3 convolution";
  static constexpr std::tuple baked{std::array{-1, -2, -1, -2, 28, -2, -1, -2, -1}, 4};
  static void describe(std::array<int, 9> taps, int shift, ls::Out<u8> out, ls::In<u8> in) {
    in.declare_margins({1, 1, 1, 1});
    ls::Value<i32> sum = 1 << (shift - 1);
    for (int k = 0; k < 9; ++k) sum += ls::cast<i32>(in.at(k % 3 - 1, k / 3 - 1)) * taps[k];
    out = ls::cast<u8>(ls::clamp(sum >> shift, 0, 255));
  }
  // With taps unknown, the sum needs 32 bits.
  static void loop(std::array<int, 9> taps, int shift, u8* __restrict out, const u8* in, Row row) {
    for (std::ptrdiff_t x = 0; x < row.width; ++x) {
      i32 sum = 1 << (shift - 1);
      for (int k = 0; k < 9; ++k)
        sum += in[x + k % 3 - 1 + (k / 3 - 1) * row.pitch] * static_cast<i16>(taps[k]);
      out[x] = static_cast<u8>(limit(sum >> shift, 0, 255));
    }
  }
};

struct Sobel : Subject {
  static constexpr const char* name = "Sobel";
  static void describe(ls::Out<u8> out, ls::In<u8> in) {
    in.declare_margins({1, 1, 1, 1});
    const auto p = [&](int dx, int dy) { return ls::cast<i32>(in.at(dx, dy)); };
    const auto across = p(1, -1) + 2 * p(1, 0) + p(1, 1) - p(-1, -1) - 2 * p(-1, 0) - p(-1, 1);
    const auto down = p(-1, 1) + 2 * p(0, 1) + p(1, 1) - p(-1, -1) - 2 * p(0, -1) - p(1, -1);
    out = ls::cast<u8>(ls::min(ls::abs(across) + ls::abs(down), 255));
  }
  static void loop(u8* __restrict out, const u8* in, Row row) {
    const auto magnitude = [](i16 v) { return std::max(v, static_cast<i16>(-v)); };
    for (std::ptrdiff_t x = 0; x < row.width; ++x) {
      const auto p = [&](int dx, int dy) { return in[x + dx + dy * row.pitch]; };
      const i16 across = p(1, -1) + 2 * p(1, 0) + p(1, 1) - p(-1, -1) - 2 * p(-1, 0) - p(-1, 1);
      const i16 down = p(-1, 1) + 2 * p(0, 1) + p(1, 1) - p(-1, -1) - 2 * p(0, -1) - p(1, -1);
      out[x] = static_cast<u8>(std::min<i16>(magnitude(across) + magnitude(down), 255));
    }
  }
};

struct Median : Subject {
  static constexpr const char* name = "3x3 median";
  // The median of nine is that of the largest minimum, the middle median and the smallest maximum of columns.
  static auto median(auto at, auto min, auto max) {
    const auto middle = [&](auto a, auto b, auto c) { return max(min(a, b), min(max(a, b), c)); };
    const auto low = [&](int dx) { return min(min(at(dx, -1), at(dx, 0)), at(dx, 1)); };
    const auto mid = [&](int dx) { return middle(at(dx, -1), at(dx, 0), at(dx, 1)); };
    const auto high = [&](int dx) { return max(max(at(dx, -1), at(dx, 0)), at(dx, 1)); };
    return middle(max(max(low(-1), low(0)), low(1)), middle(mid(-1), mid(0), mid(1)),
                  min(min(high(-1), high(0)), high(1)));
  }
  static void describe(ls::Out<u8> out, ls::In<u8> in) {
    in.declare_margins({1, 1, 1, 1});
    out = median([&](int dx, int dy) { return in.at(dx, dy); }, [](auto a, auto b) { return ls::min(a, b); },
                 [](auto a, auto b) { return ls::max(a, b); });
  }
  static void loop(u8* __restrict out, const u8* in, Row row) {
    for (std::ptrdiff_t x = 0; x < row.width; ++x)
      out[x] = median([&](int dx, int dy) { return in[x + dx + dy * row.pitch]; },
                      [](u8 a, u8 b) { return a < b ? a : b; }, [](u8 a, u8 b) { return a > b ? a : b; });
  }
};

struct Unpremultiply : Subject {
  static constexpr const char* name = "unpremultiply";
  static void describe(ls::Out<u8, 4> out, ls::In<u8, 4> in) {
    const auto alpha = ls::cast<i32>(in[3]);
    const auto straight = [&](int c) {
      const auto scaled = (ls::cast<i32>(in[c]) * 255 + alpha / 2) / alpha;
      return ls::cast<u8>(ls::select(alpha == 0, 0, ls::min(scaled, 255)));
    };
    out = ls::combine(straight(0), straight(1), straight(2), in[3]);
  }
  // Division of floats is exact for these operands, and unlike that of integers it vectorizes.
  static void loop(u32* __restrict out, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const i32 alpha = channel(in[i], 3);
      const auto straight = [&](int c) {
        const i32 scaled = channel(in[i], c) * 255 + alpha / 2;
        return std::min(static_cast<i32>(static_cast<float>(scaled) / static_cast<float>(std::max(alpha, 1))),
                        255);
      };
      const u32 pixel = pack(straight(0), straight(1), straight(2), alpha);
      out[i] = alpha == 0 ? 0 : pixel;
    }
  }
};

struct Demosaic : Subject {
  static constexpr const char* name = "Bayer demosaic";
  static constexpr std::tuple baked{1, 0};  // Where red lies in each 2x2 cell.
  static void describe(int red_x, int red_y, ls::Out<u8, 4> out, ls::In<u8> in) {
    in.declare_margins({1, 1, 1, 1});
    const auto p = [&](int dx, int dy) { return ls::cast<i32>(in.at(dx, dy)); };
    const auto beside = (p(-1, 0) + p(1, 0) + 1) / 2;
    const auto upright = (p(0, -1) + p(0, 1) + 1) / 2;
    const auto cross = (p(-1, 0) + p(1, 0) + p(0, -1) + p(0, 1) + 2) / 4;
    const auto corners = (p(-1, -1) + p(1, -1) + p(-1, 1) + p(1, 1) + 2) / 4;
    const auto red_column = (ls::x() & 1) == red_x;
    const auto red_row = (ls::y() & 1) == red_y;
    const auto by_site = [&](auto on_red, auto by_red, auto by_blue, auto on_blue) {
      return ls::cast<u8>(ls::select(red_row, ls::select(red_column, on_red, by_red),
                                     ls::select(red_column, by_blue, on_blue)));
    };
    out = ls::combine(by_site(p(0, 0), beside, upright, corners), by_site(cross, p(0, 0), p(0, 0), cross),
                      by_site(corners, upright, beside, p(0, 0)), 255);
  }
  static void loop(int red_x, int red_y, u32* __restrict out, const u8* in, Row row) {
    const auto run = [&](bool red_row) {
      const u8 coloured_x = red_row ? red_x : 1 - red_x;
      u8 low_x = 0;
      for (std::ptrdiff_t x = 0; x < row.width; ++x, ++low_x) {
        const auto p = [&](int dx, int dy) { return in[x + dx + dy * row.pitch]; };
        const u8 own = p(0, 0);
        const u8 beside = (p(-1, 0) + p(1, 0) + 1) >> 1;
        const u8 upright = (p(0, -1) + p(0, 1) + 1) >> 1;
        const u8 cross = (p(-1, 0) + p(1, 0) + p(0, -1) + p(0, 1) + 2) >> 2;
        const u8 corners = (p(-1, -1) + p(1, -1) + p(-1, 1) + p(1, 1) + 2) >> 2;
        const bool coloured = (low_x & 1) == coloured_x;
        const u8 of_row = coloured ? own : beside;
        const u8 green = coloured ? cross : own;
        const u8 other = coloured ? corners : upright;
        out[x] = red_row ? pack(of_row, green, other, 255) : pack(other, green, of_row, 255);
      }
    };
    (row.y & 1) == red_y ? run(true) : run(false);
  }
};

struct ColourCube : Subject {
  static constexpr const char* name = "3D colour lookup";
  static constexpr int side = 17;
  using Cube = std::array<u32, side * side * side>;
  static constexpr std::tuple baked{[] {
    Cube cube{};
    for (u32 i = 0; i < cube.size(); ++i) cube[i] = i * 2654435761U;
    return cube;
  }()};
  // Trilinear interpolation between the cell's corners, which `corner` gives by their offset.
  static auto interpolate(auto corner, auto r, auto g, auto b) {
    const auto mix = [](auto from, auto to, auto t) { return from + (to - from) * t; };
    const auto edge = [&](int at) { return mix(corner(at), corner(at + 1), r); };
    const auto face = [&](int at) { return mix(edge(at), edge(at + side), g); };
    return mix(face(0), face(side * side), b) + 0.5f;
  }
  static void describe(const Cube& cube, ls::Out<u8, 4> out, ls::In<u8, 4> in) {
    const auto position = ls::cast<i32>(in);
    const auto cell = position[0] / 16 + position[1] / 16 * side + position[2] / 16 * side * side;
    const auto t = ls::cast<float>(position % 16) / 16.0f;
    const auto corner = [&](int at) {
      return ls::cast<float>(ls::bit_cast<u8>(ls::lookup(cube, cell + at)));
    };
    const auto colour = ls::cast<u8>(interpolate(corner, t[0], t[1], t[2]));
    out = ls::combine(colour[0], colour[1], colour[2], in[3]);
  }
  static void loop(const Cube& cube, u32* __restrict out, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const u32 pixel = in[i];
      const i32 cell =
          channel(pixel, 0) / 16 + channel(pixel, 1) / 16 * side + channel(pixel, 2) / 16 * side * side;
      const auto t = [&](int c) { return static_cast<float>(channel(pixel, c) % 16) / 16; };
      const auto colour = [&](int c) {
        const auto corner = [&](int at) { return static_cast<float>(channel(cube[cell + at], c)); };
        return static_cast<i32>(interpolate(corner, t(0), t(1), t(2)));
      };
      out[i] = pack(colour(0), colour(1), colour(2), channel(pixel, 3));
    }
  }
};

struct Grey : Subject {
  static constexpr const char* name = "RGB to grey";
  static constexpr std::tuple baked{77, 150, 29};
  static void describe(int red, int green, int blue, ls::Out<u8> out, ls::In<u8, 3> in) {
    const auto rgb = ls::cast<i32>(in);
    out = ls::cast<u8>((rgb[0] * red + rgb[1] * green + rgb[2] * blue + 128) >> 8);
  }
  static void loop(u16 red, u16 green, u16 blue, u8* __restrict out, const u8* in, size_t n) {
    for (size_t i = 0; i < n; ++i)
      out[i] = static_cast<u16>(in[3 * i] * red + in[3 * i + 1] * green + in[3 * i + 2] * blue + 128) >> 8;
  }
};

struct Sepia : Subject {
  static constexpr const char* name = "sepia matrix";
  using Matrix = std::array<float, 9>;
  static constexpr std::tuple baked{Matrix{.393f, .769f, .189f, .349f, .686f, .168f, .272f, .534f, .131f}};
  static void describe(Matrix m, ls::Out<u8, 4> out, ls::In<u8, 4> in) {
    const auto p = ls::cast<float>(in);
    const auto row = [&](int k) {
      return ls::cast<u8>(ls::clamp(p[0] * m[k] + p[1] * m[k + 1] + p[2] * m[k + 2] + 0.5f, 0.0f, 255.0f));
    };
    out = ls::combine(row(0), row(3), row(6), in[3]);
  }
  static void loop(Matrix m, u32* __restrict out, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto p = [&](int c) { return static_cast<float>(channel(in[i], c)); };
      const auto row = [&](int k) {
        return static_cast<i32>(limit(p(0) * m[k] + p(1) * m[k + 1] + p(2) * m[k + 2] + 0.5f, 0.0f, 255.0f));
      };
      out[i] = pack(row(0), row(3), row(6), channel(in[i], 3));
    }
  }
};

struct Normalize : Subject {
  static constexpr const char* name = "RGB to planar tensor";
  using Triple = std::array<float, 3>;
  static constexpr std::tuple baked{Triple{.485f, .456f, .406f}, Triple{.229f, .224f, .225f}};
  static void describe(Triple mean, Triple deviation, ls::Out<float> r, ls::Out<float> g, ls::Out<float> b,
                       ls::In<u8, 3> in) {
    const auto plane = [&](int c) { return (ls::cast<float>(in[c]) / 255.0f - mean[c]) / deviation[c]; };
    r = plane(0);
    g = plane(1);
    b = plane(2);
  }
  static void loop(Triple mean, Triple deviation, float* __restrict r, float* __restrict g,
                   float* __restrict b, const u8* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto plane = [&](int c) {
        return (static_cast<float>(in[3 * i + c]) / 255 - mean[c]) / deviation[c];
      };
      r[i] = plane(0);
      g[i] = plane(1);
      b[i] = plane(2);
    }
  }
};

struct Crossfade : Subject {
  static constexpr const char* name = "crossfade by percent";
  static constexpr std::tuple baked{35};
  static void describe(int percent, ls::Out<u8> out, ls::In<u8> from, ls::In<u8> to) {
    out = ls::cast<u8>((ls::cast<i32>(from) * (100 - percent) + ls::cast<i32>(to) * percent + 50) / 100);
  }
  static void loop(u8 percent, u8* __restrict out, const u8* from, const u8* to, size_t n) {
    for (size_t i = 0; i < n; ++i)
      out[i] = static_cast<u16>(from[i] * (100 - percent) + to[i] * percent + 50) / 100;
  }
};

}  // namespace breadth
