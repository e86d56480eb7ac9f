// Between YUV and RGB. A chroma sample stands for each of its pixels alike.
#pragma once

#include "kernels/pixel/domain.hpp"
#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel::detail {

/// In the units of the format: 0 to 255, or 0 to 1023.
struct Yuv {
  Expr y;
  Expr u;
  Expr v;
};

[[nodiscard]] Yuv yuv_of(const Format& format, const Samples& samples);

/// Reals may leave 0 to 1 unless `clamped`.
[[nodiscard]] Pixel decode_yuv(const Domain& domain, const Format& format, const Yuv& yuv, bool clamped);

/// Of red, green and blue as reals.
[[nodiscard]] Expr luma(YuvMatrix matrix, Expr colour);

/// Unrounded floats, from red, green and blue as reals.
[[nodiscard]] Yuv encode_yuv(const Format& format, Expr colour);

}  // namespace loopsmith::pixel::detail
