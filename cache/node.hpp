// The cache's record of an entry.
//
// Readers take no lock, so nodes are type-stable memory: a node outlives its entry and is recycled for later
// ones in any cache, and a reader may follow a stale pointer to it without harm. A reader takes a lease first
// and only then checks that the node is open, while a cache closes the node first and only then checks for
// leases. As in Dekker's algorithm, at least one of the two sees the other.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include <loopsmith/detail/lease.hpp>

#include "cache/key.hpp"

namespace loopsmith::cache {

class Cache;

/// CPUs beyond this many share their seats.
inline constexpr unsigned seated_cpus = 16;
/// Two, since `handle = request()` takes the new lease before it drops the old.
inline constexpr unsigned seats_per_cpu = 2;
/// A row holds one CPU's seats for several nodes. It fills the pair of cache lines that are fetched together.
inline constexpr unsigned seats_per_row = 128 / sizeof(Seat);

struct Node : Tenancy {
  // Read without the lock, at any time.
  std::atomic<std::uint64_t> hash = 0;
  std::array<std::atomic<Node*>, 2> chain = {};  ///< The next node in the bucket; see Index.
  Seat* seats = nullptr;                         ///< In the first row.
  std::atomic<std::uint64_t> unseated_hits = 0;  ///< Hits that the seats have not counted.

  // Readable by whoever has a lease and has seen the node open.
  Cache* owner = nullptr;
  Item* item = nullptr;  ///< Null while the node is free.
  StoredKey key;

  // Guarded by the cache lock.
  Node* previous = nullptr;
  Node* next = nullptr;
  const void* module = nullptr;  ///< See Cache::insert.
  std::size_t bytes = 0;
  std::uint64_t hits_when_opened = 0;
  std::uint64_t hits_when_examined = 0;
  bool pinned = false;

  /// A lease if the node is open, in `cache`, with this key. Takes no lock even if it fails.
  [[nodiscard]] RawLease try_lease(const Cache* cache, const Key& wanted, unsigned cpu) noexcept;

  struct Usage {
    std::uint64_t hits = 0;  ///< Of all the entries that the node has served.
    bool leased = false;
  };
  [[nodiscard]] Usage usage() const noexcept;

 private:
  [[nodiscard]] bool holds(const Cache* cache, const Key& wanted) const noexcept {
    return open.load() && owner == cache && key.matches(wanted);
  }
  [[nodiscard]] RawLease try_share(const Cache* cache, const Key& wanted) noexcept;
};

inline constexpr std::size_t node_footprint = sizeof(Node) + sizeof(Seat) * seats_per_cpu * seated_cpus;

inline RawLease Node::try_lease(const Cache* cache, const Key& wanted, unsigned cpu) noexcept {
  Seat* seat = seats + std::size_t{cpu % seated_cpus} * seats_per_row;
  std::uint32_t state = seat->load(std::memory_order_relaxed);
  if (state % 2 != 0) state = (++seat)->load(std::memory_order_relaxed);
  if (state % 2 != 0 || !seat->compare_exchange_strong(state, state + 1)) [[unlikely]] {
    return try_share(cache, wanted);
  }
  if (!holds(cache, wanted)) [[unlikely]] {
    seat->store(state, std::memory_order_release);
    return {};
  }
  if (state + 2 == 0) [[unlikely]]
    unseated_hits += std::uint64_t{1} << 31;
  return {item, seat};
}

/// A queue of nodes, linked in a circle. A node is in one at a time.
class NodeQueue {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// Moves the front node to the back, and returns it. The queue must not be empty.
  Node& rotate() noexcept;
  void push(Node& node) noexcept;
  void erase(Node& node) noexcept;

 private:
  Node* front_ = nullptr;
  std::size_t size_ = 0;
};

/// All nodes of the library. Guarded by the cache lock.
class NodePool {
 public:
  /// May throw std::bad_alloc.
  [[nodiscard]] Node& take();
  void give_back(Node& node) noexcept;

  /// Calls `visit` for each node that has an item.
  template <class Visit>
  void for_each_in_use(Visit visit) {
    for (Slab* slab = slabs_; slab; slab = slab->next) {
      for (Node& node : slab->nodes) {
        if (node.item) visit(node);
      }
    }
  }

  /// The memory of the nodes that are free.
  [[nodiscard]] std::size_t spare_bytes() const noexcept { return free_count_ * node_footprint; }

  /// Frees all nodes, unless one is in use. No reader may be left.
  void release_if_idle() noexcept;

 private:
  struct Slab {
    using Row = std::array<Seat, seats_per_row>;

    alignas(sizeof(Row)) std::array<Seat, std::size_t{seats_per_row} * seated_cpus> seats = {};
    std::array<Node, seats_per_row / seats_per_cpu> nodes;
    Slab* next = nullptr;
  };

  Slab* slabs_ = nullptr;
  Node* free_ = nullptr;
  std::size_t free_count_ = 0;
};

}  // namespace loopsmith::cache
