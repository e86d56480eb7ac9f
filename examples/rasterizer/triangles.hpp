// Cuts triangles into spans.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "span.hpp"

namespace raster {

struct Vector {
  float x;
  float y;
  float z;
};

/// As the camera sees it: x to the right, y up and z ahead.
struct Vertex {
  Vector position;
  float u;  ///< In texels.
  float v;
  float light;  ///< From 0 to 1.
};

using Triangle = std::array<Vertex, 3>;

struct Screen {
  int width;
  int height;

  [[nodiscard]] std::size_t pixels() const { return static_cast<std::size_t>(width) * height; }
};

struct Span {
  std::size_t first_pixel;
  int length;
  Interpolants interpolants;
};

/// Appends the runs of pixels whose centres the triangle covers. There are none if it faces away, which is
/// when its corners go clockwise, or if it comes too near the camera.
void scan(const Triangle& triangle, Screen screen, std::vector<Span>& spans);

}  // namespace raster
