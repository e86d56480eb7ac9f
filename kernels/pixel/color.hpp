// A Color as the loops take it. These are inline, since every fill goes through them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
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
  // Gathered in one word, since the loop's load of it would wait for four separate stores to retire.
  const auto byte = [&](std::size_t i) {
    const float channel = std::min(std::max(color[i], 0.0F), color[3]);
    return static_cast<std::uint32_t>(static_cast<int>(channel * 510 + 1) >> 1) << 8 * i;
  };
  return std::bit_cast<std::array<std::uint8_t, 4>>(byte(0) | byte(1) | byte(2) | byte(3));
}

/// Checks a solid source and passes it to the loop. Returns the kind of alpha that it is delivered with.
[[nodiscard]] inline Alpha set_color(Parameters& parameters, const Color& color) {
  check_color(color, "the source colour");
  parameters.color = premultiplied(color);
  parameters.color_bytes = to_bytes(parameters.color);
  return color.alpha >= 1 ? Alpha::opaque : Alpha::premultiplied;
}

}  // namespace loopsmith::pixel::detail
