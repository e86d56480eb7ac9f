// Seeded inputs, and comparison of outputs, for lanes of any type. A lane's bits are the low ones of a word.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include <loopsmith/types.hpp>

namespace loopsmith::test {

/// SplitMix64: the same sequence with every standard library, which the standard distributions are not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E37'79B9'7F4A'7C15;
    z = (z ^ z >> 30U) * 0xBF58'476D'1CE4'E5B9;
    z = (z ^ z >> 27U) * 0x94D0'49BB'1331'11EB;
    return z ^ z >> 31U;
  }

  int below(std::size_t limit) { return static_cast<int>((bits() >> 32U) * limit >> 32U); }
  /// Both ends included.
  int between(int low, int high) { return low + below(high - low + 1); }
  bool percent(int chance) { return below(100) < chance; }
  double real(double low, double high) {
    return low + (high - low) * (static_cast<double>(bits() >> 11U) * 0x1p-53);
  }

  template <class Items>
  auto one_of(const Items& items) {
    return items[below(std::size(items))];
  }
  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

 private:
  std::uint64_t state_;
};

/// Values at which operations on the lane change their behaviour.
[[nodiscard]] const std::vector<std::uint64_t>& edge_values(Lane lane);

/// An edge value, a small number or any bits.
[[nodiscard]] std::uint64_t random_lane(Random& random, Lane lane);
void fill_random(Random& random, Lane lane, std::span<std::byte> bytes);

template <LaneType T>
[[nodiscard]] std::vector<T> random_values(std::uint64_t seed, std::size_t count) {
  Random random(seed);
  std::vector<T> values(count);
  fill_random(random, lane_of<T>, std::as_writable_bytes(std::span(values)));
  return values;
}

/// Equal bits, or both NaN.
[[nodiscard]] bool same_lane(Lane lane, std::uint64_t a, std::uint64_t b);
[[nodiscard]] std::uint64_t lane_at(Lane lane, std::span<const std::byte> bytes, std::size_t index);
[[nodiscard]] std::string text_of(Lane lane, std::uint64_t bits);

/// The first lane in which two arrays of equal size differ, with both values; empty if there is none.
[[nodiscard]] std::string difference(Lane lane, std::span<const std::byte> actual,
                                     std::span<const std::byte> expected);

template <class Actual, class Expected>
[[nodiscard]] std::string difference(const Actual& actual, const Expected& expected) {
  return difference(lane_of<typename Actual::value_type>, std::as_bytes(std::span(actual)),
                    std::as_bytes(std::span(expected)));
}

/// The number in an environment variable, if it is set.
[[nodiscard]] std::uint64_t from_environment(const char* name, std::uint64_t otherwise);

}  // namespace loopsmith::test
