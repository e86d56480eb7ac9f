#include "cache/cache.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "cache/process_lock.hpp"

namespace loopsmith::cache {
namespace {

// One lock serves every cache: fork must be able to take them all, and a lease may outlive its cache.
constinit ProcessLock lock;
constinit NodePool pool;

// Nodes that have left their cache, but had leases when last examined. Pinned ones need no watching.
constinit NodeQueue closed;

constinit std::size_t index_bytes = 0;  // Of all caches.

// How many transactions are destroying items just now, outside the lock: in the process, and on this thread.
constinit thread_local std::size_t destructions_here = 0;
std::size_t& destructions() {
  static constinit std::size_t count = 0;
  static constinit std::uint32_t generation = 0;
  if (std::exchange(generation, process_generation()) != process_generation()) count = 0;  // Lost in a fork.
  return count;
}

// How many leased entries in a row an insertion passes over before it leaves the cache above its budget.
// Without a limit, filling a cache with leased entries would take quadratic time.
constexpr std::size_t insertion_patience = 64;

constexpr std::size_t bytes_per_entry = node_footprint + Index::bytes_per_node + allocation_overhead;

// A reader that tries the wrong node counts as a hit until it backs out, so the total can also go down.
std::uint64_t hits_since_opening(const Node& node, std::uint64_t total) {
  return total - std::min(total, node.hits_when_opened);
}

Node& node_of(const Lease& lease) { return static_cast<Node&>(*lease.get()->tenancy); }

}  // namespace

// Holds the lock, and destroys the items reclaimed under it once it has let go.
class Cache::Transaction {
 public:
  Transaction() { lock.lock(); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  ~Transaction() {
    // Sweeps two closed nodes, for the rare one whose last lease was dropped just as it closed.
    for (auto left = std::min<std::size_t>(closed.size(), 2); left > 0; --left) examine(closed.rotate());
    if (doomed_) destroy_items();
    lock.unlock();
  }

  /// Reclaims a closed node unless it has leases, and returns its hits.
  std::uint64_t examine(Node& node) {
    const Node::Usage usage = node.usage();
    if (usage.leased) return usage.hits;
    node.item->next_to_destroy = std::exchange(doomed_, node.item);
    node.item = nullptr;
    node.key = {};
    closed.erase(node);
    pool.give_back(node);
    return usage.hits;
  }

 private:
  void destroy_items() {
    ++destructions();
    ++destructions_here;
    lock.unlock();
    while (doomed_) delete std::exchange(doomed_, doomed_->next_to_destroy);
    lock.lock();
    --destructions_here;
    if (destructions() > 0) --destructions();
    lock.notify_all();
  }

  Item* doomed_ = nullptr;
};

void Cache::reclaim_if_idle(Tenancy& tenancy) noexcept {
  auto& node = static_cast<Node&>(tenancy);
  Transaction transaction;
  if (node.item && !node.open) transaction.examine(node);  // By now it may be free, or serve another item.
}

Cache::~Cache() {
  Transaction transaction;
  while (queue_.size() > 0) remove(queue_.rotate(), transaction);
  index_bytes -= index_.bytes();
}

Lease Cache::insert(const Key& key, std::uint64_t hash, std::unique_ptr<Item> item, std::size_t bytes,
                    const void* module) {
  StoredKey stored(key);

  Transaction transaction;
  const std::size_t index_before = index_.bytes();
  index_.reserve(queue_.size() + 1);
  index_bytes += index_.bytes() - index_before;
  Node& node = pool.take();
  // Only once, since a thread that has just dropped the node's previous lease may still read it.
  if (!node.reclaim_if_idle) node.reclaim_if_idle = reclaim_if_idle;
  node.module = module;
  node.hash.store(hash, std::memory_order_relaxed);
  node.owner = this;
  node.item = item.release();
  node.item->tenancy = &node;
  node.key = std::move(stored);
  node.bytes = bytes + StoredKey::bytes_for(key) + bytes_per_entry;
  node.hits_when_opened = node.hits_when_examined = node.usage().hits;
  ++node.shares;
  node.open.store(true, std::memory_order_release);

  index_.insert(node);
  queue_.push(node);
  bytes_ += node.bytes;
  evict(insertion_patience, transaction);
  return Lease({node.item, nullptr});
}

void Cache::clear() noexcept {
  Transaction transaction;
  for (std::size_t left = queue_.size(); left > 0; --left) {
    Node& node = queue_.rotate();
    if (!node.pinned) remove(node, transaction);
  }
}

void Cache::set_budget(std::size_t budget) noexcept {
  Transaction transaction;
  budget_ = budget;
  evict(queue_.size(), transaction);
}

Cache::Totals Cache::totals() noexcept {
  const Transaction transaction;
  std::uint64_t hits = hits_of_removed_;
  for (std::size_t left = queue_.size(); left > 0; --left) {
    const Node& node = queue_.rotate();
    hits += hits_since_opening(node, node.usage().hits);
  }
  return {hits, evictions_, queue_.size(), bytes_, budget_};
}

void Cache::pin(const Lease& lease) noexcept {
  Node& node = node_of(lease);
  const Transaction transaction;
  if (std::exchange(node.pinned, true)) return;
  ++node.shares;
  if (!node.open) closed.erase(node);
}

void Cache::grow(const Lease& lease, std::size_t bytes) noexcept {
  Node& node = node_of(lease);
  Transaction transaction;
  node.bytes += bytes;
  if (!node.open) return;
  node.owner->bytes_ += bytes;
  node.owner->evict(insertion_patience, transaction);
}

void Cache::forget(const void* module) noexcept {
  {
    Transaction transaction;
    pool.for_each_in_use([&](Node& node) {
      if (node.module == module) discard(node, transaction);
    });
  }
  const std::lock_guard guard(lock);
  while (destructions() > destructions_here) lock.wait();
}

void Cache::release_everything() noexcept {
  {
    Transaction transaction;
    pool.for_each_in_use([&](Node& node) { discard(node, transaction); });
  }
  const std::lock_guard guard(lock);
  pool.release_if_idle();
}

std::size_t Cache::total_bytes() noexcept {
  const Transaction transaction;
  std::size_t total = index_bytes + pool.spare_bytes();
  pool.for_each_in_use([&total](const Node& node) { total += node.bytes - Index::bytes_per_node; });
  return total;
}

void Cache::discard(Node& node, Transaction& transaction) noexcept {
  node.module = nullptr;  // Another module may be loaded at the same address.
  if (std::exchange(node.pinned, false)) {
    --node.shares;
    if (!node.open) closed.push(node);
  }
  if (node.open) {
    node.owner->remove(node, transaction);
  } else {
    transaction.examine(node);
  }
}

// Second chance: first in, first out, but an entry that is leased or was hit since its last turn is requeued.
void Cache::evict(std::size_t patience, Transaction& transaction) noexcept {
  std::size_t reprieves = queue_.size();  // Bounded, or other threads' hits could keep this going.
  std::size_t leased_in_a_row = 0;
  while (bytes_ > budget_ && leased_in_a_row < std::min(patience, queue_.size())) {
    Node& node = queue_.rotate();
    const Node::Usage usage = node.usage();
    leased_in_a_row = usage.leased ? leased_in_a_row + 1 : 0;
    if (usage.leased) continue;
    if (std::exchange(node.hits_when_examined, usage.hits) != usage.hits && reprieves > 0) {
      --reprieves;
    } else {
      remove(node, transaction);
      ++evictions_;
    }
  }
}

void Cache::remove(Node& node, Transaction& transaction) noexcept {
  index_.erase(node);
  queue_.erase(node);
  bytes_ -= node.bytes;
  node.open = false;
  if (!node.pinned) closed.push(node);
  hits_of_removed_ += hits_since_opening(node, transaction.examine(node));
}

}  // namespace loopsmith::cache
