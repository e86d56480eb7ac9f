// What the form of a table's index says about the entries that a step reads.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// The same number before the casts that leave its value as it is.
[[nodiscard]] ir::Ref without_casts(const ir::Program& program, ir::Ref ref);

/// An index as a node plus a constant, where that sum cannot wrap.
[[nodiscard]] std::pair<ir::Ref, std::int64_t> split_constant(const ir::Program& program, ir::Ref index);

/// What an index of `read` is before it is clamped to 0 and to the table's last entry.
[[nodiscard]] ir::Ref unclamped(const ir::Program& program, const Node& read);

/// The length of the aligned runs of columns over which `index` stays the same, as `x >> 5` does.
[[nodiscard]] int equal_indices(const ir::Program& program, ir::Ref index);

/// The length of the aligned runs of columns over which `index` counts up by one, as `base + (x & 63)` does.
[[nodiscard]] int consecutive_indices(const Body& body, const Node& index);

/// The index `clamp(first + phase + stride * e, low, high)` of element e of a step. The sum wraps in `lane`.
/// All three words have `bias` added, so that they compare without sign.
struct AffineIndex {
  Lane lane = Lane::u32;
  int stride = 0;
  int phase = 0;  ///< A constant from 0 to below the size of the stride.
  Word first = {};
  Word low = {};
  Word high = {};
  Word bias = {};
};

/// None unless `index` has that form. It is clamped to `last` too, if that is given.
[[nodiscard]] std::optional<AffineIndex> affine_index(Body& body, ir::Ref index, std::optional<int> last);

}  // namespace loopsmith::vector
