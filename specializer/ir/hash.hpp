#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace loopsmith::ir {

/// A hash for the tables that deduplicate nodes and instructions. The multiplies run in parallel.
[[nodiscard]] constexpr std::size_t mix(const std::array<std::uint64_t, 4>& words) {
  constexpr std::array<std::uint64_t, 4> odd{0x9E37'79B9'7F4A'7C15, 0xC2B2'AE3D'27D4'EB4F,
                                             0xD6E8'FEB8'6659'FD93, 0xA076'1D64'78BD'642F};
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < words.size(); ++i) sum += (words[i] ^ words[i] >> 29U) * odd[i];
  return static_cast<std::size_t>((sum ^ sum >> 32U) * odd[0] >> 32U);
}

/// For the short arrays in their keys, where == would call memcmp.
template <class T, std::size_t N>
[[nodiscard]] constexpr bool are_equal(const std::array<T, N>& a, const std::array<T, N>& b) {
  T difference = 0;
  for (std::size_t i = 0; i < N; ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

}  // namespace loopsmith::ir
