// A comparison with a constant, as the set of numbers that pass it.
#pragma once

#include <cstdint>
#include <optional>

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

/// The bit patterns of the integer `x` from `first` up to `last`, which may lead round the ends of its lane.
/// It has some of them, and not all.
struct Arc {
  Term x;
  std::uint64_t first;
  std::uint64_t last;

  [[nodiscard]] std::uint64_t wrapped(std::uint64_t bits) const { return bits & ir::all_ones(x.lane()); }
  [[nodiscard]] Arc complement() const { return {x, wrapped(last + 1), wrapped(first - 1)}; }
  /// In the order of x's lane.
  [[nodiscard]] bool starts_at_lowest() const { return first == wrapped(ir::highest_bits(x.lane()) + 1); }
  [[nodiscard]] bool ends_at_highest() const { return last == ir::highest_bits(x.lane()); }
};

/// One comparison: in general an unsigned one, of the distance from the first number.
[[nodiscard]] Expr test_for(const Arc& arc);

/// Where `test` is true, if it compares an integer with a constant.
[[nodiscard]] std::optional<Arc> arc_of(const Term& test);

}  // namespace loopsmith::optimizer
