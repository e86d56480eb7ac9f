// Rearrangements of 128 bits in a form that is quick to compare: masks with a bit for each byte.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "specializer/targets/x86/selector.hpp"

namespace loopsmith::x86 {

/// A small number for each byte of a lane.
using Places = std::array<std::uint8_t, 16>;

template <class Function>
[[nodiscard]] constexpr Places places_of(Function function) {
  Places places{};
  for (int i = 0; i < std::ssize(places); ++i) places[i] = static_cast<std::uint8_t>(function(i));
  return places;
}

inline constexpr Places in_place = places_of([](int i) { return i; });

[[nodiscard]] inline unsigned where_equal(const Places& a, const Places& b) {
  const auto x = std::bit_cast<std::array<std::uint64_t, 2>>(a);
  const auto y = std::bit_cast<std::array<std::uint64_t, 2>>(b);
  return static_cast<unsigned>(zero_bytes(x[0] ^ y[0]) | zero_bytes(x[1] ^ y[1]) << 8U);
}

[[nodiscard]] inline unsigned where_equal(const Places& a, int value) {
  return where_equal(a, places_of([value](int) { return value; }));
}

[[nodiscard]] constexpr bool has_bit(unsigned mask, int i) { return (mask >> i & 1U) != 0; }
[[nodiscard]] constexpr int lowest_of(unsigned mask) { return std::countr_zero(mask) & 15; }

/// The bytes wanted in a register. Those in neither mask may be anything.
struct Pattern {
  Places source{};  ///< By its number in the search.
  Places byte{};
  unsigned bytes = 0;
  unsigned zeros = 0;

  [[nodiscard]] int first() const { return lowest_of(bytes); }
  [[nodiscard]] unsigned moved() const { return bytes & ~where_equal(byte, in_place); }
  /// The bytes that come from the same register as byte `i`.
  [[nodiscard]] unsigned with_source_of(int i) const { return bytes & where_equal(source, source[i]); }

  /// The bytes that are not from one of the first `count` sources to appear.
  [[nodiscard]] unsigned after_sources(int count) const {
    unsigned rest = bytes;
    while (count-- > 0) rest &= ~with_source_of(lowest_of(rest));
    return rest;
  }

  [[nodiscard]] int count_sources() const {
    int count = 0;
    for (unsigned rest = bytes; rest != 0; rest &= ~with_source_of(lowest_of(rest))) ++count;
    return count;
  }

  /// The size of the largest aligned units, up to 8 bytes, that it moves whole.
  [[nodiscard]] int unit() const {
    int differences = 8;
    for (unsigned rest = bytes; rest != 0; rest &= rest - 1) {
      const int i = lowest_of(rest);
      const int before = i > 0 && has_bit(bytes, i - 1) ? i - 1 : i;
      const bool continues = source[before] == source[i] && byte[before] - before == byte[i] - i;
      differences |= (byte[i] ^ i) | (continues ? 0 : i);
    }
    return 1 << std::countr_zero(static_cast<unsigned>(differences));
  }

  /// With zeros in place of the bytes in `cleared`.
  [[nodiscard]] Pattern without(unsigned cleared) const {
    return {source, byte, bytes & ~cleared, zeros | (bytes & cleared)};
  }
};

/// What an instruction does: each byte of its result is a byte of one of two operands, or zero.
struct Routing {
  Places byte = in_place;
  unsigned second = 0;
  unsigned cleared = 0;
};

/// `route(i)` gives the operand, or -1 for zero, and the byte of it.
template <class Route>
[[nodiscard]] constexpr Routing routing_of(Route route) {
  Routing routing;
  for (int i = 0; i < std::ssize(routing.byte); ++i) {
    const auto [operand, byte] = route(i);
    routing.byte[i] = static_cast<std::uint8_t>(byte & 15);
    routing.second |= operand > 0 ? 1U << i : 0U;
    routing.cleared |= operand < 0 ? 1U << i : 0U;
  }
  return routing;
}

/// The instructions whose routing is fixed, in registers or lanes of one size.
struct Routings {
  std::array<std::array<Routing, 2>, 4> unpacks;  // By log2 of the unit, then low and high.
  std::array<std::array<Routing, 2>, 2> packs;    // Likewise, then from the bottom or the top of a lane.

  explicit constexpr Routings(int size) {
    const int half = size / 2;
    for (int rank = 0, unit = 1; unit <= half; ++rank, unit *= 2) {
      for (const int upper : {0, 1}) {
        unpacks[rank][upper] = routing_of(
            [&](int i) { return std::pair(i & unit, upper * half + (i >> 1 & -unit) + (i & (unit - 1))); });
        if (unit > 2) continue;
        packs[rank][upper] = routing_of([&](int i) {
          return std::pair(i & half, 2 * (i & (half - 1) & -unit) + (i & (unit - 1)) + upper * unit);
        });
      }
    }
  }
};

inline constexpr Routings mmx_routings(8);
inline constexpr Routings lane_routings(16);

/// `bits` for each `unit` bytes of a lane.
[[nodiscard]] constexpr unsigned in_each_unit(unsigned bits, int unit) {
  return bits * (0xFFFFU / ((1U << unit) - 1));
}

/// A pattern, with what every candidate asks about it.
struct Wanted : Pattern {
  explicit Wanted(const Pattern& pattern) : Pattern(pattern), sources(count_sources()), misplaced(moved()) {}

  int sources;
  unsigned misplaced;
};

}  // namespace loopsmith::x86
