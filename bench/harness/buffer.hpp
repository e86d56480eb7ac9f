// Memory for a benchmark to work on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace bench {

/// Zeroed bytes that begin `offset` bytes after a cache line. Successive buffers begin at different places
/// in a page, so that no contender suffers from loads that seem to alias its stores.
class Buffer {
 public:
  explicit Buffer(std::size_t size, std::size_t offset = 0) : storage_(size + offset + page) {
    static std::size_t count = 0;
    const std::size_t place = count++ % 8 * 512;
    const std::size_t skip = (place - reinterpret_cast<std::uintptr_t>(storage_.data())) % page;
    bytes_ = std::span(storage_).subspan(skip + offset, size);
  }
  Buffer(Buffer&&) = default;

  template <class T = std::byte>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  /// Sets each T to `make(random)`. A long buffer repeats itself, though too seldom for a branch predictor.
  template <class T, class Make>
  void fill(Make make) {
    static std::mt19937_64 random;
    constexpr std::size_t period = 262'144;
    const std::span<T> values = as<T>();
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = i < period ? static_cast<T>(make(random)) : values[i - period];
  }

 private:
  static constexpr std::size_t page = 4096;

  std::vector<std::byte> storage_;
  std::span<std::byte> bytes_;
};

}  // namespace bench
