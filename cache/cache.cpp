#include "cache/cache.hpp"

#include <algorithm>
#include <utility>

#include "cache/process_lock.hpp"

namespace loopsmith::cache {
namespace {

// One lock serves every cache: fork must be able to take them all, and a lease may outlive its cache.
constinit ProcessLock lock;
constinit NodePool pool;

// Nodes that have left their cache, but had leases when last examined. Pinned ones need no watching.
constinit NodeQueue closed;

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
    // The sweep, for the rare node whose last lease went unnoticed.
    for (auto left = std::min<std::size_t>(closed.size(), 2); left > 0; --left) examine(closed.rotate());
    lock.unlock();
    while (doomed_) delete std::exchange(doomed_, doomed_->next_to_destroy);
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
  Item* doomed_ = nullptr;
};

void reclaim_if_idle(Tenancy& tenancy) noexcept {
  auto& node = static_cast<Node&>(tenancy);
  Cache::Transaction transaction;
  if (node.item && !node.open) transaction.examine(node);  // By now it may be free, or serve another item.
}

Cache::~Cache() {
  Transaction transaction;
  while (queue_.size() > 0) remove(queue_.rotate(), transaction);
}

Lease Cache::insert(const Key& key, std::uint64_t hash, std::unique_ptr<Item> item, std::size_t bytes) {
  StoredKey stored(key);

  Transaction transaction;
  index_.reserve(queue_.size() + 1);
  Node& node = pool.take();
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
  if (!node.open) return;
  node.bytes += bytes;
  node.owner->bytes_ += bytes;
  node.owner->evict(insertion_patience, transaction);
}

// First in, first out, except that an entry that is leased or was hit since its last turn goes round again.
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
