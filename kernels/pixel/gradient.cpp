#include "kernels/pixel/gradient.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include <loopsmith/float_environment.hpp>

#include "kernels/pixel/color.hpp"

namespace loopsmith::pixel {
namespace {

using detail::refuse;

constexpr std::size_t most_stops = std::size_t{1} << 15U;
constexpr std::size_t few_segments = 4;
constexpr float narrowest = 1e-12F;  // Stands for the width of a hard edge.

/// The tables of a Ramp. Those of reals are four each, one for a channel.
enum RampTable : std::uint8_t { start, slope, first_bytes, second_bytes, first_reals };
constexpr std::size_t second_reals = first_reals + 4;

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
    set(slope, 1 / std::max(second.position - first.position, narrowest));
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
  return in_default_float_environment([&]() -> Gradient {
    const double x = to.x - from.x;
    const double y = to.y - from.y;
    if (x == 0 && y == 0) refuse("a linear gradient", "needs two different points");
    return {Shape::linear, {x, -y, from.x, y, x, from.y}, stops, edge};
  });
}

Gradient Gradient::radial(Point centre, double radius, const std::vector<Stop>& stops, Edge edge) {
  return in_default_float_environment([&]() -> Gradient {
    if (radius <= 0) refuse("a radial gradient", "needs a radius above 0");
    return {Shape::radial, Transform::translate(centre.x, centre.y) * Transform::scale(radius), stops, edge};
  });
}

Gradient Gradient::conic(Point centre, double radians, const std::vector<Stop>& stops) {
  return in_default_float_environment([&]() -> Gradient {
    return {Shape::conic, Transform::translate(centre.x, centre.y) * Transform::rotate(radians), stops,
            Edge::repeat};
  });
}

Gradient Gradient::transformed(const Transform& transform) const {
  Gradient moved = *this;
  moved.placement_ = in_default_float_environment([&] { return transform * placement_; });
  std::ignore = moved.placement_.inverse();
  return moved;
}

namespace detail {

GradientSource::GradientSource(Builder& builder, const Domain& domain, const Variant& variant,
                               const Values& values)
    : domain_(&domain), variant_(&variant), values_(&values) {
  tables_.reserve(Gradient::Ramp::table_count);
  for (std::size_t i = 0; i < Gradient::Ramp::table_count; ++i) {
    const bool bytes = i == first_bytes || i == second_bytes;
    tables_.push_back(builder.table(bytes ? Lane::u32 : Lane::f32, variant.segments));
  }
}

/// The place on the gradient, which runs from 0 to 1, is `varying` * `scale` + `offset`. The last two are the
/// same along a row.
struct GradientSource::Progress {
  Expr varying;
  Expr scale = constant(Lane::f32, 1);
  Expr offset = constant(Lane::f32, -0.0F);  // Unlike 0, adding it changes no bit and so costs nothing.

  [[nodiscard]] Expr value() const { return varying * scale + offset; }
};

struct GradientSource::Segment {
  Expr first;   ///< The colour at its start,
  Expr rise;    ///< how much that changes,
  Expr weight;  ///< and how far the pixel is along it, as a biased weight that is not yet clamped.
};

GradientSource::Progress GradientSource::progress(Corner corner) const {
  const Edge edge = variant_->edge;
  const bool linear = variant_->kind == SourceKind::linear;
  if (linear && edge <= Edge::pad) {
    const auto m = [this](std::size_t i) { return (*values_)(&Parameters::inverse, i); };
    const Position index = values_->position(corner);
    return {cast<float>(index.x), m(0), m(1) * cast<float>(index.y) + m(2)};
  }
  const auto [u, v] = values_->source_position(corner);
  const Expr t = linear                                 ? u
                 : variant_->kind == SourceKind::radial ? sqrt(u * u + v * v)
                                                        : atan2(v, u) * (std::numbers::inv_pi / 2);
  return {edge == Edge::repeat ? t - floor(t) : edge == Edge::reflect ? abs(t - 2 * round(t * 0.5F)) : t};
}

GradientSource::Segment GradientSource::segment(Expr index, const Progress& t) const {
  const auto colour = [&](std::size_t bytes, std::size_t reals) {
    if (!domain_->is_real()) return domain_->arrange(bit_cast<std::uint8_t>(tables_[bytes][index]));
    const auto channel = [&](Channel each) { return tables_[reals + each][index]; };
    return domain_->pack(channel(red), channel(green), channel(blue), channel(alpha));
  };
  const Expr first = colour(first_bytes, first_reals);
  const Expr rate = tables_[slope][index] * domain_->full_weight();
  return {
      first, domain_->difference(first, colour(second_bytes, second_reals)),
      t.varying * (t.scale * rate) + ((t.offset - tables_[start][index]) * rate + domain_->weight_bias())};
}

// Among a few segments it is quickest to work out each outside the loop, and choose the last one that has
// begun.
GradientSource::Segment GradientSource::choose(const Progress& t) const {
  Segment chosen = segment(constant(Lane::u32, 0), t);
  for (unsigned i = 1; i < variant_->segments; ++i) {
    const Segment next = segment(constant(Lane::u32, i), t);
    const Expr begun = next.weight >= domain_->weight_bias();
    chosen = {select(begun, next.first, chosen.first), select(begun, next.rise, chosen.rise),
              select(begun, next.weight, chosen.weight)};
  }
  return chosen;
}

GradientSource::Segment GradientSource::search(const Progress& t) const {
  const Expr place = t.value();
  Expr found = constant(Lane::u32, 0);
  for (unsigned step = variant_->segments / 2; step > 0; step /= 2) {
    found = select(tables_[start][found | step] <= place, found | step, found);
  }
  return segment(found, {place});
}

Pixel GradientSource::at(Corner corner) const {
  const Progress t = progress(corner);
  const auto [first, rise, weight] = variant_->segments <= few_segments ? choose(t) : search(t);
  // The clamp also pads the gradient beyond its first and last stops.
  const float bias = domain_->weight_bias();
  Expr value =
      domain_->advance(first, rise, domain_->unbiased(clamp(weight, bias, bias + domain_->full_weight())));
  if (variant_->edge == Edge::transparent) value = select(t.value() >= 0 && t.value() <= 1, value, 0);
  return {value, variant_->source_alpha};
}

}  // namespace detail
}  // namespace loopsmith::pixel
