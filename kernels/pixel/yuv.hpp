// Between YUV and RGB. A chroma sample stands for each of its pixels alike.
#pragma once

#include "kernels/pixel/domain.hpp"
#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel::detail {

/// As stored: bytes, or words with their 10 bits at the top.
struct Yuv {
  Expr y;
  Expr u;
  Expr v;
};

[[nodiscard]] Yuv yuv_of(const Format& format, const Samples& samples);

/// Reals may leave 0 to 1 unless `clamped`.
[[nodiscard]] Pixel decode_yuv(const Domain& domain, const Format& format, const Yuv& yuv, bool clamped);

// These take red, green and blue as their first channels. From reals they give unrounded floats, and from
// integers rounded integers.

/// In the units of `colour`.
[[nodiscard]] Expr grey_of(YuvMatrix matrix, Expr colour);

/// The samples for the sum of `count` colours, which is 1, 2 or 4.
[[nodiscard]] Yuv encode_yuv(const Format& format, Expr sum, int count = 1);

}  // namespace loopsmith::pixel::detail
