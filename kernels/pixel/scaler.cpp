#include "kernels/pixel/scaler.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/pixel/sampler.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// The loop works out positions in floats. Up to `farthest`, they are within `slack` of the true ones.
constexpr double farthest = 1 << 19;
constexpr double slack = 0.25;

DynamicFunction compile_pass(Pass pass, const Plan& plan, const Style& style) {
  Variant variant = plan.variant;
  variant.pass = pass;
  return compile(variant, style, plan.parameters);
}

}  // namespace

std::unique_ptr<const Scaler> Scaler::create(const Plan& plan, const Style& style) {
  constexpr std::int64_t fewest_pixels = 1024;
  constexpr double longest_step = 1.25;
  const Variant& v = plan.variant;
  const Box& area = plan.area;
  if (v.kind != SourceKind::bilinear || !v.axis_aligned || v.edge > Edge::pad || v.destination.is_yuv() ||
      v.destination.red.bits == 0 || !can_use_bytes(v) || !pays_for(area) ||
      (area.right - area.left) * (area.bottom - area.top) < fewest_pixels) {
    return nullptr;
  }
  const double step = std::abs(plan.parameters.inverse[4]);
  const bool suits =
      step <= longest_step &&
      step * static_cast<double>(area.bottom) + std::abs(plan.parameters.inverse[5]) < farthest;
  return suits ? std::make_unique<Scaler>(plan, style) : nullptr;
}

Scaler::Scaler(const Plan& plan, const Style& style)
    : taps(compile_pass(Pass::taps, plan, style)),
      across(compile_pass(Pass::across, plan, style)),
      down(compile_pass(Pass::down, plan, style)),
      step_(plan.parameters.inverse[4]),
      origin_(plan.parameters.inverse[5]),
      height_(plan.parameters.size[1]) {}

Box Scaler::first_part(const Box& box) const {
  // The positions of n rows span (n - 1) * step; the slack, rounding down and the second tap add less than 3.
  const double rows = std::min((Tile::height - 3) / std::abs(step_), farthest) + 1;
  return box & Box::at(box.left, box.top, Tile::width, static_cast<std::int64_t>(rows));
}

Box Scaler::source_of(const Box& part) const {
  const auto position = [&](std::int64_t row) { return step_ * static_cast<double>(row) + origin_; };
  const auto first_tap = [&](double place) {
    return static_cast<std::int64_t>(std::clamp(place, 0.0, std::max(height_ - 2, 0.0)));
  };
  const auto [low, high] = std::minmax({position(part.top), position(part.bottom - 1)});
  return {part.left, first_tap(low - slack), part.right, first_tap(high + slack) + (height_ > 1 ? 2 : 1)};
}

}  // namespace loopsmith::pixel::detail
