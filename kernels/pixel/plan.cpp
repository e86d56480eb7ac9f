#include "kernels/pixel/plan.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "kernels/pixel/blend.hpp"
#include "kernels/pixel/gradient.hpp"
#include "kernels/pixel/image.hpp"
#include "kernels/pixel/sampler.hpp"

namespace loopsmith::pixel::detail {
namespace {

constexpr double farthest = std::numeric_limits<int>::max();

float unit_clamped(float value) { return std::clamp(value, 0.0F, 1.0F); }

MatrixKind kind_of(const ColorMatrix& matrix) {
  constexpr ColorMatrix identity;
  bool mild = matrix.rows[alpha] == identity.rows[alpha];
  for (const Channel each : {red, green, blue, alpha}) {
    float reach = 0;
    for (const float factor : matrix.rows[each]) {
      if (!std::isfinite(factor)) refuse("the colour matrix", "has a member that is not finite");
      reach += std::abs(factor);
    }
    mild = mild && (each == alpha || (matrix.rows[each][alpha] == 0 && reach < 4));
  }
  return matrix == identity ? MatrixKind::none : mild ? MatrixKind::mild : MatrixKind::general;
}

bool is_whole(double value) { return value == std::trunc(value) && std::abs(value) < farthest; }

bool is_integer_translation(const Transform& t) {
  return t.xx == 1 && t.yy == 1 && t.xy == 0 && t.yx == 0 && is_whole(t.dx) && is_whole(t.dy);
}

/// The pixels that an image with transparent edges can reach.
Box bounds_of(const Transformed& source) {
  const double reach = source.filter == Filter::bilinear ? 0.5 : 0;
  Point low{farthest, farthest};
  Point high{-farthest, -farthest};
  for (const double x : {-reach, static_cast<double>(source.image.width) + reach}) {
    for (const double y : {-reach, static_cast<double>(source.image.height) + reach}) {
      const Point corner = source.transform({x, y});
      low = {std::min(low.x, corner.x), std::min(low.y, corner.y)};
      high = {std::max(high.x, corner.x), std::max(high.y, corner.y)};
    }
  }
  const auto whole = [](double value) {
    return static_cast<std::int64_t>(std::clamp(value, -farthest, farthest));
  };
  return {whole(std::floor(low.x)), whole(std::floor(low.y)), whole(std::ceil(high.x)),
          whole(std::ceil(high.y))};
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): most calls read few of the parameters, and clearing them all shows in one
// pixel.
Plan::Plan(const ImageView& destination, const Source& source, const Style& style) {
  if (style.bake) std::memset(&parameters, 0, sizeof parameters);
  check_image(destination, "the destination");
  variant.destination = destination.format;
  if (destination.format.is_yuv()) variant.block_columns = variant.block_rows = 2;
  area = Box::at(0, 0, destination.width, destination.height);
  add_style(style);

  if (const auto* placed = std::get_if<Placed>(&source)) {
    check_image(placed->image, "the source");
    add_placed(placed->image, placed->x, placed->y);
  } else if (const auto* color = std::get_if<Color>(&source)) {
    add_color(*color);
  } else if (const auto* transformed = std::get_if<Transformed>(&source)) {
    add_transformed(*transformed);
  } else {
    add_gradient(std::get<Gradient>(source));
  }

  if (style.opacity <= 0 && variant.has_backdrop) {
    variant.blend = Blend::dst;
    variant.has_blend_function = false;
  } else if (!variant.has_blend_function) {
    const bool fades = variant.changes_alpha() || variant.has_opacity;
    variant.blend = simplified(variant.blend, fades ? Alpha::premultiplied : variant.source_alpha,
                               (variant.has_backdrop ? variant.backdrop : destination.format).alpha_mode);
  }
  if ((variant.blend == Blend::dst || style.opacity <= 0) && !variant.has_backdrop) area = {};
}

void Plan::add_style(const Style& style) {
  variant.has_blend_function = style.blend.function != nullptr;
  variant.blend = variant.has_blend_function ? Blend::src_over : style.blend.built_in;
  variant.linear_light = style.linear_light;
  variant.dither = style.dither;
  variant.has_curves = style.curves != nullptr;

  if (std::isnan(style.opacity)) refuse("the opacity", "is NaN");
  parameters.opacity = unit_clamped(style.opacity);
  if (style.tint != Color{1, 1, 1, 1}) {
    const Color& tint = style.tint;
    check_color(tint, "the tint");
    parameters.tint = {unit_clamped(tint.red), unit_clamped(tint.green), unit_clamped(tint.blue)};
    parameters.opacity *= unit_clamped(tint.alpha);
    variant.has_tint = std::ranges::min(parameters.tint) < 1;
  }
  variant.has_opacity = parameters.opacity < 1;

  if (style.matrix) {
    variant.matrix = kind_of(*style.matrix);
    parameters.matrix = std::bit_cast<decltype(parameters.matrix)>(style.matrix->rows);
  }
  if (style.stage.function != nullptr) {
    variant.has_stage = true;
    parameters.stage_arguments = style.stage.arguments;
  }
  variant.has_mask = style.coverage_per_span;
  if (style.mask) {
    const auto& [view, x, y] = *style.mask;
    if (style.coverage_per_span) refuse("a mask", "cannot be combined with coverage_per_span");
    if (view.format != formats::a8) refuse("the mask", "must have the format a8");
    check_image(view, "the mask");
    variant.has_mask = true;
    area = area & Box::at(x, y, view.width, view.height);
  }
  if (style.backdrop) {
    check_image(*style.backdrop, "the backdrop");
    variant.has_backdrop = true;
    variant.backdrop = style.backdrop->format;
    area = area & Box::at(0, 0, style.backdrop->width, style.backdrop->height);
  }
}

void Plan::add_color(Color color) {
  check_color(color, "the source colour");
  variant.kind = SourceKind::solid;
  variant.source_alpha = color.alpha >= 1 ? Alpha::opaque : Alpha::premultiplied;
  parameters.color = premultiplied(color);
  parameters.color_bytes = to_bytes(parameters.color);
}

void Plan::add_placed(const ConstImageView& view, int x, int y) {
  area = area & Box::at(x, y, view.width, view.height);
  if (variant.destination.is_yuv() && view.format.is_yuv() && ((x | y) & 1) != 0) {
    // The blocks of the two images are out of step.
    add_sampled(view, Transform::translate(-static_cast<double>(x), -static_cast<double>(y)), Filter::nearest,
                Edge::pad);
    return;
  }
  image = &view;
  image_x = x;
  image_y = y;
  variant.kind = SourceKind::streamed;
  variant.source = view.format;
  variant.source_alpha = view.format.alpha_mode;
}

void Plan::add_transformed(const Transformed& source) {
  const auto& [view, transform, filter, edge] = source;
  check_image(view, "the source");
  if (filter > Filter::bilinear) refuse("the filter", "is outside its enumeration");
  const Transform inverse = transform.inverse();
  const bool bounded = edge == Edge::transparent && is_bounded(variant.blend) && !variant.changes_alpha() &&
                       !variant.has_backdrop;
  if (view.width == 0 || view.height == 0) {
    add_placed(view, 0, 0);
  } else if (is_integer_translation(transform)) {
    const int x = static_cast<int>(transform.dx);
    const int y = static_cast<int>(transform.dy);
    const bool covers = (area & Box::at(x, y, view.width, view.height)).rect() == area.rect();
    bounded || covers ? add_placed(view, x, y) : add_sampled(view, inverse, Filter::nearest, edge);
  } else {
    if (bounded) area = area & bounds_of(source);
    add_sampled(view, inverse, filter, edge);
  }
}

void Plan::add_sampled(const ConstImageView& view, Transform inverse, Filter filter, Edge edge) {
  if (std::max(view.width, view.height) > largest_sampled_size) {
    refuse("a transformed image",
           "can be at most " + std::to_string(largest_sampled_size) + " pixels wide and high");
  }
  image = &view;
  const bool bilinear = filter == Filter::bilinear;
  variant.kind = bilinear ? SourceKind::bilinear : SourceKind::nearest;
  variant.source = view.format;
  variant.edge = edge;
  variant.axis_aligned = inverse.xy == 0 && inverse.yx == 0;
  variant.single_column = bilinear && view.width == 1;
  const Alpha stored = view.format.alpha_mode;
  const bool gains_alpha = stored == Alpha::opaque && edge == Edge::transparent;
  variant.source_alpha =
      gains_alpha || (bilinear && stored == Alpha::straight) ? Alpha::premultiplied : stored;

  parameters.size = {static_cast<float>(view.width), static_cast<float>(view.height)};
  if (edge == Edge::repeat || edge == Edge::reflect) {
    // However far a pattern has scrolled, positions stay small enough for floats.
    inverse.dx = std::fmod(inverse.dx, 2 * parameters.size[0]);
    inverse.dy = std::fmod(inverse.dy, 2 * parameters.size[1]);
  }
  set_inverse(inverse, bilinear ? 0.5 : 0);
  std::size_t index = 0;
  for_each_component(view.format, [&](const Component& component) {
    const Rows rows = rows_of(view, component);
    parameters.strides[index] = rows.stride;
    parameters.first_rows[index++] = static_cast<std::int64_t>(rows.first - rows.lowest());
    variant.far_offsets |= rows.extent() > std::numeric_limits<std::int32_t>::max();
  });
}

void Plan::add_gradient(const Gradient& source) {
  if (!source.ramp()) refuse("the gradient", "has been moved from");
  gradient = &source;
  constexpr std::array kinds = {SourceKind::linear, SourceKind::radial, SourceKind::conic};
  variant.kind = kinds[static_cast<std::size_t>(source.shape())];
  variant.edge = source.edge();
  variant.segments = source.ramp()->segments;
  const bool opaque = source.ramp()->opaque && source.edge() != Edge::transparent;
  variant.source_alpha = opaque ? Alpha::opaque : Alpha::premultiplied;
  set_inverse(source.placement().inverse(), 0);
}

/// `centre` is the place within a source pixel that gets a whole position.
void Plan::set_inverse(const Transform& inverse, double centre) {
  const Transform t = Transform::translate(-centre, -centre) * inverse * Transform::translate(0.5, 0.5);
  std::ranges::transform(std::array{t.xx, t.xy, t.dx, t.yx, t.yy, t.dy}, parameters.inverse.begin(),
                         [](double value) { return static_cast<float>(value); });
}

}  // namespace loopsmith::pixel::detail
