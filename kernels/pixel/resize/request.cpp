#include "kernels/pixel/resize/request.hpp"

#include <algorithm>
#include <atomic>
#include <string>
#include <tuple>
#include <utility>

#include <loopsmith/float_environment.hpp>

#include "kernels/pixel/resize/frame_job.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// The offsets of a row's windows are 32-bit numbers of bytes.
constexpr std::int64_t largest_scaled_size = 1 << 26;

void check_request(const ChainRequest& request) {
  const auto& [destination, source, resizing, blur, is_opaque] = request;
  for (const auto& [shape, role] : {std::pair{&destination, "the destination"}, {&source, "the source"}}) {
    check_size(shape->width, shape->height, role);
    if (std::max(shape->width, shape->height) > largest_scaled_size)
      refuse_size(shape->width, shape->height, role);
    check_format(shape->format, role);
  }
  if (resizing.filter > Filter::two_by_two) refuse("the filter", "is outside its enumeration");
  std::ignore = peak_to_map(resizing.tone_mapping, {}, {});
  if (blur && !std::ranges::all_of(blur->extent, [](double extent) { return extent >= 0 && extent <= 1e6; }))
    refuse(blur->is_box ? "the radius of a blur" : "the sigma of a blur", "must be from 0 to 1000000");
  if (blur && (destination.width != source.width || destination.height != source.height))
    refuse("the destination",
           "is " + size_text(destination) + ", but the source to blur is " + size_text(source));
  if (is_empty(destination)) return;
  if (is_empty(source))
    refuse("the source", "is " + size_text(source) + ", so it cannot fill " + size_text(destination));
  if (!resizing.region) return;
  const auto is_inside = [](double origin, double extent, std::int64_t size) {
    // A little is allowed for the rounding of a sum that was meant to come to the size.
    return origin >= 0 && extent > 0 && origin + extent <= static_cast<double>(size) * (1 + 1e-9);
  };
  const auto [x, y, width, height] = *resizing.region;
  if (!is_inside(x, width, source.width) || !is_inside(y, height, source.height))
    refuse("the region", "must have an area and lie inside the source of " + size_text(source));
}

auto key_of(const ChainRequest& request) {
  const Resizing& r = request.resizing;
  return std::tie(request.destination, request.source, request.blur, r.filter, r.region, r.linear_light,
                  r.dither, r.tone_mapping, r.options.isa, r.options.precision, r.options.without);
}

/// The last few plans. It is never waited for: a thread that finds it busy plans afresh. So does a static
/// destructor that runs after it has closed, and the child of a fork that caught it busy.
class RecentPlans {
 public:
  struct Entry {
    ChainRequest request;
    std::shared_ptr<const FrameJob> job;
  };

  [[nodiscard]] std::shared_ptr<const FrameJob> find(const ChainRequest& request) {
    if (!try_lock()) return nullptr;
    std::shared_ptr<const FrameJob> job;
    for (std::size_t i = 0; i < entries_.size() && !job; ++i) {
      if (entries_[i] == nullptr || key_of(entries_[i]->request) != key_of(request)) continue;
      job = entries_[i]->job;
      move_to_front(i);
    }
    busy_.clear(std::memory_order_release);
    return job;
  }

  void add(std::unique_ptr<const Entry> entry) {
    if (!try_lock()) return;
    entry.reset(std::exchange(entries_.back(), entry.release()));
    move_to_front(entries_.size() - 1);
    busy_.clear(std::memory_order_release);
  }

  void close() {
    if (!try_lock()) return;
    for (const Entry*& entry : entries_) std::unique_ptr<const Entry>(std::exchange(entry, nullptr)).reset();
  }

 private:
  void move_to_front(std::size_t index) {
    for (; index > 0; --index) std::swap(entries_[index], entries_[index - 1]);
  }

  /// It is held for some tens of nanoseconds.
  bool try_lock() {
    for (int attempt = 0; attempt < 100; ++attempt) {
      if (!busy_.test_and_set(std::memory_order_acquire)) return true;
    }
    return false;
  }

  std::atomic_flag busy_;
  std::array<const Entry*, 8> entries_ = {};  // Owned, most recently used first.
};

constinit RecentPlans recent_plans;  // NOLINT(*-avoid-non-const-global-variables)

/// Frees the plans when the program ends or the library is unloaded.
const struct Closer {  // NOLINT(*-special-member-functions)
  ~Closer() { recent_plans.close(); }
} closer;

}  // namespace

bool is_scaled(const ChainRequest& request) {
  const auto whole = [](const ImageShape& shape) {
    return Region{0, 0, static_cast<double>(shape.width), static_cast<double>(shape.height)};
  };
  const Region all = whole(request.source);
  return request.resizing.region.value_or(all) != all || whole(request.destination) != all;
}

std::shared_ptr<const FrameJob> plan(const ChainRequest& request) {
  return in_default_float_environment([&] {
    check_request(request);
    return std::make_shared<const FrameJob>(request);
  });
}

std::shared_ptr<const FrameJob> recent_plan(const ChainRequest& request) {
  // A plan holds on to code, which a Specializer of the caller's must be free to drop.
  if (request.resizing.specializer != nullptr) return plan(request);
  std::shared_ptr<const FrameJob> job =
      in_default_float_environment([&] { return recent_plans.find(request); });
  if (job) return job;
  job = plan(request);
  recent_plans.add(std::make_unique<RecentPlans::Entry>(RecentPlans::Entry{request, job}));
  return job;
}

}  // namespace loopsmith::pixel::detail
