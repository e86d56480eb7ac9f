#include "cache/key.hpp"

#include <algorithm>
#include <cstring>

namespace loopsmith::cache {
namespace {

using Run = std::span<const std::byte>;

bool same_bytes(Run a, Run b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

}  // namespace

bool operator==(const Key& a, const Key& b) noexcept {
  return std::ranges::equal(a.words, b.words) && std::ranges::equal(a.runs, b.runs, same_bytes);
}

StoredKey::StoredKey(const Key& key) {
  std::size_t run_bytes = 0;
  for (const Run run : key.runs) run_bytes += run.size();
  data_.resize(1 + key.words.size() + (run_bytes + sizeof data_[0] - 1) / sizeof data_[0]);

  data_[0] = key.words.size();
  auto* next = reinterpret_cast<std::byte*>(std::ranges::copy(key.words, data_.data() + 1).out);
  for (const Run run : key.runs) next = std::ranges::copy(run, next).out;
}

bool StoredKey::runs_match(const Key& key) const noexcept {
  Run rest = std::as_bytes(std::span(data_).subspan(1 + key.words.size()));
  for (const Run run : key.runs) {
    if (!same_bytes(rest.first(run.size()), run)) return false;
    rest = rest.subspan(run.size());
  }
  return true;
}

}  // namespace loopsmith::cache
