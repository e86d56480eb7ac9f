// A Color as the loops take it. These are inline, since every fill goes through them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include <loopsmith/pixel/source.hpp>

#include "kernels/pixel/variant.hpp"

namespace loopsmith::pixel::detail {

/// Throws Error unless each channel is finite.
inline void check_color(const Color& color, std::string_view role) {
  if (!std::isfinite(color.red) || !std::isfinite(color.green) || !std::isfinite(color.blue) ||
      !std::isfinite(color.alpha))
    refuse(role, "has a channel that is not finite");
}

/// With alpha clamped.
[[nodiscard]] inline std::array<float, 4> premultiplied(const Color& color) {
  const float a = std::clamp(color.alpha, 0.0F, 1.0F);
  return {color.red * a, color.green * a, color.blue * a, a};
}

/// Of a premultiplied colour, rounded to nearest.
[[nodiscard]] inline std::array<std::uint8_t, 4> to_bytes(const std::array<float, 4>& color) {
  std::array<std::uint8_t, 4> bytes{};
  std::ranges::transform(color, bytes.begin(), [most = color[3]](float channel) {
    return static_cast<std::uint8_t>(static_cast<int>(std::min(std::max(channel, 0.0F), most) * 510 + 1) >>
                                     1);
  });
  return bytes;
}

/// Checks a solid source and passes it to the loop. Returns the kind of alpha that it is delivered with.
[[nodiscard]] inline Alpha set_color(Parameters& parameters, const Color& color) {
  check_color(color, "the source colour");
  parameters.color = premultiplied(color);
  parameters.color_bytes = to_bytes(parameters.color);
  return color.alpha >= 1 ? Alpha::opaque : Alpha::premultiplied;
}

}  // namespace loopsmith::pixel::detail
