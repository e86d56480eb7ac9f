// Images read at transformed positions.
#pragma once

#include <array>
#include <optional>

#include "kernels/pixel/codec.hpp"

namespace loopsmith::pixel::detail {

/// Rows of a source that have been filtered across, as words with 8 bits of fraction.
struct Tile {
  static constexpr int width = 256;
  static constexpr int height = 16;
  static constexpr std::size_t size = std::size_t{width} * height;

  /// Channels 0 and 2 of each pixel, and then channels 1 and 3.
  alignas(64) std::array<std::array<std::uint32_t, size>, 2> halves;
  /// For each column, the index and the weight of its first tap and then of its second. Weights are there
  /// twice.
  std::array<std::array<std::uint32_t, width>, 4> taps;
};

/// Declares a table of bytes for each component of the source, and under Pass::down the Tile.
class Sampler {
 public:
  Sampler(Builder& builder, const Domain& domain, const Variant& variant, const Values& values,
          const SourceDecoder& decoder);

  [[nodiscard]] Pixel at(Corner corner) const;
  /// The body of Pass::taps or of Pass::across, whose rows are those of the source.
  void fill_tile(Builder& builder) const;

 private:
  struct Taps;

  [[nodiscard]] Pixel nearest(Position position) const;
  [[nodiscard]] Pixel bilinear(Position position) const;
  [[nodiscard]] Taps taps(Expr position, Expr size) const;
  /// The pixels of row `y` at both horizontal taps, premultiplied.
  [[nodiscard]] std::array<Expr, 2> neighbours(const Taps& across, Expr y) const;
  [[nodiscard]] Pixel fetch(Expr x, Expr y) const;
  [[nodiscard]] Expr weighted(Expr value, Expr weight) const;
  [[nodiscard]] Expr filtered_across(const Taps& across, Expr y) const;
  [[nodiscard]] Expr from_tile(Expr y) const;
  [[nodiscard]] Expr offset(std::size_t index, const Component& component, Expr x, Expr y) const;
  [[nodiscard]] Expr size(int axis) const;

  const Domain* domain_;
  const Variant* variant_;
  const Values* values_;
  const SourceDecoder* decoder_;
  std::array<std::optional<Table<std::uint8_t>>, max_components> planes_;

  struct TileArguments {
    Table<std::uint32_t, Tile::size> even;
    Table<std::uint32_t, Tile::size> odd;
    Uniform<std::int32_t> first_row;
  };
  std::optional<TileArguments> tile_;
};

/// Floats count pixels exactly up to here, with room to reflect.
inline constexpr int largest_sampled_size = 1 << 22;

}  // namespace loopsmith::pixel::detail
