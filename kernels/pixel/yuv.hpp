// Between YUV and RGB.
#pragma once

#include "kernels/pixel/domain.hpp"
#include "kernels/pixel/element.hpp"

namespace loopsmith::pixel::detail {

/// The colour of the codes, as an opaque pixel. Reals may leave 0 to 1.
[[nodiscard]] Pixel decode_yuv(const Domain& domain, const Format& format, const Codes& codes);

// These take red, green and blue as their first channels. From reals they give unrounded floats, and from
// integers rounded integers.

/// In the units of `colour`.
[[nodiscard]] Expr grey_of(YuvMatrix matrix, Expr colour);

/// The level of luma, U or V for the sum of `count` colours, which is 1, 2 or 4.
[[nodiscard]] Expr encode_yuv(const Format& format, Channel channel, Expr sum, int count = 1);

}  // namespace loopsmith::pixel::detail
