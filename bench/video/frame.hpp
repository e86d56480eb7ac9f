// Frames that every contender can use, and what each peer can do with them.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include <loopsmith/pixel/effects.hpp>
#include <loopsmith/pixel/ffmpeg.hpp>

#include "bench/harness/harness.hpp"

namespace bench {

namespace px = loopsmith::pixel;

/// An AVFrame with a picture of waves, edges and a little noise. Copies share its pixels.
class Frame {
 public:
  Frame(AVPixelFormat format, int width, int height);

  [[nodiscard]] AVFrame& operator*() const { return *frame_; }
  [[nodiscard]] AVFrame* operator->() const { return frame_.get(); }
  [[nodiscard]] AVPixelFormat format() const { return static_cast<AVPixelFormat>(frame_->format); }

  /// No peer premultiplies, so alpha counts as premultiplied unless asked otherwise.
  [[nodiscard]] px::ImageView view(bool straight = false) const;
  [[nodiscard]] std::span<std::byte> bytes() const;
  /// The mean difference between two copies of bytes(), in steps of 8-bit RGB.
  [[nodiscard]] double difference(std::span<const std::byte> a, std::span<const std::byte> b) const;

 private:
  std::shared_ptr<AVFrame> frame_;
};

/// Empty if the peer cannot do the job.
using Work = std::function<void()>;

/// Keeps the peers from using more than the tier has.
void hold_swscale_to(ls::Isa isa);
void hold_libyuv_to(ls::Isa isa);

[[nodiscard]] Work by_swscale(const Frame& to, const Frame& from, px::Filter filter, bool unstable);
[[nodiscard]] Work by_zimg(const Frame& to, const Frame& from, px::Filter filter, ls::Isa isa);
[[nodiscard]] Work by_libyuv(const Frame& to, const Frame& from, px::Filter filter);
[[nodiscard]] Work by_opencv(const Frame& to, const Frame& from, px::Filter filter);

/// By three box filters, on bgra.
[[nodiscard]] Work blurred_by_libyuv(const Frame& to, const Frame& from, double sigma);
[[nodiscard]] Work blurred_by_opencv(const Frame& to, const Frame& from, double sigma);
[[nodiscard]] Work oriented_by_libyuv(const Frame& to, const Frame& from, px::Orientation orientation);

/// Whether a peer that never widens its filters, but for `area`, gives the same picture.
[[nodiscard]] inline bool needs_no_widening(const Frame& to, const Frame& from, px::Filter filter) {
  return filter == px::Filter::area || (to->width >= from->width && to->height >= from->height);
}

}  // namespace bench
