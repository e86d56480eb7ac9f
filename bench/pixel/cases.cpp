#include "bench/pixel/cases.hpp"

#include <algorithm>
#include <cstring>
#include <numbers>
#include <optional>

namespace bench {
namespace {

namespace formats = px::formats;
using px::Blend;
using px::Transform;

px::Pipeline pipeline_on(ls::Isa isa, Scene scene) {
  scene.style.options.isa = isa;
  return {scene.destination, scene.source, scene.style};
}

void add_blend2d([[maybe_unused]] const Studio& studio, [[maybe_unused]] const Scene& scene,
                 [[maybe_unused]] double tolerance, [[maybe_unused]] Case& subject) {
#ifdef HAVE_BLEND2D
  if (scene.destination.format == formats::bgra8_premul)
    subject.contenders.push_back(blend2d(studio, scene, tolerance));
#endif
}

double difference_of_565(std::span<const std::byte> a, std::span<const std::byte> b) {
  int largest = 0;
  for (std::size_t at = 0; at < a.size(); at += 2) {
    const auto word = [at](std::span<const std::byte> bytes) {
      return static_cast<int>(bytes[at]) | static_cast<int>(bytes[at + 1]) << 8;
    };
    for (const auto& [shift, mask] : {std::pair{0, 31}, {5, 63}, {11, 31}}) {
      largest = std::max(largest, std::abs((word(a) >> shift & mask) - (word(b) >> shift & mask)));
    }
  }
  return largest;
}

/// How far each peer may be from loopsmith, which the tests hold to the formula. Peers without one sit out.
struct Tolerances {
  std::optional<double> pixman = {};
  std::optional<double> blend2d = {};
  std::optional<double> libyuv = {};
  bool loops = false;
};

}  // namespace

void throughput_cases(Studio& studio, const Sink& sink) {
  const auto add = [&](const char* name, double target, const Scene& scene, const Tolerances& allowed) {
    if (!studio.settings.wants(name)) return;
    const px::Pipeline pipeline = pipeline_on(studio.settings.isa, scene);
    Case subject = case_of(studio, name, scene, pipeline, target);
    std::vector<Contender>& all = subject.contenders;
    if (allowed.blend2d) add_blend2d(studio, scene, *allowed.blend2d, subject);
    if (allowed.pixman) all.push_back(pixman(studio, scene, *allowed.pixman));
    if (allowed.libyuv) all.push_back(libyuv(studio, scene, *allowed.libyuv));
    if (allowed.loops) std::ranges::move(src_over_loops(studio, scene), std::back_inserter(all));
    if (scene.destination.format == formats::rgb565) subject.difference = difference_of_565;
    sink(subject, pipeline);
    subject.restore();
  };

  const px::ImageView source = studio.image(formats::bgra8_premul);
  const px::ImageView canvas = studio.image(formats::bgra8_premul);
  // libyuv's blend takes the destination to be opaque.
  add("SrcOver", 1.4, {studio.image(formats::bgra8_premul, true), source}, {0, 1, 2, true});
  const px::Style masked{.mask = px::Placed{studio.image(formats::a8)}};
  add("Translucent colour through A8", 1.4, {canvas, px::Color::from_bytes(255, 85, 0, 153), masked}, {2, 2});
  add("Opaque colour through A8", 1.2, {canvas, px::Color::from_bytes(250, 130, 7), masked}, {2, 2});
  add("Multiply", 1.35, {canvas, source, {.blend = Blend::multiply}}, {1, 1});
  add("Overlay", 1.5, {canvas, source, {.blend = Blend::overlay}}, {1, 3});
  add("SoftLight", 6, {canvas, source, {.blend = Blend::soft_light}}, {1, 3});
  add("ColorDodge", 5, {canvas, source, {.blend = Blend::color_dodge}}, {1, 3});
  add("SrcOver onto RGB565", 5, {studio.image(formats::rgb565), source}, {1});
  add("SrcOver onto 24-bit RGB", 8, {studio.image(formats::bgr8), source}, {0});

  // The peers have 7 or 8 bits for a weight and round their transforms, which shows on noise.
  const px::Point middle{static_cast<double>(canvas.width) / 2, static_cast<double>(canvas.height) / 2};
  const auto filtered = [&](const Transform& transform) {
    const Transform centred =
        Transform::translate(middle.x, middle.y) * transform * Transform::translate(-middle.x, -middle.y);
    return Scene{canvas, px::Transformed{source, centred, px::Filter::bilinear, px::Edge::pad}};
  };
  add("Bilinear 1.37x, SrcOver", 3, filtered(Transform::scale(1.37)), {16, 6});
  add("Bilinear rotated 30 degrees, SrcOver", 3, filtered(Transform::rotate(std::numbers::pi / 6)), {16, 6});

  const std::vector<px::Stop> stops = {{0, px::Color::from_bytes(25, 40, 130)},
                                       {0.4F, px::Color::from_bytes(230, 60, 100)},
                                       {1, px::Color::from_bytes(255, 230, 100)}};
  add("Linear gradient", 2,
      {canvas, px::Gradient::linear({0, 0}, {2 * middle.x, 1.5 * middle.y}, stops), {}, stops}, {2, 4});
  add("Radial gradient", 2, {canvas, px::Gradient::radial(middle, middle.x + middle.y, stops), {}, stops},
      {2, 4});

  // libyuv clamps a blue coefficient.
  const px::ImageView nv12 = studio.image(formats::nv12);
  add("I420 to BGRA", 1, {canvas, studio.image(formats::i420)}, {.libyuv = 4});
  add("NV12 to BGRA", 1.5, {canvas, nv12}, {.libyuv = 4});
  add("NV12, colour matrix, overlay", 3,
      {canvas,
       nv12,
       {.blend = Blend::dst_over, .matrix = px::ColorMatrix::saturation(0.5F), .backdrop = source}},
      {.libyuv = 8});
}

void fast_cases(Studio& studio, const Sink& sink) {
  if (!studio.settings.wants("SrcOver, fast")) return;
  const Scene scene{studio.image(formats::bgra8_premul),
                    studio.image(formats::bgra8_premul),
                    {.options = {.precision = ls::Precision::fast}}};
  const px::Pipeline pipeline = pipeline_on(studio.settings.isa, scene);
  Case subject = case_of(studio, "SrcOver, fast", scene, pipeline, 1.8);
  std::ranges::move(src_over_loops(studio, scene), std::back_inserter(subject.contenders));
  for (Contender& peer : subject.contenders) peer.tolerance = 1;
  sink(subject, pipeline);
}

void compile_cases(Studio& studio, const Sink& sink) {
  if (!studio.settings.wants("Compile SrcOver")) return;
  const Scene scene{studio.image(formats::bgra8_premul), studio.image(formats::bgra8_premul)};
  const auto compile = [scene, isa = studio.settings.isa, cache = std::make_shared<ls::Specializer>()] {
    cache->clear();
    const px::Pipeline pipeline(scene.destination, scene.source,
                                {.options = {.isa = isa}, .specializer = cache.get()});
  };
  sink({.name = "Compile SrcOver", .contenders = {{"loopsmith", compile}, orc_compiler()}, .target = 4},
       pipeline_on(studio.settings.isa, scene));
}

void scalar_cases(Studio& studio, const Sink& sink) {
  const px::ImageView source = studio.image(formats::bgra8_premul);
  const px::ImageView canvas = studio.image(formats::bgra8_premul);
  for (const Blend blend :
       {Blend::src_over, Blend::multiply, Blend::overlay, Blend::soft_light, Blend::color_dodge}) {
    const std::string name = "Scalar path, " + std::string(px::name_of(blend));
    if (!studio.settings.wants(name)) continue;
    const Scene scene{canvas, source, {.blend = blend}};
    const px::Pipeline pipeline = pipeline_on(ls::Isa::scalar, scene);
    Case subject = case_of(studio, name, scene, pipeline, 0);
    subject.contenders.push_back(prepared(studio, pipeline_on(ls::Isa::sse2, scene), "SSE2 tier", "Of SSE2"));
    subject.contenders.push_back(pixman(studio, scene, 1));
    sink(subject, pipeline);
    subject.restore();
  }
}

void latency_cases(Studio& studio, const Sink& sink) {
  const px::ImageView source = studio.image(formats::bgra8_premul);
  const Scene scene{studio.image(formats::bgra8_premul), source};
  const px::Pipeline pipeline = pipeline_on(studio.settings.isa, scene);
  // The views are made beforehand, as pixman's images are.
  std::vector<std::pair<px::ImageView, px::Source>> views;
  views.reserve(studio.tiles);
  for (int y = 0; y < studio.tiles; ++y)
    views.emplace_back(scene.destination.crop({0, y, 1, 1}), source.crop({0, y, 1, 1}));
  const auto one_call = [views, style = px::Style{.options = {.isa = studio.settings.isa}}](px::Rect tile) {
    px::composite(views[tile.y].first, views[tile.y].second, style);
  };
  for (const bool is_prepared : {true, false}) {
    const char* name = is_prepared ? "One pixel, Pipeline" : "One pixel, composite";
    if (!studio.settings.wants(name)) continue;
    Case subject = case_of(studio, name, scene, pipeline, is_prepared ? 5 : 1);
    if (!is_prepared) subject.contenders = {studio.contender("loopsmith", one_call)};
    subject.contenders.push_back(pixman(studio, scene, 0));
    add_blend2d(studio, scene, 1, subject);
    for (Contender& peer : subject.contenders) peer.group = peer.name == "pixman" ? "Over pixman" : "";
    sink(subject, pipeline);
  }
}

}  // namespace bench
