// A hash table of nodes with one writer at a time and readers that take no lock.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "cache/node.hpp"

namespace loopsmith::cache {

/// Buckets are chains of nodes. No writer ever leaves them in a state that a reader would have to wait out:
/// an erased node keeps its link until it is used again, and a larger table is chained through the nodes'
/// second links while readers still follow the first.
class Index {
 public:
  /// The most memory per node: the table may be half empty, and the outgrown ones add as much again.
  static constexpr std::size_t bytes_per_node = 4 * sizeof(void*);

  /// Offers each node with this hash to `try_lease`, until it returns a lease. A node that is in the index
  /// throughout the call is never missed. Others may be offered too.
  template <class TryLease>
  [[nodiscard]] RawLease find(std::uint64_t hash, TryLease try_lease) const noexcept {
    for (;;) {
      const std::uint32_t relinks = relinks_.load(std::memory_order_acquire);
      const Table* table = current_.load(std::memory_order_acquire);
      if (!table) return {};
      for (Node* node = table->bucket(hash).load(std::memory_order_acquire); node;
           node = node->chain[table->link].load(std::memory_order_acquire)) {
        if (node->hash.load(std::memory_order_relaxed) != hash) continue;
        if (const RawLease lease = try_lease(*node); lease.item) return lease;
      }
      // Otherwise a link may have been redirected under us, into another chain.
      if (relinks == relinks_.load(std::memory_order_acquire)) return {};
    }
  }

  /// Makes room for `nodes`, at most one more than it has. May throw std::bad_alloc, changing nothing.
  void reserve(std::size_t nodes);
  void insert(Node& node) noexcept;
  void erase(Node& node) noexcept;

  /// The memory of its buckets, outgrown ones included.
  [[nodiscard]] std::size_t bytes() const noexcept {
    return table_ ? (2 * table_->buckets.size() - first_size) * sizeof(Node*) : 0;
  }

 private:
  static constexpr std::size_t first_size = 64;

  struct Table {
    mutable std::vector<std::atomic<Node*>> buckets;
    std::size_t mask;
    unsigned link;                    ///< Which of Node::chain this table uses.
    std::unique_ptr<Table> outgrown;  ///< Kept, because a reader may still be in it.

    [[nodiscard]] std::atomic<Node*>& bucket(std::uint64_t hash) const { return buckets[hash & mask]; }
    void push(Node& node) const noexcept;
  };

  std::atomic<const Table*> current_ = nullptr;
  std::atomic<std::uint32_t> relinks_ = 0;  ///< Goes up before any link is put to another use.
  std::unique_ptr<Table> table_;
};

}  // namespace loopsmith::cache
