// Between stored elements and Pixels, for any format descriptor.
#pragma once

#include <optional>

#include <loopsmith/builder.hpp>

#include "kernels/pixel/domain.hpp"
#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel::detail {

/// Whether bytes can hold the format's channels, each rounded correctly.
[[nodiscard]] bool fits_bytes(const Format& format);

/// The number that the bits of a sample stand for, as a float in the units of levels_of().
[[nodiscard]] Expr level_of(const Format& format, Channel channel, Expr code);

/// Reads any format but a palette. Reals from YUV may leave 0 to 1.
[[nodiscard]] Pixel decode(const Domain& domain, const Format& format, const Samples& samples);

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

/// The bits of the sample nearest to a level, which is a float or an integer. It saturates.
[[nodiscard]] Expr code_of(const Format& format, Channel channel, Expr level, const Threshold& threshold);

/// The pixel with the kind of alpha that the format has. Bytes that are premultiplied cannot become straight.
[[nodiscard]] Pixel with_alpha_of(const Domain& domain, const Format& format, const Pixel& pixel);

/// The code of one channel, from a pixel that has the format's kind of alpha.
[[nodiscard]] Expr encode(const Domain& domain, const Format& format, Channel channel, const Pixel& pixel,
                          const Threshold& threshold);

/// Writes a format that is not subsampled.
[[nodiscard]] Samples encode(const Domain& domain, const Format& format, Pixel pixel,
                             const Threshold& threshold);

/// Whether each channel of one format is a channel of the other, in other units at most.
[[nodiscard]] bool shares_channels(const Format& from, const Format& to);

/// For such formats, the code of a channel in `to` for the mean of 1, 2 or 4 pixels.
[[nodiscard]] Expr recode(const Format& from, const Format& to, Channel channel,
                          std::span<const Codes> pixels, const Threshold& threshold);

}  // namespace loopsmith::pixel::detail
