// Items by key, within a byte budget.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <loopsmith/detail/key.hpp>
#include <loopsmith/detail/lease.hpp>

#include "cache/index.hpp"
#include "cache/slab.hpp"

namespace loopsmith::cache {

/// What the allocator is taken to add to each allocation.
inline constexpr std::size_t allocation_overhead = 16;

/// Thread-safe. find() and dropping a lease on a cached item take no lock and allocate nothing. All else
/// takes one brief lock, under which no item is made or destroyed.
class Cache {
 public:
  struct Totals {
    std::uint64_t hits = 0;
    std::uint64_t evictions = 0;
    std::size_t entries = 0;
    std::size_t bytes = 0;
    std::size_t budget = 0;
  };

  /// Only the bits of `hash_mask` are kept of each hash. Zero makes all keys collide.
  explicit Cache(std::size_t budget, std::uint64_t hash_mask = ~std::uint64_t{0}) noexcept
      : hash_mask_(hash_mask), budget_(budget) {}
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  /// Leased and pinned items live on.
  ~Cache();

  /// An empty lease if the key is absent.
  [[nodiscard]] Lease find(const Key& key) noexcept;

  /// Adds an item that takes `bytes`, and evicts others down to the budget. The key must be absent, which
  /// the caller ensures with a Claim. If this throws, the cache is unchanged.
  [[nodiscard]] Lease insert(const Key& key, std::unique_ptr<Item> item, std::size_t bytes);

  /// Removes every item that is not pinned. Leased ones are destroyed with their last lease.
  void clear() noexcept;
  void set_budget(std::size_t budget) noexcept;
  [[nodiscard]] Totals totals() const noexcept;

  /// Keeps the item for the rest of the process, and in its cache if it is still there.
  static void pin(const Lease& lease) noexcept;
  /// Charges the item's cache, if it is still in one, for `bytes` more.
  static void grow(const Lease& lease, std::size_t bytes) noexcept;

 private:
  friend void counter_drained(Node& node) noexcept;
  class Closed;

  [[nodiscard]] std::uint64_t hash_of(const Key& key) const noexcept;
  [[nodiscard]] Node& take_free_node();
  [[nodiscard]] Node& advance_hand() noexcept;
  void evict(std::size_t patience, Closed& closed) noexcept;
  void remove(Node& node, Closed& closed) noexcept;
  template <class Visit>
  void for_each_cached(Visit visit) const;

  Index index_;
  std::uint64_t hash_mask_;
  std::atomic<std::uint64_t> banked_hits_ = 0;  ///< Those that no open counter holds.

  std::size_t budget_;
  std::size_t bytes_ = 0;
  std::uint64_t evictions_ = 0;
  Slab* slabs_ = nullptr;
  Node* free_nodes_ = nullptr;
  Node* hand_ = nullptr;  ///< Where the eviction sweep stopped.
};

}  // namespace loopsmith::cache
