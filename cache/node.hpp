// The cache's record of an entry.
//
// A node outlives its entry, and serves later ones in any cache. So a reader may follow a stale pointer to
// a node without harm. It takes a lease first and only then looks whether the node is open, while a cache
// closes the node first and only then looks for leases. One of the two always sees the other.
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
  std::atomic<std::uint64_t> unseated_hits = 0;  ///< Those that the seats do not show.

  // Readable by whoever has a lease and has seen the node open.
  Cache* owner = nullptr;
  Item* item = nullptr;  ///< Null while the node is free.
  StoredKey key;

  // Guarded by the cache lock.
  Node* previous = nullptr;
  Node* next = nullptr;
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

/// The free nodes of the process. Guarded by the cache lock.
class NodePool {
 public:
  /// May throw std::bad_alloc.
  [[nodiscard]] Node& take();
  void give_back(Node& node) noexcept;

 private:
  struct Slab;

  Slab* slabs_ = nullptr;
  Node* free_ = nullptr;
};

}  // namespace loopsmith::cache
