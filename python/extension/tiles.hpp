// Calls a loop on one part of an iteration space, through small buffers for arrays that are not contiguous.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "layout.hpp"
#include "loop.hpp"

namespace loopsmith::python {

/// A line shorter than this is not worth a call of its own.
inline constexpr std::ptrdiff_t short_line = 32;

/// An iteration space in the order in which it is visited. Of its two or more axes, the last are the rows and
/// the columns. A tile is what one call covers: a piece of a row, or several short rows.
struct Tiling {
  Dims shape;
  bool may_join_rows = false;  ///< Several rows can be taken for one line.
  bool columns_first =
      false;  ///< Rows are closer in memory than columns, so each tile of columns does all rows.
};

/// The positions from `begin` to `end` along one axis, and all along the others.
struct Part {
  int axis = 0;
  std::ptrdiff_t begin = 0;
  std::ptrdiff_t end = 0;
  /// If not empty, stands in for the totals: one for each use.
  std::span<Slot> totals = {};
};

/// Returns a check that failed, if any did.
[[nodiscard]] std::optional<int> run_tiles(const Loop& loop, const Tiling& tiling,
                                           std::span<const Stream> streams, const Part& part);

}  // namespace loopsmith::python
