// Shapes and strides of arrays with any number of axes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <loopsmith/signature.hpp>

namespace loopsmith::python {

/// NumPy's own limit.
inline constexpr int max_axes = 64;

/// One number for each axis, outermost first. It never allocates, and copies only the axes that it has.
class Dims {
 public:
  Dims() = default;
  Dims(int axes, std::ptrdiff_t each) : size_(axes) { std::fill_n(begin(), axes, each); }
  Dims(const Dims& other) : size_(other.size_) { std::ranges::copy(other, begin()); }
  Dims& operator=(const Dims& other) {
    size_ = other.size_;
    if (this != &other) std::ranges::copy(other, begin());
    return *this;
  }
  ~Dims() = default;

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::ptrdiff_t* begin() { return values_.data(); }
  [[nodiscard]] std::ptrdiff_t* end() { return begin() + size_; }
  [[nodiscard]] const std::ptrdiff_t* begin() const { return values_.data(); }
  [[nodiscard]] const std::ptrdiff_t* end() const { return begin() + size_; }
  [[nodiscard]] std::ptrdiff_t& operator[](std::ptrdiff_t axis) { return values_[axis]; }
  [[nodiscard]] std::ptrdiff_t operator[](std::ptrdiff_t axis) const { return values_[axis]; }
  void push_back(std::ptrdiff_t value) { values_[size_++] = value; }

  [[nodiscard]] std::ptrdiff_t product() const {
    std::ptrdiff_t all = 1;
    for (const std::ptrdiff_t value : *this) all *= value;
    return all;
  }

  friend bool operator==(const Dims& a, const Dims& b) { return std::ranges::equal(a, b); }

 private:
  int size_ = 0;
  std::array<std::ptrdiff_t, max_axes> values_;
};

/// A set of axes, one bit each.
using Axes = std::uint64_t;

[[nodiscard]] constexpr bool contains(Axes axes, std::ptrdiff_t axis) { return ((axes >> axis) & 1U) != 0; }

/// What a call gives one argument of a loop.
struct Stream {
  // Not defaulted, since `Stream{}` would then clear all 64 strides.
  Stream() noexcept {}  // NOLINT(modernize-use-equals-default)

  std::byte* data = nullptr;  ///< An array's element at the loop's first position, or a table.
  Slot value = 0;             ///< A uniform; a table's number of entries; the first of a run of positions.
  Dims strides;               ///< In bytes, for each axis of the loop. All 0 unless this is an array.
};

/// The axes from the one with the longest strides to the one with the shortest. Where the arrays disagree,
/// or do not say, the order is C's.
[[nodiscard]] Dims memory_order(const Dims& shape, std::span<const Stream> streams);

/// Whether two positions might lie on the same bytes, as they do with a stride of 0.
[[nodiscard]] bool may_overlap_itself(const Dims& shape, const Dims& strides, int element_size);

}  // namespace loopsmith::python
