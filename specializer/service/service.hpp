// The request path: key, cache probe and, on a miss, describe, compile and publish.
#pragma once

#include <cstdint>
#include <memory>

#include <loopsmith/detail/request.hpp>
#include <loopsmith/specializer.hpp>

#include "cache/cache.hpp"
#include "specializer/service/entry.hpp"

namespace loopsmith::service {

/// The inside of a Specializer. What touches process-wide state is virtual, so that it runs in the copy of
/// the library that made this object, whichever module calls it.
class Service {
 public:
  /// The observer must never be destroyed.
  Service(Settings settings, CodeObserver& observer);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  virtual ~Service() = default;

  /// Frees the shared Specializer and all else that no handle holds. For when the library is unloaded.
  static void release_everything() noexcept;

  /// Gives every key of a Specializer the same hash. Its cache must still be empty.
  static void make_hashes_collide(Specializer& specializer) { specializer.service_->hash_mask_ = 0; }

  [[nodiscard]] cache::RawLease probe(const Options& options, cache::Key& key, std::uint64_t hash) const;
  [[nodiscard]] virtual cache::Lease submit(const Options& options, const detail::Request& request);
  [[nodiscard]] virtual Statistics statistics();
  virtual void clear() { cache_.clear(); }
  virtual void set_budget(std::size_t bytes) { cache_.set_budget(bytes); }

 private:
  [[nodiscard]] std::uint64_t tagged(std::uint64_t hash, const cache::Key& key) const {
    return (hash + key.tag) & hash_mask_;
  }
  [[nodiscard]] cache::Lease add(const Options& options, const detail::Request& request);
  void settle_or_schedule(const cache::Lease& lease, detail::OnMiss on_miss) const;

  std::uint64_t hash_mask_ = ~std::uint64_t{0};
  cache::Cache cache_;
  std::shared_ptr<Tally> tally_ = std::make_shared<Tally>();
  decltype(Settings::executor) executor_;
  CodeObserver* observer_;
};

}  // namespace loopsmith::service
