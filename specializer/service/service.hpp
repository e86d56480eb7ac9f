// The request path: key, cache probe and, on a miss, describe, compile and publish.
#pragma once

#include <cstdint>
#include <memory>

#include <loopsmith/detail/request.hpp>
#include <loopsmith/specializer.hpp>

#include "cache/cache.hpp"
#include "specializer/service/entry.hpp"

namespace loopsmith::service {

/// The inside of a Specializer.
class Service {
 public:
  explicit Service(Settings settings);

  /// Gives every key of a Specializer the same hash. Its cache must still be empty.
  static void make_hashes_collide(Specializer& specializer) { specializer.service_->hash_mask_ = 0; }

  [[nodiscard]] cache::RawLease probe(const Options& options, cache::Key& key, std::uint64_t hash) const;
  [[nodiscard]] cache::Lease submit(const Options& options, const detail::Request& request);
  [[nodiscard]] Statistics statistics();
  [[nodiscard]] cache::Cache& cache() { return cache_; }

 private:
  [[nodiscard]] std::uint64_t tagged(std::uint64_t hash, const cache::Key& key) const {
    return (hash + key.tag) & hash_mask_;
  }
  [[nodiscard]] cache::Lease add(const Options& options, const detail::Request& request);
  void see_to_settling(const cache::Lease& lease, detail::OnMiss on_miss) const;

  std::uint64_t hash_mask_ = ~std::uint64_t{0};
  cache::Cache cache_;
  std::shared_ptr<Tally> tally_ = std::make_shared<Tally>();
  decltype(Settings::executor) executor_;
};

}  // namespace loopsmith::service
