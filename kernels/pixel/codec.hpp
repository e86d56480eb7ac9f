// Between stored elements and Pixels, for any format descriptor.
#pragma once

#include <optional>

#include <loopsmith/builder.hpp>

#include "kernels/pixel/domain.hpp"
#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel::detail {

/// Whether bytes can hold the format's channels, each rounded correctly.
[[nodiscard]] bool fits_bytes(const Format& format);

/// Reads a packed format.
[[nodiscard]] Pixel decode(const Domain& domain, const Format& format, Expr stored);

/// Reads the source of a variant, whatever its layout. Declares the palette, if there is one.
class SourceDecoder {
 public:
  SourceDecoder(Builder& builder, const Domain& domain, const Variant& variant);

  [[nodiscard]] Pixel operator()(const Samples& samples) const;

 private:
  const Domain* domain_;
  const Variant* variant_;
  std::optional<Table<std::uint32_t>> palette_;
};

/// The fraction at which a value is rounded up; without one it is rounded to nearest.
using Threshold = std::optional<Expr>;

/// That of an 8 x 8 Bayer matrix.
[[nodiscard]] Expr dither_threshold(Position position);

/// A number as an unsigned lane, saturating.
[[nodiscard]] Expr quantize(Lane lane, Expr value, const Threshold& threshold);

/// Writes a packed format. Bytes can be written with straight alpha only if they are not premultiplied.
[[nodiscard]] Expr encode(const Domain& domain, const Format& format, Pixel pixel,
                          const Threshold& threshold);

}  // namespace loopsmith::pixel::detail
