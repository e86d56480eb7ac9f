// A Plan with its compiled loop, bound to the memory of its images.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/pixel/gradient.hpp"
#include "kernels/pixel/image.hpp"
#include "kernels/pixel/plan.hpp"
#include "kernels/pixel/scaler.hpp"

namespace loopsmith::pixel::detail {

struct Tile;

struct Request {
  ImageView destination;
  Source source;
  Style style;
};

/// A loop's last two parameters.
struct Extent {
  std::size_t width;
  std::size_t height;

  void write_to(Slot* slots) const {
    slots[0] = width;
    slots[1] = height;
  }
};

/// Rows with no gap between them become one, which spares each its tail.
[[nodiscard]] inline Extent extent_of(std::size_t width, std::size_t height, bool gapless) {
  return gapless ? Extent{width * height, 1} : Extent{width, height};
}

class Job {
 public:
  /// The arguments that every loop starts with.
  static constexpr std::size_t header_slots = 4;

  Job(const ImageView& destination, const Source& source, const Style& style);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() = default;

  [[nodiscard]] const Box& area() const { return plan_.area; }
  [[nodiscard]] const DynamicFunction& function() const { return function_; }
  [[nodiscard]] bool takes_coverage() const { return takes_coverage_; }

  /// Draws a box inside area(). `coverage` starts at its left edge, if the job takes any.
  void run(const Box& box, const std::uint8_t* coverage = nullptr) const;

  /// Draws a box inside area() if the job is of the simplest and commonest kind, and says whether it is.
  [[nodiscard, gnu::always_inline]] bool try_box(const Box& box) const {
    if (box.empty()) return quick_streams_ != 0;
    const std::int64_t width = box.right - box.left;
    return try_quickly(box.left, box.top, extent_of(width, box.bottom - box.top, width == gapless_width_));
  }

  /// Likewise for a span, which need not lie inside area() but is drawn only if it does.
  [[nodiscard, gnu::always_inline]] bool try_span(std::int64_t x, std::int64_t y, std::int64_t count) const {
    const Box& all = area();
    // One branch on five signs, since a branch for each would add a fifth to the time of a pixel.
    const bool inside =
        ((x - all.left) | (y - all.top) | (all.right - x - count) | (all.bottom - y - 1) | (count - 1)) >= 0;
    return inside && try_quickly(x, y, {static_cast<std::size_t>(count), 1});
  }

  /// Calls `action` with a job that draws `box` as this one does, but whose inputs are safe from its writes.
  template <class Action>
  void detached(const Box& box, const Action& action) const {
    if (!overlapping_) {
      action(*this);
      return;
    }
    std::array<Snapshot, 3> snapshots;
    const Request request = copy_inputs(box, snapshots);
    action(Job(request.destination, request.source, request.style));
  }

 private:
  /// An argument that advances with the destination.
  struct Stream {
    std::uintptr_t origin;  // Where the element for pixel (0, 0) of the destination would be.
    std::uint64_t stride;
    std::uint8_t size;
    std::uint8_t x_shift;
    std::uint8_t y_shift;

    [[nodiscard]] std::uintptr_t at(std::uint64_t column, std::uint64_t row) const {
      return origin + row * stride + column * size;
    }
  };

  static constexpr std::size_t max_table_slots = 4 + Gradient::Ramp::table_count;
  static constexpr std::size_t max_streams = 12;
  static constexpr std::size_t tile_slots = 3;

  template <class Void>
  void add_streams(const BasicImageView<Void>& image, std::int64_t x, std::int64_t y);
  void add_tables(const Style& style);
  [[nodiscard]] Request copy_inputs(const Box& box, std::array<Snapshot, 3>& snapshots) const;

  void run_in_pieces(const Box& box, const std::uint8_t* coverage) const;
  void run_piece(const Box& piece, const std::uint8_t* coverage) const;
  void run_in_tiles(const Box& box) const;
  void fill_tile(const Box& source, Tile& tile) const;
  Slot* write_header_and_tables(Slot* next, const Box& box, float share) const;
  void call(const DynamicFunction& function, const Box& box, const std::uint8_t* coverage, float share,
            std::span<const Slot> tile = {}) const;

  [[nodiscard, gnu::always_inline]] bool try_quickly(std::int64_t x, std::int64_t y, Extent extent) const {
    if (quick_streams_ == 2) [[likely]]
      return call_quickly<2>(x, y, extent);
    return quick_streams_ == 1 ? call_quickly<1>(x, y, extent)
                               : quick_streams_ == 3 && call_quickly<3>(x, y, extent);
  }

  template <std::size_t count>
  [[gnu::always_inline]] bool call_quickly(std::int64_t x, std::int64_t y, Extent extent) const {
    std::array<Slot, header_slots + 2 * count + 2> slots;  // The loop reads no more of the header than this.
    slots[0] = static_cast<const void*>(&plan_.parameters);
#pragma GCC unroll 3
    for (std::size_t i = 0; i < count; ++i) {
      slots[header_slots + 2 * i] = streams_[i].at(x, y);
      slots[header_slots + 2 * i + 1] = static_cast<std::ptrdiff_t>(streams_[i].stride);
    }
    extent.write_to(&slots[header_slots + 2 * count]);
    function_.pointer()(slots.data(), function_.context());
    return true;
  }

  Plan plan_;
  DynamicFunction function_;
  std::uint8_t table_count_ = 0;
  std::uint8_t stream_count_ = 0;
  std::uint8_t coverage_slot_ = 0;
  /// Chroma samples start at the pixels whose position plus the phase is even.
  std::uint8_t x_phase_ = 0;
  std::uint8_t y_phase_ = 0;
  bool takes_coverage_;
  bool subsampled_ = false;
  /// stream_count_, if the loop needs nothing but whole streams and Parameters.
  std::uint8_t quick_streams_ = 0;
  std::int64_t gapless_width_ = 0;  // If not 0, rows this wide can be drawn as one.
  std::array<Stream, max_streams> streams_;
  std::array<Slot, max_table_slots> tables_;

  /// What a YUV destination needs at edges that cut through its blocks.
  struct Edges {
    std::array<DynamicFunction, 3> functions;  // For blocks of 1 x 1, 2 x 1 and 1 x 2 pixels.
    std::int64_t width;
    std::int64_t height;
  };
  std::unique_ptr<Edges> edges_;
  std::unique_ptr<const Scaler> scaler_;
  std::unique_ptr<const Request> overlapping_;  // Set if an input shares memory with the destination.
  std::shared_ptr<const Gradient::Ramp> ramp_;
};

}  // namespace loopsmith::pixel::detail
