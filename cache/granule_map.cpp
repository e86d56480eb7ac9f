#include "cache/granule_map.hpp"

#include <algorithm>
#include <bit>

namespace loopsmith::cache {
namespace {

constexpr std::size_t word_bits = 64;
constexpr std::uint64_t all_bits = ~std::uint64_t{0};

}  // namespace

GranuleMap::GranuleMap(std::size_t size) : taken_(size / word_bits + 1), size_(size), longest_(size) {}

std::optional<GranuleMap::Run> GranuleMap::take(std::size_t count) noexcept {
  if (count > longest_) return std::nullopt;
  std::size_t longest = 0;
  for (Run run = next_free_run(0); run.count > 0; run = next_free_run(run.end())) {
    if (run.count >= count) {
      take(Run{run.first, count});
      return Run{run.first, count};
    }
    longest = std::max(longest, run.count);
  }
  longest_ = longest;
  return std::nullopt;
}

void GranuleMap::take(Run run) noexcept {
  flip(run);
  frontier_ = std::max(frontier_, run.end());
}

void GranuleMap::free(Run run) noexcept {
  flip(run);
  const std::size_t first = start_of_free_run(run.first);
  if (run.end() == frontier_) frontier_ = first;
  longest_ = std::max(longest_, next(true, run.end()) - first);
}

GranuleMap::Run GranuleMap::next_free_run(std::size_t start) const noexcept {
  const std::size_t first = next(false, start);
  return {first, next(true, first) - first};
}

GranuleMap::Run GranuleMap::next_taken_run(std::size_t start) const noexcept {
  const std::size_t first = next(true, start);
  return {first, next(false, first) - first};
}

// The first granule from `start` on that is in the given state, or else the size.
std::size_t GranuleMap::next(bool taken, std::size_t start) const noexcept {
  if (start >= frontier_) return taken ? size_ : start;
  std::uint64_t mask = all_bits << (start % word_bits);
  for (std::size_t word = start / word_bits; word < taken_.size(); ++word, mask = all_bits) {
    const std::uint64_t found = (taken ? taken_[word] : ~taken_[word]) & mask;
    if (found != 0) return std::min(size_, word * word_bits + std::countr_zero(found));
  }
  return size_;
}

// The granule after the last taken one below `end`.
std::size_t GranuleMap::start_of_free_run(std::size_t end) const noexcept {
  std::uint64_t mask = ~(all_bits << (end % word_bits));
  for (std::size_t word = end / word_bits + 1; word-- > 0; mask = all_bits) {
    const std::uint64_t found = taken_[word] & mask;
    if (found != 0) return word * word_bits + std::bit_width(found);
  }
  return 0;
}

void GranuleMap::flip(Run run) noexcept {
  for (std::size_t at = run.first; at < run.end();) {
    const std::size_t count = std::min(run.end() - at, word_bits - at % word_bits);
    taken_[at / word_bits] ^= (all_bits >> (word_bits - count)) << (at % word_bits);
    at += count;
  }
}

}  // namespace loopsmith::cache
