// A job for a Chain, from the caller's arguments to the run.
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
};

/// Throws Error on bad input.
[[nodiscard]] std::shared_ptr<const Chain> plan(const ChainRequest& request);

/// As `plan`, but it keeps the last few, since working out weights can take as long as a frame.
[[nodiscard]] std::shared_ptr<const Chain> recent_plan(const ChainRequest& request);

}  // namespace loopsmith::pixel::detail
