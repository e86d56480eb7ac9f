// Chooses and orders the passes between two shapes. Planes stay apart and in their own depth for as long as
// they can, so that YUV going to YUV never visits RGB.
#pragma once

#include <array>

#include "kernels/pixel/resize/passes.hpp"
#include "kernels/pixel/resize/request.hpp"

namespace loopsmith::pixel::detail {

/// How finely samples are held between passes.
enum class Depth : std::uint8_t { bytes, fixed, real };

/// Along one axis, the destination's pixels together span `extent` of the source's from `origin` on.
struct Stretch {
  double origin = 0;
  double extent = 0;
};

class Planner {
 public:
  /// `resizing` gives all but the region. `edge` is Edge::pad or reflect.
  Planner(const Workshop& workshop, const Resizing& resizing, Edge edge, Depth depth)
      : workshop_(workshop), resizing_(resizing), edge_(edge), depth_(depth) {}

  /// The least depth that keeps the result within 1 of the formula.
  [[nodiscard]] static Depth depth_for(const Format& from, const Format& to, bool linear_light);

  /// The chain's source, out of its blocks if it has any.
  [[nodiscard]] Picture source(bool reads_chroma = true);

  /// Says that alpha is 1 everywhere, so that no filter takes it out of its range.
  void assume_opaque() { is_opaque_ = true; }

  /// The picture at the size of `goal`, and as near to its format as filtering can bring it. It comes all the
  /// way only if `may_finish`.
  [[nodiscard]] Picture scaled(Picture picture, const ImageShape& goal,
                               const std::array<Stretch, 2>& stretches, bool may_finish);

  /// Likewise at its own size.
  [[nodiscard]] Picture blurred(Picture picture, const Format& goal, const Blur& blur);

  /// The picture in another format, which must not be a palette or in blocks. `last` says that this is the
  /// format in which it is stored.
  [[nodiscard]] Picture converted(Picture picture, const Format& format, bool last);

  /// The same channels in planes of the working depth.
  [[nodiscard]] Format working_planes(const Format& format) const;

  /// What the next conversion has to do to the curve, because of a filter in linear light.
  [[nodiscard]] Curve curve() const { return curve_; }

 private:
  [[nodiscard]] Picture prepared(Picture picture, const Format& goal);
  [[nodiscard]] Picture in_lanes(const Picture& picture, const Format& goal) const;
  [[nodiscard]] Format filtered_format(const Format& from, const Format& goal, bool keeps_channels,
                                       bool last) const;
  [[nodiscard]] Picture resampled(const Picture& picture, const ImageShape& goal,
                                  const std::array<Stretch, 2>* stretches);
  [[nodiscard]] Picture through_loop(const Picture& picture, const Format& format, bool last);

  Workshop workshop_;
  Resizing resizing_;
  Edge edge_;
  Depth depth_;
  /// Of source(), which cannot be the result: unpacking writes whole blocks, beyond the end of a row.
  BufferId first_buffer_ = 0;
  Curve curve_ = Curve::keep;
  bool overshoots_ = false;
  bool is_opaque_ = false;
};

/// Whether chroma must be filtered, rather than repeated, averaged or left alone, to get from one format to
/// the other at the same size.
[[nodiscard]] bool moves_chroma(const Format& from, const Format& to);

/// Fills the chain for a request that has been checked, and whose shapes are not empty.
void add_passes(Chain& chain, const ChainRequest& request);

}  // namespace loopsmith::pixel::detail
