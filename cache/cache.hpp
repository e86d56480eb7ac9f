// Items by key, within a byte budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <loopsmith/detail/key.hpp>
#include <loopsmith/detail/lease.hpp>

#include "cache/current_cpu.hpp"
#include "cache/index.hpp"
#include "cache/node.hpp"

namespace loopsmith::cache {

/// What the allocator is taken to add to each allocation.
inline constexpr std::size_t allocation_overhead = 16;

/// Thread-safe. find() and dropping a lease on a cached item take no lock and allocate nothing. All else
/// takes one brief lock, under which no item is made or destroyed. Equal keys must come with equal hashes.
class Cache {
 public:
  struct Totals {
    std::uint64_t hits = 0;
    std::uint64_t evictions = 0;
    std::size_t entries = 0;
    std::size_t bytes = 0;
    std::size_t budget = 0;
  };

  explicit Cache(std::size_t budget) noexcept : budget_(budget) {}
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  /// Leased and pinned items live on.
  ~Cache();

  /// The caller makes a Lease of the result, which is empty if the key is absent.
  [[nodiscard]] RawLease find(const Key& key, std::uint64_t hash) const noexcept {
    const unsigned cpu = current_cpu();
    return index_.find(hash, [&](Node& node) { return node.try_lease(this, key, cpu); });
  }

  /// Adds an item that takes `bytes`, and evicts others down to the budget. The key must be absent, which
  /// the caller ensures with a Claim. If this throws, the cache is unchanged. `module` is a tag for forget().
  [[nodiscard]] Lease insert(const Key& key, std::uint64_t hash, std::unique_ptr<Item> item,
                             std::size_t bytes, const void* module = nullptr);

  /// Removes every item that is not pinned. Leased ones are destroyed with their last lease.
  void clear() noexcept;
  void set_budget(std::size_t budget) noexcept;
  [[nodiscard]] Totals totals() noexcept;

  /// Keeps the item until forget(), and in its cache if it is still there.
  static void pin(const Lease& lease) noexcept;
  /// Charges the item's cache, if it is still in one, for `bytes` more.
  static void grow(const Lease& lease, std::size_t bytes) noexcept;

  /// Unpins the module's items and removes them from every cache. When this returns, all of them that have no
  /// lease are destroyed, even those that another thread was evicting.
  static void forget(const void* module) noexcept;
  /// Likewise for every item, and then frees the nodes. No other thread may be using any cache.
  static void release_everything() noexcept;

  /// The memory of all caches, with spare nodes and with items that only leases keep.
  [[nodiscard]] static std::size_t total_bytes() noexcept;

 private:
  class Transaction;

  static void reclaim_if_idle(Tenancy& tenancy) noexcept;
  static void discard(Node& node, Transaction& transaction) noexcept;
  void evict(std::size_t patience, Transaction& transaction) noexcept;
  void remove(Node& node, Transaction& transaction) noexcept;

  Index index_;
  NodeQueue queue_;  ///< The next candidate for eviction first.
  std::size_t budget_;
  std::size_t bytes_ = 0;
  std::uint64_t evictions_ = 0;
  std::uint64_t hits_of_removed_ = 0;
};

}  // namespace loopsmith::cache
