// Memory between two inaccessible pages. Sanitizers do not see generated code; the MMU does.
#pragma once

#include <cstddef>
#include <span>

namespace loopsmith::test {

enum class Edge : bool { front, back };

class GuardedBuffer {
 public:
  /// At least `capacity` bytes.
  explicit GuardedBuffer(std::size_t capacity = 1U << 16U);
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  /// Everything between the guards.
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  /// `count` elements, `gap` bytes away from one of the guards. Throws if they do not fit.
  template <class T = std::byte>
  [[nodiscard]] std::span<T> at(Edge edge, std::size_t count, std::size_t gap = 0) const {
    return {reinterpret_cast<T*>(place(edge, count * sizeof(T), gap)), count};
  }

 private:
  [[nodiscard]] std::byte* place(Edge edge, std::size_t size, std::size_t gap) const;

  std::span<std::byte> bytes_;
};

}  // namespace loopsmith::test
