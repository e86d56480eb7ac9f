// Comparing and keeping keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <loopsmith/detail/key.hpp>

namespace loopsmith::cache {

[[nodiscard]] bool operator==(const Key& a, const Key& b) noexcept;

/// A copy of a key in one allocation: the number of words, the words, and then the runs end to end.
class StoredKey {
 public:
  StoredKey() = default;
  explicit StoredKey(const Key& key);

  [[nodiscard]] bool matches(const Key& key) const noexcept {
    if (data_[0] != key.words.size()) return false;
    // The requester has just stored these words one by one, which would stall memcmp's wider loads.
    for (std::size_t i = 0; i < key.words.size(); ++i) {
      if (data_[1 + i] != key.words[i]) return false;
    }
    return key.runs.empty() || runs_match(key);
  }

  [[nodiscard]] std::size_t bytes() const noexcept { return data_.size() * sizeof data_[0]; }

 private:
  [[nodiscard]] bool runs_match(const Key& key) const noexcept;

  std::vector<std::uint64_t> data_;
};

}  // namespace loopsmith::cache
