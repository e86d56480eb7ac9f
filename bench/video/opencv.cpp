#include <opencv2/imgproc.hpp>

#include "bench/video/frame.hpp"

namespace bench {
namespace {

cv::Mat matrix_of(const Frame& frame) {
  cv::setNumThreads(1);
  return {frame->height, frame->width, CV_8UC(frame.view().format.bytes), frame->data[0],
          static_cast<std::size_t>(frame->linesize[0])};
}

}  // namespace

Work by_opencv(const Frame& to, const Frame& from, px::Filter filter) {
  if (to.format() != from.format() || (to.format() != AV_PIX_FMT_BGRA && to.format() != AV_PIX_FMT_RGB24) ||
      !needs_no_widening(to, from, filter) || filter == px::Filter::lanczos3) {
    return {};
  }
  const int mode = filter == px::Filter::area       ? cv::INTER_AREA
                   : filter == px::Filter::bilinear ? cv::INTER_LINEAR
                                                    : cv::INTER_CUBIC;
  return [out = matrix_of(to), in = matrix_of(from), mode] { cv::resize(in, out, out.size(), 0, 0, mode); };
}

Work blurred_by_opencv(const Frame& to, const Frame& from, double sigma) {
  return [out = matrix_of(to), in = matrix_of(from), sigma] {
    cv::GaussianBlur(in, out, {}, sigma, sigma, cv::BORDER_REFLECT);
  };
}

}  // namespace bench
