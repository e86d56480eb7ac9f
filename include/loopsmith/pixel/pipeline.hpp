// Drawing: in one call, or prepared once and run in pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include <loopsmith/export.h>
#include <loopsmith/function.hpp>
#include <loopsmith/pixel/image.hpp>
#include <loopsmith/pixel/source.hpp>
#include <loopsmith/pixel/style.hpp>

namespace loopsmith::pixel {

namespace detail {
class Job;
/// As a default argument, unlike `{}`, it is not built anew for each call.
LOOPSMITH_LOCAL inline constexpr Style default_style;
}  // namespace detail

/// Draws `source`, clipped to the destination. An input that overlaps the destination behaves as if it were
/// copied first. Bad input throws Error before any pixel is written.
LOOPSMITH_API void composite(const ImageView& destination, const Source& source,
                             const Style& style = detail::default_style);

struct Conversion {
  bool dither = false;
  Options options = {};
  ToneMapping tone_mapping = {};
};

/// Composites with Blend::src. A format without alpha receives the source as it looks over black. Chroma
/// whose siting is stated is interpolated with Filter::bilinear.
LOOPSMITH_API void convert(const ImageView& destination, const ConstImageView& source,
                           const Conversion& conversion = {});

/// A composite that has been checked and compiled, and is drawn piece by piece. Its images and curves must
/// outlive it, and may change between runs. It is immutable and cheap to copy.
///
/// Threads may draw at once wherever they share no byte of the destination; in YUV, that takes whole chroma
/// samples. A run takes no lock, and allocates only to copy an image or for a thread's first filtered rows.
class LOOPSMITH_API Pipeline {
 public:
  /// Must call `band(i)` once for each i below `count`, on any threads, and return when all have finished.
  using ForEach = std::function<void(std::size_t count, const std::function<void(std::size_t)>& band)>;

  Pipeline(const ImageView& destination, const Source& source, const Style& style = {});

  /// Draws all of area().
  void run() const;
  /// Draws the part of area() inside `part`. Throws Error if its size is negative.
  void run(Rect part) const;
  void run_span(int x, int y, int count) const;
  /// With a byte of coverage for each pixel. This is the only way to run with Style::coverage_per_span.
  void run_span(int x, int y, std::span<const std::uint8_t> coverage) const;
  /// Draws all of area() in bands of rows, on the caller's thread pool. The result is that of run().
  void run_bands(const ForEach& for_each) const;

  /// The pixels of the destination that can change.
  [[nodiscard]] Rect area() const;
  /// The compiled loop, for its tier, fallback reason or listing.
  [[nodiscard]] const DynamicFunction& function() const;

 private:
  std::shared_ptr<const detail::Job> job_;
};

}  // namespace loopsmith::pixel
