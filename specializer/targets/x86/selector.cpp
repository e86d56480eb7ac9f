#include "specializer/targets/x86/selector.hpp"

#include <utility>

#include "specializer/targets/x86/shuffles.hpp"

namespace loopsmith::x86 {

using Kind = Inst::Kind;

Bank X86Selector::bank_for(Lane lane) const {
  return width() > 8 || (is_float(lane) && target().has(Feature::sse)) ? Bank::vector : Bank::narrow;
}

const Encoding* X86Selector::encoding_of(Opcode opcode, Lane lane) const {
  const Bank bank = bank_for(lane);
  if (bank == Bank::narrow && is_float(lane) && !target().fast()) return nullptr;
  return find_encoding(opcode, lane, bank, target().features);
}

std::string X86Selector::lack_of(std::string_view operation, Lane lane) const {
  if (lane == Lane::f32 && target().isa == Isa::amd3dnow && !target().fast())
    return "3DNow! floats are not IEEE, so they need Precision::fast";
  return Selector::lack_of(operation, lane);
}

Reg X86Selector::shuffle(const ByteMap& map, int size) {
  const std::optional<Reg> mask = size == width() ? resized_mask(map) : std::nullopt;
  return mask ? *mask : x86::shuffle(*this, map, size);
}

std::optional<std::array<Reg, 2>> X86Selector::halves_of(Reg reg) const {
  const Inst& inst = (*this)[reg];
  if (!inst.is(Native::insert_upper) || inst.level != Level::step) return std::nullopt;
  return std::array{inst.sources[Inst::a], inst.sources[Inst::b]};
}

Reg X86Selector::in_bank(Bank bank, Reg reg) {
  if (reg == no_reg || loop()[reg].bank == bank || loop()[reg].bank == Bank::mask) return reg;
  Inst inst = loop()[reg];
  if (inst.kind == Kind::transfer && loop()[inst.sources[Inst::b]].bank == bank) return inst.sources[Inst::b];
  if (inst.kind == Kind::constant) return constant(Bytes(loop().constants[inst.id]), bank);
  if (inst.kind != Kind::load)
    inst = {.kind = Kind::transfer, .sources = {no_reg, no_reg, reg, no_reg}, .zeros = inst.zeros};
  inst.bank = bank;
  return add(inst);
}

Vec X86Selector::encoded(const Instruction& row, Bank bank, Lane lane, Sources sources, int immediate) {
  if (row.is(traits::commutes | traits::fused) && sources.b < sources.a) std::swap(sources.a, sources.b);
  const Bank from = row.is(traits::mmx_source) ? Bank::narrow : bank;
  return {this,
          add({.bank = row.is(traits::mask_result)  ? Bank::mask
                       : row.is(traits::mmx_result) ? Bank::narrow
                                                    : bank,
               .lane = lane,
               .immediate = immediate,
               .sources = {in_bank(from, sources.tied), in_bank(from, sources.a), in_bank(from, sources.b),
                           sources.mask},
               .instruction = &row}),
          lane};
}

Vec X86Selector::native(Opcode opcode, Lane lane, Sources sources, int immediate) {
  const Encoding* row = encoding_of(opcode, lane);
  if (row == nullptr)
    refuse(opcode.index() < operations.size() ? operations[opcode.index()].name : "such arithmetic", lane);
  return encoded(*row, bank_for(lane), lane, sources, immediate);
}

std::optional<ByConstant> by_constant(Selector& selector, const Inst& inst, Lane lane) {
  const Vec a{&selector, inst.sources[Inst::a], lane};
  const Vec b{&selector, inst.sources[Inst::b], lane};
  if (const std::optional<std::uint64_t> bits = selector.splat_bits(b)) return ByConstant{a, *bits};
  if (!inst.instruction->is(traits::commutes)) return std::nullopt;
  if (const std::optional<std::uint64_t> bits = selector.splat_bits(a)) return ByConstant{b, *bits};
  return std::nullopt;
}

std::optional<Vec> unflipped(Vec x, std::uint64_t bits) {
  const Inst& inst = (*x.selector)[x.reg];
  if (!inst.is(Op::bit_xor) || inst.sources[Inst::mask] != no_reg) return std::nullopt;
  const std::optional<ByConstant> flipped = by_constant(*x.selector, inst, x.lane);
  return flipped && flipped->bits == bits ? std::optional(flipped->value) : std::nullopt;
}

Reg to_mask(Vec x) {
  const Inst& inst = (*x.selector)[x.reg];
  if (inst.is(Native::from_mask) && size_of(inst.lane) == x.size()) return inst.sources[Inst::b];
  return native(Native::to_mask, x.as_unsigned()).reg;
}

Vec from_mask(Selector& selector, Reg mask, Lane lane) {
  return selector.native(Native::from_mask, ir::unsigned_of(lane), {.b = mask}).as(lane);
}

Vec X86Selector::apply(Op op, Vec a, Vec b, Vec c) {
  if (is_bitwise(op)) return bitwise(op, a, b);
  if (has_masks() && info(op).yields == OpInfo::Yields::boolean) {
    if (const Inst bits = loop()[a.reg]; op == Op::eq && is_integer(a.lane) && splat_bits(b) == 0 &&
                                         bits.is(Op::bit_and) && bits.sources[Inst::mask] == no_reg) {
      const Sources both{.a = bits.sources[Inst::a], .b = bits.sources[Inst::b]};
      return from_mask(*this, native(Native::share_no_bits, a.lane, both).reg, a.lane);
    }
    // Only the second source can be in memory.
    if ((op == Op::lt || op == Op::le) && is_integer(a.lane) && loop()[a.reg].kind == Kind::load &&
        loop()[b.reg].level != Level::step)
      return from_mask(
          *this,
          vector::native(op == Op::lt ? Native::compare_not_le : Native::compare_not_lt, b.as(a.lane), a).reg,
          a.lane);
    const Native opcode = op == Op::eq   ? Native::compare_eq
                          : op == Op::ne ? Native::compare_ne
                          : op == Op::lt ? Native::compare_lt
                                         : Native::compare_le;
    return from_mask(*this, vector::native(opcode, a, b).reg, a.lane);
  }
  if (const std::optional<Vec> special = specialize(op, a, b, c)) return *special;
  if (!has(op, a.lane)) return x86::expand(op, a, b);
  return info(op).arity == 1 ? vector::native(op, a) : vector::native(op, a, b);
}

}  // namespace loopsmith::x86
