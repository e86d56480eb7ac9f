// A drawing job in terms that every peer can be set up from, and the images that it works on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <loopsmith/pixel.hpp>

#include "bench/harness/harness.hpp"

namespace bench {

namespace px = loopsmith::pixel;

/// Owns the images of a suite. Small ones are a stack of tiles that are drawn one by one, so that a run is
/// long enough to time and no peer's branches can be learned.
class Studio {
 public:
  explicit Studio(const Settings& given);

  /// Random pixels, with random alpha unless `opaque`.
  [[nodiscard]] px::ImageView image(const px::Format& format, bool opaque = false);
  /// All the memory of an image.
  [[nodiscard]] static std::span<std::byte> bytes_of(const px::ImageView& image);

  /// A contender that calls `draw(tile)` for each tile.
  template <class Draw>
  [[nodiscard]] Contender contender(std::string name, Draw draw, double tolerance = 0,
                                    std::string group = "Ratio") const {
    const auto each_tile = [draw = std::move(draw), first = tile, count = tiles]() mutable {
      for (int i = 0; i < count; ++i) draw(px::Rect{0, i * first.height, first.width, first.height});
    };
    return {std::move(name), each_tile, tolerance, std::move(group)};
  }

  Settings settings;
  px::Rect tile;
  int tiles;

 private:
  std::vector<std::vector<std::byte>> memory_;
  std::uint64_t seed_ = 1;
};

struct Scene {
  px::ImageView destination;
  px::Source source;
  px::Style style = {};
  std::vector<px::Stop> stops = {};  ///< Of a gradient.
};

template <class Byte = std::uint8_t, class Void>
[[nodiscard]] auto* row_of(const px::Plane<Void>& plane, int y) {
  using Element = std::conditional_t<std::is_const_v<Void>, const Byte, Byte>;
  return static_cast<Element*>(plane.data) + y * plane.stride;
}

template <class Void>
[[nodiscard]] auto* row_of(const px::BasicImageView<Void>& image, int y) {
  return row_of(px::Plane<Void>{image.data, image.stride}, y);
}

[[nodiscard]] Contender prepared(const Studio& studio, const px::Pipeline& pipeline,
                                 std::string name = "loopsmith", std::string group = "");

/// A case whose first contender is `pipeline`, and whose destination is put back before each run.
[[nodiscard]] Case case_of(const Studio& studio, std::string name, const Scene& scene,
                           const px::Pipeline& pipeline, double target);

// The peers. Each may differ from loopsmith by `tolerance`.

[[nodiscard]] Contender pixman(const Studio& studio, const Scene& scene, double tolerance);
[[nodiscard]] Contender blend2d(const Studio& studio, const Scene& scene, double tolerance);
/// SrcOver onto opaque pixels; or YUV to BGRA, then the scene's matrix and its backdrop on top, if it has
/// them.
[[nodiscard]] Contender libyuv(const Studio& studio, const Scene& scene, double tolerance);
/// Generic C++, the best C++ from each compiler, and Orc.
[[nodiscard]] std::vector<Contender> src_over_loops(const Studio& studio, const Scene& scene);
/// Builds and compiles that loop of Orc's.
[[nodiscard]] Contender orc_compiler();

}  // namespace bench
