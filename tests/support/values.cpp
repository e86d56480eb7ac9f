#include "tests/support/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <sstream>

#include "specializer/ir/program.hpp"

namespace loopsmith::test {
namespace {

std::uint64_t infinity_bits(Lane lane) {
  return lane == Lane::f16 ? 0x7C00 : ir::float_bits(lane, std::numeric_limits<double>::infinity());
}

std::vector<std::uint64_t> magnitudes(Lane lane) {
  if (lane == Lane::f16)
    return {0, 1, 0x3FF, 0x400, 0x3800, 0x3C00, 0x3C01, 0x5BF8, 0x7BFF, 0x7C00, 0x7C01, 0x7E00};
  if (is_integer(lane)) {
    std::vector<std::uint64_t> all{0,  1,  2,  3,  5,  7,  8,  9,  10,  15,
                                   16, 17, 31, 32, 33, 63, 64, 65, 100, 0x5555'5555'5555'5555};
    for (const int bit : {7, 8, 14, 15, 16, 24, 31, 32, 53, 63}) {
      for (const int step : {-1, 0, 1}) all.push_back((std::uint64_t{1} << bit) + step);
    }
    // A conversion that rounds twice gets these wrong.
    all.insert(all.end(), {0x8000'0080'0000'0001, 0x4000'0040'0000'0001, 0x8000'0000'0000'0401, 0x8000'0081});
    return all;
  }
  const std::uint64_t infinity = infinity_bits(lane);
  const std::uint64_t least_normal = infinity & -infinity;
  std::vector<std::uint64_t> all{0,
                                 1,
                                 least_normal - 1,
                                 least_normal,
                                 infinity - 1,
                                 infinity,
                                 infinity + 1,
                                 infinity + least_normal / 2};
  for (const double number : {0.1,     1.5,   2.0,   2.5,     3.0,     127.5,   128.0,    254.5,
                              255.0,   255.5, 256.0, 32767.5, 32768.0, 65504.0, 65520.0,  65535.5,
                              65536.0, 3e9,   1e30,  0x1p-14, 0x1p-24, 0x1p-25, 0x1.002p0}) {
    all.push_back(ir::float_bits(lane, number));
  }
  for (const double number : {0.5, 1.0, 0x1p22, 0x1p23, 0x1p31, 0x1p32, 0x1p52, 0x1p63, 0x1p64}) {
    for (const int step : {-1, 0, 1}) all.push_back(ir::float_bits(lane, number) + step);
  }
  return all;
}

bool is_nan(Lane lane, std::uint64_t bits) {
  return lane >= Lane::f16 && (bits & ~ir::top_bit(lane)) > infinity_bits(lane);
}

}  // namespace

const std::vector<std::uint64_t>& edge_values(Lane lane) {
  static const auto tables = [] {
    std::array<std::vector<std::uint64_t>, lane_count> all{{{0, 1}}};
    for (int i = 1; i < lane_count; ++i) {
      const auto each = static_cast<Lane>(i);
      for (const std::uint64_t bits : magnitudes(each)) {
        all[i].push_back(bits & ir::all_ones(each));
        all[i].push_back((is_integer(each) ? -bits : bits ^ ir::top_bit(each)) & ir::all_ones(each));
      }
      std::ranges::sort(all[i]);
      all[i].erase(std::unique(all[i].begin(), all[i].end()), all[i].end());
    }
    return all;
  }();
  return tables[static_cast<std::size_t>(lane)];
}

std::uint64_t random_lane(Random& random, Lane lane) {
  const int kind = random.below(10);
  if (kind < 3) return random.one_of(edge_values(lane));
  if (is_float(lane) && kind < 9) {
    const double number = random.real(-1, 1);
    return ir::float_bits(lane, kind < 5 ? std::round(number * 600) / 2
                                         : std::ldexp(number, random.between(-2, kind < 8 ? 8 : 66)));
  }
  const std::uint64_t bits = random.bits() & ir::all_ones(lane);
  return kind < 6 ? bits >> random.below(ir::width_of(lane)) : bits;
}

void fill_random(Random& random, Lane lane, std::span<std::byte> bytes) {
  const std::size_t size = size_of(lane);
  for (std::size_t at = 0; at + size <= bytes.size(); at += size) {
    const std::uint64_t bits = random_lane(random, lane);
    std::memcpy(&bytes[at], &bits, size);
  }
}

bool same_lane(Lane lane, std::uint64_t a, std::uint64_t b) {
  return a == b || (is_nan(lane, a) && is_nan(lane, b));
}

std::uint64_t lane_at(Lane lane, std::span<const std::byte> bytes, std::size_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * size_of(lane)], size_of(lane));
  return bits;
}

std::string text_of(Lane lane, std::uint64_t bits) {
  std::ostringstream text;
  if (is_float(lane)) {
    text << ir::number_of(lane, bits) << " (0x" << std::hex << bits << ')';
  } else if (is_signed(lane)) {
    text << ir::sign_extended(lane, bits);
  } else {
    text << bits;
  }
  return text.str();
}

std::string difference(Lane lane, std::span<const std::byte> actual, std::span<const std::byte> expected) {
  if (actual.size() != expected.size()) return "the sizes differ";
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size()) == 0) return {};
  for (std::size_t i = 0; i < actual.size() / size_of(lane); ++i) {
    const std::uint64_t got = lane_at(lane, actual, i);
    const std::uint64_t wanted = lane_at(lane, expected, i);
    if (!same_lane(lane, got, wanted)) {
      return "lane " + std::to_string(i) + " is " + text_of(lane, got) + ", not " + text_of(lane, wanted);
    }
  }
  return {};
}

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

}  // namespace loopsmith::test
