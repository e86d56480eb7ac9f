#include "cache/unload.hpp"

#include "cache/os.hpp"

namespace loopsmith::cache {
namespace {

constinit std::atomic<LastingBase*> newest = nullptr;

[[gnu::destructor(lasting_unload_priority)]] void unload() noexcept {
  if (newest.load() && is_being_unloaded()) LastingBase::destroy_all();
}

}  // namespace

bool is_being_unloaded() noexcept { return os::is_being_unloaded(&newest); }

bool LastingBase::adopt(void* fresh, void (*destroy)(void*)) noexcept {
  void* none = nullptr;
  if (!value_.compare_exchange_strong(none, fresh)) return false;
  destroy_ = destroy;
  older_ = newest;
  while (!newest.compare_exchange_weak(older_, this)) {
  }
  return true;
}

void LastingBase::destroy_all() noexcept {
  for (LastingBase* each = newest.exchange(nullptr); each; each = each->older_) {
    each->destroy_(each->value_.exchange(nullptr));
  }
}

}  // namespace loopsmith::cache
