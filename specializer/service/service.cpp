#include "specializer/service/service.hpp"

#include <exception>
#include <utility>

#include <loopsmith/float_environment.hpp>

#include "cache/claim.hpp"
#include "specializer/service/background.hpp"
#include "specializer/service/log.hpp"
#include "specializer/service/misuse.hpp"
#include "specializer/service/modules.hpp"
#include "specializer/targets/host.hpp"

namespace loopsmith {
namespace service {
namespace {

using detail::OnMiss;

// Options that resolve to the same target share their code. The features determine the tier.
std::uint64_t tag_for(const Options& options) {
  const cpu::Host host = cpu::host();
  const Target target = host.resolve(options);
  return 4 * std::uint64_t{target.features.bits()} + (target.fast() ? 2 : 0) +
         (host.chooses_scalar(options) ? 1 : 0);
}

// After a failure the entry stays on the fallback, and the next blocking request tries again and throws.
void settle_in_background(const cache::Lease& lease) noexcept {
  try {
    Entry::of(lease).wait(lease);
  } catch (const std::exception& error) {
    log_background_failure(Entry::of(lease), error.what());
  } catch (...) {
    log_background_failure(Entry::of(lease), "unknown exception");
  }
}

}  // namespace

Service::Service(Settings settings, CodeObserver& observer)
    : cache_(settings.budget), executor_(std::move(settings.executor)), observer_(&observer) {}

void Service::release_everything() noexcept {
  release_background_thread();
  stop_watching_modules();
  delete Specializer::shared_.exchange(nullptr);
  cache::Cache::release_everything();
  cache::release_spare_code_memory();
}

inline cache::RawLease Service::probe(const Options& options, cache::Key& key, std::uint64_t hash) const {
  key.tag = tag_for(options);
  return cache_.find(key, tagged(hash, key));
}

cache::Lease Service::submit(const Options& options, const detail::Request& request) {
  cache::Lease lease(request.found);
  if (!lease) lease = add(options, request);
  settle_or_schedule(lease, request.on_miss);
  return lease;
}

cache::Lease Service::add(const Options& options, const detail::Request& request) {
  const std::uint64_t hash = tagged(request.key.hash(), request.key);
  const cache::Claim claim(this, request.key);
  if (!claim.granted()) throw_circular_request(request.name);
  if (cache::Lease added_meanwhile{cache_.find(request.key, hash)}) return added_meanwhile;

  watch_module(*request.module);
  const DefaultFloatEnvironment environment;
  const cpu::Host host = cpu::host();
  const Entry::Clock::time_point start = Entry::Clock::now();
  auto entry = std::make_unique<Entry>(request, host.resolve(options), host.chooses_scalar(options), tally_,
                                       *observer_);
  entry->prepare(start, request.on_miss);
  const std::size_t bytes = entry->bytes();
  return cache_.insert(request.key, hash, std::move(entry), bytes, request.module);
}

void Service::settle_or_schedule(const cache::Lease& lease, OnMiss on_miss) const {
  Entry& entry = Entry::of(lease);
  if (on_miss == OnMiss::compile) {
    entry.wait(lease);
  } else if (!entry.is_settled() && entry.try_schedule()) {
    const auto job = [lease] { settle_in_background(lease); };
    try {
      executor_ ? executor_(job) : run_in_background(job);
    } catch (...) {
      entry.cancel_schedule();
      throw;
    }
  }
}

Statistics Service::statistics() {
  const cache::Cache::Totals totals = cache_.totals();
  return {.hits = totals.hits,
          .misses = tally_->misses,
          .evictions = totals.evictions,
          .entries = totals.entries,
          .bytes = totals.bytes,
          .budget = totals.budget,
          .compile_nanoseconds = tally_->compile_nanoseconds,
          .fallbacks = {tally_->no_tier, tally_->unsupported, tally_->no_executable_memory},
          .total_bytes = cache::Cache::total_bytes() + cache::unused_code_bytes()};
}

}  // namespace service

[[gnu::flatten]] cache::RawLease detail::probe(const service::Service& service, Options options,
                                               cache::Key& key, std::uint64_t hash) {
  return service.probe(options, key, hash);
}

cache::RawLease detail::submit(service::Service& service, Options options, const Request& request) {
  return service.submit(options, request).release();
}

}  // namespace loopsmith
