// Checks a request, and sorts it into the Variant that picks the code and the Parameters of the call.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/pixel/variant.hpp"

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

class Plan {
 public:
  /// Throws Error on bad input, but for faults in formats, which `compile` finds.
  Plan(const ImageView& destination, const Source& source, const Style& style);

  Variant variant;
  Parameters parameters;
  Box area;

  // These point into the source, and so are of use only while it lives.
  const ConstImageView* image = nullptr;
  const Gradient* gradient = nullptr;
  /// Of a streamed image in the destination.
  std::int64_t image_x = 0;
  std::int64_t image_y = 0;

 private:
  void add_style(const Style& style);
  void add_color(Color color);
  void add_placed(const ConstImageView& view, int x, int y);
  void add_transformed(const Transformed& source);
  void add_gradient(const Gradient& source);
  void add_sampled(const ConstImageView& view, Transform inverse, Filter filter, Edge edge);
  void set_inverse(const Transform& inverse, double centre);
};

}  // namespace loopsmith::pixel::detail
