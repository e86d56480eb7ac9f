#include <libyuv.h>

#include <cmath>
#include <tuple>

#include "bench/harness/buffer.hpp"
#include "bench/video/frame.hpp"

namespace bench {
namespace {

/// The pointer and stride of each of the first planes, in samples of type T.
template <int count, class T = std::uint8_t>
auto planes(const Frame& frame) {
  const auto plane = [&](int i) {
    return std::tuple(reinterpret_cast<T*>(frame->data[i]), frame->linesize[i] / static_cast<int>(sizeof(T)));
  };
  if constexpr (count == 1) {
    return plane(0);
  } else {
    return std::tuple_cat(planes<count - 1, T>(frame), plane(count - 1));
  }
}

auto size(const Frame& frame) { return std::tuple(frame->width, frame->height); }

/// Calls the function with the members of all the tuples.
template <class Function, class... Tuples>
Work call(Function function, const Tuples&... tuples) {
  return [function, arguments = std::tuple_cat(tuples...)] { std::apply(function, arguments); };
}

Work converted(const Frame& to, const Frame& from) {
  using Word = std::uint16_t;
  const auto is = [&](AVPixelFormat a, AVPixelFormat b) { return from.format() == a && to.format() == b; };
  const auto extent = size(to);
  const std::tuple bt601(&libyuv::kYuvI601Constants);
  if (is(AV_PIX_FMT_YUV420P, AV_PIX_FMT_BGRA))
    return call(libyuv::I420ToARGB, planes<3>(from), planes<1>(to), extent);
  if (is(AV_PIX_FMT_NV12, AV_PIX_FMT_RGB24))
    return call(libyuv::NV12ToRAW, planes<2>(from), planes<1>(to), extent);
  if (is(AV_PIX_FMT_BGRA, AV_PIX_FMT_NV12))
    return call(libyuv::ARGBToNV12, planes<1>(from), planes<2>(to), extent);
  if (is(AV_PIX_FMT_BGRA, AV_PIX_FMT_YUV420P))
    return call(libyuv::ARGBToI420, planes<1>(from), planes<3>(to), extent);
  if (is(AV_PIX_FMT_NV12, AV_PIX_FMT_YUV420P))
    return call(libyuv::NV12ToI420, planes<2>(from), planes<3>(to), extent);
  if (is(AV_PIX_FMT_YUV444P, AV_PIX_FMT_RGB24))
    return call(libyuv::I444ToRAW, planes<3>(from), planes<1>(to), extent);
  if (is(AV_PIX_FMT_YUV420P10, AV_PIX_FMT_BGRA))
    return call(libyuv::I010ToARGB, planes<3, Word>(from), planes<1>(to), extent);
  if (is(AV_PIX_FMT_YUV422P10, AV_PIX_FMT_YUV420P))
    return call(libyuv::I210ToI420, planes<3, Word>(from), planes<3>(to), extent);
  if (is(AV_PIX_FMT_P010, AV_PIX_FMT_X2RGB10))
    return call(libyuv::P010ToAR30Matrix, planes<2, Word>(from), planes<1>(to), bt601, extent);
#if LIBYUV_VERSION >= 1900
  if (is(AV_PIX_FMT_P010, AV_PIX_FMT_NV12))
    return call(libyuv::P010ToNV12, planes<2, Word>(from), planes<2>(to), extent);
#endif
  return {};
}

}  // namespace

void hold_libyuv_to(ls::Isa isa) {
  using namespace libyuv;
  if (isa != ls::Isa::avx2) return;
  MaskCpuFlags(kCpuInitialized | kCpuHasX86 | kCpuHasSSE2 | kCpuHasSSSE3 | kCpuHasSSE41 | kCpuHasSSE42 |
               kCpuHasAVX | kCpuHasAVX2 | kCpuHasERMS | kCpuHasFMA3 | kCpuHasF16C);
}

Work by_libyuv(const Frame& to, const Frame& from, px::Filter filter) {
  if (size(to) == size(from)) return converted(to, from);
  if (to.format() != from.format() || !needs_no_widening(to, from, filter) ||
      (filter != px::Filter::bilinear && filter != px::Filter::area)) {
    return {};
  }
  const std::tuple mode(filter == px::Filter::area ? libyuv::kFilterBox : libyuv::kFilterBilinear);
  if (to.format() == AV_PIX_FMT_YUV420P)
    return call(libyuv::I420Scale, planes<3>(from), size(from), planes<3>(to), size(to), mode);
  // On packed pixels its box filter is two by two, whatever the ratio.
  if (to.format() == AV_PIX_FMT_BGRA && filter != px::Filter::area)
    return call(libyuv::ARGBScale, planes<1>(from), size(from), planes<1>(to), size(to), mode);
  return {};
}

Work blurred_by_libyuv(const Frame& to, const Frame& from, double sigma) {
  const Frame between(to.format(), to->width, to->height);
  const auto sums = std::make_shared<Buffer>(std::size_t{16} * to->width * (to->height + 1));
  const auto radius = static_cast<int>(std::lround(std::sqrt(sigma * sigma + 0.25) - 0.5));
  const auto pass = [&](const Frame& out, const Frame& in) {
    return call(libyuv::ARGBBlur, planes<1>(in), planes<1>(out),
                std::tuple(sums->as<std::int32_t>().data(), 4 * to->width), size(to), std::tuple(radius));
  };
  return [between, sums, passes = std::array{pass(to, from), pass(between, to), pass(to, between)}] {
    for (const Work& each : passes) each();
  };
}

Work oriented_by_libyuv(const Frame& to, const Frame& from, px::Orientation orientation) {
  const bool planar = to.format() == AV_PIX_FMT_YUV420P;
  if (orientation == px::Orientation::mirror_x) {
    return planar ? call(libyuv::I420Mirror, planes<3>(from), planes<3>(to), size(from))
                  : call(libyuv::ARGBMirror, planes<1>(from), planes<1>(to), size(from));
  }
  const std::tuple mode(libyuv::kRotate90);
  return planar ? call(libyuv::I420Rotate, planes<3>(from), planes<3>(to), size(from), mode)
                : call(libyuv::ARGBRotate, planes<1>(from), planes<1>(to), size(from), mode);
}

}  // namespace bench
