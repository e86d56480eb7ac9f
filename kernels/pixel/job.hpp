// A Plan with its compiled loop, bound to the memory of its images.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "kernels/pixel/feed.hpp"
#include "kernels/pixel/loop.hpp"
#include "kernels/pixel/plan.hpp"

namespace loopsmith::pixel::detail {

struct Request {
  ImageView destination;
  Source source;
  Style style;
};

class Job {
 public:
  /// A job that `is_detached` has been given images that it can use as they are.
  Job(const ImageView& destination, const Source& source, const Style& style, bool is_detached = false);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() = default;

  [[nodiscard]] const Box& area() const { return plan_.area; }
  [[nodiscard]] const DynamicFunction& function() const { return loop_.function(); }
  [[nodiscard]] bool takes_coverage() const { return takes_coverage_; }

  /// Draws a box inside area(). `coverage` starts at its left edge, if the job takes any.
  void run(const Box& box, const std::uint8_t* coverage = nullptr) const;

  /// Draws a box inside area() if the job is of the simplest and commonest kind, and says whether it is.
  [[nodiscard, gnu::always_inline]] bool try_box(const Box& box) const {
    if (box.empty()) return quick_streams_ != 0;
    const std::int64_t width = box.right - box.left;
    return try_quickly(box.left, box.top,
                       extent_of(width, box.bottom - box.top, width == binding_.gapless_width));
  }

  /// Likewise for a span, which need not lie inside area() but is drawn only if it does.
  [[nodiscard, gnu::always_inline]] bool try_span(std::int64_t x, std::int64_t y, std::int64_t count) const {
    const Box& all = area();
    // One branch on five signs, since a branch for each would add a fifth to the time of a pixel.
    const bool inside =
        ((x - all.left) | (y - all.top) | (all.right - x - count) | (all.bottom - y - 1) | (count - 1)) >= 0;
    return inside && try_quickly(x, y, {static_cast<std::size_t>(count), 1});
  }

  /// Calls `action` with a job that draws `box` as this one does, but whose inputs are safe from its writes,
  /// and which needs no copies of its own.
  template <class Action>
  void detached(const Box& box, const Action& action) const {
    indirect_ ? with_copies(box, std::cref(action)) : action(*this);
  }

 private:
  void add_tables(const Style& style);
  void with_copies(const Box& box, const std::function<void(const Job&)>& action) const;
  void run_fed(const Box& box, const std::uint8_t* coverage) const;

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
      slots[header_slots + 2 * i] = binding_.streams[i].at(x, y);
      slots[header_slots + 2 * i + 1] = static_cast<std::ptrdiff_t>(binding_.streams[i].stride);
    }
    extent.write_to(&slots[header_slots + 2 * count]);
    function().pointer()(slots.data(), function().context());
    return true;
  }

  Plan plan_;
  std::unique_ptr<const Feed> feed_;
  Loop loop_;
  Binding binding_;
  bool takes_coverage_;
  /// The number of streams, if the loop needs nothing but a few whole ones and Parameters.
  std::uint8_t quick_streams_ = 0;
  /// Set if an input shares memory with the destination, or the plan needs copies.
  std::unique_ptr<const Request> indirect_;
  std::shared_ptr<const Gradient::Ramp> ramp_;
};

}  // namespace loopsmith::pixel::detail
