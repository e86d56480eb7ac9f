// Counts of the bits that are set, and of leading zeros.
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// The exponent of a float finds the top bit. With the bit below it cleared, no rounding carries into it. A
/// set sign bit makes the difference negative, and 0 makes it the largest.
Expr zeros_by_exponent(const Term& x) {
  const Term bits = cast(Lane::u32, cast(ir::unsigned_of(x.lane()), x));
  const Expr whole = cast(Lane::i32, bits.range.high < 0x1p24 ? Expr(bits) : bits & ~(bits >> 1));
  const Term exponent = bit_cast(bits.node.type, cast(Lane::f32, whole)) >> 23;
  x.graph().narrow(exponent.ref(), {0, 511});
  return clamp(126 + x.width() - cast(ir::signed_of(x.lane()), exponent), 0, x.width());
}

/// Once the top bit is copied into all below it, the zeros that are left are the leading ones.
Expr zeros_by_smearing(const Term& x) {
  Expr bits = cast(ir::unsigned_of(x.lane()), x);
  for (int shift = 1; shift < x.width(); shift *= 2) bits |= bits >> shift;
  return popcount(~bits);
}

bool is_extended(const Term& t) { return t.range.low >= 0 && t.unwrapped().size() < t.size(); }

// clang-format off
constexpr std::array rules{
  RULE(count_one_bit, popcount, integers, a.range.within(0, 1), a),
  RULE(count_moved_bits, popcount, integers, a.is(Op::rotl) || a.is(Op::byte_swap), popcount(a.a())),
  RULE(narrow_popcount, popcount, integers, is_extended(a), popcount(a.unwrapped())),
  RULE(zeros_of_extension, countl_zero, integers, is_extended(a) && !t.is_native(),
       countl_zero(a.unwrapped()) + (t.width() - a.unwrapped().width())),
  RULE(zeros_in_wider_lanes, countl_zero, integers, t.size() == 2 && !t.is_native() &&
       t.target().has(Op::countl_zero, Lane::u32), cast(Lane::u16, countl_zero(cast(Lane::u32, cast(Lane::u16, a)))) - 16),
  RULE(zeros_by_exponent, countl_zero, integers, (t.size() == 2 || t.size() == 4) && !t.is_native() &&
       t.target().has_conversion(Lane::i32, Lane::f32), zeros_by_exponent(a)),
  RULE(zeros_by_smearing, countl_zero, integers, !t.is_native(), zeros_by_smearing(a)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> bit_count_rules = rules;

}  // namespace loopsmith::optimizer
