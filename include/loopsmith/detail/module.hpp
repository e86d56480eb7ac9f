// The program or shared object that a request comes from.
//
// A cache entry can point into the module that requested it, at its scalar entry point or its fallback. So
// each module tells the libraries that it has used when it is unloaded, and they drop its entries.
#pragma once

#include <atomic>

#include <loopsmith/export.h>

namespace loopsmith::detail {

struct Module {
  /// One for each copy of the library that has served the module. That copy owns it.
  struct Listener {
    void (*notify)(Listener&) noexcept;  ///< May destroy the listener.
    Listener* next;
  };

  std::atomic<Listener*> listeners = nullptr;
};

LOOPSMITH_LOCAL inline constinit Module this_module;

// The priority makes it run after the module's static destructors, which may still make requests. Each
// translation unit has a copy, of which all but the first to run find nothing to do.
[[gnu::destructor(101)]] static void announce_end_of_module() noexcept {
  Module::Listener* next = this_module.listeners.exchange(nullptr);
  while (Module::Listener* listener = next) {
    next = listener->next;
    listener->notify(*listener);
  }
}

}  // namespace loopsmith::detail
