// Drops a plugin's cache entries when the plugin is unloaded and the library stays.
#pragma once

#include <loopsmith/detail/module.hpp>

namespace loopsmith::service {

/// Call it before caching an entry for the module. May throw std::bad_alloc.
void watch_module(detail::Module& module);

/// For when the library goes first.
void stop_watching_modules() noexcept;

}  // namespace loopsmith::service
