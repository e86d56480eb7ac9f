// State that lasts as long as this copy of the library.
//
// It is never destroyed at exit, when static destructors and other threads may still use it. But if the copy
// is part of a plugin, it is freed when the plugin is unloaded, after the plugin's static destructors.
#pragma once

#include <atomic>
#include <memory>

namespace loopsmith::cache {

/// Priorities for [[gnu::destructor]]. The higher runs first, and both after all static destructors.
inline constexpr int service_unload_priority = 102;
inline constexpr int lasting_unload_priority = 101;

/// For such a destructor function: true if this copy is being unloaded, false if the process is exiting.
[[nodiscard]] bool is_being_unloaded() noexcept;

class LastingBase {
 public:
  /// Destroys every value, newest first.
  static void destroy_all() noexcept;

 protected:
  /// Stores `fresh` unless another thread was first. Returns whether it did.
  bool adopt(void* fresh, void (*destroy)(void*)) noexcept;

  std::atomic<void*> value_ = nullptr;

 private:
  void (*destroy_)(void*) = nullptr;
  LastingBase* older_ = nullptr;
};

/// A T that is made on first use; declare it `constinit`. Unlike a local static, it has no guard that a fork
/// could leave locked.
template <class T>
class Lasting : LastingBase {
 public:
  /// Threads that race may each call `make`, which returns a T. One result is kept.
  template <class Make>
  [[nodiscard]] T& get(Make make) {
    if (T* existing = find()) return *existing;
    std::unique_ptr<T> fresh(new T(make()));
    if (adopt(fresh.get(), [](void* value) { delete static_cast<T*>(value); })) return *fresh.release();
    return *find();
  }
  [[nodiscard]] T& get() {
    return get([] { return T(); });
  }

  /// Null before the first get().
  [[nodiscard]] T* find() const noexcept { return static_cast<T*>(value_.load(std::memory_order_acquire)); }
};

}  // namespace loopsmith::cache
