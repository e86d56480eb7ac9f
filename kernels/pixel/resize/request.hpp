// What a caller asks of a resize or a blur.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "kernels/pixel/resize/chain.hpp"

namespace loopsmith::pixel::detail {

struct Blur {
  bool is_box = false;
  std::array<double, 2> extent = {};  ///< The radius of a box, or else sigma.

  friend bool operator==(const Blur&, const Blur&) = default;
};

struct ChainRequest {
  ImageShape destination;
  ImageShape source;
  Resizing resizing;
  std::optional<Blur> blur = {};
  bool is_opaque = false;  ///< Alpha is known to be 1.
};

/// Whether pixels of the destination lie anywhere but on those of the source.
[[nodiscard]] bool is_scaled(const ChainRequest& request);

class FrameJob;

/// Throws Error on bad input.
[[nodiscard]] std::shared_ptr<const FrameJob> plan(const ChainRequest& request);

/// As `plan`, but it keeps the last few, since working out weights can take as long as a frame.
[[nodiscard]] std::shared_ptr<const FrameJob> recent_plan(const ChainRequest& request);

}  // namespace loopsmith::pixel::detail
