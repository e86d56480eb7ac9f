// A software rasterizer whose span loop is specialized for each render state. It draws a scene with that loop
// and with the generic one, checks that the pictures are the same, and times both.
//
//   rasterizer_example [OUTPUT.png]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <exception>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/png.hpp"
#include "scene.hpp"
#include "span_kernel.hpp"

namespace raster {
namespace {

constexpr Screen screen{1280, 720};

struct Frame {
  std::vector<Colour> colours = std::vector<Colour>(screen.pixels(), sky);
  std::vector<float> depths = std::vector<float>(screen.pixels(), 0);

  bool operator==(const Frame&) const = default;
};

/// Draws the spans into `frame`, and returns the milliseconds that it takes at best.
template <class Draw>
double time_spans(Frame& frame, const std::vector<Span>& spans, const Draw& draw) {
  const Frame before = frame;
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 5; ++round) {
    frame = before;
    const auto start = std::chrono::steady_clock::now();
    for (const Span& span : spans)
      draw(&frame.colours[span.first_pixel], &frame.depths[span.first_pixel], span);
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

Frame render() {
  Frame generic;
  Frame specialized;
  std::printf("%-10s %7s %12s %11s %15s\n", "object", "spans", "mean length", "generic ms", "specialized ms");
  for (const Object& object : make_scene()) {
    std::vector<Span> spans;
    for (const Triangle& triangle : object.triangles) scan(triangle, screen, spans);
    double pixels = 0;
    for (const Span& span : spans) pixels += span.length;

    const double generic_time =
        time_spans(generic, spans, [&](Colour* colours, float* depths, const Span& span) {
          draw_span(object.state, colours, depths, span.interpolants, object.texture.data(), span.length);
        });

    // One request for each change of state. The first compiles; later ones find the code in the cache.
    const auto loop = ls::specialize(span_kernel, object.state);
    const double specialized_time =
        time_spans(specialized, spans, [&](Colour* colours, float* depths, const Span& span) {
          loop(colours, depths, span.interpolants.data(), object.texture.data(), span.length);
        });

    const std::string name(object.name);
    if (generic != specialized) throw std::runtime_error("the two loops disagree on the " + name);
    std::printf("%-10s %7zu %12.1f %11.2f %15.2f  %.1fx on %s\n", name.c_str(), spans.size(),
                pixels / static_cast<double>(spans.size()), generic_time, specialized_time,
                generic_time / specialized_time, std::string(ls::name_of(loop.isa())).c_str());
  }
  return specialized;
}

}  // namespace
}  // namespace raster

int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-'))
    throw std::runtime_error("usage: rasterizer_example [OUTPUT.png]");
  const char* path = argc == 2 ? argv[1] : "scene.png";
  const raster::Frame frame = raster::render();
  example::Image image(raster::screen.width, raster::screen.height);
  std::memcpy(image.bytes.data(), frame.colours.data(), image.bytes.size());
  example::write_png(path, image);
  std::printf("wrote %s\n", path);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
