#include "specializer/service/service.hpp"

#include <atomic>
#include <exception>
#include <utility>

#include "cache/claim.hpp"
#include "specializer/service/background.hpp"
#include "specializer/service/log.hpp"
#include "specializer/service/misuse.hpp"
#include "specializer/target/host.hpp"

namespace loopsmith {
namespace service {
namespace {

using detail::OnMiss;

// Options that come to the same target share their code.
std::uint64_t key_word(const Target& target, bool scalar_by_choice, Shape shape) {
  const auto field = [](auto value, int byte) { return static_cast<std::uint64_t>(value) << (8 * byte); };
  return field(target.features.bits(), 0) | field(target.isa, 4) | field(target.precision, 5) |
         field(scalar_by_choice, 6) | field(shape, 7);
}

// After a failure the entry stays on the fallback, and the next blocking request tries again and throws.
void settle_in_background(const cache::Lease& lease) noexcept {
  try {
    wait_until_settled(lease);
  } catch (const std::exception& error) {
    log_background_failure(Entry::of(lease), error.what());
  } catch (...) {
    log_background_failure(Entry::of(lease), "unknown exception");
  }
}

}  // namespace

Service::Service(Settings settings, std::uint64_t hash_mask)
    : cache_(settings.budget, hash_mask), executor_(std::move(settings.executor)) {}

void Service::make_hashes_collide(Specializer& specializer) {
  Settings settings{specializer.statistics().budget, specializer.service_->executor_};
  delete std::exchange(specializer.service_, new Service(std::move(settings), 0));
}

inline cache::Lease Service::submit(const Options& options, const detail::Request& request) {
  const cpu::Host host = cpu::host();
  const Target target = host.resolve(options);
  const bool scalar_by_choice = host.cap_for(options) == Isa::scalar;
  request.words[0] = key_word(target, scalar_by_choice, request.shape);

  cache::Lease lease = cache_.find({request.words, request.runs});
  if (lease && Entry::of(lease).is_settled()) [[likely]]
    return lease;
  if (request.on_miss == OnMiss::give_up) return lease;
  if (!lease) lease = add(request, target, scalar_by_choice);
  see_to_settling(lease, request.on_miss);
  return lease;
}

cache::Lease Service::add(const detail::Request& request, const Target& target, bool scalar_by_choice) {
  const cache::Key key{request.words, request.runs};
  const cache::Claim claim(this, key);
  if (!claim.granted()) throw_circular_request(request.name);
  if (cache::Lease added_meanwhile = cache_.find(key)) return added_meanwhile;

  auto entry = std::make_unique<Entry>(request, target, scalar_by_choice, tally_);
  if (request.on_miss == OnMiss::compile_later && target.isa != Isa::scalar) {
    entry->start_on_fallback();
  } else {
    entry->settle();
  }
  const std::size_t bytes = entry->bytes();
  return cache_.insert(key, std::move(entry), bytes);
}

void Service::see_to_settling(const cache::Lease& lease, OnMiss on_miss) const {
  Entry& entry = Entry::of(lease);
  if (on_miss == OnMiss::compile) {
    wait_until_settled(lease);
  } else if (!entry.is_settled() && entry.volunteer()) {
    const auto job = [lease] { settle_in_background(lease); };
    try {
      executor_ ? executor_(job) : run_in_background(job);
    } catch (...) {
      entry.withdraw();
      throw;
    }
  }
}

Statistics Service::statistics() const {
  const cache::Cache::Totals totals = cache_.totals();
  return {.hits = totals.hits,
          .misses = tally_->misses,
          .evictions = totals.evictions,
          .entries = totals.entries,
          .bytes = totals.bytes,
          .budget = totals.budget,
          .compile_nanoseconds = tally_->compile_nanoseconds,
          .fallbacks = {tally_->no_tier, tally_->unsupported, tally_->no_executable_memory}};
}

}  // namespace service

cache::Lease detail::submit(service::Service& service, const Options& options, const Request& request) {
  return service.submit(options, request);
}

Specializer::Specializer(Settings settings) : service_(new service::Service(std::move(settings))) {}

Specializer::~Specializer() { delete service_; }

Specializer& Specializer::shared() {
  // Not a local static, whose guard a fork could leave locked.
  static constinit std::atomic<Specializer*> instance = nullptr;
  Specializer* existing = instance.load(std::memory_order_acquire);
  if (existing) [[likely]]
    return *existing;
  auto fresh = std::make_unique<Specializer>();
  return instance.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

void Specializer::clear() { service_->cache().clear(); }

void Specializer::set_budget(std::size_t bytes) { service_->cache().set_budget(bytes); }

Statistics Specializer::statistics() const { return service_->statistics(); }

}  // namespace loopsmith
