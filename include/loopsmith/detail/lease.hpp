// Shared ownership of a cache entry. This is public only so that copying and dropping a handle are inline.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace loopsmith::cache {

/// The part of a cache's Node that a lease needs. Nodes are recycled, and freed only with the library.
struct Tenancy {
  std::atomic<std::uint32_t> shares = 0;  ///< A reference count of the leases that have no seat.
  std::atomic<bool> open = false;         ///< Whether the item is in a cache, and so may gain leases.
  /// Destroys the item if it has left its cache and has no leases. It is a pointer, so that it leads to the
  /// copy of the library that owns the node, whichever module drops the lease.
  void (*reclaim_if_idle)(Tenancy&) noexcept = nullptr;
};

/// A per-CPU reference count with room for one lease. It goes up by one when taken and again when left, so it
/// is odd while taken and also counts the hits. Hits on different CPUs share no cache line, and leaving is a
/// plain store: a hit costs one locked instruction, where a mutex costs two.
using Seat = std::atomic<std::uint32_t>;

/// The base of whatever a cache stores.
struct Item {
  Item() = default;
  Item(const Item&) = delete;
  Item& operator=(const Item&) = delete;
  virtual ~Item() = default;

  // For the cache's use.
  Tenancy* tenancy = nullptr;
  Item* next_to_destroy = nullptr;
};

/// A lease with no destructor, which a function can return in registers. Null `item` means none.
struct RawLease {
  Item* item = nullptr;
  Seat* seat = nullptr;  ///< Null for a share.
};

/// Keeps an item alive, whatever becomes of its cache.
class Lease {
 public:
  constexpr Lease() = default;
  explicit Lease(RawLease adopted) noexcept : item_(adopted.item), seat_(adopted.seat) {}

  Lease(const Lease& other) noexcept : item_(other.item_) {
    if (item_) item_->tenancy->shares.fetch_add(1, std::memory_order_relaxed);
  }
  Lease(Lease&& other) noexcept : Lease(other.release()) {}

  Lease& operator=(Lease other) noexcept {
    std::swap(item_, other.item_);
    std::swap(seat_, other.seat_);
    return *this;
  }

  ~Lease() {
    if (!item_) return;
    Tenancy& tenancy = *item_->tenancy;
    if (seat_) {
      seat_->store(seat_->load(std::memory_order_relaxed) + 1, std::memory_order_release);
    } else if (tenancy.shares.fetch_sub(1) != 1) {
      return;
    }
    // With no fence after the store, this thread and one that closes the node just now may each miss the
    // other. The cache's sweep of closed nodes then finds the item.
    if (!tenancy.open.load()) [[unlikely]]
      tenancy.reclaim_if_idle(tenancy);
  }

  [[nodiscard]] RawLease release() noexcept { return {std::exchange(item_, nullptr), seat_}; }
  [[nodiscard]] Item* get() const noexcept { return item_; }
  explicit operator bool() const noexcept { return item_ != nullptr; }

 private:
  Item* item_ = nullptr;
  Seat* seat_ = nullptr;
};

}  // namespace loopsmith::cache
