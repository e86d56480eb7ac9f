#include "cache/key.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace loopsmith::cache {
namespace {

constexpr std::size_t word = sizeof(std::uint64_t);

bool same_bytes(Run a, Run b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

}  // namespace

std::uint64_t hash_of(std::span<const Run> runs) noexcept {
  std::uint64_t hash = 0;
  for (const Run run : runs) hash = XXH3_64bits_withSeed(run.data(), run.size(), hash);
  return hash;
}

bool operator==(const Key& a, const Key& b) noexcept {
  return a.tag == b.tag && std::ranges::equal(a.words, b.words) &&
         std::ranges::equal(a.runs, b.runs, same_bytes);
}

std::size_t StoredKey::bytes_for(const Key& key) noexcept {
  std::size_t run_bytes = 0;
  for (const Run run : key.runs) run_bytes += run.size();
  return (header_words + key.words.size() + (run_bytes + word - 1) / word) * word;
}

StoredKey::StoredKey(const Key& key)
    : data_(std::make_unique_for_overwrite<std::uint64_t[]>(bytes_for(key) / word)) {
  data_[0] = key.words.size();
  data_[1] = key.tag;
  auto* next = reinterpret_cast<std::byte*>(std::ranges::copy(key.words, data_.get() + header_words).out);
  for (const Run run : key.runs) next = std::ranges::copy(run, next).out;
}

bool StoredKey::runs_match(std::size_t word_count, std::span<const Run> runs) const noexcept {
  const auto* next = reinterpret_cast<const std::byte*>(data_.get() + header_words + word_count);
  for (const Run run : runs) {
    if (!same_bytes({next, run.size()}, run)) return false;
    next += run.size();
  }
  return true;
}

}  // namespace loopsmith::cache
