// The form in which a request shows its key to the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <loopsmith/export.h>

namespace loopsmith::cache {

using Run = std::span<const std::byte>;

[[nodiscard]] LOOPSMITH_API std::uint64_t hash_of(std::span<const Run> runs) noexcept;

/// A key, in the requester's memory: small values packed into words, and long runs of bytes where they lie.
/// The words must determine the number and lengths of the runs.
struct Key {
  std::span<const std::uint64_t> words = {};
  std::span<const Run> runs = {};
  std::uint64_t tag = 0;  ///< One more word, which the service adds to the requester's. hash() leaves it out.

  /// A polynomial in the words, so that inlined into a request it is one multiplication for each word that
  /// is not a constant, all side by side. Folding brings the high bits, such as signs, into play.
  [[nodiscard, gnu::always_inline]] std::uint64_t hash() const noexcept {
    const auto fold = [](std::uint64_t word) { return word ^ (word >> 32); };
    std::uint64_t sum = runs.empty() ? 0 : hash_of(runs);
    std::uint64_t factor = 1;
#pragma GCC unroll 16
    for (const std::uint64_t word : words) {
      factor *= 0x9E3779B97F4A7C15;
      sum += fold(word) * factor;
    }
    return fold(sum);
  }
};

}  // namespace loopsmith::cache
