// Sources that take loops of their own. They are made a few rows at a time, and then drawn like any image.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "kernels/pixel/plan.hpp"

namespace loopsmith::pixel::detail {

class Feed {
 public:
  /// Pixels for `box`. The first element of each component's rows belongs to (x, y) of the destination.
  struct Piece {
    Box box;
    std::array<Plane<const void>, max_components> components;
    std::int64_t x;
    std::int64_t y;
  };

  Feed() = default;
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  virtual ~Feed() = default;

  /// Calls `draw` with pieces that add up to `box`. They part only between chroma samples.
  virtual void run(const Box& box, const std::function<void(const Piece&)>& draw) const = 0;
};

// Each of these sets the source of the plan's Variant to what the feed delivers.

/// For Method::separable: filters across and down in turn.
[[nodiscard]] std::unique_ptr<const Feed> separable_feed(Plan& plan, const Style& style);
/// For Method::warped: adds up the taps around each pixel's own position.
[[nodiscard]] std::unique_ptr<const Feed> warp_feed(Plan& plan, const Style& style);

}  // namespace loopsmith::pixel::detail
