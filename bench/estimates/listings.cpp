// Prints the listing of each breadth and pixel kernel, after a line of "@", its name, the function that is
// its C++ loop in loops.cpp, and the bytes that it stores and loads for an element.
#include <cstdio>
#include <list>
#include <string>
#include <vector>

#include <loopsmith/loopsmith.hpp>
#include <loopsmith/pixel.hpp>

#include "bench/breadth/subjects.hpp"

namespace {

using namespace breadth;
namespace px = ls::pixel;

template <class S, class... Parameters>
constexpr auto as_lambda(void (*)(Parameters...)) {
  return [](Parameters... parameters) { S::describe(parameters...); };
}

template <class S, size_t... K>
void print_subject(size_t position, std::index_sequence<K...>) {
  static constexpr ls::Kernel kernel{S::name, as_lambda<S>(&S::describe)};
  constexpr ls::Shape shape = is_plane<S> ? ls::Shape::plane : ls::Shape::line;
  const auto function = std::apply(
      [](const auto&... baked) { return ls::Specializer::shared().specialize<shape>({}, kernel, baked...); },
      S::baked);
  const auto bytes = [](ls::Role role) {
    return ((Array<S, K>::declaration.role == role ? Array<S, K>::declaration.type.size() : 0) + ...);
  };
  std::printf("@\t%s\tsubject<%zuul>\t%d\t%d\n%s", S::name, position, bytes(ls::Role::out),
              bytes(ls::Role::in), function.listing().c_str());
}

px::ImageView image(const px::Format& format) {
  constexpr int side = 256;
  constexpr int stride = 4 * side;
  static std::list<std::vector<std::byte>> memory;
  std::array<px::Plane<void>, 4> planes;
  for (auto& plane : planes) plane = {memory.emplace_back(side * stride).data(), stride};
  return {planes, side, side, format};
}

void print_pixels(const char* name, const char* loop, const px::Format& format, const px::Source& source,
                  const px::Style& style = {}) {
  const px::Pipeline pipeline(image(format), source, style);
  std::printf("@\t%s\t%s\t%d\t0\n%s", name, loop, int{format.bytes}, pipeline.function().listing().c_str());
}

}  // namespace

int main() {
  size_t position = 0;
  std::apply([&]<class... S>(
                 S...) { (print_subject<S>(position++, std::make_index_sequence<array_count<S>>{}), ...); },
             Subjects{});

  namespace formats = px::formats;
  const px::Format canvas = formats::bgra8_premul;
  const px::Style masked{.mask = px::Placed{image(formats::a8)}};
  print_pixels("SrcOver", "src_over", canvas, image(canvas));
  print_pixels("Translucent colour through A8", "colour_through_mask", canvas,
               px::Color::from_bytes(255, 85, 0, 153), masked);
  print_pixels("Multiply", "multiply", canvas, image(canvas), {.blend = px::Blend::multiply});
  print_pixels("SrcOver onto RGB565", "over_rgb565", formats::rgb565, image(canvas));
  print_pixels("SrcOver onto 24-bit RGB", "over_rgb24", formats::bgr8, image(canvas));
  print_pixels("I420 to BGRA", "i420_to_bgra", canvas, image(formats::i420));
  print_pixels("NV12 to BGRA", "nv12_to_bgra", canvas, image(formats::nv12));
}
