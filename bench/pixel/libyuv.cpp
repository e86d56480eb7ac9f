#include <libyuv/convert_argb.h>
#include <libyuv/cpu_id.h>
#include <libyuv/planar_functions.h>

#include <array>
#include <cmath>

#include "bench/pixel/scene.hpp"

namespace bench {
namespace {

namespace yuv = ::libyuv;

void hold_to(ls::Isa isa) {
  int features = yuv::kCpuInitialized | yuv::kCpuHasX86 | yuv::kCpuHasSSE2 | yuv::kCpuHasERMS;
  if (isa >= ls::Isa::ssse3) features |= yuv::kCpuHasSSSE3;
  if (isa >= ls::Isa::sse41) features |= yuv::kCpuHasSSE41;
  if (isa >= ls::Isa::avx2)
    features |= yuv::kCpuHasSSE42 | yuv::kCpuHasAVX | yuv::kCpuHasAVX2 | yuv::kCpuHasFMA3 | yuv::kCpuHasF16C;
  yuv::MaskCpuFlags(isa == ls::resolve().isa ? -1 : features);
}

/// In sixty-fourths, and in the order of BGRA.
std::array<std::int8_t, 16> factors_of(const px::ColorMatrix& matrix) {
  constexpr std::array order = {2, 1, 0, 3};
  std::array<std::int8_t, 16> factors{};
  for (std::size_t i = 0; i < factors.size(); ++i) {
    factors[i] = static_cast<std::int8_t>(std::lround(64 * matrix.rows[order[i / 4]][order[i % 4]]));
  }
  return factors;
}

void decode(const px::ConstImageView& frame, const px::ImageView& out, px::Rect tile) {
  const auto [u, v] = frame.chroma;
  const int y = tile.y;
  if (frame.format == px::formats::i420) {
    yuv::I420ToARGB(row_of(frame, y), frame.stride, row_of(u, y / 2), u.stride, row_of(v, y / 2), v.stride,
                    row_of(out, y), out.stride, tile.width, tile.height);
  } else {
    yuv::NV12ToARGB(row_of(frame, y), frame.stride, row_of(u, y / 2), u.stride, row_of(out, y), out.stride,
                    tile.width, tile.height);
  }
}

void blend(const px::ConstImageView& top, const px::ImageView& out, px::Rect tile) {
  std::uint8_t* pixels = row_of(out, tile.y);
  yuv::ARGBBlend(row_of(top, tile.y), top.stride, pixels, out.stride, pixels, out.stride, tile.width,
                 tile.height);
}

}  // namespace

Contender libyuv(const Studio& studio, const Scene& scene, double tolerance) {
  hold_to(studio.settings.isa);
  const px::ConstImageView source = std::get<px::Placed>(scene.source).image;
  const auto draw = [source, out = scene.destination, overlay = scene.style.backdrop,
                     factors = factors_of(scene.style.matrix.value_or(px::ColorMatrix{}))](px::Rect tile) {
    source.format.is_yuv() ? decode(source, out, tile) : blend(source, out, tile);
    if (!overlay) return;
    std::uint8_t* pixels = row_of(out, tile.y);
    yuv::ARGBColorMatrix(pixels, out.stride, pixels, out.stride, factors.data(), tile.width, tile.height);
    blend(*overlay, out, tile);
  };
  return studio.contender("libyuv", draw, tolerance);
}

}  // namespace bench
