// For the rules that recognize plain arithmetic as a fixed-point operation. Their patterns match on numbers,
// not lanes: they look through extensions, and only at operations that did not wrap.
#pragma once

#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {

/// Whether `t` fits `lane`, and can be had there at no cost.
[[nodiscard]] inline bool available_in(Lane lane, const Term& t) {
  return t.fits(lane) && t.is_free_in(size_of(lane));
}

/// In other lanes an average takes four operations, which is still less than widening.
[[nodiscard]] inline bool has_quick_average(Lane lane) { return lane == Lane::u8 || lane == Lane::u16; }

[[nodiscard]] inline bool shifts_by(const Term& t, std::uint64_t most) {
  return t.varies() && t.b().is(Op::constant) && t.b().bits() <= most;
}

/// The number that `t`, a right shift by a constant, rounds to nearest; or `t` itself, which no pattern
/// takes.
[[nodiscard]] inline Term rounded_by(const Term& t) {
  const auto [rest, bias] = t.a().with_offset();
  return bias == std::int64_t{1} << (t.b().bits() - 1) ? rest : t;
}

/// The terms of `sum`, in `lane`. Empty unless all are available there, and few enough to be worth a search.
/// Twice and three times a number are so many terms; other products are left to the dot products. Sorted, so
/// that sums of the same terms share their first steps.
[[nodiscard]] std::vector<Expr> addends_in(Lane lane, const Term& sum);

}  // namespace loopsmith::optimizer
