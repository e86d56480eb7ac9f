// The life of a Specializer. This is where the service is given its observer, so that it need not know the
// code that talks to debuggers and profilers.
#include <loopsmith/specializer.hpp>

#include <memory>
#include <utility>

#include "cache/unload.hpp"
#include "specializer/inspect/hooks.hpp"
#include "specializer/service/service.hpp"

namespace loopsmith {

constinit std::atomic<Specializer*> Specializer::shared_ = nullptr;

Specializer::Specializer(Settings settings)
    : service_(new service::Service(std::move(settings), inspect::debugging_hooks())) {}

Specializer::~Specializer() { delete service_; }

Specializer& Specializer::create_shared() {
  auto fresh = std::make_unique<Specializer>();
  Specializer* existing = nullptr;
  return shared_.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

void Specializer::clear() { service_->clear(); }

void Specializer::set_budget(std::size_t bytes) { service_->set_budget(bytes); }

Statistics Specializer::statistics() const { return service_->statistics(); }

namespace {

[[gnu::destructor(cache::service_unload_priority)]] void unload() noexcept {
  if (cache::is_being_unloaded()) service::Service::release_everything();
}

}  // namespace
}  // namespace loopsmith
