#include "cache/slab.hpp"

namespace loopsmith::cache {
namespace {

constexpr bool has_leases(std::uint64_t count) { return count % counter_hit >= counter_lease; }

}  // namespace

Slab::Slab(Cache& cache) : owner(&cache) {
  for (auto& stripe : counters) {
    for (Counter& counter : stripe) counter.store(counter_closed, std::memory_order_relaxed);
  }
  for (unsigned column = 0; column < nodes_per_slab; ++column) {
    nodes[column].slab = this;
    nodes[column].column = static_cast<std::uint8_t>(column);
  }
}

Lease Node::open(unsigned stripe) const noexcept {
  for (unsigned other = 0; other < stripe_count; ++other) {
    counter(other).store(other == stripe ? counter_lease : 0, std::memory_order_release);
  }
  return {item, &counter(stripe)};
}

std::uint64_t Node::close() noexcept {
  // A counter may drain the moment it is closed, so all are presumed held until proved idle.
  undrained.store(stripe_count + 1, std::memory_order_relaxed);
  unsigned idle = 0;
  std::uint64_t hits = 0;
  for (unsigned stripe = 0; stripe < stripe_count; ++stripe) {
    const std::uint64_t count = counter(stripe).fetch_add(counter_closed, std::memory_order_acq_rel);
    if (!has_leases(count)) ++idle;
    hits += count / counter_hit;
  }
  undrained.fetch_sub(idle, std::memory_order_acq_rel);
  return hits;
}

Usage Node::usage() const noexcept {
  Usage usage;
  for (unsigned stripe = 0; stripe < stripe_count; ++stripe) {
    const std::uint64_t count = counter(stripe).load(std::memory_order_relaxed);
    usage.hits += count / counter_hit;
    usage.held = usage.held || has_leases(count);
  }
  return usage;
}

}  // namespace loopsmith::cache
