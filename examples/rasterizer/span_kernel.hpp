// The span loop, written once. Each RenderState gets code of its own, with none of these `if`s left in it.
#pragma once

#include <cstdint>
#include <tuple>

#include <loopsmith/loopsmith.hpp>

#include "span.hpp"

namespace raster {

namespace ls = loopsmith;

using InterpolantTable = ls::Table<float, std::tuple_size_v<Interpolants>>;
using TextureTable = ls::Table<Colour, texel_count>;
using Channels = ls::Value<std::uint16_t, 4>;

inline Channels unpack(const ls::Value<Colour>& colour) {
  return ls::cast<std::uint16_t>(ls::bit_cast<std::uint8_t>(colour));
}

inline Channels mix(const Channels& a, const Channels& b, const ls::Value<std::int32_t>& weight) {
  const ls::Value<std::uint16_t> t = ls::cast<std::uint16_t>(weight);
  return (a * (256 - t) + b * t) >> 8;
}

inline ls::Value<std::int32_t> weight_of(const ls::Value<float>& value) {
  return ls::cast<std::int32_t>(ls::clamp(value, 0, 256));
}

inline Channels sample(Filter filter, const TextureTable& texture, const ls::Value<std::int32_t>& u,
                       const ls::Value<std::int32_t>& v) {
  const auto texel = [&](int right, int down) {
    constexpr int last = texture_side - 1;
    return unpack(texture[(((v >> 8) + down) & last) * texture_side + (((u >> 8) + right) & last)]);
  };
  if (filter == Filter::nearest) return texel(0, 0);
  return mix(mix(texel(0, 0), texel(1, 0), u & 255), mix(texel(0, 1), texel(1, 1), u & 255), v & 255);
}

inline void describe_span(const RenderState& state, ls::InOut<Colour>& colours, ls::InOut<float>& depths,
                          const InterpolantTable& span, const TextureTable& texture) {
  const auto interpolate = [&](int attribute) {
    return span[attribute] + span[attribute_count + attribute] * ls::cast<float>(ls::x());
  };
  const ls::Value<float> depth = interpolate(nearness);
  const ls::Value<float> distance = 1 / depth;

  Channels colour = unpack(state.colour);
  if (state.filter != Filter::untextured) {
    colour = sample(state.filter, texture, ls::cast<std::int32_t>(interpolate(u_over_distance) * distance),
                    ls::cast<std::int32_t>(interpolate(v_over_distance) * distance));
  }
  if (state.lit) colour = mix(unpack(0), colour, weight_of(interpolate(light)));
  if (state.fog_density > 0) {
    colour = mix(colour, unpack(state.fog_colour), weight_of(distance * (state.fog_density * 256)));
  }
  if (state.opacity < 256) colour = mix(unpack(colours), colour, state.opacity);
  const ls::Value<Colour> shaded = ls::bit_cast<Colour>(ls::cast<std::uint8_t>(colour)) | opaque;

  // A guard is a select that skips the shading wherever a whole register of pixels is hidden.
  const ls::Mask visible = state.depth_test ? depth >= depths : ls::Mask(true);
  colours = ls::guard(visible, shaded, colours);
  if (state.depth_write) depths = ls::select(visible, depth, depths);
}

inline constexpr ls::Kernel span_kernel{
    "span",
    [](const RenderState& state, ls::InOut<Colour> colours, ls::InOut<float> depths, InterpolantTable span,
       TextureTable texture) { describe_span(state, colours, depths, span, texture); }};

}  // namespace raster
