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
  explicit Service(Settings settings, std::uint64_t hash_mask = ~std::uint64_t{0});

  /// Gives a Specializer a new, empty cache in which every key has the same hash.
  static void make_hashes_collide(Specializer& specializer);

  [[nodiscard]] cache::Lease submit(const Options& options, const detail::Request& request);
  [[nodiscard]] Statistics statistics() const;
  [[nodiscard]] cache::Cache& cache() { return cache_; }

 private:
  [[nodiscard]] cache::Lease add(const detail::Request& request, const Target& target, bool scalar_by_choice);
  void see_to_settling(const cache::Lease& lease, detail::OnMiss on_miss) const;

  cache::Cache cache_;
  std::shared_ptr<Tally> tally_ = std::make_shared<Tally>();
  decltype(Settings::executor) executor_;
};

}  // namespace loopsmith::service
