#include "kernels/pixel/plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "kernels/pixel/blend.hpp"
#include "kernels/pixel/color.hpp"
#include "kernels/pixel/filter.hpp"
#include "kernels/pixel/gradient.hpp"
#include "kernels/pixel/image.hpp"
#include "kernels/pixel/resize/planner.hpp"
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

/// Differences below this, in pixels or in scale, are taken for rounding errors.
constexpr double slack = 1e-9;

bool is_nearly_whole(double value) { return std::abs(value - std::round(value)) < slack; }

/// Whether the transform takes pixels to pixels, as quarter turns and mirrors do.
bool permutes_pixels(const Transform& t) {
  return std::ranges::all_of(std::array{t.xx, t.xy, t.dx, t.yx, t.yy, t.dy}, is_nearly_whole) &&
         std::abs(std::abs(t.xx) + std::abs(t.xy) - 1) < slack &&
         std::abs(std::abs(t.yx) + std::abs(t.yy) - 1) < slack;
}

bool keeps_axes(const Transform& t) { return t.xy == 0 && t.yx == 0; }

/// The pixels that an image with transparent edges can reach, or else those that it covers whole.
Box bounds_of(const Transformed& source, bool whole_pixels = false) {
  const double reach = source.filter == Filter::two_by_two ? 0.5 : 0;
  Point low{farthest, farthest};
  Point high{-farthest, -farthest};
  for (const double x : {-reach, static_cast<double>(source.image.width) + reach}) {
    for (const double y : {-reach, static_cast<double>(source.image.height) + reach}) {
      const Point corner = source.transform({x, y});
      low = {std::min(low.x, corner.x), std::min(low.y, corner.y)};
      high = {std::max(high.x, corner.x), std::max(high.y, corner.y)};
    }
  }
  // The coverage of a slanted edge starts half a pixel outside it.
  const double margin = whole_pixels ? slack - 1 : keeps_axes(source.transform) ? -slack : 0.5;
  const auto whole = [](double value) {
    return static_cast<std::int64_t>(std::clamp(value, -farthest, farthest));
  };
  return {whole(std::floor(low.x - margin)), whole(std::floor(low.y - margin)),
          whole(std::ceil(high.x + margin)), whole(std::ceil(high.y + margin))};
}

/// Below this, working out the weights of a Chain costs more than filtering each source row once saves.
bool is_large(const Box& area) {
  const std::int64_t width = area.right - area.left;
  const std::int64_t height = area.bottom - area.top;
  return width >= 32 && height >= 32 && width * height >= 1 << 14;
}

}  // namespace

Format stand_in_for(const Format& format) {
  if (format.layout == Layout::palette) return entry_format(format);
  if (!has_sparse_chroma(format)) return planar_like(format);
  Format full = planar_like(format, 32, Number::floating);
  full.subsampling = {};
  return full;
}

// NOLINTNEXTLINE(*-member-init): most calls read few of the parameters, and clearing them all shows in one
// pixel.
Plan::Plan(const ImageView& destination, const Source& source, const Style& style, bool is_checked) {
  if (style.bake) std::memset(&parameters, 0, sizeof parameters);
  if (!is_checked) check_image(destination, "the destination");
  needs_copies = !is_writable(destination.format);
  if (needs_copies) check_format(destination.format, "the destination");
  variant.draw_on(needs_copies ? stand_in_for(destination.format) : destination.format);
  area = Box::at(0, 0, destination.width, destination.height);
  add_style(style);

  if (const auto* placed = std::get_if<Placed>(&source)) {
    check_image(placed->image, "the source");
    add_placed(placed->image, placed->x, placed->y);
  } else if (const auto* color = std::get_if<Color>(&source)) {
    variant.source_alpha = set_color(parameters, *color);
  } else if (const auto* transformed = std::get_if<Transformed>(&source)) {
    add_transformed(*transformed, style);
  } else {
    add_gradient(std::get<Gradient>(source));
  }

  if (!variant.is_image()) variant.source.color_space = style.color_space;
  if (variant.source.color_space != ColorSpace{} || style.tone_mapping != ToneMapping{})
    variant.peak =
        peak_to_map(style.tone_mapping, variant.source.color_space, destination.format.color_space);

  if (style.opacity <= 0 && variant.has_backdrop) {
    variant.blend = Blend::dst;
    variant.has_blend_function = false;
  } else if (!variant.has_blend_function) {
    const bool fades = variant.changes_alpha() || variant.has_opacity;
    variant.blend = simplified(variant.blend, fades ? Alpha::premultiplied : variant.source_alpha,
                               (variant.has_backdrop ? variant.backdrop : destination.format).alpha_mode);
  }
  if ((variant.blend == Blend::dst || style.opacity <= 0) && !variant.has_backdrop) area = {};
  if (method == Method::in_loop) return;
  check_format(image->format, "the source");
  check_format(destination.format, "the destination");
  if (area.empty()) {
    // There is nothing to filter, but the rest of the request is still compiled, and so checked.
    method = Method::in_loop;
    read_from_feed(formats::rgba8_premul, Curve::keep);
  }
}

void Plan::read_from_feed(const Format& format, Curve curve) {
  variant.kind = SourceKind::streamed;
  variant.source = format;
  variant.curve = curve;
  variant.overshoots =
      has_negative_lobes(filter) && (format.alpha.bits != 0 || (!format.is_yuv() && depth_of(format) > 8));
  variant.axis_aligned = variant.axis_aligned && variant.has_outline;
  variant.edge = Edge::pad;
  variant.single_column = variant.far_offsets = false;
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
    variant.has_stage_table = style.stage.table.has_value();
    if (style.stage.table && style.stage.table->empty()) refuse("the table of the stage", "is empty");
  }
  if (style.cube) {
    const std::size_t entries = style.cube->entries.size();
    const auto size = static_cast<std::size_t>(std::lround(std::cbrt(static_cast<double>(entries) / 3)));
    if (size < 2 || size > 256 || entries != 3 * size * size * size) {
      refuse("the cube",
             "has " + std::to_string(entries) + " numbers, which is not 3 n^3 for an n from 2 to 256");
    }
    variant.has_cube = true;
    parameters.cube_size = static_cast<std::int32_t>(size);
  }
  variant.has_mask = style.coverage_per_span;
  if (style.mask) {
    if (style.coverage_per_span) refuse("a mask", "cannot be combined with coverage_per_span");
    add_mask(*style.mask, style.component_alpha);
  } else if (style.component_alpha) {
    refuse("component_alpha", "needs a mask");
  }
  if (style.backdrop) {
    check_image(*style.backdrop, "the backdrop");
    variant.has_backdrop = true;
    variant.backdrop = style.backdrop->format;
    area = area & Box::at(0, 0, style.backdrop->width, style.backdrop->height);
  }
}

void Plan::add_mask(const Placed& mask, bool component_alpha) {
  const auto& [view, x, y] = mask;
  const Format& format = view.format;
  if (component_alpha) {
    check_format(format, "the mask");
    if (lane_bits(format) != 8 || format.is_grey() || format.red.bits == 0)
      refuse("a mask with component_alpha", "must have a byte for each of red, green and blue");
    variant.mask_bytes = format.bytes;
    for (const Channel each : all_channels) {
      const Field field = fields_of(format)[each].bits != 0 ? fields_of(format)[each] : format.green;
      variant.mask_lanes |= static_cast<std::uint8_t>(field.offset / 8 << 2 * each);
    }
  } else if (format != formats::a8 && (format.bytes != 1 || format.layout != Layout::packed ||
                                       fields_of(format) != fields_of(formats::grey8))) {
    refuse("the mask", "must have the format a8 or grey8, unless component_alpha is set");
  }
  check_image(view, "the mask");
  variant.has_mask = true;
  area = area & Box::at(x, y, view.width, view.height);
}

void Plan::add_placed(const ConstImageView& view, int x, int y) {
  area = area & Box::at(x, y, view.width, view.height);
  if (view.format.layout >= Layout::planar) {
    const Format& from = view.format;
    const Format& to = variant.destination;
    const bool out_of_step = ((x & from.subsampling.x_shift & to.subsampling.x_shift) |
                              (y & from.subsampling.y_shift & to.subsampling.y_shift)) != 0;
    const bool sited = from.is_subsampled() && from.siting != Siting::unstated;
    if (!is_readable(from) || (sited && (out_of_step || moves_chroma(from, to)))) {
      method = Method::converted;
    } else if (out_of_step) {
      add_sampled(view, Transform::translate(-static_cast<double>(x), -static_cast<double>(y)),
                  Filter::nearest, Edge::pad);
      return;
    }
  }
  is_placed = true;
  image = &view;
  image_x = x;
  image_y = y;
  variant.kind = SourceKind::streamed;
  variant.source = view.format;
  variant.source_alpha = view.format.alpha_mode;
}

void Plan::add_transformed(const Transformed& source, const Style& style) {
  const auto& [view, transform, how, edge] = source;
  check_image(view, "the source");
  if (how > Filter::two_by_two) refuse("the filter", "is outside its enumeration");
  if (edge > Edge::reflect) refuse("the edge", "is outside its enumeration");
  inverse = transform.inverse();
  const bool bounded = edge == Edge::transparent && is_bounded(variant.blend) && !variant.changes_alpha() &&
                       !variant.has_backdrop;
  if (view.width == 0 || view.height == 0) return add_placed(view, 0, 0);
  if (is_integer_translation(transform)) {
    const int x = static_cast<int>(transform.dx);
    const int y = static_cast<int>(transform.dy);
    if (bounded || (area & Box::at(x, y, view.width, view.height)).rect() == area.rect())
      return add_placed(view, x, y);
  }
  if (bounded) area = area & bounds_of(source);
  if (how == Filter::nearest || permutes_pixels(transform)) {
    needs_copies |= is_in_blocks(view.format);
    return add_sampled(view, inverse, Filter::nearest, edge);
  }

  scales = {std::hypot(inverse.xx, inverse.xy), std::hypot(inverse.yx, inverse.yy)};
  for (const std::size_t axis : {0, 1}) {
    parameters.outline[axis] = static_cast<float>(std::min(1 / scales[axis], 1e30));
    if (std::abs(scales[axis] - 1) < 1e-6) scales[axis] = 1;
  }
  const bool two_by_two = how == Filter::two_by_two;
  const bool subsampled = view.format.is_subsampled();
  const bool fits_loop = two_by_two || (how == Filter::bilinear && std::max(scales[0], scales[1]) <= 1 &&
                                        !subsampled && !style.linear_light);
  const bool separates = keeps_axes(transform) && edge <= Edge::pad &&
                         !(two_by_two && (edge == Edge::transparent || subsampled || style.linear_light));
  add_sampled(view, inverse, how, edge);
  variant.fades_out = two_by_two && edge == Edge::transparent;
  if (separates && (!fits_loop || (is_large(area) && !style.coverage_per_span))) {
    method = Method::separable;
  } else {
    method = fits_loop ? Method::in_loop : Method::warped;
    needs_copies |= is_in_blocks(view.format);
  }
  if (method == Method::in_loop) return;
  filter = how;
  const bool covered = keeps_axes(transform) && (area & bounds_of(source, true)).rect() == area.rect();
  variant.has_outline = edge == Edge::transparent && !covered;
  if (view.format.alpha_mode == Alpha::opaque && !variant.has_outline) variant.source_alpha = Alpha::opaque;
}

void Plan::add_sampled(const ConstImageView& view, const Transform& to_source, Filter how, Edge edge) {
  if (std::max(view.width, view.height) > largest_sampled_size) {
    refuse("a transformed image",
           "can be at most " + std::to_string(largest_sampled_size) + " pixels wide and high");
  }
  image = &view;
  const bool filters = how != Filter::nearest;
  variant.kind = filters ? SourceKind::bilinear : SourceKind::nearest;
  if (is_in_blocks(view.format)) check_format(view.format, "the source");
  variant.source = is_in_blocks(view.format) ? planar_like(view.format) : view.format;
  variant.edge = edge;
  variant.axis_aligned = keeps_axes(to_source);
  variant.single_column = filters && view.width == 1;
  const Alpha stored = view.format.alpha_mode;
  const bool gains_alpha = stored == Alpha::opaque && edge == Edge::transparent;
  variant.source_alpha =
      gains_alpha || (filters && stored == Alpha::straight) ? Alpha::premultiplied : stored;

  parameters.size = {static_cast<float>(view.width), static_cast<float>(view.height)};
  Transform nearby = to_source;
  if (edge == Edge::repeat || edge == Edge::reflect) {
    // However far a pattern has scrolled, positions stay small enough for floats.
    nearby.dx = std::fmod(nearby.dx, 2 * parameters.size[0]);
    nearby.dy = std::fmod(nearby.dy, 2 * parameters.size[1]);
  }
  set_inverse(nearby, filters ? 0.5 : 0);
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
void Plan::set_inverse(const Transform& to_source, double centre) {
  const Transform t = Transform::translate(-centre, -centre) * to_source * Transform::translate(0.5, 0.5);
  std::ranges::transform(std::array{t.xx, t.xy, t.dx, t.yx, t.yy, t.dy}, parameters.inverse.begin(),
                         [](double value) { return static_cast<float>(value); });
}

}  // namespace loopsmith::pixel::detail
