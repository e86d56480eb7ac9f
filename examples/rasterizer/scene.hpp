// Something to draw: a paved court with columns, a ring and a glass ball, in fog.
#pragma once

#include <string_view>
#include <vector>

#include "triangles.hpp"

namespace raster {

inline constexpr Colour sky = 0xFFE6D2BE;

struct Object {
  std::string_view name;
  RenderState state;
  std::vector<Colour> texture;
  std::vector<Triangle> triangles;
};

/// In the order of drawing: near things first, so that the depth test saves work, and glass last.
[[nodiscard]] std::vector<Object> make_scene();

}  // namespace raster
