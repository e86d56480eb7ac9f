// The C interface to gradients, compositing and conversion.
#include <cstring>
#include <string>
#include <vector>

#include "specializer/c/images.hpp"

using namespace loopsmith;
using namespace loopsmith::c;
using namespace loopsmith::pixel;

static_assert(twins(LS_BLEND_SRC_OVER, Blend::src_over) && twins(LS_BLEND_LUMINOSITY, Blend::luminosity) &&
              twins(LS_EDGE_REFLECT, pixel::Edge::reflect));
static_assert(sizeof(Curves) == std::size_t{4} * 256 && alignof(Curves) == 1);

struct ls_gradient {
  Gradient gradient;
};

struct ls_pipeline {
  Pipeline pipeline;
};

namespace {

Color color_of(const float* rgba) { return {rgba[0], rgba[1], rgba[2], rgba[3]}; }

pixel::Edge edge_of(std::int32_t number) { return enumerator(number, pixel::Edge::reflect, "edge mode"); }

std::vector<Stop> stops_of(const ls_stop* given, std::size_t count) {
  std::vector<Stop> stops;
  for (const ls_stop& stop : items(given, count, "the array of stops")) {
    stops.push_back({stop.position, color_of(stop.color)});
  }
  return stops;
}

Cube cube_of(const float* entries, std::int32_t size) {
  if (size < 2 || size > 256) throw Error("a cube has a size of 2 to 256, not " + std::to_string(size));
  return {{entries, std::size_t{3} * size * size * size}};
}

Style style_of(const ls_style& given) {
  Style style{.blend = enumerator(given.blend, Blend::luminosity, "blend mode"),
              .opacity = given.opacity,
              .component_alpha = given.component_alpha,
              .curves = reinterpret_cast<const Curves*>(given.curves),
              .color_space = color_space_of(given.color_space),
              .tone_mapping = tone_mapping_of(given.tone_mapping),
              .linear_light = given.linear_light,
              .dither = given.dither,
              .coverage_per_span = given.coverage_per_span,
              .bake = given.bake,
              .options = options_of(&given.options)};
  if (given.mask != nullptr) style.mask = Placed{view_of(given.mask, "the mask"), given.mask_x, given.mask_y};
  if (given.tint != nullptr) style.tint = color_of(given.tint);
  if (given.cube != nullptr) style.cube = cube_of(given.cube, given.cube_size);
  if (given.backdrop != nullptr) style.backdrop = view_of(given.backdrop, "the backdrop");
  if (given.color_matrix != nullptr) {
    auto& rows = (style.matrix = ColorMatrix{})->rows;
    std::memcpy(rows.data(), given.color_matrix, sizeof rows);
  }
  return style;
}

Transform placement_of(const ls_style& style) {
  const double* m = style.transform;
  const Transform offset = Transform::translate(style.x, style.y);
  return m == nullptr ? offset : offset * Transform{m[0], m[1], m[2], m[3], m[4], m[5]};
}

Source source_of(const ls_source& source, const ls_style& style) {
  if (int{source.image != nullptr} + int{source.color != nullptr} + int{source.gradient != nullptr} != 1) {
    throw Error("a source needs exactly one of an image, a colour and a gradient");
  }
  if (source.color != nullptr) return color_of(source.color);
  if (source.gradient != nullptr) return source.gradient->gradient.transformed(placement_of(style));
  const ConstImageView image = view_of(source.image, "the source");
  if (style.transform == nullptr) return Placed{image, style.x, style.y};
  return Transformed{image, placement_of(style), filter_of(style.filter), edge_of(style.edge)};
}

constexpr ls_style default_c_style = [] {
  ls_style style{};
  style.blend = LS_BLEND_SRC_OVER;
  style.opacity = 1;
  style.filter = LS_FILTER_BILINEAR;
  return style;
}();

void draw(const ls_image* destination, const ls_source& source, const ls_style* style) {
  const ls_style& given = style ? *style : default_c_style;
  composite(view_of(destination, "the destination"), source_of(source, given), style_of(given));
}

}  // namespace

ls_status ls_blend_parse(const char* name, int32_t* blend) {
  return guarded([&] {
    required(blend, "the pointer for the result") =
        static_cast<int32_t>(parse_blend(&required(name, "the name")));
  });
}

ls_status ls_gradient_linear(double from_x, double from_y, double to_x, double to_y, const ls_stop* stops,
                             size_t stop_count, int32_t edge, ls_gradient** gradient) {
  return create(gradient, [&] {
    return new ls_gradient{
        Gradient::linear({from_x, from_y}, {to_x, to_y}, stops_of(stops, stop_count), edge_of(edge))};
  });
}

ls_status ls_gradient_radial(double x, double y, double radius, const ls_stop* stops, size_t stop_count,
                             int32_t edge, ls_gradient** gradient) {
  return create(gradient, [&] {
    return new ls_gradient{Gradient::radial({x, y}, radius, stops_of(stops, stop_count), edge_of(edge))};
  });
}

ls_status ls_gradient_conic(double x, double y, double radians, const ls_stop* stops, size_t stop_count,
                            ls_gradient** gradient) {
  return create(gradient, [&] {
    return new ls_gradient{Gradient::conic({x, y}, radians, stops_of(stops, stop_count))};
  });
}

void ls_gradient_free(ls_gradient* gradient) { delete gradient; }

ls_style ls_default_style() { return default_c_style; }

ls_status ls_draw(const ls_image* destination, const ls_source* source, const ls_style* style) {
  return guarded([&] { draw(destination, required(source, "the source"), style); });
}

ls_status ls_composite(const ls_image* destination, const ls_image* source, const ls_style* style) {
  return guarded([&] { draw(destination, {&required(source, "the source"), nullptr, nullptr}, style); });
}

ls_status ls_fill(const ls_image* destination, const float color[4], const ls_style* style) {
  return guarded([&] { draw(destination, {nullptr, &required(color, "the colour"), nullptr}, style); });
}

ls_status ls_convert(const ls_image* destination, const ls_image* source, const ls_options* options) {
  return guarded([&] {
    convert(view_of(destination, "the destination"), view_of(source, "the source"),
            {.options = options_of(options)});
  });
}

ls_status ls_pipeline_create(const ls_image* destination, const ls_source* source, const ls_style* style,
                             ls_pipeline** pipeline) {
  return create(pipeline, [&] {
    const ls_style& given = style ? *style : default_c_style;
    return new ls_pipeline{Pipeline(view_of(destination, "the destination"),
                                    source_of(required(source, "the source"), given), style_of(given))};
  });
}

void ls_pipeline_free(ls_pipeline* pipeline) { delete pipeline; }

ls_rect ls_pipeline_area(const ls_pipeline* pipeline) {
  const Rect area = pipeline ? pipeline->pipeline.area() : Rect{};
  return {area.x, area.y, area.width, area.height};
}

ls_status ls_pipeline_run(const ls_pipeline* pipeline, const ls_rect* part) {
  return guarded([&] {
    const Pipeline& prepared = required(pipeline, "the pipeline").pipeline;
    if (part == nullptr) return prepared.run();
    prepared.run({part->x, part->y, part->width, part->height});
  });
}

ls_status ls_pipeline_run_span(const ls_pipeline* pipeline, int32_t x, int32_t y, int32_t count,
                               const uint8_t* coverage) {
  return guarded([&] {
    const Pipeline& prepared = required(pipeline, "the pipeline").pipeline;
    if (count < 0) throw Error("a span cannot have " + std::to_string(count) + " pixels");
    if (coverage == nullptr) return prepared.run_span(x, y, count);
    prepared.run_span(x, y, std::span(coverage, count));
  });
}

ls_status ls_pipeline_run_bands(const ls_pipeline* pipeline, const ls_pool* pool) {
  return guarded([&] {
    required(pipeline, "the pipeline").pipeline.run_bands(for_each_of(required(pool, "the pool")));
  });
}
