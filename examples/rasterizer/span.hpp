// What a span is, and how plain C++ draws one. span_kernel.hpp says the same in the kernel language.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

namespace raster {

/// Red in the lowest byte, then green, blue and alpha.
using Colour = std::uint32_t;
inline constexpr Colour opaque = 0xFF000000;

/// Textures are square, and repeat.
inline constexpr int texture_side = 256;
inline constexpr std::size_t texel_count = std::size_t{texture_side} * texture_side;

enum class Filter : std::uint8_t { untextured, nearest, bilinear };

/// The switches of a fixed-function pipeline. They change from one object to the next, never within a span.
struct RenderState {
  Filter filter = Filter::nearest;
  Colour colour = 0;  ///< Stands in for the texture if there is none.
  bool lit = true;
  bool depth_test = true;
  bool depth_write = true;
  float fog_density = 0;  ///< The share of fog for each unit of distance.
  Colour fog_colour = 0;
  int opacity = 256;

  /// Lets the structure be a baked parameter.
  [[nodiscard]] auto key() const {
    return std::tuple(filter, colour, lit, depth_test, depth_write, fog_density, fog_colour, opacity);
  }
};

/// What is linear on the screen. `nearness` is 1 / distance, which is also what the depth buffer holds.
/// Texture coordinates count 256ths of a texel and are not negative. Full light is 256.
enum Attribute : std::uint8_t { nearness, u_over_distance, v_over_distance, light, attribute_count };

/// Each attribute at the first pixel of a span, then the step of each.
using Interpolants = std::array<float, std::size_t{2} * attribute_count>;

/// (a * (256 - t) + b * t) / 256 in each channel, two channels to a multiplication.
constexpr Colour mix(Colour a, Colour b, std::uint32_t t) {
  constexpr Colour even = 0x00FF00FF;
  const Colour low = (a & even) * (256 - t) + (b & even) * t;
  const Colour high = (a >> 8 & even) * (256 - t) + (b >> 8 & even) * t;
  return (low >> 8 & even) | (high & ~even);
}

constexpr std::uint32_t weight_of(float value) {
  value = value > 0 ? value : 0;
  return static_cast<std::int32_t>(value < 256 ? value : 256);
}

constexpr float interpolate(const Interpolants& span, Attribute attribute, int x) {
  return span[attribute] + span[attribute_count + attribute] * static_cast<float>(x);
}

inline Colour shade(const RenderState& state, const Interpolants& span, const Colour* texture, int x,
                    Colour behind) {
  const float distance = 1 / interpolate(span, nearness, x);
  Colour colour = state.colour;
  if (state.filter != Filter::untextured) {
    const auto u = static_cast<std::int32_t>(interpolate(span, u_over_distance, x) * distance);
    const auto v = static_cast<std::int32_t>(interpolate(span, v_over_distance, x) * distance);
    const auto texel = [&](int right, int down) {
      constexpr int last = texture_side - 1;
      return texture[(((v >> 8) + down) & last) * texture_side + (((u >> 8) + right) & last)];
    };
    colour = texel(0, 0);
    if (state.filter == Filter::bilinear) {
      colour = mix(mix(colour, texel(1, 0), u & 255), mix(texel(0, 1), texel(1, 1), u & 255), v & 255);
    }
  }
  if (state.lit) colour = mix(0, colour, weight_of(interpolate(span, light, x)));
  if (state.fog_density > 0) {
    colour = mix(colour, state.fog_colour, weight_of(distance * (state.fog_density * 256)));
  }
  if (state.opacity < 256) colour = mix(behind, colour, state.opacity);
  return colour | opaque;
}

/// The generic loop, which consults the state at every pixel.
inline void draw_span(const RenderState& state, Colour* __restrict colours, float* __restrict depths,
                      const Interpolants& span, const Colour* texture, int length) {
  for (int x = 0; x < length; ++x) {
    const float depth = interpolate(span, nearness, x);
    if (state.depth_test && depth < depths[x]) continue;
    colours[x] = shade(state, span, texture, x, colours[x]);
    if (state.depth_write) depths[x] = depth;
  }
}

}  // namespace raster
