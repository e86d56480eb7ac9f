// Comparing and keeping keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <loopsmith/detail/key.hpp>

namespace loopsmith::cache {

[[nodiscard]] bool operator==(const Key& a, const Key& b) noexcept;

/// A copy of a key in one allocation: the number of words, the tag, the words, and then the runs end to end.
class StoredKey {
 public:
  StoredKey() = default;
  explicit StoredKey(const Key& key);

  [[nodiscard]] static std::size_t bytes_for(const Key& key) noexcept;

  [[nodiscard]] bool matches(const Key& key) const noexcept {
    const std::uint64_t* data = data_.get();
    if (data[0] != key.words.size() || data[1] != key.tag) return false;
    // The requester has just stored these words one by one, which would stall memcmp's wider loads.
    for (std::size_t i = 0; i < key.words.size(); ++i) {
      if (data[header_words + i] != key.words[i]) return false;
    }
    return key.runs.empty() || runs_match(key.words.size(), key.runs);
  }

 private:
  static constexpr std::size_t header_words = 2;

  [[nodiscard]] bool runs_match(std::size_t word_count, std::span<const Run> runs) const noexcept;

  std::unique_ptr<std::uint64_t[]> data_;
};

}  // namespace loopsmith::cache
