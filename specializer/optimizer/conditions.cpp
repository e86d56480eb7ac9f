// Two comparisons that are joined by `&`, `|` or `^` become one.
#include "specializer/optimizer/conditions.hpp"

#include <algorithm>
#include <bit>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

/// The same condition on what x is made from by adding constants and by changing its sign.
Arc at_source(const Arc& arc) {
  const Term& x = arc.x;
  if (x.is_extension() && x.a().size() == x.size()) return at_source({x.a(), arc.first, arc.last});
  if (!x.is_by_constant(Op::add) && !x.is_by_constant(Op::sub)) return arc;
  const std::uint64_t offset = x.is(Op::add) ? x.b().bits() : -x.b().bits();
  return at_source({x.a(), arc.wrapped(arc.first - offset), arc.wrapped(arc.last - offset)});
}

/// Whether a number is in either, if `other` starts inside `arc` or just after it.
Rewrite test_for_both(const Arc& arc, const Arc& other, const Term& condition) {
  const auto from_start = [&](std::uint64_t bits) { return arc.wrapped(bits - arc.first); };
  if (from_start(other.first) > from_start(arc.last) + 1) return {};
  const std::uint64_t last = std::max(from_start(arc.last), from_start(other.last));
  if (from_start(other.last) < from_start(other.first) || last == ir::all_ones(arc.x.lane()))
    return condition.like(1);
  return test_for({arc.x, arc.first, arc.wrapped(arc.first + last)});
}

/// `a op b` as one test, if both compare the same integer with constants. Either of the two may be a chain of
/// `op`.
Rewrite merge_arcs(Op op, const Term& a, const Term& b, int depth = 0) {
  constexpr int longest_chain = 6;
  for (const auto& [chain, other] : {std::pair(a, b), std::pair(b, a)}) {
    for (int i = 0; i < 2 && chain.is(op) && !other.is(op) && depth < longest_chain; ++i) {
      if (const Rewrite merged = merge_arcs(op, chain.operand(i), other, depth + 1))
        return make(op, chain.operand(1 - i), *merged);
    }
  }
  const std::optional<Arc> first = arc_of(a);
  const std::optional<Arc> second = first ? arc_of(b) : std::nullopt;
  if (!first || !second) return {};
  // What passes both tests is what fails neither.
  const Arc p = at_source(op == Op::bit_or ? *first : first->complement());
  const Arc q = at_source(op == Op::bit_or ? *second : second->complement());
  if (!p.x.same_as(q.x)) return {};
  Rewrite either = test_for_both(p, q, a);
  if (!either) either = test_for_both(q, p, a);
  // Two numbers that differ in one bit, as the cases of a letter do.
  if (!either && p.first == p.last && q.first == q.last && std::has_single_bit(p.first ^ q.first))
    either = (p.x | p.x.like(p.first ^ q.first)) == p.x.like(p.first | q.first);
  if (!either || op == Op::bit_or) return either;
  const std::optional<Arc> merged = arc_of(*either);
  return merged ? test_for(at_source(merged->complement())) : ~*either;
}

/// Two numbers are both below a bound if the greater is, and both zero if no bit of either is set.
Rewrite share_bound(const Term& t, const Term& a, const Term& b) {
  if (a.node.op != b.node.op || a.a().node.type != b.a().node.type || !is_integer(a.a().lane())) return {};
  if (a.is(Op::eq))
    return t.is(Op::bit_and) && a.b().has_bits(0) && b.b().has_bits(0) ? Rewrite((a.a() | b.a()) == 0)
                                                                       : std::nullopt;
  const int side = a.a().varies() ? 0 : 1;
  const Term bound = a.operand(1 - side);
  const Op extreme = t.is(Op::bit_and) == (side == 0) ? Op::max : Op::min;
  if (bound.varies() || !bound.same_as(b.operand(1 - side)) || !t.target().has(extreme, bound.lane()))
    return {};
  const Expr decisive = make(extreme, a.operand(side), b.operand(side));
  return side == 0 ? decisive < bound : bound < decisive;
}

/// -c < x && x < c is |x| < c, and x < -c || c < x is c < |x|. Both forms are false for NaN.
Rewrite compare_magnitude(const Term& t, const Term& lower, const Term& upper) {
  const int side = t.is(Op::bit_and) ? 0 : 1;  // Of x in the comparison with c.
  const Term x = upper.operand(side);
  const Term bound = upper.operand(1 - side);
  if (!lower.is(upper.node.op) || !is_float(x.lane()) || !x.varies() || bound.varies() ||
      !lower.operand(1 - side).same_as(x) || !lower.operand(side).same_as(-bound))
    return {};
  return side == 0 ? make(upper.node.op, abs(x), bound) : make(upper.node.op, bound, abs(x));
}

bool is_sign_test(const Term& t) { return t.is(Op::lt) && is_signed(t.a().lane()) && t.b().has_bits(0); }

bool is_order(const Term& t) { return t.is(Op::lt) || t.is(Op::le); }

// clang-format off
constexpr std::array rules{
  RULE(de_morgan, bit_and | bit_or, bits, a.is_complement() && b.is_complement(),
       ~make(t.is(Op::bit_and) ? Op::bit_or : Op::bit_and, a.a(), b.a())),
  RULE(range_test, bit_and | bit_or, only(Lane::boolean), !t.graph().is_deep_in_rules(), merge_arcs(t.node.op, a, b)),
  RULE(share_bound, bit_and | bit_or, only(Lane::boolean), (a.is(Op::eq) || a.is(Op::lt)) && b.varies(),
       share_bound(t, a, b)),
  RULE(compare_signs, bit_xor, only(Lane::boolean), is_sign_test(a) && is_sign_test(b) && a.a().lane() == b.a().lane(),
       (a.a() ^ b.a()) < 0),
  RULE(compare_magnitude, bit_and | bit_or, only(Lane::boolean), is_order(a) && is_order(b),
       a.a().varies() == t.is(Op::bit_and) ? compare_magnitude(t, b, a) : compare_magnitude(t, a, b)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> condition_rules = rules;

Expr test_for(const Arc& arc) {
  const Term& x = arc.x;
  if (arc.first == arc.last) return x == x.like(arc.first);
  if (const Arc others = arc.complement(); others.first == others.last) return ~test_for(others);
  if (arc.starts_at_lowest()) return x < x.like(arc.last + 1);
  if (arc.ends_at_highest()) return x.like(arc.first - 1) < x;
  const Term bits = cast(ir::unsigned_of(x.lane()), x);
  return bits - bits.like(arc.first) < bits.like(arc.last - arc.first + 1);
}

std::optional<Arc> arc_of(const Term& test) {
  if (test.lane() == Lane::boolean && test.is_complement()) {
    const std::optional<Arc> others = arc_of(test.a());
    return others ? std::optional(others->complement()) : std::nullopt;
  }
  if ((!test.is(Op::eq) && !test.is(Op::lt)) || !is_integer(test.a().lane())) return {};
  const int side = test.b().is(Op::constant) ? 0 : 1;
  const Term bound = test.operand(1 - side);
  if (!bound.is(Op::constant)) return {};
  const Arc point{test.operand(side), bound.bits(), bound.bits()};
  if (test.is(Op::eq)) return point;
  const std::uint64_t highest = ir::highest_bits(bound.lane());
  if (side == 0 ? point.starts_at_lowest() : point.ends_at_highest()) return {};
  return side == 0 ? Arc{point.x, point.wrapped(highest + 1), point.wrapped(point.first - 1)}
                   : Arc{point.x, point.wrapped(point.first + 1), highest};
}

}  // namespace loopsmith::optimizer
