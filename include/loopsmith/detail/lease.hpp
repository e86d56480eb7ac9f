// Shared ownership of a cache entry. This is public only so that copying a handle can be inlined.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace loopsmith::cache {

struct Node;

/// The base of whatever a cache stores.
struct Item {
  Item() = default;
  Item(const Item&) = delete;
  Item& operator=(const Item&) = delete;
  virtual ~Item() = default;

  Node* node = nullptr;  ///< Set by the cache.
};

/// One of an entry's reference counts. Each CPU takes its own, so that hits share no cache line.
/// Bit 0 is set once the entry has left its cache, bits 1 to 31 count leases, and the rest count hits.
using Counter = std::atomic<std::uint64_t>;

inline constexpr std::uint64_t counter_closed = 1;
inline constexpr std::uint64_t counter_lease = 2;
inline constexpr std::uint64_t counter_hit = std::uint64_t{1} << 32;

/// Reports that a closed counter has lost its last lease. The last such report destroys the item.
void counter_drained(Node& node) noexcept;

/// Keeps an item alive, whatever becomes of its cache.
class Lease {
 public:
  constexpr Lease() = default;
  /// Adopts a lease that `counter` already counts.
  Lease(Item* item, Counter* counter) noexcept : item_(item), counter_(counter) {}

  Lease(const Lease& other) noexcept : item_(other.item_), counter_(other.counter_) {
    if (item_) counter_->fetch_add(counter_lease, std::memory_order_relaxed);
  }
  Lease(Lease&& other) noexcept : item_(std::exchange(other.item_, nullptr)), counter_(other.counter_) {}

  Lease& operator=(Lease other) noexcept {
    std::swap(item_, other.item_);
    std::swap(counter_, other.counter_);
    return *this;
  }

  ~Lease() {
    if (!item_) return;
    const std::uint64_t before = counter_->fetch_sub(counter_lease, std::memory_order_acq_rel);
    if (before % counter_hit == counter_lease + counter_closed) counter_drained(*item_->node);
  }

  [[nodiscard]] Item* get() const noexcept { return item_; }
  explicit operator bool() const noexcept { return item_ != nullptr; }

 private:
  Item* item_ = nullptr;
  Counter* counter_ = nullptr;
};

}  // namespace loopsmith::cache
