#include "scene.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace raster {
namespace {

constexpr float turn = 2 * std::numbers::pi_v<float>;

Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
Vector operator*(Vector a, float factor) { return {a.x * factor, a.y * factor, a.z * factor}; }

/// Turned about the x axis.
Vector pitched(Vector a, float angle) {
  return {a.x, a.y * std::cos(angle) + a.z * std::sin(angle), a.z * std::cos(angle) - a.y * std::sin(angle)};
}

/// The horizontal unit vector at a fraction of a turn.
Vector bearing(float fraction) { return {std::cos(fraction * turn), 0, std::sin(fraction * turn)}; }

constexpr Vector up{0, 1, 0};

struct Point {
  Vector position;
  Vector normal;
};

/// A surface over the unit square, the quadrilaterals that it is cut into, and how often its texture repeats.
struct Patch {
  std::function<Point(float s, float t)> surface;
  std::array<int, 2> cuts;
  std::array<float, 2> repeats;
};

void tessellate(const Patch& patch, std::vector<Triangle>& triangles) {
  const auto vertex = [&](int i, int j) {
    const float s = static_cast<float>(i) / static_cast<float>(patch.cuts[0]);
    const float t = static_cast<float>(j) / static_cast<float>(patch.cuts[1]);
    const auto [position, normal] = patch.surface(s, t);
    const float sunlight = std::max(0.0F, -0.55F * normal.x + 0.7F * normal.y - 0.45F * normal.z);
    // Starting one repeat in keeps rounding errors from making a coordinate negative.
    return Vertex{pitched(position + up * -2.6F, 0.17F), (1 + s * patch.repeats[0]) * texture_side,
                  (1 + t * patch.repeats[1]) * texture_side, 0.3F + 0.7F * sunlight};
  };
  for (int j = 0; j < patch.cuts[1]; ++j) {
    for (int i = 0; i < patch.cuts[0]; ++i) {
      triangles.push_back({vertex(i, j), vertex(i + 1, j), vertex(i + 1, j + 1)});
      triangles.push_back({vertex(i, j), vertex(i + 1, j + 1), vertex(i, j + 1)});
    }
  }
}

/// Blocks of two colours with joints between them. Every other course is moved along by `shift` texels.
std::vector<Colour> masonry(Colour first, Colour second, int width, int height, int shift) {
  std::vector<Colour> texels;
  for (int v = 0; v < texture_side; ++v) {
    for (int u = 0; u < texture_side; ++u) {
      const int along = u + v / height % 2 * shift;
      const Colour block = (along / width + v / height) % 2 == 0 ? first : second;
      const Colour grain = static_cast<Colour>(u * 7919 + v * 104729) * 2654435761U;
      const bool in_joint = along % width < 3 || v % height < 3;
      texels.push_back(mix(block, 0, in_joint ? 110 : grain * grain >> 28));
    }
  }
  return texels;
}

RenderState in_fog(RenderState state) {
  state.fog_density = 1.0F / 42;
  state.fog_colour = sky;
  return state;
}

Object ring() {
  Object object{
      "ring", in_fog({.filter = Filter::bilinear}), masonry(0xFF20B0FF, 0xFF2030D0, 128, 128, 0), {}};
  const auto surface = [](float s, float t) {
    const Vector normal = bearing(s) * std::cos(t * turn) + up * std::sin(t * turn);
    constexpr float lean = -1.0F;
    return Point{pitched(bearing(s) * 1.15F + normal * 0.45F, lean) + Vector{-0.7F, 1.42F, 7},
                 pitched(normal, lean)};
  };
  tessellate({surface, {48, 24}, {8, 3}}, object.triangles);
  return object;
}

Object columns() {
  Object object{
      "columns", in_fog({.filter = Filter::nearest}), masonry(0xFF5070C8, 0xFF6088D8, 64, 32, 32), {}};
  for (int pair = 0; pair < 7; ++pair) {
    for (const float x : {-4.6F, 4.6F}) {
      const Vector foot{x, 0, 8.5F + 4.5F * static_cast<float>(pair)};
      const auto surface = [foot](float s, float t) {
        return Point{foot + bearing(s) * 0.6F + up * (5 * t), bearing(s)};
      };
      tessellate({surface, {16, 1}, {2, 2.5F}}, object.triangles);
    }
  }
  return object;
}

Object paving() {
  Object object{"paving",
                in_fog({.filter = Filter::bilinear, .lit = false}),
                masonry(0xFFD8E4E8, 0xFF605848, 128, 128, 0),
                {}};
  const auto surface = [](float s, float t) { return Point{{96 * s - 48, 0, 48 * t}, up}; };
  tessellate({surface, {4, 4}, {32, 16}}, object.triangles);
  return object;
}

Object ball() {
  Object object{
      "glass ball",
      in_fog({.filter = Filter::untextured, .colour = 0xFFFFC030, .depth_write = false, .opacity = 160}),
      std::vector<Colour>(texel_count),
      {}};
  const auto surface = [](float s, float t) {
    const Vector normal = bearing(s) * std::sin(t * turn / 2) + up * -std::cos(t * turn / 2);
    return Point{normal * 0.85F + Vector{1, 0.85F, 5.8F}, normal};
  };
  tessellate({surface, {40, 20}, {1, 1}}, object.triangles);
  return object;
}

}  // namespace

std::vector<Object> make_scene() { return {ring(), columns(), paving(), ball()}; }

}  // namespace raster
