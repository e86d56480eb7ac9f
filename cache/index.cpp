#include "cache/index.hpp"

#include <utility>

namespace loopsmith::cache {

void Index::Table::push(Node& node) const noexcept {
  std::atomic<Node*>& head = bucket(node.hash);
  node.chain[link].store(head, std::memory_order_release);
  head.store(&node, std::memory_order_release);
}

void Index::reserve(std::size_t nodes) {
  if (table_ && nodes <= table_->buckets.size()) return;

  const std::size_t buckets = table_ ? 2 * table_->buckets.size() : first_size;
  auto larger = std::make_unique<Table>(
      Table{std::vector<std::atomic<Node*>>(buckets), buckets - 1, table_ ? 1 - table_->link : 0, nullptr});
  if (table_) {
    ++relinks_;
    for (const std::atomic<Node*>& head : table_->buckets) {
      for (Node* node = head; node; node = node->chain[table_->link]) larger->push(*node);
    }
  }
  larger->outgrown = std::move(table_);
  table_ = std::move(larger);
  current_.store(table_.get(), std::memory_order_release);
}

void Index::insert(Node& node) noexcept { table_->push(node); }

void Index::erase(Node& node) noexcept {
  std::atomic<Node*>* link = &table_->bucket(node.hash);
  while (*link != &node) link = &link->load()->chain[table_->link];
  link->store(node.chain[table_->link], std::memory_order_release);
  ++relinks_;
}

}  // namespace loopsmith::cache
