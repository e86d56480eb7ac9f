// The cache's record of an entry, and its reference counts.
//
// A node outlives its entry and is used again for later ones. So a reader may follow a stale pointer to a
// node without harm, and finds out by trying to lease it: that succeeds only while the node is open, and
// once it has succeeded the node's key and item stay put.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include <loopsmith/detail/lease.hpp>

#include "cache/key.hpp"

namespace loopsmith::cache {

class Cache;
struct Slab;

inline constexpr unsigned stripe_count = 16;  ///< Counters per node.
inline constexpr unsigned nodes_per_slab = 16;

struct Usage {
  std::uint64_t hits = 0;
  bool held = false;
};

struct Node {
  // Read without the lock, at any time.
  std::atomic<std::uint64_t> hash = 0;
  std::array<std::atomic<Node*>, 2> chain = {};  ///< The next node in the bucket; see Index.
  Slab* slab = nullptr;
  std::uint8_t column = 0;

  // Guarded by the cache lock.
  bool cached = false;
  bool pinned = false;
  std::uint32_t hits_at_last_sweep = 0;
  std::size_t bytes = 0;
  Node* next = nullptr;  ///< In the free list, or in a list of nodes just closed.

  // Readable by whoever holds a lease.
  StoredKey key;
  Item* item = nullptr;

  /// After close(): the counters that still had leases, plus one for the closer.
  std::atomic<unsigned> undrained = 0;

  [[nodiscard]] Counter& counter(unsigned stripe) const noexcept;

  /// Makes the node leasable, and returns its first lease.
  [[nodiscard]] Lease open(unsigned stripe) const noexcept;
  /// Refuses further leases and returns the node's hits. The caller must then call counter_drained() once.
  [[nodiscard]] std::uint64_t close() noexcept;
  [[nodiscard]] Usage usage() const noexcept;
};

/// Nodes, with their counters transposed: a cache line holds one CPU's counters for several nodes.
struct Slab {
  explicit Slab(Cache& cache);

  /// Processors fetch lines in pairs, hence the alignment.
  alignas(128) std::array<std::array<Counter, nodes_per_slab>, stripe_count> counters;
  std::array<Node, nodes_per_slab> nodes;
  Cache* owner;         ///< Null once the cache is gone, while leases keep the slab.
  unsigned in_use = 0;  ///< Nodes whose item is alive.
  Slab* next = nullptr;
};

inline Counter& Node::counter(unsigned stripe) const noexcept { return slab->counters[stripe][column]; }

}  // namespace loopsmith::cache
