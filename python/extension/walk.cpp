#include "walk.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "threads.hpp"
#include "tiles.hpp"

namespace loopsmith::python {
namespace {

/// The work in one thread's task: long beside waking a thread, and short enough to even out the finish.
constexpr double task_nanoseconds = 25'000;
/// A task takes no less of each line than this.
constexpr std::ptrdiff_t shortest_piece = 512;

/// An axis of the walk. It stands for one or more of the call's, and has the strides of the innermost.
struct Axis {
  std::ptrdiff_t extent;
  std::ptrdiff_t source;  // -1 for one that only makes up the number.
  bool is_reduced;
};

/// The call's axes, rearranged into the fewest and longest lines.
class Route {
 public:
  Route(const Walk& space, std::span<Stream> streams, bool has_margins, bool has_kept_loop) {
    const int last = space.shape.size() - 1;
    // Margins lie along the last axis, so lines must run that way.
    for (const std::ptrdiff_t axis : memory_order(space.shape, streams)) {
      if (space.shape[axis] != 1 && !(has_margins && axis == last)) add(space, axis, streams);
    }
    if (has_margins) axes_[count_++] = {space.shape[last], last, contains(space.reduced, last)};
    while (count_ < 2) {
      std::shift_right(axes_.begin(), axes_.begin() + count_ + 1, 1);
      axes_[0] = {1, -1, count_ == 0 ? !has_kept_loop : axes_[1].is_reduced};
      ++count_;
    }

    tiling_.may_join_rows = !has_margins && rows().is_reduced == columns().is_reduced;
    const std::ptrdiff_t longest_line = columns().extent * (tiling_.may_join_rows ? rows().extent : 1);
    if (!has_margins && longest_line < short_line) run_along_longest_axis();

    for (const Axis& axis : axes()) tiling_.shape.push_back(axis.extent);
    for (Stream& stream : streams) {
      Dims strides;
      for (const Axis& axis : axes()) strides.push_back(axis.source < 0 ? 0 : stream.strides[axis.source]);
      stream.strides = strides;
    }
  }

  [[nodiscard]] std::span<const Axis> axes() const {
    return {axes_.data(), static_cast<std::size_t>(count_)};
  }
  [[nodiscard]] const Axis& columns() const { return axes_[count_ - 1]; }
  [[nodiscard]] const Tiling& tiling() const { return tiling_; }

 private:
  [[nodiscard]] const Axis& rows() const { return axes_[count_ - 2]; }

  void add(const Walk& space, std::ptrdiff_t source, std::span<const Stream> streams) {
    Axis axis{space.shape[source], source, contains(space.reduced, source)};
    const auto continues = [&](const Stream& stream) {
      return stream.strides[axes_[count_ - 1].source] == axis.extent * stream.strides[source];
    };
    if (count_ > 0 && axes_[count_ - 1].is_reduced == axis.is_reduced &&
        std::ranges::all_of(streams, continues)) {
      axis.extent *= axes_[--count_].extent;
    }
    axes_[count_++] = axis;
  }

  /// Copying elements from afar costs less than a call for every few of them.
  void run_along_longest_axis() {
    Axis* end = axes_.data() + count_;
    Axis* longest = std::ranges::max_element(axes_.data(), end, {}, &Axis::extent);
    if (longest->extent < short_line) return;
    std::rotate(longest, longest + 1, end);
    tiling_.may_join_rows = false;
    tiling_.columns_first = true;
  }

  std::array<Axis, max_axes> axes_;
  int count_ = 0;
  Tiling tiling_;
};

/// The parts into which one axis is cut.
struct Split {
  int axis = 0;
  std::ptrdiff_t extent = 1;
  std::ptrdiff_t parts = 1;

  [[nodiscard]] Part part(std::ptrdiff_t i) const {
    // Whole cache lines, if this is the axis of the columns.
    const std::ptrdiff_t unit = extent / parts >= shortest_piece ? 64 : 1;
    const auto start = [&](std::ptrdiff_t n) {
      return n == parts ? extent : (n * (extent / parts) + n * (extent % parts) / parts) / unit * unit;
    };
    return {axis, start(i), start(i + 1)};
  }
};

/// Cuts the outermost axis that gives about `wanted` parts, or else the one that gives most.
Split split(const Route& route, std::ptrdiff_t wanted, bool may_cut_reduced) {
  const std::span<const Axis> axes = route.axes();
  Split best{.extent = axes[0].extent};
  for (int i = 0; i < std::ssize(axes) && 2 * best.parts <= wanted; ++i) {
    if (axes[i].is_reduced && !may_cut_reduced) continue;
    const std::ptrdiff_t most = axes[i].extent / (i + 1 == std::ssize(axes) ? shortest_piece : 1);
    if (most > best.parts) best = {i, axes[i].extent, std::min(most, wanted)};
  }
  return best;
}

template <class Action>
void for_each_total(const Loop& loop, const Action& action) {
  for (std::size_t i = 0; i < loop.uses.size(); ++i) {
    if (loop.uses[i].kind == Use::Kind::total) action(loop.uses[i], i);
  }
}

}  // namespace

std::optional<int> walk(const Loops& loops, const Walk& space, std::span<Stream> streams) {
  const bool has_margins = std::ranges::any_of(loops.uses(), [](const Use& use) {
    return use.argument.margins.left + use.argument.margins.right > 0;
  });
  const Route route(space, streams, has_margins, loops.elementwise.has_value());
  const Loop& loop = route.columns().is_reduced ? *loops.folding : *loops.elementwise;

  // When everything goes into one total, each part gets its own. The parts then depend on the size alone, so
  // that a float sum is the same with any number of threads.
  const bool has_one_total = std::ranges::all_of(route.axes(), &Axis::is_reduced);
  const double nanoseconds = loops.nanoseconds * static_cast<double>(space.shape.product());
  const bool is_cut = !space.one_thread && (has_one_total || thread_count() > 1);
  const auto wanted = static_cast<std::ptrdiff_t>(std::min(nanoseconds / task_nanoseconds, 4096.0));
  const Split cut = split(route, is_cut ? wanted : 1, has_one_total);
  if (cut.parts == 1) return run_tiles(loop, route.tiling(), streams, {.end = cut.extent});

  const std::size_t uses = loop.uses.size();
  std::vector<Slot> totals(has_one_total ? cut.parts * uses : 0);
  std::atomic<int> failed_check = -1;
  share_out(cut.parts, [&](std::size_t i) {
    Part part = cut.part(static_cast<std::ptrdiff_t>(i));
    if (has_one_total) {
      part.totals = std::span(totals).subspan(i * uses, uses);
      for_each_total(loop, [&](const Use& use, std::size_t at) {
        start_totals(use.fold, use.total_lane, reinterpret_cast<std::byte*>(&part.totals[at]), 1);
      });
    }
    if (const std::optional<int> check = run_tiles(loop, route.tiling(), streams, part))
      failed_check = *check;
  });
  for (std::size_t first = 0; first < totals.size(); first += uses) {
    for_each_total(loop, [&](const Use& use, std::size_t at) {
      fold_into(use.fold, use.total_lane, streams[at].data, reinterpret_cast<std::byte*>(&totals[first + at]),
                1);
    });
  }
  return failed_check < 0 ? std::nullopt : std::optional<int>(failed_check);
}

}  // namespace loopsmith::python
