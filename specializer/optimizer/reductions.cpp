#include "specializer/optimizer/reductions.hpp"

#include <algorithm>
#include <utility>

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;
using Term = Reduction::Term;

/// The integer that `ref` is a cast of, if that drops no bits; otherwise `ref` itself.
Ref unextended(const ir::Program& program, Ref ref) {
  const Node& outer = program[ref];
  if (outer.op != Op::cast || !is_integer(outer.type.lane)) return ref;
  const Lane inner = program[outer.operands[0]].type.lane;
  return is_integer(inner) && size_of(inner) <= size_of(outer.type.lane) ? outer.operands[0] : ref;
}

/// Whether `node` is a function of its first operand alone, the same for the whole call.
bool has_one_variable(const ir::Program& program, const Node& node) {
  if (!node.is_lanewise() || !program[node.operands[0]].varying) return false;
  if (node.arity() == 1) return size_of(program[node.operands[0]].type.lane) <= size_of(node.type.lane);
  return std::ranges::all_of(node.inputs().subspan(1), [&](Ref other) {
    return program[other].op == Op::constant ||
           (!program[other].varying && std::ranges::count(program.nodes, Op::row, &Node::op) == 0);
  });
}

/// Whether such a function never falls. One of floats must also keep NaN, which an extreme passes over.
bool keeps_order(const ir::Program& program, const Node& node, Op extreme) {
  const Node& second = program[node.operands[std::min(1, node.arity() - 1)]];  // Or the only one.
  if (node.op == Op::cast)
    return is_integer(second.type.lane) ? !node.may_wrap
                                        : second.type.lane == Lane::f32 && node.type.lane == Lane::f64;
  if (is_float(node.type.lane)) {
    const double factor = second.op == Op::constant ? ir::number_of(second.type.lane, second.payload) : 0;
    const bool scales = (node.op == Op::mul || node.op == Op::fma || node.op == Op::div) &&
                        factor > 0x1p-126 && factor < 0x1p127;
    return scales || node.op == Op::add || node.op == Op::sub || node.op == Op::floor ||
           node.op == Op::ceil || node.op == Op::round || node.op == Op::trunc ||
           (node.op == Op::sqrt && extreme == Op::max);
  }
  switch (node.op) {
    case Op::add:
    case Op::sub: return !node.may_wrap;
    case Op::mul:
    case Op::mul_high: return !node.may_wrap && !second.may_be_negative();
    case Op::shr: return second.op == Op::constant;
    default:
      return node.op == Op::min || node.op == Op::max || node.op == Op::add_sat || node.op == Op::sub_sat;
  }
}

/// Whether such a function is linear, in integers that wrap as the sum does. The total is finished in a
/// general register.
bool is_linear(const ir::Program& program, const Node& node, Lane sum) {
  const bool may_be = node.op == Op::add || node.op == Op::sub || node.op == Op::mul || node.op == Op::cast;
  return may_be && is_integer(sum) && std::cmp_less_equal(size_of(sum), sizeof(std::size_t)) &&
         is_integer(program[node.operands[0]].type.lane) &&
         (!node.may_wrap || size_of(node.type.lane) == size_of(sum));
}

/// Gives what is left to fold.
Ref postpone(const ir::Program& program, Ref ref, Reduction& plan) {
  for (; plan.chain_length < plan.chain.size(); ref = program[ref].operands[0]) {
    const Node& node = program[ref];
    if (!has_one_variable(program, node) || !lanes::contains(lanes::numbers, node.type.lane) ||
        !(plan.op == Op::add ? is_linear(program, node, plan.result) : keeps_order(program, node, plan.op)))
      break;
    plan.chain[plan.chain_length++] = ref;
  }
  return ref;
}

bool fits_word(const Node& x) {
  return x.type.lane == Lane::i16 || (x.magnitude_bits < 16 && (size_of(x.type.lane) <= 2 || !x.varying));
}

void plan_product(const ir::Program& program, const Node& product, Reduction& sum) {
  Ref first = unextended(program, product.operands[0]);
  Ref second = unextended(program, product.operands[1]);
  if (program[first].may_be_negative()) std::swap(first, second);
  const Node& a = program[first];
  const Node& b = program[second];
  const bool may_be_negative = first != second && b.may_be_negative();
  const int bits = a.magnitude_bits + b.magnitude_bits;
  // The product must not wrap, unless the sum wraps in the same way. A lane of twice the size holds any.
  const int size = size_of(product.type.lane);
  const bool is_doubled = 2 * std::max(size_of(a.type.lane), size_of(b.type.lane)) <= size &&
                          (is_signed(a.type.lane) || is_signed(b.type.lane));
  const bool is_exact =
      is_signed(product.type.lane) ? bits < 8 * size || is_doubled : !may_be_negative && bits <= 8 * size;
  if (!fits_word(a) || !fits_word(b) || (!is_exact && size != size_of(sum.result))) return;
  sum.term = Term::product;
  sum.inputs = {first, second};
  sum.input = a.type.lane == Lane::u8 && b.type.lane == Lane::i8 ? Lane::u8 : Lane::i16;
  sum.bits = bits;
  sum.is_signed = may_be_negative;
}

/// Whether `ref` is 1 or 0 by a mask, in any type.
bool plan_count(const ir::Program& program, Ref ref, Reduction& sum) {
  const Node& x = program[ref];
  if (x.op == Op::cast) return plan_count(program, x.operands[0], sum);
  const auto is_number = [&](int i, double number) {
    const Node& operand = program[x.operands[i]];
    return operand.op == Op::constant && ir::number_of(x.type.lane, operand.payload) == number;
  };
  if (x.op != Op::select || !program[x.operands[0]].varying) return false;
  const bool counts_set = is_number(1, 1) && is_number(2, 0);
  if (!counts_set && !(is_number(1, 0) && is_number(2, 1))) return false;
  sum.term = counts_set ? Term::count : Term::count_clear;
  sum.inputs[0] = x.operands[0];
  sum.input = integer_lane(program[x.operands[0]].mask_size(), false);
  sum.bits = 1;
  sum.is_signed = false;
  return true;
}

void plan_sum(const ir::Program& program, const Node& x, Reduction& sum) {
  if (plan_count(program, sum.source, sum)) return;
  const Lane lane = x.type.lane;
  const auto use = [&](Term term) {
    sum.term = term;
    std::ranges::copy(x.inputs(), sum.inputs.begin());
  };
  if (is_float(lane)) {
    if ((x.op == Op::mul && program.target.fast()) || is_product_of_floats(program, x)) use(Term::product);
  } else if (x.op == Op::popcount) {
    use(Term::bits);
  } else if (x.op == Op::abs_diff && program[x.operands[0]].type.lane == Lane::u8 &&
             size_of(sum.result) > 1) {
    use(Term::difference);
  } else if (x.op == Op::mul && size_of(sum.result) >= 4) {
    plan_product(program, x, sum);
  }
  // Processors add up unsigned bytes, but not signed ones.
  if (sum.term == Term::value && size_of(lane) == 1 && sum.is_signed && size_of(sum.result) > 1)
    sum.input = Lane::i16;
}

}  // namespace

bool is_product_of_floats(const ir::Program& program, const Node& node) {
  return node.op == Op::mul && node.type.lane == Lane::f64 &&
         std::ranges::all_of(node.inputs(), [&](Ref factor) {
           return program[factor].op == Op::cast &&
                  program[program[factor].operands[0]].type.lane == Lane::f32;
         });
}

Reduction plan_reduction(const ir::Program& program, const ir::Effect& effect) {
  Reduction plan{.op = effect.op, .result = program[effect.value].type.lane};
  plan.inputs[0] = plan.source = postpone(program, effect.value, plan);
  // A sum of any size extends its terms.
  if (effect.op == Op::add && plan.source == effect.value && program[plan.source].varying)
    plan.inputs[0] = plan.source = unextended(program, plan.source);
  const Node& x = program[plan.source];
  plan.input = plan.result == Lane::boolean ? integer_lane(x.mask_size(), false) : x.type.lane;
  plan.bits = x.magnitude_bits;
  plan.is_signed = x.may_be_negative();
  if (effect.op == Op::add && x.varying) plan_sum(program, x, plan);
  return plan;
}

bool is_absorbed(const ir::Program& program, Ref ref) {
  return std::ranges::any_of(program.effects, [&](const ir::Effect& effect) {
    if (!effect.is_reduction()) return false;
    const Reduction plan = plan_reduction(program, effect);
    return (plan.source == ref && plan.term != Term::value) || std::ranges::count(plan.postponed(), ref) > 0;
  });
}

}  // namespace loopsmith::optimizer
