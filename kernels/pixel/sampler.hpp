// Images read at transformed positions.
#pragma once

#include <array>
#include <optional>

#include "kernels/pixel/codec.hpp"

namespace loopsmith::pixel::detail {

/// How much of a destination pixel lies between the two edges of the image along one of its axes, given the
/// position that Values::source_position has for its centre.
[[nodiscard]] Expr coverage_of(const Values& values, Expr position, int axis);

/// Declares a table of bytes for each component of the source.
class Sampler {
 public:
  Sampler(Builder& builder, const Domain& domain, const Variant& variant, const Values& values,
          const SourceDecoder& decoder);

  /// For SourceKind::nearest and bilinear.
  [[nodiscard]] Pixel at(Corner corner) const;

  /// The index that the edge mode gives a whole position.
  [[nodiscard]] Expr index_of(Expr position, int axis) const;
  /// One pixel, with chroma interpolated between its samples.
  [[nodiscard]] Pixel fetch_smoothly(Expr x, Expr y) const;

 private:
  struct Taps;

  [[nodiscard]] Pixel nearest(Position position) const;
  [[nodiscard]] Pixel bilinear(Position position) const;
  [[nodiscard]] Taps taps(Expr position, int axis) const;
  /// The pixels of row `y` at both horizontal taps, premultiplied.
  [[nodiscard]] std::array<Expr, 2> neighbours(const Taps& across, Expr y) const;
  [[nodiscard]] Samples samples_at(Expr x, Expr y) const;
  [[nodiscard]] Pixel fetch(Expr x, Expr y) const { return (*decoder_)(samples_at(x, y)); }
  [[nodiscard]] Expr weighted(Expr value, Expr weight) const;
  [[nodiscard]] Expr filtered_across(const Taps& across, Expr y) const;
  [[nodiscard]] Expr offset(std::size_t index, const Component& component, Expr x, Expr y) const;
  [[nodiscard]] Expr size(int axis) const;

  const Domain* domain_;
  const Variant* variant_;
  const Values* values_;
  const SourceDecoder* decoder_;
  std::array<std::optional<Table<std::uint8_t>>, max_components> planes_;
};

/// Floats count pixels exactly up to here, with room to reflect.
inline constexpr int largest_sampled_size = 1 << 22;

}  // namespace loopsmith::pixel::detail
