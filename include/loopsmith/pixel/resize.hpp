// Resizing and converting between any two sizes and formats: in one call, or prepared once for many frames.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/pixel/pipeline.hpp>

namespace loopsmith::pixel {

namespace detail {
class FrameJob;
}

/// A rectangle whose edges may lie inside pixels. Pixel (x, y) spans x to x + 1 and y to y + 1.
struct Region {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  friend constexpr bool operator==(const Region&, const Region&) = default;
};

struct Resizing {
  Filter filter = Filter::bicubic;
  /// The part of the source that fills the destination, if not all of it. The filter also reads around it.
  std::optional<Region> region = {};
  bool linear_light = false;  ///< Filters without the transfer curve, which is sRGB if unstated.
  bool dither = false;        ///< Rounds channels of up to 10 bits by an 8 x 8 ordered pattern.
  ToneMapping tone_mapping = {};
  Options options = {};
  Specializer* specializer = nullptr;  ///< The cache to use, if not the shared one.
};

/// Fills the destination with the source, in the destination's format. A source that overlaps it behaves as
/// if it were copied first. Bad input throws Error before any pixel is written. With `for_each`, it
/// runs in bands on the caller's thread pool.
LOOPSMITH_API void resize(const ImageView& destination, const ConstImageView& source,
                          const Resizing& resizing = {}, const Pipeline::ForEach& for_each = {});

/// A resize that has been planned and compiled for two shapes. It is immutable and cheap to copy, and any
/// number of threads may run it at once. However a frame is split up, the pixels are those of `resize`.
///
/// A run takes no lock. It allocates only when more threads run at once than ever before, or to copy a source
/// that overlaps the destination. It throws Error, having written nothing, for images of other shapes.
class LOOPSMITH_API Resizer {
 public:
  Resizer(const ImageShape& destination, const ImageShape& source, const Resizing& resizing = {});

  void run(const ImageView& destination, const ConstImageView& source) const;
  /// Writes rows `first` up to `last` of the destination. Each is a multiple of the rows that share a chroma
  /// sample, or the height.
  void run_rows(const ImageView& destination, const ConstImageView& source, int first, int last) const;
  /// Runs in bands of rows, on the caller's thread pool.
  void run_bands(const ImageView& destination, const ConstImageView& source,
                 const Pipeline::ForEach& for_each) const;

  /// For frames that arrive in slices: how many rows from the top run_rows can write while reading only the
  /// first `source_rows` of the source.
  [[nodiscard]] int rows_ready(int source_rows) const;

  /// The compiled loops, for their tiers, fallback reasons or listings.
  [[nodiscard]] std::vector<DynamicFunction> functions() const;
  /// The memory that each running thread uses between the loops.
  [[nodiscard]] std::size_t scratch_bytes() const;

 private:
  std::shared_ptr<const detail::FrameJob> job_;
};

}  // namespace loopsmith::pixel
