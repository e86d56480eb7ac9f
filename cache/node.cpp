#include "cache/node.hpp"

#include <utility>

namespace loopsmith::cache {

RawLease Node::try_share(const Cache* cache, const Key& wanted) noexcept {
  ++shares;
  if (!holds(cache, wanted)) {
    --shares;
    return {};
  }
  ++unseated_hits;
  return {item, nullptr};
}

Node::Usage Node::usage() const noexcept {
  Usage usage{.hits = unseated_hits};
  for (std::size_t cpu = 0; cpu < seated_cpus; ++cpu) {
    for (const Seat& seat : std::span(seats + cpu * seats_per_row, seats_per_cpu)) {
      const std::uint32_t state = seat;
      usage.hits += (state + 1) / 2;
      usage.leased = usage.leased || state % 2 != 0;
    }
  }
  // Last, because a seated lease may be copied into a share and then dropped.
  usage.leased = usage.leased || shares != 0;
  return usage;
}

Node& NodeQueue::rotate() noexcept { return *std::exchange(front_, front_->next); }

void NodeQueue::push(Node& node) noexcept {
  if (size_++ == 0) front_ = node.previous = &node;
  node.next = front_;
  node.previous = front_->previous;
  node.previous->next = &node;
  front_->previous = &node;
}

void NodeQueue::erase(Node& node) noexcept {
  node.previous->next = node.next;
  node.next->previous = node.previous;
  if (front_ == &node) front_ = node.next;
  --size_;
}

Node& NodePool::take() {
  if (!free_) {
    auto* slab = new Slab;
    slab->next = std::exchange(slabs_, slab);
    for (std::size_t i = 0; i < slab->nodes.size(); ++i) {
      slab->nodes[i].seats = &slab->seats[i * seats_per_cpu];
      give_back(slab->nodes[i]);
    }
  }
  --free_count_;
  return *std::exchange(free_, free_->next);
}

void NodePool::give_back(Node& node) noexcept {
  node.next = std::exchange(free_, &node);
  ++free_count_;
}

void NodePool::release_if_idle() noexcept {
  bool idle = true;
  for_each_in_use([&idle](const Node&) { idle = false; });
  if (!idle) return;
  while (slabs_) delete std::exchange(slabs_, slabs_->next);
  *this = {};
}

}  // namespace loopsmith::cache
