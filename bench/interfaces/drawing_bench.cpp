// What one call of `composite` or Pipeline costs beside pixman's, and what a second thread gains.
#include <atomic>
#include <string>
#include <thread>

#include "bench/harness/harness.hpp"
#include "canvas.hpp"

namespace interfaces {
namespace {

void short_spans(const bench::Settings& settings) {
  constexpr int rows = 64;
  const Canvas source(64, rows);
  const Canvas destination(64, rows);
  const px::Style style{.options = {.isa = settings.isa}};
  const px::Pipeline pipeline(destination.view(), source.view(), style);
  const auto each_row = [](auto draw) {
    return [draw] {
      for (int y = 0; y < rows; ++y) draw(y);
    };
  };

  bench::Table table(settings, bench::Unit::nanoseconds);
  const auto add = [&](const std::string& interface, int count, double target, auto draw) {
    const auto by_pixman = [&](int y) {
      pixman_image_composite32(PIXMAN_OP_OVER, source.pixman(), nullptr, destination.pixman(), 0, y, 0, 0, 0,
                               y, count, 1);
    };
    table.add({.name = interface + ", " + std::to_string(count) + " px",
               .elements = rows,
               .contenders = {{"loopsmith", each_row(draw)}, {"pixman", each_row(by_pixman)}},
               .outputs = {destination.bytes()},
               .target = target});
  };
  for (const int count : {1, 3, 16, 33, 64})
    add("Pipeline", count, count == 1 ? 5 : 1, [&](int y) { pipeline.run_span(0, y, count); });
  for (const int count : {1, 3, 16, 33, 64}) {
    add("composite", count, 1, [&](int y) {
      const auto span_of = [&](const Canvas& canvas) {
        const px::ImageView& whole = canvas.view();
        return px::ImageView(&canvas.bytes()[y * whole.stride], count, 1, whole.stride, whole.format);
      };
      px::composite(span_of(destination), span_of(source), style);
    });
  }
  table.print();
}

void on_two_threads(std::size_t count, const std::function<void(std::size_t)>& band) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) band(i);
  };
  const std::jthread helper(work);
  work();
}

void two_threads(const bench::Settings& settings) {
  const std::string name = "Rotated bilinear soft_light, 3840x2160";
  if (!settings.wants(name)) return;
  constexpr std::size_t width = 3840;
  constexpr std::size_t height = 2160;
  const Canvas texture(256, 256);
  const Canvas backdrop(width, height);
  const Canvas destination(width, height);
  const px::Pipeline pipeline(
      destination.view(),
      px::Transformed{
          .image = texture.view(), .transform = px::Transform::rotate(0.5), .edge = px::Edge::repeat},
      {.blend = px::Blend::soft_light, .backdrop = backdrop.view(), .options = {.isa = settings.isa}});

  bench::Settings longer = settings;
  longer.seconds *= 20;  // A single run outlasts the usual allowance.
  bench::Table table(longer);
  table.add({.name = name,
             .elements = width * height,
             .contenders = {{"Two threads", [&] { pipeline.run_bands(on_two_threads); }},
                            {"One thread", [&] { pipeline.run(); }}},
             .outputs = {destination.bytes()},
             .target = 1.7});
  table.print();
}

}  // namespace
}  // namespace interfaces

int main(int argc, char** argv) {
  return bench::run(argc, argv, {}, [](const bench::Settings& settings) {
    interfaces::short_spans(settings);
    interfaces::two_threads(settings);
  });
}
