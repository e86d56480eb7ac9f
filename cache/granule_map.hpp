// Which parts of a block are taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace loopsmith::cache {

/// A first-fit allocator over the numbers from 0 to `size`. Freeing allocates nothing, so it cannot fail.
class GranuleMap {
 public:
  struct Run {
    std::size_t first = 0;
    std::size_t count = 0;

    [[nodiscard]] std::size_t end() const { return first + count; }
  };

  explicit GranuleMap(std::size_t size);

  /// Takes the lowest run of `count` free granules.
  [[nodiscard]] std::optional<Run> take(std::size_t count) noexcept;
  /// Takes these granules, which must be free.
  void take(Run run) noexcept;
  void free(Run run) noexcept;

  /// The first whole run of free or of taken granules from `start` on; empty if there is none.
  [[nodiscard]] Run next_free_run(std::size_t start) const noexcept;
  [[nodiscard]] Run next_taken_run(std::size_t start) const noexcept;

 private:
  [[nodiscard]] std::size_t next(bool taken, std::size_t start) const noexcept;
  [[nodiscard]] std::size_t start_of_free_run(std::size_t end) const noexcept;
  void flip(Run run) noexcept;

  std::vector<std::uint64_t> taken_;
  std::size_t size_;
  std::size_t frontier_ = 0;  ///< Just past the last taken granule, so that no search crosses the empty rest.
  std::size_t longest_;       ///< No free run is longer. It lets a full map refuse without a search.
};

}  // namespace loopsmith::cache
