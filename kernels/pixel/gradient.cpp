#include "kernels/pixel/gradient.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

namespace loopsmith::pixel {
namespace {

using detail::refuse;

constexpr std::size_t most_stops = std::size_t{1} << 15U;
constexpr std::size_t few_segments = 4;

/// The tables of a Ramp. Those of reals are four each, one for a channel.
enum RampTable : std::uint8_t {
  start,
  slope,
  first_bytes,
  second_bytes,
  first_reals,
  second_reals = first_reals + 4
};

void check_stops(const std::vector<Stop>& stops) {
  if (stops.empty()) refuse("a gradient", "needs at least one stop");
  if (stops.size() > most_stops)
    refuse("a gradient", "has more than " + std::to_string(most_stops) + " stops");
  float least = 0;
  for (const Stop& stop : stops) {
    if (std::isnan(stop.position) || stop.position < least || stop.position > 1) {
      refuse("the stops of a gradient", "must have positions from 0 to 1 that do not decrease");
    }
    detail::check_color(stop.color, "a stop of a gradient");
    least = stop.position;
  }
}

}  // namespace

Gradient::Ramp::Ramp(const std::vector<Stop>& stops) {
  check_stops(stops);
  const std::size_t last = stops.size() - 1;
  segments =
      static_cast<std::uint16_t>(last <= few_segments ? std::max<std::size_t>(last, 1) : std::bit_ceil(last));
  entries.resize(table_count * segments);
  for (std::size_t i = 0; i < segments; ++i) {
    const auto set = [&](std::size_t table, auto value) {
      entries[table * segments + i] = std::bit_cast<std::uint32_t>(value);
    };
    // Padding repeats the last stop.
    const Stop& first = stops[std::min(i, last)];
    const Stop& second = stops[std::min(i + 1, last)];
    set(start, first.position);
    set(slope, 1 / std::max(second.position - first.position, 1e-30F));
    const std::array<float, 4> from = detail::premultiplied(first.color);
    const std::array<float, 4> to = detail::premultiplied(second.color);
    set(first_bytes, detail::to_bytes(from));
    set(second_bytes, detail::to_bytes(to));
    for (std::size_t c = 0; c < 4; ++c) {
      set(first_reals + c, from[c]);
      set(second_reals + c, to[c]);
    }
    opaque = opaque && from[3] == 1 && to[3] == 1;
  }
}

Gradient::Gradient(Shape shape, const Transform& placement, const std::vector<Stop>& stops, Edge edge)
    : ramp_(std::make_shared<const Ramp>(stops)), placement_(placement), shape_(shape), edge_(edge) {
  std::ignore = placement.inverse();
}

Gradient Gradient::linear(Point from, Point to, const std::vector<Stop>& stops, Edge edge) {
  const double x = to.x - from.x;
  const double y = to.y - from.y;
  if (x == 0 && y == 0) refuse("a linear gradient", "needs two different points");
  return {Shape::linear, {x, -y, from.x, y, x, from.y}, stops, edge};
}

Gradient Gradient::radial(Point centre, double radius, const std::vector<Stop>& stops, Edge edge) {
  if (radius <= 0) refuse("a radial gradient", "needs a radius above 0");
  return {Shape::radial, Transform::translate(centre.x, centre.y) * Transform::scale(radius), stops, edge};
}

Gradient Gradient::conic(Point centre, double radians, const std::vector<Stop>& stops) {
  return {Shape::conic, Transform::translate(centre.x, centre.y) * Transform::rotate(radians), stops,
          Edge::repeat};
}

Gradient Gradient::transformed(const Transform& transform) const {
  Gradient moved = *this;
  moved.placement_ = transform * placement_;
  std::ignore = moved.placement_.inverse();
  return moved;
}

namespace detail {

std::array<float, 4> premultiplied(Color color) {
  const float a = std::clamp(color.alpha, 0.0F, 1.0F);
  return {color.red * a, color.green * a, color.blue * a, a};
}

std::array<std::uint8_t, 4> to_bytes(const std::array<float, 4>& color) {
  std::array<std::uint8_t, 4> bytes{};
  std::ranges::transform(color, bytes.begin(), [&](float channel) {
    return static_cast<std::uint8_t>(static_cast<unsigned>(std::clamp(channel, 0.0F, color[3]) * 510 + 1) /
                                     2);
  });
  return bytes;
}

void check_color(Color color, std::string_view role) {
  for (const float channel : {color.red, color.green, color.blue, color.alpha}) {
    if (!std::isfinite(channel)) refuse(role, "has a channel that is not finite");
  }
}

GradientSource::GradientSource(Builder& builder, const Domain& domain, const Variant& variant,
                               const Values& values)
    : domain_(&domain), variant_(&variant), values_(&values) {
  tables_.reserve(Gradient::Ramp::table_count);
  for (std::size_t i = 0; i < Gradient::Ramp::table_count; ++i) {
    const bool bytes = i == first_bytes || i == second_bytes;
    tables_.push_back(builder.table(bytes ? Lane::u32 : Lane::f32, variant.segments));
  }
}

Expr GradientSource::progress(Corner corner) const {
  const auto [u, v] = values_->source_position(corner);
  const Expr t = variant_->kind == SourceKind::linear   ? u
                 : variant_->kind == SourceKind::radial ? sqrt(u * u + v * v)
                                                        : atan2(v, u) * (std::numbers::inv_pi / 2);
  switch (variant_->edge) {
    case Edge::repeat: return t - floor(t);
    case Edge::reflect: return abs(t - 2 * round(t * 0.5F));
    default: return t;
  }
}

Pixel GradientSource::at(Corner corner) const {
  const Expr t = progress(corner);
  const auto colour = [&](std::size_t bytes, std::size_t reals, Expr segment) {
    if (!domain_->is_real()) return domain_->arrange(bit_cast<std::uint8_t>(tables_[bytes][segment]));
    const auto channel = [&](Channel each) { return tables_[reals + each][segment]; };
    return domain_->pack(channel(red), channel(green), channel(blue), channel(alpha));
  };
  const auto first = [&](Expr segment) { return colour(first_bytes, first_reals, segment); };
  const auto rise = [&](Expr segment) {
    return domain_->difference(first(segment), colour(second_bytes, second_reals, segment));
  };
  const auto begin = [&](Expr segment) { return tables_[start][segment]; };
  const auto rate = [&](Expr segment) { return tables_[slope][segment] * domain_->full_weight(); };

  // The segment at t is the last one that starts at or before it. Among a few, it is quickest to work out
  // each outside the loop and choose; among more, to search for the index.
  const unsigned count = variant_->segments;
  Expr found = constant(Lane::u32, 0);
  for (unsigned step = count > few_segments ? count / 2 : 0; step > 0; step /= 2) {
    found = select(begin(found | step) <= t, found | step, found);
  }
  const auto of_segment = [&](const auto& property) {
    Expr value = property(found);
    for (unsigned i = 1; i < count && count <= few_segments; ++i) {
      const Expr segment = constant(Lane::u32, i);
      value = select(begin(segment) <= t, property(segment), value);
    }
    return value;
  };
  // The clamp also pads the gradient beyond its first and last stops.
  const Expr along = clamp((t - of_segment(begin)) * of_segment(rate), 0, domain_->full_weight());
  Expr value = domain_->advance(of_segment(first), of_segment(rise), domain_->rounded_weight(along));
  if (variant_->edge == Edge::transparent) value = select(t >= 0 && t <= 1, value, 0);
  return {value, variant_->source_alpha};
}

}  // namespace detail
}  // namespace loopsmith::pixel
