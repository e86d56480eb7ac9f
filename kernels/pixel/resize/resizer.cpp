#include <loopsmith/pixel/resize.hpp>

#include <algorithm>
#include <atomic>
#include <string>
#include <tuple>
#include <utility>

#include <loopsmith/float_environment.hpp>

#include "kernels/pixel/resize/planner.hpp"

namespace loopsmith::pixel {
namespace {

using detail::Chain;
using detail::refuse;

/// The offsets of a row's windows are 32-bit numbers of bytes.
constexpr std::int64_t largest_scaled_size = 1 << 26;

std::string size_text(const ImageShape& shape) {
  return std::to_string(shape.width) + " x " + std::to_string(shape.height);
}

bool is_empty(const ImageShape& shape) { return shape.width == 0 || shape.height == 0; }

void check_request(const ImageShape& destination, const ImageShape& source, const Resizing& resizing) {
  for (const auto& [shape, role] : {std::pair{&destination, "the destination"}, {&source, "the source"}}) {
    detail::check_size(shape->width, shape->height, role);
    if (std::max(shape->width, shape->height) > largest_scaled_size)
      detail::refuse_size(shape->width, shape->height, role);
    detail::check_format(shape->format, role);
  }
  if (resizing.filter > Filter::two_by_two) refuse("the filter", "is outside its enumeration");
  std::ignore = detail::peak_to_map(resizing.tone_mapping, {}, {});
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

const Chain& held(const std::shared_ptr<const Chain>& chain) {
  if (!chain) refuse("the resizer", "has been moved from");
  return *chain;
}

/// Checks the images, and calls `action` with a source that is safe from what is written.
template <class Action>
void with_images(const Chain& chain, const ImageView& destination, ConstImageView source,
                 const Action& action) {
  const auto check = [](const auto& image, const ImageShape& planned, std::string_view role) {
    detail::check_image(image, role);
    if (image.format != planned.format) refuse(role, "has another format than the resizer was made for");
    if (ImageShape(image) != planned)
      refuse(role, "is " + size_text(image) + ", but the resizer was made for " + size_text(planned));
  };
  check(destination, chain.destination(), "the destination");
  check(source, chain.source(), "the source");
  if (is_empty(destination)) return;
  detail::Snapshot snapshot;
  if (detail::may_overlap(source, destination)) snapshot.take(source);
  action(source);
}

/// The last few plans of `resize`, since working out weights can take as long as a frame. It is never waited
/// for: a thread that finds it busy plans afresh. So does a static destructor that runs after it has closed,
/// and the child of a fork that caught it busy.
class RecentPlans {
 public:
  struct Entry {
    ImageShape destination;
    ImageShape source;
    Resizing resizing;
    Resizer resizer;
  };

  [[nodiscard]] std::optional<Resizer> find(const ImageShape& destination, const ImageShape& source,
                                            const Resizing& resizing) {
    if (!try_lock()) return std::nullopt;
    const auto found = std::ranges::find_if(entries_, [&](const Entry* entry) {
      return entry && entry->destination == destination && entry->source == source &&
             key_of(entry->resizing) == key_of(resizing);
    });
    std::optional<Resizer> resizer;
    if (found != entries_.end()) {
      resizer = (*found)->resizer;
      std::rotate(entries_.begin(), found, found + 1);
    }
    busy_.clear(std::memory_order_release);
    return resizer;
  }

  void add(std::unique_ptr<const Entry> entry) {
    if (!try_lock()) return;
    entry.reset(std::exchange(entries_.back(), entry.release()));
    std::rotate(entries_.begin(), entries_.end() - 1, entries_.end());
    busy_.clear(std::memory_order_release);
  }

  void close() {
    if (!try_lock()) return;
    for (const Entry*& entry : entries_) std::unique_ptr<const Entry>(std::exchange(entry, nullptr)).reset();
  }

 private:
  static std::tuple<Filter, std::optional<Region>, bool, bool, ToneMapping, Isa, Precision, Features> key_of(
      const Resizing& r) {
    return {r.filter,       r.region,      r.linear_light,      r.dither,
            r.tone_mapping, r.options.isa, r.options.precision, r.options.without};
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

void resize(const ImageView& destination, const ConstImageView& source, const Resizing& resizing) {
  // A plan holds on to code, which a Specializer of the caller's must be free to drop.
  if (resizing.specializer != nullptr) return Resizer(destination, source, resizing).run(destination, source);
  std::optional<Resizer> resizer =
      in_default_float_environment([&] { return recent_plans.find(destination, source, resizing); });
  if (!resizer) {
    resizer.emplace(destination, source, resizing);
    recent_plans.add(
        std::make_unique<RecentPlans::Entry>(RecentPlans::Entry{destination, source, resizing, *resizer}));
  }
  resizer->run(destination, source);
}

Resizer::Resizer(const ImageShape& destination, const ImageShape& source, const Resizing& resizing)
    : chain_(in_default_float_environment([&] {
        check_request(destination, source, resizing);
        auto chain = std::make_shared<Chain>(source);
        is_empty(destination) ? chain->finish(destination, {}, true)
                              : detail::plan_resize(*chain, destination, resizing);
        return chain;
      })) {}

void Resizer::run(const ImageView& destination, const ConstImageView& source) const {
  run_rows(destination, source, 0, static_cast<int>(held(chain_).destination().height));
}

void Resizer::run_rows(const ImageView& destination, const ConstImageView& source, int first,
                       int last) const {
  const Chain& chain = held(chain_);
  const std::int64_t height = chain.destination().height;
  const std::int64_t unit = detail::granule_of(chain.destination().format).rows;
  const auto is_border = [&](int row) { return row % unit == 0 || row == height; };
  if (first < 0 || first > last || last > height || !is_border(first) || !is_border(last)) {
    refuse("rows " + std::to_string(first) + " up to " + std::to_string(last),
           "are not multiples of " + std::to_string(unit) + " within the destination's " +
               std::to_string(height));
  }
  with_images(chain, destination, source, [&](const ConstImageView& safe) {
    if (first < last) chain.run(destination, safe, {first, last});
  });
}

void Resizer::run_bands(const ImageView& destination, const ConstImageView& source,
                        const Pipeline::ForEach& for_each) const {
  const Chain& chain = held(chain_);
  with_images(chain, destination, source, [&](const ConstImageView& safe) {
    // Each band filters again the source rows that it shares with its neighbours, so bands are not thin. They
    // start on a group in every plane.
    constexpr std::int64_t unit = 4 * detail::group_rows;
    const std::int64_t work = std::max(source.width * source.height / destination.height, destination.width);
    const std::int64_t rows =
        unit * std::max<std::int64_t>((1 << 18) / (work * unit), source.height > destination.height ? 2 : 4);
    const auto band = [&](std::size_t i) {
      const std::int64_t top = static_cast<std::int64_t>(i) * rows;
      chain.run(destination, safe, {top, std::min(top + rows, destination.height)});
    };
    for_each(static_cast<std::size_t>((destination.height + rows - 1) / rows), std::cref(band));
  });
}

int Resizer::rows_ready(int source_rows) const {
  const Chain& chain = held(chain_);
  const std::int64_t height = chain.destination().height;
  if (is_empty(chain.destination()) || source_rows >= chain.source().height) return static_cast<int>(height);
  const std::int64_t unit = detail::granule_of(chain.destination().format).rows;
  std::int64_t ready = 0;  // In units.
  for (std::int64_t unready = (height + unit - 1) / unit + 1; unready - ready > 1;) {
    const std::int64_t middle = (ready + unready) / 2;
    (chain.source_rows_for({0, std::min(middle * unit, height)}) <= source_rows ? ready : unready) = middle;
  }
  return static_cast<int>(std::min(ready * unit, height));
}

std::vector<DynamicFunction> Resizer::functions() const { return held(chain_).functions(); }

std::size_t Resizer::scratch_bytes() const { return held(chain_).scratch_bytes(); }

}  // namespace loopsmith::pixel
