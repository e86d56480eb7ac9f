// An array whose lane type is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/values.hpp"

namespace loopsmith::test {

struct Column {
  explicit Column(Lane of, std::size_t count = 0) : lane(of), bytes(count * size_of(of)) {}

  /// `bits_at(0)` and on.
  template <class Bits>
  Column(Lane of, std::size_t count, Bits bits_at) : Column(of, count) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t bits = bits_at(i);
      std::memcpy(&bytes[i * size_of(lane)], &bits, size_of(lane));
    }
  }

  [[nodiscard]] static Column random(Lane lane, std::size_t count, std::uint64_t seed = 1) {
    Random random(seed);
    return {lane, count, [&](std::size_t) { return random_lane(random, lane); }};
  }

  [[nodiscard]] std::size_t size() const { return bytes.size() / size_of(lane); }
  [[nodiscard]] std::uint64_t operator[](std::size_t i) const { return lane_at(lane, bytes, i); }
  [[nodiscard]] const std::byte* data() const { return bytes.data(); }
  [[nodiscard]] std::byte* data() { return bytes.data(); }

  Lane lane;
  std::vector<std::byte> bytes;
};

[[nodiscard]] inline std::string mismatch(const Column& actual, const Column& expected) {
  return difference(actual.lane, actual.bytes, expected.bytes);
}

[[nodiscard]] inline std::vector<Lane> lanes_in(LaneSet set) {
  std::vector<Lane> members;
  for (int i = 0; i < lane_count; ++i) {
    if (lanes::contains(set, static_cast<Lane>(i))) members.push_back(static_cast<Lane>(i));
  }
  return members;
}

/// The operations that descriptions can use and whose results are exact. tests/math bounds the others.
[[nodiscard]] inline std::vector<Op> exact_operations() {
  std::vector<Op> all;
  for (int i = 0; operations[i].kind == OpInfo::Kind::lanewise; ++i) all.push_back(static_cast<Op>(i));
  all.insert(all.end(), {Op::fmod, Op::copysign, Op::sign, Op::isnan, Op::isinf, Op::isfinite,
                         Op::countl_zero, Op::countr_zero});
  return all;
}

/// True for every case, or for one in LOOPSMITH_MATRIX_STRIDE: translating code is slow in an emulator.
[[nodiscard]] inline bool is_sampled() {
  static const std::uint64_t stride = from_environment("LOOPSMITH_MATRIX_STRIDE", 1);
  static Random random(1);
  return random.below(stride) == 0;
}

}  // namespace loopsmith::test
