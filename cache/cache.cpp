#include "cache/cache.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include "cache/os.hpp"
#include "cache/process_lock.hpp"

namespace loopsmith::cache {
namespace {

// One lock serves every cache: fork must be able to take them all, and a lease may outlive its cache.
constinit ProcessLock lock;

// Slabs that leases or pins keep beyond the end of their cache.
constinit Slab* orphans = nullptr;

// How many held entries in a row an insertion passes over before it leaves the cache above its budget.
// Without a limit, filling a cache with held entries would take quadratic time.
constexpr std::size_t insertion_patience = 64;

constexpr std::size_t bytes_per_node =
    sizeof(Slab) / nodes_per_slab + Index::bytes_per_node + allocation_overhead;

unsigned current_stripe() { return os::current_cpu() % stripe_count; }

[[gnu::noinline]] std::uint64_t hash_runs(const Key& key, std::uint64_t hash) {
  for (const auto run : key.runs) hash = XXH3_64bits_withSeed(run.data(), run.size(), hash);
  return hash;
}

void free_orphan(Slab* slab) {
  Slab** link = &orphans;
  while (*link != slab) link = &(*link)->next;
  *link = slab->next;
  delete slab;
}

}  // namespace

// Nodes closed under the lock. Declared ahead of the lock guard, it lets go of them after the lock is free.
class Cache::Closed {
 public:
  Closed() = default;
  Closed(const Closed&) = delete;
  Closed& operator=(const Closed&) = delete;
  ~Closed() {
    while (first_) counter_drained(*std::exchange(first_, first_->next));
  }

  void add(Node& node) { node.next = std::exchange(first_, &node); }

 private:
  Node* first_ = nullptr;
};

void counter_drained(Node& node) noexcept {
  if (node.undrained.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  delete std::exchange(node.item, nullptr);
  node.key = {};

  const std::lock_guard guard(lock);
  Slab* slab = node.slab;
  --slab->in_use;
  if (slab->owner) {
    node.next = std::exchange(slab->owner->free_nodes_, &node);
  } else if (slab->in_use == 0) {
    free_orphan(slab);
  }
}

template <class Visit>
void Cache::for_each_cached(Visit visit) const {
  for (Slab* slab = slabs_; slab; slab = slab->next) {
    for (Node& node : slab->nodes) {
      if (node.cached) visit(node);
    }
  }
}

Cache::~Cache() {
  clear();
  const std::lock_guard guard(lock);
  for_each_cached([](Node& pinned) { pinned.cached = false; });
  while (Slab* slab = slabs_) {
    slabs_ = slab->next;
    slab->owner = nullptr;
    slab->next = std::exchange(orphans, slab);
    if (slab->in_use == 0) free_orphan(slab);
  }
}

inline std::uint64_t Cache::hash_of(const Key& key) const noexcept {
  const std::uint64_t hash = XXH3_64bits(key.words.data(), key.words.size_bytes());
  return (key.runs.empty() ? hash : hash_runs(key, hash)) & hash_mask_;
}

Lease Cache::find(const Key& key) noexcept {
  const unsigned stripe = current_stripe();
  return index_.find(hash_of(key), [&](const Node& node) -> Lease {
    // One atomic operation takes the lease, counts the hit and, by that, marks the entry as used.
    Counter& counter = node.counter(stripe);
    std::uint64_t count = counter.load(std::memory_order_relaxed);
    do {
      if ((count & counter_closed) != 0) return {};
    } while (!counter.compare_exchange_weak(count, count + counter_lease + counter_hit,
                                            std::memory_order_acquire, std::memory_order_relaxed));
    const bool hits_wrapped = count + counter_hit < count;
    if (hits_wrapped) banked_hits_ += std::numeric_limits<std::uint64_t>::max() / counter_hit + 1;

    Lease lease(node.item, &counter);
    if (node.key.matches(key)) [[likely]]
      return lease;
    --banked_hits_;
    return {};
  });
}

Lease Cache::insert(const Key& key, std::unique_ptr<Item> item, std::size_t bytes) {
  StoredKey stored(key);
  const std::uint64_t hash = hash_of(key);

  Closed closed;
  const std::lock_guard guard(lock);
  index_.reserve_one();
  Node& node = take_free_node();
  node.hash = hash;
  node.cached = true;
  node.hits_at_last_sweep = 0;
  node.bytes = bytes + stored.bytes() + bytes_per_node;
  node.key = std::move(stored);
  node.item = item.release();
  node.item->node = &node;
  Lease lease = node.open(current_stripe());
  index_.insert(node);
  bytes_ += node.bytes;
  evict(insertion_patience, closed);
  return lease;
}

void Cache::clear() noexcept {
  Closed closed;
  const std::lock_guard guard(lock);
  for_each_cached([&](Node& node) {
    if (!node.pinned) remove(node, closed);
  });
}

void Cache::set_budget(std::size_t budget) noexcept {
  Closed closed;
  const std::lock_guard guard(lock);
  budget_ = budget;
  evict(index_.size(), closed);
}

Cache::Totals Cache::totals() const noexcept {
  const std::lock_guard guard(lock);
  std::uint64_t hits = 0;
  for_each_cached([&hits](const Node& node) { hits += node.usage().hits; });
  return {hits + banked_hits_, evictions_, index_.size(), bytes_, budget_};
}

void Cache::pin(const Lease& lease) noexcept {
  Node& node = *lease.get()->node;
  const std::lock_guard guard(lock);
  if (std::exchange(node.pinned, true)) return;
  // A pinned node is never closed. If it is closed already, it now waits for a report that never comes.
  if (!node.cached) ++node.undrained;
}

void Cache::grow(const Lease& lease, std::size_t bytes) noexcept {
  Node& node = *lease.get()->node;
  Closed closed;
  const std::lock_guard guard(lock);
  if (!node.cached) return;
  Cache& cache = *node.slab->owner;
  node.bytes += bytes;
  cache.bytes_ += bytes;
  cache.evict(insertion_patience, closed);
}

Node& Cache::take_free_node() {
  if (!free_nodes_) {
    auto* slab = new Slab(*this);
    slab->next = std::exchange(slabs_, slab);
    for (Node& node : slab->nodes) node.next = std::exchange(free_nodes_, &node);
  }
  Node& node = *std::exchange(free_nodes_, free_nodes_->next);
  ++node.slab->in_use;
  return node;
}

// Steps to the next cached node, round and round.
Node& Cache::advance_hand() noexcept {
  do {
    if (hand_ && hand_->column > 0) {
      hand_ = &hand_->slab->nodes[hand_->column - 1];
    } else {
      hand_ = &(hand_ && hand_->slab->next ? hand_->slab->next : slabs_)->nodes.back();
    }
  } while (!hand_->cached);
  return *hand_;
}

// The clock algorithm: an entry that was hit since the hand last passed it is spared for one more lap.
void Cache::evict(std::size_t patience, Closed& closed) noexcept {
  std::size_t reprieves = index_.size();  // Bounded, or other threads' hits could keep the hand going.
  std::size_t held_in_a_row = 0;
  while (bytes_ > budget_ && held_in_a_row < std::min(patience, index_.size())) {
    Node& node = advance_hand();
    const Usage usage = node.usage();
    if (usage.held || node.pinned) {
      ++held_in_a_row;
      continue;
    }
    held_in_a_row = 0;
    const auto hits = static_cast<std::uint32_t>(usage.hits);
    if (std::exchange(node.hits_at_last_sweep, hits) != hits && reprieves > 0) {
      --reprieves;
    } else {
      remove(node, closed);
      ++evictions_;
    }
  }
}

void Cache::remove(Node& node, Closed& closed) noexcept {
  index_.erase(node);
  node.cached = false;
  bytes_ -= node.bytes;
  banked_hits_ += node.close();
  closed.add(node);
}

}  // namespace loopsmith::cache
