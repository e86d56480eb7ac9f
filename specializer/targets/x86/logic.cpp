// Bitwise operations and selects: in mask registers and by ternary logic where there are those, and elsewhere
// on vectors whose lanes are all ones or zero.
#include <algorithm>
#include <utility>

#include "specializer/targets/x86/selector.hpp"

namespace loopsmith::x86 {
namespace {

using Kind = Inst::Kind;

/// The truth table of a bitwise operation on two truth tables.
int combined_table(Opcode opcode, int a, int b) {
  return opcode == Op::bit_and   ? a & b
         : opcode == Op::bit_or  ? a | b
         : opcode == Op::bit_xor ? a ^ b
                                 : ~a & b;
}

/// The truth table of `reg`, which bitwise operations make from `inputs`.
int truth_table(const Loop& loop, Reg reg, const std::array<Reg, 3>& inputs) {
  if (const auto* input = std::ranges::find(inputs, reg); input != inputs.end())
    return truth_columns[input - inputs.begin()];
  const Inst& inst = loop[reg];
  const int a = truth_table(loop, inst.sources[Inst::a], inputs);
  const int b = truth_table(loop, inst.sources[Inst::b], inputs);
  if (!inst.is(Native::ternary_logic)) return combined_table(inst.instruction->opcode, a, b);
  return composed_table(inst.immediate, {truth_table(loop, inst.sources[Inst::tied], inputs), a, b});
}

/// Three values from which bitwise operations in the step make both `a` and `b`, as far back as there are
/// such.
std::optional<std::array<Reg, 3>> three_inputs(const Loop& loop, Reg a, Reg b) {
  constexpr int most_operations = 4;
  const auto opened = [&](Scratch<Reg> regs, Reg reg) {
    std::erase(regs, reg);
    for (const Reg source : loop[reg].sources) {
      if (source != no_reg && std::ranges::count(regs, source) == 0) regs.push_back(source);
    }
    return regs;
  };
  Scratch<Reg> inputs{a, b};
  Scratch<Reg> found;
  for (int round = 0; round < most_operations; ++round) {
    Scratch<Reg> fewest;
    for (const Reg reg : inputs) {
      const Inst& inst = loop[reg];
      if (inst.level != Level::step || inst.instruction == nullptr ||
          !inst.instruction->is(traits::bitwise) || inst.sources[Inst::mask] != no_reg)
        continue;
      if (Scratch<Reg> next = opened(inputs, reg); fewest.empty() || next.size() < fewest.size())
        fewest = std::move(next);
    }
    if (fewest.empty()) break;
    inputs = std::move(fewest);
    if (inputs.size() <= 3) found = inputs;
  }
  if (found.empty()) return std::nullopt;
  // The overwritten source should be one that varies, and the memory source one that does not.
  std::ranges::sort(found, std::greater{}, [&](Reg reg) { return std::pair(loop[reg].level, reg); });
  return std::array{found.front(), found[found.size() / 3], found.back()};
}

/// `~x`, if that takes fewer instructions than `x`. An unsigned a > b flips the top bits of both before it
/// compares them, where a <= b is max(a, b) == b.
std::optional<Vec> cheaper_complement(Vec x) {
  Selector& selector = *x.selector;
  const Inst test = selector[x.reg];
  if (test.level != Level::step) return std::nullopt;
  if (!test.is(Native::gt) || !is_integer(test.lane) || test.is_shared)
    return unflipped(x, ir::all_ones(x.lane));
  const Lane lane = ir::unsigned_of(test.lane);
  const std::optional<Vec> a = unflipped({&selector, test.sources[Inst::a], lane}, ir::top_bit(lane));
  const std::optional<Vec> b = unflipped({&selector, test.sources[Inst::b], lane}, ir::top_bit(lane));
  const auto varies = [&](std::optional<Vec> each) {
    return each && selector[each->reg].level == Level::step;
  };
  if (!varies(a) || !varies(b) || !selector.has(Op::max, lane)) return std::nullopt;
  return apply(Op::eq, apply(Op::max, *a, *b), *b).as(x.lane);
}

/// A number whose sign is a mask, or the opposite of one.
struct Sign {
  Vec number;
  bool is_opposite;
};

/// A blend reads only the top bit of each lane of its mask, or for words that of each byte. So a number can
/// stand for the test of its sign.
std::optional<Sign> sign_behind(Vec mask) {
  const Selector& selector = *mask.selector;
  const Inst& test = selector[mask.reg];
  const auto source = [&](Inst::Source which) { return Vec{mask.selector, test.sources[which], test.lane}; };
  if (!is_signed(test.lane) || size_of(test.lane) != mask.size() || mask.size() == 2) return std::nullopt;
  if (test.is(Native::shr_by_immediate) || (test.is(Native::gt) && selector.splat_bits(source(Inst::a)) == 0))
    return Sign{source(Inst::b), false};
  if (test.is(Native::gt) && selector.splat_bits(source(Inst::b)) == ir::all_ones(test.lane))
    return Sign{source(Inst::a), true};
  return std::nullopt;
}

Vec blend(Vec mask, Vec then, Vec otherwise) {
  const auto by = [&](Vec bits, bool is_opposite) {
    if (is_opposite) std::swap(then, otherwise);
    return mask.selector->native(Native::blend_by_vector, then.lane,
                                 {.a = otherwise.reg, .b = then.reg, .mask = bits.reg}, 0);
  };
  if (const std::optional<Sign> sign = sign_behind(mask)) return by(sign->number, sign->is_opposite);
  const std::optional<Vec> opposite = cheaper_complement(mask);
  return by(opposite.value_or(mask), opposite.has_value());
}

/// The operation and the `y` with which `changed` is made from `x`, if a `y` of zero would leave x as it is.
std::optional<std::pair<Op, Vec>> change_of(Vec changed, Vec x) {
  const Inst& inst = (*x.selector)[changed.reg];
  const bool is_integer_sum = is_integer(inst.lane) && is_integer(x.lane) && size_of(inst.lane) == x.size();
  for (const Op op : {Op::add, Op::sub, Op::bit_xor, Op::bit_or}) {
    if (!inst.is(op) || (!is_bitwise(op) && !is_integer_sum)) continue;
    if (inst.sources[Inst::a] == x.reg) return std::pair(op, Vec{x.selector, inst.sources[Inst::b], x.lane});
    if (inst.sources[Inst::b] == x.reg && op != Op::sub)
      return std::pair(op, Vec{x.selector, inst.sources[Inst::a], x.lane});
  }
  return std::nullopt;
}

/// Without ternary logic a complement is an instruction, unless the next operation takes it in.
std::optional<Vec> absorbing_complements(Op op, Vec a, Vec b) {
  const std::optional<Vec> x = cheaper_complement(a);
  const std::optional<Vec> y = cheaper_complement(b);
  if (x && op == Op::and_not) return *x & b;
  if (x && op == Op::bit_xor && b.selector->splat_bits(b) == ir::all_ones(b.lane)) return x;
  if (x && y) return op == Op::bit_xor ? *x ^ *y : ~(op == Op::bit_and ? *x | *y : *x & *y);
  if (op != Op::bit_and || (!x && !y)) return std::nullopt;
  return x ? apply(Op::and_not, *x, b) : apply(Op::and_not, *y, a);
}

}  // namespace

/// The opposite of a mask register where `within` is set, if that takes no more instructions than the mask.
std::optional<Reg> X86Selector::opposite(Reg mask, Reg within) {
  const Inst test = loop()[mask];
  if (test.is(Native::mask_not) && within == no_reg) return test.sources[Inst::b];
  if (test.level != Level::step || test.sources[Inst::mask] != no_reg) return std::nullopt;
  const Reg a = test.sources[Inst::a];
  const Reg b = test.sources[Inst::b];
  using enum Native;
  constexpr std::array<std::array<Native, 2>, 4> opposites{{{compare_eq, compare_ne},
                                                            {compare_lt, compare_not_lt},
                                                            {compare_le, compare_not_le},
                                                            {share_bits, share_no_bits}}};
  for (const auto& [one, other] : opposites) {
    if (test.is(one) || test.is(other))
      return native(test.is(one) ? other : one, test.lane, {.a = a, .b = b, .mask = within}).reg;
  }
  return std::nullopt;
}

std::optional<Reg> X86Selector::condition(Vec mask) {
  if (!has_masks()) return target().has(Feature::sse2) ? std::optional(mask.reg) : std::nullopt;
  // A complement also sets the bits beyond the last lane, and a part of a bitmap has others there.
  const auto is_complemented = [&](const auto& self, Reg bits, int depth) -> bool {
    const Inst& inst = loop()[bits];
    if (inst.kind == Kind::transfer || inst.is(Native::mask_shr)) return true;
    if (inst.kind != Kind::native || !inst.instruction->is(traits::mask_sources)) return false;
    return inst.is(Native::mask_not) || depth == 0 || self(self, inst.sources[Inst::b], depth - 1) ||
           (!inst.is(Native::mask_and_not) && self(self, inst.sources[Inst::a], depth - 1));
  };
  Reg bits = to_mask(mask);
  if (loop()[bits].is(Native::mask_not))
    bits = opposite(loop()[bits].sources[Inst::b], no_reg).value_or(bits);
  if (mask.size() == 1 || !is_complemented(is_complemented, bits, 6)) return bits;
  return native(Native::mask_and, Lane::u8,
                {.a = bits, .b = mask_constant((std::uint64_t{1} << (width() / mask.size())) - 1)})
      .reg;
}

Vec X86Selector::either(Vec a, Vec b) {
  if (!has_masks()) return Selector::either(a, b);
  return from_mask(*this, native(Native::mask_or, Lane::u8, {.a = to_mask(a), .b = to_mask(b)}).reg, a.lane);
}

/// Logic on comparisons stays in mask registers, and one that another is and-ed with becomes its write mask.
/// So does one that is or-ed, by De Morgan's law: a select undoes the negation for nothing.
std::optional<Vec> X86Selector::on_mask_registers(Op op, Vec a, Vec b) {
  const auto is_mask = [&](Vec x) {
    return loop()[x.reg].is(Native::from_mask) && size_of(loop()[x.reg].lane) == a.size();
  };
  if (!is_mask(a)) return std::nullopt;
  const auto is_negation = [&](Reg mask) { return loop()[mask].is(Native::mask_not); };
  const auto operand_of = [&](Reg mask) { return loop()[mask].sources[Inst::b]; };
  const auto negated = [&](Reg mask) {
    return from_mask(
        *this, is_negation(mask) ? operand_of(mask) : native(Native::mask_not, Lane::u8, {.b = mask}).reg,
        a.lane);
  };
  if (op == Op::bit_xor && splat_bits(b) == ir::all_ones(b.lane)) return negated(to_mask(a));
  if (!is_mask(b)) return std::nullopt;
  if (op == Op::and_not) return on_mask_registers(Op::bit_and, negated(to_mask(a)), b);
  const std::array orders{std::pair(to_mask(a), to_mask(b)), std::pair(to_mask(b), to_mask(a))};
  for (const auto& [first, second] : orders) {
    const Inst test = loop()[second];
    if (op == Op::bit_and && !is_negation(first)) {
      if (test.level == Level::step && test.sources[Inst::a] != no_reg &&
          !test.instruction->is(traits::mask_sources) && test.sources[Inst::mask] == no_reg) {
        const Sources sources{.a = test.sources[Inst::a], .b = test.sources[Inst::b], .mask = first};
        return from_mask(*this, encoded(*test.instruction, Bank::vector, test.lane, sources, 0).reg, a.lane);
      }
      if (const std::optional<Reg> both =
              is_negation(second) ? opposite(operand_of(second), first) : std::nullopt)
        return from_mask(*this, *both, a.lane);
    }
    const std::optional<Reg> not_first = op == Op::bit_or ? opposite(first, no_reg) : std::nullopt;
    if (const std::optional<Reg> neither = not_first ? opposite(second, *not_first) : std::nullopt)
      return negated(*neither);
  }
  for (const auto& [first, second] : orders) {
    if (op != Op::bit_and || !is_negation(first)) continue;
    // Two negations are one, of a union.
    if (is_negation(second)) return negated(to_mask(bitwise(Op::bit_or, negated(first), negated(second))));
    return from_mask(*this, native(Native::mask_and_not, Lane::u8, {.a = operand_of(first), .b = second}).reg,
                     a.lane);
  }
  const Native opcode = op == Op::bit_and  ? Native::mask_and
                        : op == Op::bit_or ? Native::mask_or
                                           : Native::mask_xor;
  return from_mask(*this, native(opcode, Lane::u8, {.a = to_mask(a), .b = to_mask(b)}).reg, a.lane);
}

/// Any bitwise operations on three values are one instruction, even if the inner ones have other uses.
std::optional<Vec> X86Selector::as_ternary_logic(Op op, Vec a, Vec b) {
  const std::optional<std::array<Reg, 3>> regs = three_inputs(loop(), a.reg, b.reg);
  if (!regs) return std::nullopt;
  const int table = combined_table(op, truth_table(loop(), a.reg, *regs), truth_table(loop(), b.reg, *regs));
  const auto [tied, first, second] = *regs;
  return native(Native::ternary_logic, a.lane, {.tied = tied, .a = first, .b = second}, table & 0xFF);
}

/// ~((y & bits) == 0) & x. If the bits cannot make a negative number, their sign is the factor that x needs.
std::optional<Vec> X86Selector::where_bits_are_set(Vec is_clear, Vec x) {
  const Inst test = loop()[is_clear.reg];
  if (has_masks() || width() == 8 || !test.is(Op::eq) || !is_integer(test.lane) ||
      test.level != Level::step || !has(Native::times_sign, test.lane))
    return std::nullopt;
  const auto is_positive = [&](Reg reg) {
    if (loop()[reg].kind != Kind::constant) return false;
    const Bytes& bytes = loop().constants[loop()[reg].id];
    for (int top = size_of(test.lane) - 1; top < width(); top += size_of(test.lane)) {
      if ((static_cast<unsigned>(bytes[top]) & 0x80U) != 0) return false;
    }
    return true;
  };
  const std::optional<ByConstant> compared = by_constant(*this, test, test.lane);
  if (!compared || compared->bits != 0) return std::nullopt;
  const Inst bits = loop()[compared->value.reg];
  if (!bits.is(Op::bit_and) || (!is_positive(bits.sources[Inst::a]) && !is_positive(bits.sources[Inst::b])))
    return std::nullopt;
  return native(Native::times_sign, test.lane, {.a = x.reg, .b = compared->value.reg});
}

Vec X86Selector::bitwise(Op op, Vec a, Vec b) {
  const std::uint64_t all_bytes = ~std::uint64_t{0} >> (widest_register - width());
  const std::uint64_t a_zeros = loop()[a.reg].zeros;
  const std::uint64_t b_zeros = loop()[b.reg].zeros;
  if (b_zeros == all_bytes) return op == Op::bit_or || op == Op::bit_xor ? a : b.as(a.lane);
  if (a_zeros == all_bytes) return op == Op::bit_and ? a : b.as(a.lane);

  if (const Inst inner = loop()[a.reg]; op == Op::bit_and && inner.is(op) &&
                                        inner.sources[Inst::mask] == no_reg &&
                                        loop()[b.reg].kind == Kind::constant) {
    // Two masks in a row are one.
    for (const auto& [value, mask] : {std::pair(Inst::a, Inst::b), std::pair(Inst::b, Inst::a)}) {
      if (loop()[inner.sources[mask]].kind != Kind::constant) continue;
      Bytes both = loop().constants[loop()[b.reg].id];
      std::ranges::transform(both, loop().constants[loop()[inner.sources[mask]].id], both.begin(),
                             std::bit_and{});
      return bitwise(op, {this, inner.sources[value], a.lane},
                     {this, constant(both, loop()[b.reg].bank), a.lane});
    }
  }
  std::optional<Vec> result = op == Op::and_not ? where_bits_are_set(a, b) : std::nullopt;
  if (has_masks()) {
    result = on_mask_registers(op, a, b);
    if (!result) result = as_ternary_logic(op, a, b);
  } else if (!result) {
    result = absorbing_complements(op, a, b);
  }
  if (!result) {
    // Bits are bits: stay in the bank that the operands are in. SSE alone has these only for floats.
    const Bank bank = loop()[loop()[a.reg].kind == Kind::constant ? b.reg : a.reg].bank;
    const Lane lane = bank == Bank::vector && !target().has(Feature::sse2) ? Lane::f32 : a.lane;
    result =
        encoded(*find_encoding(op, lane, bank, target().features), bank, lane, {.a = a.reg, .b = b.reg}, 0);
  }
  note_zeros(result->reg, op == Op::bit_and   ? a_zeros | b_zeros
                          : op == Op::and_not ? b_zeros
                                              : a_zeros & b_zeros);
  return result->as(a.lane);
}

/// `computed` again with a write mask, in place of a blend after it.
std::optional<Vec> X86Selector::under_mask(Reg mask, Vec computed, Vec rest) {
  const Inst inst = loop()[computed.reg];
  if (inst.kind != Kind::native || inst.level != Level::step || inst.instruction->is(traits::moves_lanes) ||
      size_of(inst.lane) != computed.size() ||
      (inst.instruction->is(traits::bitwise) && computed.size() < 4) || inst.sources[Inst::mask] != no_reg ||
      inst.sources[Inst::tied] != no_reg || inst.is_shared || inst.is(Op::div) || inst.is(Op::sqrt)) {
    return std::nullopt;
  }
  const Sources sources{.tied = splat_bits(rest) == 0 ? no_reg : rest.reg,
                        .a = inst.sources[Inst::a],
                        .b = inst.sources[Inst::b],
                        .mask = mask};
  return encoded(*inst.instruction, Bank::vector, inst.lane, sources, inst.immediate).as(computed.lane);
}

Vec X86Selector::select(Vec mask, Vec then, Vec otherwise) {
  mask = mask.as(then.lane);
  if (then.reg == otherwise.reg) return then;
  if (has_masks()) {
    Reg k = to_mask(mask);
    if (loop()[k].is(Native::mask_not)) {
      k = loop()[k].sources[Inst::b];
      std::swap(then, otherwise);
    }
    // Of two that are computed, the later one may be made from the other, which is then needed whole.
    const bool prefers_then =
        then.reg > otherwise.reg || loop()[otherwise.reg].level != Level::step || !opposite(k, no_reg);
    if (const std::optional<Vec> masked = prefers_then ? under_mask(k, then, otherwise) : std::nullopt)
      return *masked;
    // The opposite comparison costs nothing, unless this one is needed too; and then it saves the blend.
    if (const std::optional<Reg> other = opposite(k, no_reg)) {
      if (const std::optional<Vec> masked = under_mask(*other, otherwise, then)) return *masked;
      if (const std::optional<Vec> masked = under_mask(k, then, otherwise)) return *masked;
      // Only the second source can be in memory.
      const bool folds_load = loop()[otherwise.reg].kind == Kind::load &&
                              loop()[then.reg].kind != Kind::load && !loop()[mask.reg].is_shared;
      if (splat_bits(then) == 0 || folds_load) {
        k = *other;
        std::swap(then, otherwise);
      }
    }
    // A blend's mask chooses between its sources; it has no use for `tied` and zeroes nothing.
    return native(Native::blend_by_mask, then.lane, {.a = otherwise.reg, .b = then.reg, .mask = k});
  }
  // Where a blend is as cheap as logic, it saves the test of a sign.
  if (has(Native::blend_by_vector, then.lane) && machine().processor->cost(Work::blend).cycles == 1 &&
      !loop()[mask.reg].is_shared && loop()[mask.reg].level == Level::step && sign_behind(mask))
    return blend(mask, then, otherwise);
  if (splat_bits(otherwise) == 0) return mask & then;
  if (splat_bits(then) == 0) return apply(Op::and_not, mask, otherwise, {});
  if (splat_bits(then) == ir::all_ones(then.lane)) return mask | otherwise;
  // x + y or x is x + (y or 0).
  if (const auto change = change_of(then, otherwise))
    return apply(change->first, otherwise, mask & change->second, {});
  if (const auto change = change_of(otherwise, then))
    return apply(change->first, then, apply(Op::and_not, mask, change->second, {}), {});
  if (has(Native::blend_by_vector, then.lane)) return blend(mask, then, otherwise);
  // This form overwrites only its own intermediates, and the first of them is hoisted if it can be.
  return ((then ^ otherwise) & mask) ^ otherwise;
}

}  // namespace loopsmith::x86
