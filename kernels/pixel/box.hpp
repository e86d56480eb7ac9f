#pragma once

#include <algorithm>
#include <cstdint>

#include <loopsmith/pixel/image.hpp>

namespace loopsmith::pixel::detail {

/// A rectangle by its edges, which are wide enough that no offset overflows them.
struct Box {
  std::int64_t left = 0;
  std::int64_t top = 0;
  std::int64_t right = 0;
  std::int64_t bottom = 0;

  [[nodiscard]] static Box at(std::int64_t x, std::int64_t y, std::int64_t width, std::int64_t height) {
    return {x, y, x + width, y + height};
  }

  [[nodiscard]] bool empty() const { return left >= right || top >= bottom; }

  [[nodiscard]] Box operator&(const Box& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }

  /// For a box inside an image.
  [[nodiscard]] Rect rect() const {
    if (empty()) return {};
    return {static_cast<int>(left), static_cast<int>(top), static_cast<int>(right - left),
            static_cast<int>(bottom - top)};
  }
};

}  // namespace loopsmith::pixel::detail
