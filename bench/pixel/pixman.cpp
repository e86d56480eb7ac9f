#include <pixman.h>

#include <cmath>
#include <stdexcept>

#include "bench/pixel/scene.hpp"

namespace bench {
namespace {

using Image = std::shared_ptr<pixman_image_t>;

Image own(pixman_image_t* image) {
  if (image == nullptr) throw std::runtime_error("pixman cannot make an image");
  return {image, pixman_image_unref};
}

Image wrap(const px::ConstImageView& view) {
  const pixman_format_code_t code = view.format == px::formats::a8       ? PIXMAN_a8
                                    : view.format == px::formats::rgb565 ? PIXMAN_r5g6b5
                                    : view.format == px::formats::bgr8   ? PIXMAN_r8g8b8
                                                                         : PIXMAN_a8r8g8b8;
  return own(pixman_image_create_bits(
      code, view.width, view.height, static_cast<std::uint32_t*>(const_cast<void*>(view.data)), view.stride));
}

pixman_color_t color_of(px::Color color, float scale) {
  const auto word = [](float value) { return static_cast<std::uint16_t>(std::lround(value * 255) * 257); };
  return {word(color.red * scale), word(color.green * scale), word(color.blue * scale), word(color.alpha)};
}

pixman_fixed_t fixed(double value) {
  return static_cast<pixman_fixed_t>(std::lround(value * pixman_fixed_1));
}

Image gradient_of(const px::Gradient& gradient, const std::vector<px::Stop>& stops) {
  std::vector<pixman_gradient_stop_t> all;
  all.reserve(stops.size());
  for (const px::Stop& stop : stops) all.push_back({fixed(stop.position), color_of(stop.color, 1)});
  const auto point = [&](double t) {
    const px::Point p = gradient.placement()({t, 0});
    return pixman_point_fixed_t{fixed(p.x), fixed(p.y)};
  };
  const pixman_point_fixed_t start = point(0);
  const pixman_point_fixed_t end = point(1);
  return own(
      gradient.shape() == px::Gradient::Shape::linear
          ? pixman_image_create_linear_gradient(&start, &end, all.data(), all.size())
          : pixman_image_create_radial_gradient(&start, &start, 0, end.x - start.x, all.data(), all.size()));
}

Image source_of(const Scene& scene) {
  if (const auto* placed = std::get_if<px::Placed>(&scene.source)) return wrap(placed->image);
  if (const auto* color = std::get_if<px::Color>(&scene.source)) {
    const pixman_color_t premultiplied = color_of(*color, color->alpha);
    return own(pixman_image_create_solid_fill(&premultiplied));
  }
  Image image;
  if (const auto* transformed = std::get_if<px::Transformed>(&scene.source)) {
    image = wrap(transformed->image);
    const px::Transform t = transformed->transform.inverse();
    const pixman_transform_t inverse = {
        {{fixed(t.xx), fixed(t.xy), fixed(t.dx)}, {fixed(t.yx), fixed(t.yy), fixed(t.dy)}, {0, 0, fixed(1)}}};
    pixman_image_set_transform(image.get(), &inverse);
    pixman_image_set_filter(image.get(), PIXMAN_FILTER_BILINEAR, nullptr, 0);
  } else {
    image = gradient_of(std::get<px::Gradient>(scene.source), scene.stops);
  }
  pixman_image_set_repeat(image.get(), PIXMAN_REPEAT_PAD);
  return image;
}

pixman_op_t op_of(px::Blend blend) {
  switch (blend) {
    case px::Blend::multiply: return PIXMAN_OP_MULTIPLY;
    case px::Blend::overlay: return PIXMAN_OP_OVERLAY;
    case px::Blend::soft_light: return PIXMAN_OP_SOFT_LIGHT;
    case px::Blend::color_dodge: return PIXMAN_OP_COLOR_DODGE;
    default: return PIXMAN_OP_OVER;
  }
}

}  // namespace

Contender pixman(const Studio& studio, const Scene& scene, double tolerance) {
  const auto draw = [op = op_of(scene.style.blend.built_in), source = source_of(scene),
                     destination = wrap(scene.destination),
                     mask = scene.style.mask ? wrap(scene.style.mask->image) : nullptr](px::Rect tile) {
    pixman_image_composite32(op, source.get(), mask.get(), destination.get(), 0, tile.y, 0, tile.y, 0, tile.y,
                             tile.width, tile.height);
  };
  return studio.contender("pixman", draw, tolerance);
}

}  // namespace bench
