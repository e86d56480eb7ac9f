#include "triangles.hpp"

#include <algorithm>
#include <cmath>

namespace raster {
namespace {

constexpr float nearest_distance = 0.1F;

struct Corner {
  double x;
  double y;
  std::array<double, attribute_count> attributes;
};

Corner project(const Vertex& vertex, Screen screen) {
  const double inverse = 1.0 / vertex.position.z;
  const double scale = 1.2 * screen.height * inverse;
  return {0.5 * screen.width + vertex.position.x * scale,
          0.5 * screen.height - vertex.position.y * scale,
          {inverse, 256 * vertex.u * inverse, 256 * vertex.v * inverse, 256.0 * vertex.light}};
}

/// The first of `count` pixels whose centre is at or past `coordinate`. Triangles that share an edge agree on
/// it, so each pixel is drawn once.
int pixel_from(double coordinate, int count) {
  return static_cast<int>(std::clamp<double>(std::ceil(coordinate - 0.5), 0, count));
}

double x_at(double y, const Corner& upper, const Corner& lower) {
  return upper.x + (lower.x - upper.x) * (y - upper.y) / (lower.y - upper.y);
}

}  // namespace

void scan(const Triangle& triangle, Screen screen, std::vector<Span>& spans) {
  if (std::ranges::any_of(triangle, [](const Vertex& v) { return v.position.z < nearest_distance; })) return;
  std::array corners{project(triangle[0], screen), project(triangle[1], screen),
                     project(triangle[2], screen)};
  const auto [a, b, c] = corners;
  const double area = (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
  if (area >= 0) return;

  // The gradient of each attribute.
  std::array<double, attribute_count> across{};
  std::array<double, attribute_count> down{};
  for (int i = 0; i < attribute_count; ++i) {
    const double to_b = b.attributes[i] - a.attributes[i];
    const double to_c = c.attributes[i] - a.attributes[i];
    across[i] = (to_b * (c.y - a.y) - to_c * (b.y - a.y)) / area;
    down[i] = (to_c * (b.x - a.x) - to_b * (c.x - a.x)) / area;
  }

  std::ranges::sort(corners, {}, &Corner::y);
  const auto& [top, middle, bottom] = corners;
  for (int row = pixel_from(top.y, screen.height); row < pixel_from(bottom.y, screen.height); ++row) {
    const double y = row + 0.5;
    const double on_long_edge = x_at(y, top, bottom);
    const double on_short_edge = y < middle.y ? x_at(y, top, middle) : x_at(y, middle, bottom);
    const int first = pixel_from(std::min(on_long_edge, on_short_edge), screen.width);
    const int end = pixel_from(std::max(on_long_edge, on_short_edge), screen.width);
    if (first == end) continue;

    Span span{static_cast<std::size_t>(row) * screen.width + first, end - first, {}};
    for (int i = 0; i < attribute_count; ++i) {
      span.interpolants[i] =
          static_cast<float>(a.attributes[i] + across[i] * (first + 0.5 - a.x) + down[i] * (y - a.y));
      span.interpolants[attribute_count + i] = static_cast<float>(across[i]);
    }
    spans.push_back(span);
  }
}

}  // namespace raster
