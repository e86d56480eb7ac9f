// The compiled loops of one Variant, and the memory that they are called with.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "kernels/pixel/box.hpp"
#include "kernels/pixel/gradient.hpp"
#include "kernels/pixel/image.hpp"
#include "kernels/pixel/variant.hpp"

namespace loopsmith::pixel::detail {

/// The arguments that every loop starts with.
inline constexpr std::size_t header_slots = 4;

/// A loop's last two parameters.
struct Extent {
  std::size_t width;
  std::size_t height;

  void write_to(Slot* slots) const {
    slots[0] = width;
    slots[1] = height;
  }
};

/// Rows with no gap between them become one, which spares each its tail.
[[nodiscard]] inline Extent extent_of(std::size_t width, std::size_t height, bool gapless) {
  return gapless ? Extent{width * height, 1} : Extent{width, height};
}

/// An argument that advances with the destination.
struct Stream {
  std::uintptr_t origin;  ///< Where the element for pixel (0, 0) of the destination would be.
  std::uint64_t stride;
  std::uint8_t size;
  std::uint8_t x_shift;
  std::uint8_t y_shift;

  [[nodiscard]] std::uintptr_t at(std::uint64_t column, std::uint64_t row) const {
    return origin + row * stride + column * size;
  }
};

/// The arguments of a loop, added in the order that `compile` gives.
// NOLINTNEXTLINE(*-member-init): streams and tables are filled as far as they are counted.
struct Binding {
  static constexpr std::size_t max_tables = 8 + Gradient::Ramp::table_count;
  static constexpr std::size_t max_streams = 20;

  // NOLINTNEXTLINE(*-member-init): likewise
  Binding(const Parameters& values, const Format& destination)
      : parameters(&values), block(destination.subsampling) {}

  void add_tables(auto... slots) { ((tables[table_count++] = slots), ...); }
  /// If the image has one.
  void add_palette(const ConstImageView& image);
  /// For an image that is read at any position.
  void add_planes(const ConstImageView& image);
  /// For rows whose first element belongs to pixel (x, y) of the destination.
  void add_streams(const Component& component, std::uintptr_t first, std::int64_t stride, std::int64_t x,
                   std::int64_t y);

  template <class Void>
  void add_streams(const BasicImageView<Void>& image, std::int64_t x, std::int64_t y) {
    for_each_component(image.format, [&](const Component& component) {
      const Rows rows = rows_of(image, component);
      add_streams(component, rows.first, rows.stride, x, y);
    });
  }

  /// Writes the header and the tables, and returns the slot after them.
  Slot* write_start(Slot* slots, const Box& box, float share) const;

  const Parameters* parameters;
  Subsampling block;          ///< Of the destination.
  Subsampling coarsest = {};  ///< Of all streams.
  std::uint8_t x_phase = 0;   ///< Chroma samples start at the pixels whose position plus the phase is even.
  std::uint8_t y_phase = 0;
  std::uint8_t table_count = 0;
  std::uint8_t stream_count = 0;
  std::uint8_t coverage_slot = 0;
  std::int64_t gapless_width = 0;  ///< If not 0, rows this wide can be drawn as one.
  std::array<Stream, max_streams> streams;
  std::array<Slot, max_tables> tables;
};

class Loop {
 public:
  /// The destination has this size. `cuts_blocks` says whether a box may end inside one of its chroma
  /// samples.
  Loop(const Variant& variant, const Style& style, const Parameters& parameters, std::int64_t width,
       std::int64_t height, bool cuts_blocks)
      : function_(compile(variant, style, parameters)) {
    if (cuts_blocks && variant.destination.is_subsampled())
      compile_edges(variant, style, parameters, width, height);
  }

  [[nodiscard]] const DynamicFunction& function() const { return function_; }

  /// `coverage` starts at the left edge of the box, if the loop takes any.
  void run(const Binding& binding, const Box& box, const std::uint8_t* coverage = nullptr) const;

 private:
  /// What a subsampled destination needs at edges that cut through its blocks.
  struct Edges {
    std::array<DynamicFunction, 3> functions;  // For blocks of 1 x 1, 2 x 1 and 1 x 2 pixels.
    std::int64_t width;
    std::int64_t height;
  };

  void compile_edges(Variant variant, const Style& style, const Parameters& parameters, std::int64_t width,
                     std::int64_t height);
  void run_piece(const Binding& binding, const Box& piece, const std::uint8_t* coverage) const;

  DynamicFunction function_;
  std::unique_ptr<Edges> edges_;
};

}  // namespace loopsmith::pixel::detail
