#include "specializer/targets/arm64/selector.hpp"

#include <cmath>
#include <utility>

#include "specializer/vector/expansions.hpp"

namespace loopsmith::arm64 {
namespace {

using Kind = Inst::Kind;

constexpr std::uint64_t all_bytes = 0xFFFF;

std::optional<A> float_instruction(Op op) {
  switch (op) {
    case Op::add: return A::fadd;
    case Op::sub: return A::fsub;
    case Op::mul: return A::fmul;
    case Op::div: return A::fdiv;
    case Op::neg: return A::fneg;
    case Op::abs: return A::fabs;
    case Op::eq: return A::fcmeq;
    case Op::lt: return A::fcmgt;
    case Op::le: return A::fcmge;
    case Op::floor: return A::frintm;
    case Op::ceil: return A::frintp;
    case Op::round: return A::frintn;
    case Op::trunc: return A::frintz;
    case Op::sqrt: return A::fsqrt;
    case Op::fma: return A::fmla;
    case Op::to_int: return A::fcvtzs;
    case Op::round_int: return A::fcvtns;
    default: return std::nullopt;
  }
}

/// Nodes that only edit views, so that their users read the registers of their operands.
bool is_view(const ir::Program& program, const ir::Node& node) {
  return node.op == Op::swizzle || node.op == Op::combine || node.op == Op::bit_cast ||
         (node.op == Op::cast && is_integer(node.type.lane) &&
          program[node.operands[0]].type.lane ==
              integer_lane(size_of(node.type.lane), !is_signed(node.type.lane)));
}

}  // namespace

std::optional<A> instruction_for(Op op, Lane lane) {
  if (op == Op::select) return A::bsl;
  if (lane == Lane::f16) return std::nullopt;
  if (is_float(lane)) return float_instruction(op);
  const auto by_sign = [&](A with_sign, A without) { return is_signed(lane) ? with_sign : without; };
  const auto up_to = [&](int size, A found) {
    return size_of(lane) <= size ? std::optional(found) : std::nullopt;
  };
  switch (op) {
    case Op::add: return A::add;
    case Op::sub: return A::sub;
    case Op::neg: return A::neg;
    case Op::abs: return is_signed(lane) ? std::optional(A::abs) : std::nullopt;
    case Op::bit_and: return A::and_;
    case Op::bit_or: return A::orr;
    case Op::bit_xor: return A::eor;
    case Op::and_not: return A::bic;
    case Op::shl: return A::ushl;
    case Op::shr: return by_sign(A::sshl, A::ushl);
    case Op::eq: return A::cmeq;
    case Op::lt: return by_sign(A::cmgt, A::cmhi);
    case Op::le: return by_sign(A::cmge, A::cmhs);
    case Op::add_sat: return by_sign(A::sqadd, A::uqadd);
    case Op::sub_sat: return by_sign(A::sqsub, A::uqsub);
    case Op::mul: return up_to(4, A::mul);
    case Op::mul_round: return size_of(lane) > 1 ? std::optional(A::sqrdmulh) : std::nullopt;
    case Op::min: return up_to(4, by_sign(A::smin, A::umin));
    case Op::max: return up_to(4, by_sign(A::smax, A::umax));
    case Op::average: return up_to(4, by_sign(A::srhadd, A::urhadd));
    case Op::abs_diff: return up_to(4, by_sign(A::sabd, A::uabd));
    case Op::countl_zero: return up_to(4, A::clz);
    case Op::popcount: return up_to(1, A::cnt);
    default: return std::nullopt;
  }
}

NeonSelector::NeonSelector(const ir::Program& program, const Machine& machine)
    : Selector(program.target, machine), program_(&program), uses_(program.nodes.size()) {
  for (const ir::Effect& effect : program.effects) uses_[effect.value] += 1;
  for (auto ref = static_cast<ir::Ref>(uses_.size()); ref-- > 0;) {
    const ir::Node& user = program[ref];
    for (const ir::Ref input : user.inputs()) {
      const float share = user.op != Op::swizzle ? 1.0F
                                                 : static_cast<float>(user.type.channels) /
                                                       static_cast<float>(program[input].type.channels);
      uses_[input] += is_view(program, user) ? share * uses_[ref] : 1;
    }
  }
}

bool NeonSelector::has(Opcode opcode, Lane lane) const {
  return opcode.index() >= operations.size() || instruction_for(static_cast<Op>(opcode.index()), lane);
}

Vec NeonSelector::native(Opcode opcode, Lane lane, Sources sources, int immediate) {
  const auto op = static_cast<A>(opcode.index() - operations.size());
  const Instruction& row = row_of(op, size_of(lane));
  const Operands operands{size_of(lane), immediate & ~upper_half, immediate & upper_half};
  if (row.is(traits::commutes) && sources.b < sources.a) std::swap(sources.a, sources.b);
  return {this,
          add({.lane = lane,
               .immediate = static_cast<std::int32_t>(word_of(op, operands)),
               .sources = {sources.tied, sources.a, sources.b, no_reg},
               .instruction = &row}),
          lane};
}

std::optional<NeonSelector::Match> NeonSelector::match(Vec x, A op, int size) {
  const Inst& inst = loop()[x.reg];
  if (!inst.is(op)) return std::nullopt;
  const Operands found = operands_of(op, static_cast<std::uint32_t>(inst.immediate));
  if (found.size != 0 && found.size != size) return std::nullopt;
  const auto source = [&](Inst::Source which) { return Vec{this, inst.sources[which], x.lane}; };
  return Match{source(Inst::tied), source(Inst::a), source(Inst::b), found.count, found.half};
}

bool NeonSelector::is_temporary(Vec x) const {
  const Inst& inst = (*this)[x.reg];
  return inst.level == Level::step && uses_[inst.origin] < 1.5F;
}

bool NeonSelector::has_zeros(Vec x, int bytes) const {
  const std::uint64_t lane = (std::uint64_t{1} << x.size()) - 1;
  const std::uint64_t wanted = (lane & ~(lane >> bytes)) * (all_bytes / lane);
  return ((*this)[x.reg].zeros & wanted) == wanted;
}

Vec NeonSelector::bitwise(Op op, Vec a, Vec b) {
  const std::uint64_t a_zeros = loop()[a.reg].zeros;
  const std::uint64_t b_zeros = loop()[b.reg].zeros;
  if (b_zeros == all_bytes) return op == Op::bit_or || op == Op::bit_xor ? a : b.as(a.lane);
  if (a_zeros == all_bytes) return op == Op::bit_and ? a : b.as(a.lane);
  if (op == Op::bit_xor && splat_bits(b.as(Lane::u8)) == 0xFF) {
    const Inst test = loop()[a.reg];
    const Sources swapped{.a = test.sources[Inst::b], .b = test.sources[Inst::a]};
    if (test.is(A::cmgt) || test.is(A::cmhi))
      return native(test.is(A::cmgt) ? A::cmge : A::cmhs, test.lane, swapped).as(a.lane);
    return make(A::mvn, a);
  }
  const Vec result =
      op == Op::and_not ? make(A::bic, b.as(a.lane), a) : make(*instruction_for(op, Lane::u8), a, b);
  note_zeros(result.reg, op == Op::bit_and   ? a_zeros | b_zeros
                         : op == Op::and_not ? b_zeros
                                             : a_zeros & b_zeros);
  return result;
}

Vec NeonSelector::select(Vec mask, Vec then, Vec otherwise) {
  mask = mask.as(then.lane);
  if (then.reg == otherwise.reg) return then;
  if (const auto inverse = match(mask, A::mvn)) return select(inverse->a, otherwise.as(then.lane), then);
  // (x & y) == 0 is the inverse of one instruction.
  if (const auto test = match(mask, A::cmeq)) {
    for (const auto& [value, zero] : {std::pair(test->a, test->b), std::pair(test->b, test->a)}) {
      if (const auto both = match(value, A::and_); both && splat_bits(zero) == 0)
        return select(make(A::cmtst, both->a, both->b), otherwise.as(then.lane), then);
    }
  }
  if (splat_bits(otherwise) == 0) return mask & then;
  if (splat_bits(then) == 0) return bitwise(Op::and_not, mask, otherwise);
  if (splat_bits(then) == ir::all_ones(then.lane)) return mask | otherwise;
  return update(A::bsl, mask, then, otherwise);
}

NeonSelector::Known NeonSelector::known_of(Vec x) const {
  const Inst& inst = (*this)[x.reg];
  if (const std::optional<std::uint64_t> bits = splat_bits(x))
    return std::isnan(ir::number_of(x.lane, *bits)) ? nothing
           : *bits == ir::top_bit(x.lane)           ? not_nan
                                                    : not_minus_zero;
  return inst.kind == Kind::native && inst.size == x.size() ? static_cast<Known>(inst.id) : nothing;
}

Vec NeonSelector::knowing(Known known, Vec x) {
  Inst inst = loop()[x.reg];
  if (inst.kind != Kind::native || known == nothing) return x;
  inst.id = known;
  inst.size = static_cast<std::uint8_t>(x.size());
  return {this, add(inst), x.lane};
}

/// The language gives the second operand for a NaN and for two zeros. fmin passes any NaN on, fminnm passes
/// over a quiet one, and both put -0 below +0.
Vec NeonSelector::float_extreme(Op op, Vec a, Vec b) {
  const bool is_min = op == Op::min;
  const auto is_nonzero = [&](Vec x) { return (splat_bits(x).value_or(0) & ~ir::top_bit(x.lane)) != 0; };
  const bool zeros_agree = is_nonzero(a) || is_nonzero(b) || known_of(is_min ? a : b) == not_minus_zero;
  const Known known = std::min(known_of(b), std::max(known_of(a), not_nan));
  if (zeros_agree && known_of(a) >= not_nan) return knowing(known, make(is_min ? A::fmin : A::fmax, a, b));
  const Inst first = loop()[a.reg];
  if (zeros_agree && known_of(b) >= not_nan && first.instruction != nullptr &&
      first.instruction->is(traits::quiets) && (first.is(A::fcvtl) ? 2 : 1) * size_of(first.lane) == a.size())
    return knowing(known, make(is_min ? A::fminnm : A::fmaxnm, a, b));
  return knowing(known, select(is_min ? a < b : b < a, a, b));
}

Vec NeonSelector::on_floats(Op op, Vec a, Vec b, Vec c) {
  switch (op) {
    case Op::min:
    case Op::max: return float_extreme(op, a, b.as(a.lane));
    case Op::ne: return ~apply(Op::eq, a, b, {});
    case Op::to_int: return to_integer(Lane::i32, a).as(a.lane);
    case Op::round_int: return to_integer(Lane::i32, make(A::frintn, a)).as(a.lane);
    case Op::fma: {
      const auto strip_negation = [&](Vec& x) {
        const auto negation = match(x, A::fneg);
        if (negation) x = negation->a;
        return negation.has_value();
      };
      const bool first = strip_negation(a);
      return update(first != strip_negation(b) ? A::fmls : A::fmla, c, a, b);
    }
    // Estimates have 8 bits, and one Newton step doubles that.
    case Op::reciprocal: return make(A::frecpe, a) * make(A::frecps, a, make(A::frecpe, a));
    case Op::rsqrt: {
      const Vec guess = make(A::frsqrte, a);
      return guess * make(A::frsqrts, a, guess * guess);
    }
    default: break;
  }
  const std::optional<A> found = instruction_for(op, a.lane);
  if (!found) refuse(info(op).name, a.lane);
  return op == Op::lt || op == Op::le ? make(*found, b.as(a.lane), a) : make(*found, a, b);
}

Vec NeonSelector::apply(Op op, Vec a, Vec b, Vec c) {
  if (op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor || op == Op::and_not)
    return bitwise(op, a, b);
  if (is_float(a.lane)) return on_floats(op, a, b, c);
  b = b.as(a.lane);
  const bool is_fixed = b.reg != no_reg && splat_bits(b);
  const std::uint64_t bits = is_fixed ? *splat_bits(b) : 0;
  const auto width = static_cast<std::uint64_t>(a.width());
  switch (op) {
    case Op::add:
    case Op::sub: return sum(op, a, b);
    case Op::mul: return product(a, b);
    case Op::mul_high: return high_product(a, b);
    case Op::lt:
    case Op::le: return make(*instruction_for(op, a.lane), b, a);
    case Op::shl:
    case Op::shr: {
      if (is_fixed && bits >= width)
        return op == Op::shr && is_signed(a.lane) ? a >> (a.width() - 1) : a.like(0);
      if (is_fixed)
        return op == Op::shl ? shifted_left(a, static_cast<int>(bits))
                             : shifted_right(a, static_cast<int>(bits));
      // The instruction reads only the lowest byte of a count, and shifts right if that is negative.
      const Vec count = apply(Op::min, b.as_unsigned(), b.like(width), {});
      return make(*instruction_for(op, a.lane), a, op == Op::shl ? count : make(A::neg, count));
    }
    case Op::rotl:
      if (!is_fixed || bits % width == 0) break;
      return update(A::sri, make(A::shl, a, {}, static_cast<int>(bits % width)), a, {},
                    static_cast<int>(width - bits % width));
    case Op::popcount:
      if (a.size() == 1) break;
      return make(A::uaddlp, apply(op, a.as(halved(a.lane)), {}, {})).as(a.lane);
    case Op::mul_round: {
      if (a.size() == 1) {
        const Vec lower = make(A::rshrn, make(A::smull, a, b), {}, 7);
        return update(A::rshrn, lower, make(A::smull, a, b, upper_half), {}, 7 | upper_half);
      }
      // The instruction saturates the square of the lowest value, which the language wraps.
      const Vec rounded = make(A::sqrdmulh, a, b);
      if (is_fixed && bits != ir::top_bit(a.lane)) return rounded;
      return rounded ^ make(A::cmeq, make(A::smax, a, b), a.like(ir::top_bit(a.lane)));
    }
    case Op::mul_norm: {
      // Dividing by 2^n - 1 is adding the product shifted by n, and dropping n bits, both with rounding.
      Vec result;
      for (const int half : {0, upper_half}) {
        const Vec wide = make(A::umull, a, b, half).as(doubled(a.lane));
        const Reg shifted = make(A::urshr, wide, {}, a.width()).reg;
        result = native(A::raddhn, a.lane, {.tied = result.reg, .a = wide.reg, .b = shifted}, half);
      }
      return result;
    }
    default: break;
  }
  const std::optional<A> found = instruction_for(op, a.lane);
  return found ? make(*found, a, b) : expand(op, a, b);
}

}  // namespace loopsmith::arm64
