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
  const Lane result = program[effect.value].type.lane;
  Ref source = unextended(program, effect.value);
  // A sum may wrap on the way, but an extreme needs the order kept.
  const Lane narrow = program[source].type.lane;
  const bool keeps_order = is_signed(result) ? size_of(narrow) < size_of(result) : !is_signed(narrow);
  if (!program[source].varying || (effect.op != Op::add && !keeps_order)) source = effect.value;

  const Node& x = program[source];
  Reduction plan{.op = effect.op,
                 .source = source,
                 .inputs = {source, Reduction::none},
                 .input = result == Lane::boolean ? integer_lane(x.mask_size(), false) : x.type.lane,
                 .result = result,
                 .bits = x.magnitude_bits,
                 .is_signed = x.may_be_negative()};
  if (effect.op == Op::add && x.varying) plan_sum(program, x, plan);
  return plan;
}

bool is_absorbed(const ir::Program& program, Ref ref) {
  return std::ranges::any_of(program.effects, [&](const ir::Effect& effect) {
    if (!effect.is_sum()) return false;
    const Reduction sum = plan_reduction(program, effect);
    return sum.source == ref && sum.term != Term::value;
  });
}

}  // namespace loopsmith::optimizer
