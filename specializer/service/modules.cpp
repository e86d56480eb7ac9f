#include "specializer/service/modules.hpp"

#include <mutex>

#include "cache/cache.hpp"
#include "cache/os.hpp"
#include "cache/process_lock.hpp"
#include "specializer/service/background.hpp"

namespace loopsmith::service {
namespace {

using detail::Module;

// A member of two lists: the module's listeners, and this copy's watches.
struct Watch : Module::Listener {
  Module* module;
  Watch* older;
};

constinit cache::ProcessLock lock;
constinit Watch* watches = nullptr;

void module_ends(Module::Listener& listener) noexcept {
  auto* const watch = static_cast<Watch*>(&listener);
  const Module* const module = watch->module;
  {
    const std::lock_guard guard(lock);
    Watch** link = &watches;
    while (*link != watch) link = &(*link)->older;
    *link = watch->older;
  }
  delete watch;

  // At exit the module stays mapped, and other threads may still call what it has pinned.
  if (!cache::os::is_being_unloaded(module)) return;
  finish_background_jobs();  // They hold leases, and the last lease may run the module's destructors.
  cache::Cache::forget(module);
}

// Other copies of the library may add a listener at the front meanwhile. They remove none: that happens only
// during unloading, which the loader does for one module at a time.
void leave_module(Watch& watch) noexcept {
  Module::Listener* first = &watch;
  if (watch.module->listeners.compare_exchange_strong(first, watch.next)) return;
  while (first && first->next != &watch) first = first->next;
  if (first) first->next = watch.next;
}

}  // namespace

void watch_module(Module& module) {
  const std::lock_guard guard(lock);
  for (const Watch* watch = watches; watch; watch = watch->older) {
    if (watch->module == &module) return;
  }
  watches = new Watch{{module_ends, module.listeners}, &module, watches};
  while (!module.listeners.compare_exchange_weak(watches->next, watches)) {
  }
}

void stop_watching_modules() noexcept {
  const std::lock_guard guard(lock);
  while (Watch* watch = watches) {
    watches = watch->older;
    leave_module(*watch);
    delete watch;
  }
}

}  // namespace loopsmith::service
