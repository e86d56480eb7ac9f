// Checks a request, and sorts it into the Variant that picks the code and the Parameters of the call.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/pixel/box.hpp"
#include "kernels/pixel/variant.hpp"

namespace loopsmith::pixel::detail {

/// How the pixels of an image source are found.
enum class Method : std::uint8_t {
  in_loop,    ///< By the loop that draws them.
  converted,  ///< By a Chain at 1:1, since chroma is interpolated or the loop cannot read the format.
  separable,  ///< By a Chain that scales.
  warped,
};

/// The format that is drawn on in place of one that is not writable. Copying there and back loses nothing.
[[nodiscard]] Format stand_in_for(const Format& format);

class Plan {
 public:
  /// Throws Error on bad input, but for faults in formats, which `compile` finds. A destination that
  /// `is_checked` need exist only where it is drawn on.
  Plan(const ImageView& destination, const Source& source, const Style& style, bool is_checked);

  /// Makes the loop stream what a Feed delivers.
  void read_from_feed(const Format& format, Curve curve);

  Variant variant;
  Parameters parameters;
  Box area;

  // These point into the source, and so are of use only while it lives.
  const ConstImageView* image = nullptr;
  const Gradient* gradient = nullptr;
  /// Of a placed image in the destination.
  std::int64_t image_x = 0;
  std::int64_t image_y = 0;
  bool is_placed = false;

  Method method = Method::in_loop;
  bool needs_copies = false;  ///< Of an image in a format that has to be exchanged for another.
  // Of an image that is filtered by a Feed:
  Filter filter = Filter::nearest;
  Transform inverse;
  std::array<double, 2>
      scales;  ///< The most source pixels that a step of one pixel crosses, along each axis.

 private:
  void add_style(const Style& style);
  void add_mask(const Placed& mask, bool component_alpha);
  void add_placed(const ConstImageView& view, int x, int y);
  void add_transformed(const Transformed& source, const Style& style);
  void add_gradient(const Gradient& source);
  void add_sampled(const ConstImageView& view, const Transform& to_source, Filter how, Edge edge);
  void set_inverse(const Transform& to_source, double centre);
};

}  // namespace loopsmith::pixel::detail
