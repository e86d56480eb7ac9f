// A subject is one job written twice: `describe`, in plain arithmetic with no thought for the compiler, and
// `loop`, in C++ written for the vectorizer. Both take the values in `baked`, then the same arrays.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include <loopsmith/arguments.hpp>

namespace breadth {

namespace ls = loopsmith;

using std::size_t;
using u8 = std::uint8_t;
using i8 = std::int8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;

/// Inputs are uniformly random in this range. An empty one stands for all integers, or floats from -1 to 1.
struct Range {
  double low = 0;
  double high = 0;
};

/// The defaults, which a subject may hide.
struct Subject {
  static constexpr std::tuple<> baked{};
  static constexpr Range inputs{};
  static constexpr double tolerance = 0;
};

/// What the `loop` of a two-dimensional subject takes in place of a count.
struct Row {
  std::ptrdiff_t width;
  std::ptrdiff_t pitch;  ///< In elements.
  int y;
};

/// How far beyond its own element a subject may read, in every direction.
inline constexpr int margin = 16;

/// C++ loops take a pixel as one word, which vectorizes far better than four bytes do.
constexpr i32 channel(u32 pixel, int index) { return static_cast<i32>((pixel >> (8 * index)) & 255); }
constexpr u32 pack(u32 r, u32 g, u32 b, u32 a) { return r | (g << 8) | (b << 16) | (a << 24); }

/// By value, unlike std::clamp, whose references g++ turns into branches.
template <class T>
constexpr T limit(T value, T low, T high) {
  value = value > low ? value : low;
  return value < high ? value : high;
}

}  // namespace breadth
