// The form in which a request shows its key to the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace loopsmith::cache {

/// A key, in the requester's memory: small values packed into words, and long runs of bytes where they lie.
/// The words must determine the number and lengths of the runs.
struct Key {
  std::span<const std::uint64_t> words = {};
  std::span<const std::span<const std::byte>> runs = {};
};

}  // namespace loopsmith::cache
