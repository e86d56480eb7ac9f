// The blend modes, on premultiplied pixels.
#pragma once

#include <loopsmith/pixel/style.hpp>

#include "kernels/pixel/domain.hpp"

namespace loopsmith::pixel::detail {

/// Whether the mode needs no division or root, and so can be exact on bytes.
[[nodiscard]] constexpr bool is_polynomial(Blend blend) {
  return blend < Blend::hue && blend != Blend::color_dodge && blend != Blend::color_burn &&
         blend != Blend::soft_light;
}

/// Whether a transparent source leaves the backdrop as it is.
[[nodiscard]] constexpr bool is_bounded(Blend blend) {
  return blend != Blend::clear && blend != Blend::src && blend != Blend::src_in && blend != Blend::dst_in &&
         blend != Blend::src_out && blend != Blend::dst_atop;
}

[[nodiscard]] Expr blend(const Domain& domain, const BlendMode& mode, const Pixel& source,
                         const Pixel& backdrop);

/// Source over backdrop, interpolated by a Domain::weight, in fewer operations than the two steps take.
[[nodiscard]] Expr faded_src_over(const Domain& domain, const Pixel& source, const Pixel& backdrop,
                                  Expr weight);

}  // namespace loopsmith::pixel::detail
