// The families of rules. Each takes a node whose operands are already as simple as they get.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

/// Identities, and one spelling for each operation that has several.
Rewrite simplify_integer(const Term& t);
Rewrite simplify_float(const Term& t);
Rewrite simplify_comparison(const Term& t);
Rewrite simplify_select(const Term& t);

/// Composes swizzles, combines and bit casts.
Rewrite rearrange(const Term& t);
/// Computes once what would be the same in every channel.
Rewrite sink_splats(const Term& t);

/// Casts and saturations, down to the conversions that the target has.
Rewrite convert(const Term& t);

/// Does integer arithmetic in narrower lanes where the intervals allow.
Rewrite narrow(const Term& t);
/// A field of a packed word, such as `p >> 8 & 255`, as the channel that it is.
Rewrite narrow_field(const Term& t);
/// `cast(lane, t)` computed in narrow lanes, since the upper bits are not wanted.
Rewrite truncate(Lane lane, const Term& t);

/// Recognizes plain arithmetic that one fixed-point instruction does.
Rewrite lift(const Term& t);
/// `saturate(lane, t)` as a saturating operation.
Rewrite lift_saturation(Lane lane, const Term& t);

/// A comparison of a sum of bytes with a byte, on their saturating sum.
Rewrite lift_comparison(const Term& t);

/// Integer division, remainder and normalized multiplication without a divide instruction.
Rewrite divide(const Term& t);
/// floor(dividend / divisor) as one rounding multiply, if some multiplier is exact for every input.
Rewrite exact_multiplier(const Term& dividend, std::int64_t divisor);

/// A constant offset into a table in memory as a later start, so that neighbouring entries share an index.
Rewrite offset_table(const Term& t);
/// A table of wide entries as tables of bytes, where those can be held in registers.
Rewrite split_table(const Term& t);

}  // namespace loopsmith::optimizer
