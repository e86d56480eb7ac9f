// Memory for the many short-lived vectors of one compile.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace loopsmith::vector {

/// While it lives, Scratch vectors on its thread take from it first, so none of them may outlive it.
/// A small kernel then compiles without the heap; a large one spills over into it.
class Arena {
 public:
  Arena() { current_ = this; }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { current_ = older_; }

  /// Null if there is no arena or no room.
  [[nodiscard]] static void* take(std::size_t size) {
    Arena* arena = current_;
    size = (size + alignment - 1) / alignment * alignment;
    if (arena == nullptr || size > capacity - arena->used_) return nullptr;
    arena->used_ += size;
    return arena->bytes_.data() + (arena->used_ - size);
  }

  [[nodiscard]] static bool holds(const void* memory) {
    return current_ != nullptr && reinterpret_cast<std::uintptr_t>(memory) -
                                          reinterpret_cast<std::uintptr_t>(current_->bytes_.data()) <
                                      capacity;
  }

 private:
  static constexpr std::size_t alignment = 16;
  static constexpr std::size_t capacity = 24 << 10;
  static inline constinit thread_local Arena* current_ = nullptr;

  alignas(alignment) std::array<std::byte, capacity> bytes_;
  std::size_t used_ = 0;
  Arena* older_ = current_;
};

template <class T>
struct ArenaAllocator {
  using value_type = T;

  ArenaAllocator() = default;
  template <class Other>
  ArenaAllocator(ArenaAllocator<Other>) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    void* memory = Arena::take(count * sizeof(T[1]));
    return memory != nullptr ? static_cast<T*>(memory) : std::allocator<T>().allocate(count);
  }

  void deallocate(T* memory, std::size_t count) {
    if (!Arena::holds(static_cast<const void*>(memory))) std::allocator<T>().deallocate(memory, count);
  }

  friend bool operator==(ArenaAllocator, ArenaAllocator) = default;
};

template <class T>
using Scratch = std::vector<T, ArenaAllocator<T>>;

}  // namespace loopsmith::vector
