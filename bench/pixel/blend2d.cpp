#include <blend2d/blend2d.h>

#include <array>
#include <stdexcept>

#include "bench/pixel/scene.hpp"

namespace bench {
namespace {

void check(BLResult result) {
  if (result != BL_SUCCESS) throw std::runtime_error("Blend2D fails with code " + std::to_string(result));
}

BLImage wrap(const px::ConstImageView& view) {
  BLImage image;
  check(image.create_from_data(view.width, view.height,
                               view.format == px::formats::a8 ? BL_FORMAT_A8 : BL_FORMAT_PRGB32,
                               const_cast<void*>(view.data), view.stride));
  return image;
}

BLRgba rgba_of(px::Color color) { return {color.red, color.green, color.blue, color.alpha}; }

BLGradient gradient_of(const px::Gradient& gradient, const std::vector<px::Stop>& stops) {
  const px::Point start = gradient.placement()({0, 0});
  const px::Point end = gradient.placement()({1, 0});
  BLGradient result =
      gradient.shape() == px::Gradient::Shape::linear
          ? BLGradient(BLLinearGradientValues(start.x, start.y, end.x, end.y))
          : BLGradient(BLRadialGradientValues(start.x, start.y, start.x, start.y, end.x - start.x));
  for (const px::Stop& stop : stops) result.add_stop(stop.position, rgba_of(stop.color).to_rgba32());
  return result;
}

BLCompOp op_of(px::Blend blend) {
  // In the order of px::Blend.
  constexpr std::array ops = {
      BL_COMP_OP_CLEAR,      BL_COMP_OP_SRC_COPY,   BL_COMP_OP_DST_COPY,    BL_COMP_OP_SRC_OVER,
      BL_COMP_OP_DST_OVER,   BL_COMP_OP_SRC_IN,     BL_COMP_OP_DST_IN,      BL_COMP_OP_SRC_OUT,
      BL_COMP_OP_DST_OUT,    BL_COMP_OP_SRC_ATOP,   BL_COMP_OP_DST_ATOP,    BL_COMP_OP_XOR,
      BL_COMP_OP_PLUS,       BL_COMP_OP_MULTIPLY,   BL_COMP_OP_SCREEN,      BL_COMP_OP_OVERLAY,
      BL_COMP_OP_DARKEN,     BL_COMP_OP_LIGHTEN,    BL_COMP_OP_COLOR_DODGE, BL_COMP_OP_COLOR_BURN,
      BL_COMP_OP_HARD_LIGHT, BL_COMP_OP_SOFT_LIGHT, BL_COMP_OP_DIFFERENCE,  BL_COMP_OP_EXCLUSION};
  return ops.at(static_cast<std::size_t>(blend));
}

BLContextCreateInfo held_to(ls::Isa isa) {
  BLContextCreateInfo info{};
  if (isa == ls::resolve().isa) return info;
  // The features are successive bits, so one less than a bit is all those before it.
  const std::uint32_t first_missing = isa == ls::Isa::avx2    ? BL_RUNTIME_CPU_FEATURE_X86_AVX512
                                      : isa == ls::Isa::sse41 ? BL_RUNTIME_CPU_FEATURE_X86_SSE4_2
                                      : isa == ls::Isa::ssse3 ? BL_RUNTIME_CPU_FEATURE_X86_SSE4_1
                                                              : BL_RUNTIME_CPU_FEATURE_X86_SSE3;
  info.flags = BL_CONTEXT_CREATE_FLAG_ISOLATED_JIT_RUNTIME | BL_CONTEXT_CREATE_FLAG_OVERRIDE_CPU_FEATURES;
  info.cpu_features = first_missing - 1;
  return info;
}

struct Painter {
  Painter(const Scene& scene, ls::Isa isa) : destination(wrap(scene.destination)) {
    check(context.begin(destination, held_to(isa)));
    context.set_comp_op(op_of(scene.style.blend.built_in));
    context.set_global_alpha(scene.style.opacity);
    if (scene.style.mask) mask = wrap(scene.style.mask->image);
    if (const auto* placed = std::get_if<px::Placed>(&scene.source)) {
      source = wrap(placed->image);
    } else if (const auto* color = std::get_if<px::Color>(&scene.source)) {
      context.set_fill_style(rgba_of(*color).to_rgba32());
    } else if (const auto* transformed = std::get_if<px::Transformed>(&scene.source)) {
      const px::Transform& t = transformed->transform;
      context.set_fill_style(BLPattern(wrap(transformed->image), BL_EXTEND_MODE_PAD,
                                       BLMatrix2D(t.xx, t.yx, t.xy, t.yy, t.dx, t.dy)));
    } else {
      context.set_fill_style(gradient_of(std::get<px::Gradient>(scene.source), scene.stops));
    }
  }

  void draw(px::Rect tile) {
    const BLPointI origin(tile.x, tile.y);
    const BLRectI area(tile.x, tile.y, tile.width, tile.height);
    check(source ? context.blit_image(origin, source, area)
          : mask ? context.fill_mask(origin, mask, area)
                 : context.fill_rect(area));
  }

  BLImage destination;
  BLImage source;
  BLImage mask;
  BLContext context;
};

}  // namespace

Contender blend2d(const Studio& studio, const Scene& scene, double tolerance) {
  const auto painter = std::make_shared<Painter>(scene, studio.settings.isa);
  return studio.contender("Blend2D", [painter](px::Rect tile) { painter->draw(tile); }, tolerance);
}

}  // namespace bench
