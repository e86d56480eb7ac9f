// Integers that are the same along the row, as words: for counts and addresses.
#include <climits>
#include <cmath>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// Whether a word of any size holds the node's value as a signed number.
bool is_small(const Node& node) { return node.magnitude_bits < 32; }

/// Whether the node's operation on its operands' numbers gives its own number, without wrapping.
bool never_wraps(const Body& body, const Node& node) {
  const Node& a = body.operand(node, 0);
  const Node& b = body.operand(node, node.arity() - 1);
  if (!is_integer(a.type.lane) || !is_small(a) || !is_small(b) || !is_small(node)) return false;
  // A number that wrapped differs from the true one by at least 2^width, which the two bounds together rule
  // out.
  const auto bound = [](const Node& x) { return std::ldexp(1.0, x.magnitude_bits); };
  const double most = node.op == Op::mul                         ? bound(a) * bound(b)
                      : node.op == Op::add || node.op == Op::sub ? bound(a) + bound(b) - 2
                                                                 : bound(a);
  const bool only_grows =
      node.op != Op::sub && !a.may_be_negative() && !b.may_be_negative() && !node.may_be_negative();
  return node.op == Op::min || node.op == Op::max ||
         most + (only_grows ? 0 : bound(node)) <= std::ldexp(1.0, ir::width_of(node.type.lane));
}

Word from_vector(Body& body, ir::Ref ref) {
  const Node& node = body.program[ref];
  const int size = size_of(node.type.lane);
  const Word word =
      lowest_lane({&body.selector, body.views.in_sequence(body.values[ref], 0, size), node.type.lane});
  if (!node.may_be_negative() || size == 8) return word;
  const Word top = compute(Op::shl, number(body.selector, 1), 8 * size - 1);
  return compute(Op::bit_xor, word, top) - top;
}

Word word_of(Body& body, ir::Ref ref, int depth) {
  constexpr int deepest = 12;
  const Node& node = body.program[ref];
  if (node.op == Op::counter) return body.counter_of(node.scope);
  if (node.op == Op::constant && is_small(node))
    return number(body.selector,
                  static_cast<int>(is_signed(node.type.lane) ? ir::sign_extended(node.type.lane, node.payload)
                                                             : node.payload));
  // What is the same in every pass of a loop is computed once, so it may as well be in a vector.
  const bool is_arithmetic = node.op == Op::cast || node.op == Op::add || node.op == Op::sub ||
                             node.op == Op::mul || node.op == Op::min || node.op == Op::max;
  if (node.scope == 0 || depth == deepest || !is_arithmetic || node.type.channels > 1 ||
      !never_wraps(body, node))
    return from_vector(body, ref);

  const Word a = word_of(body, node.operands[0], depth + 1);
  if (node.op == Op::cast) return a;
  const Word b = word_of(body, node.operands[1], depth + 1);
  const bool compares_signs =
      (node.op == Op::min || node.op == Op::max) &&
      (body.operand(node, 0).may_be_negative() || body.operand(node, 1).may_be_negative());
  return compares_signs ? compute(node.op, a + INT_MAX, b + INT_MAX) - INT_MAX : compute(node.op, a, b);
}

}  // namespace

Word word_of(Body& body, ir::Ref ref) { return word_of(body, ref, 0); }

}  // namespace loopsmith::vector
