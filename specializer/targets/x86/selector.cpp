#include "specializer/targets/x86/selector.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "specializer/ir/hash.hpp"

namespace loopsmith::x86 {
namespace {

constexpr std::size_t typical_insts = 32;
using Kind = Inst::Kind;

bool is_bitwise(Op op) {
  return op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor || op == Op::and_not;
}

std::uint64_t word_at(const Bytes& bytes, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[offset], sizeof word);
  return word;
}

/// `bits` repeated to fill a word.
std::uint64_t repeated(Lane lane, std::uint64_t bits) {
  const std::uint64_t ones = ir::all_ones(ir::unsigned_of(lane));
  bits &= ones;
  for (int width = ir::width_of(lane); width < 64; width *= 2) bits |= bits << width;
  return bits;
}

/// The truth table of a bitwise operation on two truth tables.
int combined_table(Opcode opcode, int a, int b) {
  return opcode == Op::bit_and   ? a & b
         : opcode == Op::bit_or  ? a | b
         : opcode == Op::bit_xor ? a ^ b
                                 : ~a & b;
}

}  // namespace

Vec Vec::like(std::uint64_t bits) const { return selector->splat(lane, bits); }

Selector::Selector(const Target& target, int width) : target_(target), table_(4 * typical_insts, no_reg) {
  loop_.width = width;
  loop_.insts.reserve(typical_insts);
  loop_.constants.reserve(typical_insts / 2);
}

Bank Selector::bank_for(Lane lane) const {
  return loop_.width > 8 || (is_float(lane) && target_.has(Feature::sse)) ? Bank::vector : Bank::mmx;
}

const Encoding* Selector::encoding_of(Opcode opcode, Lane lane) const {
  const Bank bank = bank_for(lane);
  if (bank == Bank::mmx && is_float(lane) && !target_.fast()) return nullptr;
  return find_encoding(opcode, lane, bank, target_.features);
}

void Selector::refuse(std::string_view operation, Lane lane) const {
  if (lane == Lane::f32 && target_.isa == Isa::amd3dnow && !target_.fast()) {
    throw Refusal{"3DNow! floats are not IEEE, so they need Precision::fast"};
  }
  throw Refusal{"the " + std::string(name_of(target_.isa)) + " tier has no " + std::string(operation) +
                " on " + name_of(lane)};
}

Reg* Selector::find(const Inst& inst) {
  // A constant is known by its bytes, the last of Loop::constants until it is found to be new.
  const bool by_bytes = inst.kind == Kind::constant;
  const auto same = [&](const Inst& other) {
    return other.kind == inst.kind && other.bank == inst.bank &&
           (by_bytes ? are_equal(loop_.constants[other.id], loop_.constants[inst.id])
                     : are_equal(other.sources, inst.sources) && other.encoding == inst.encoding &&
                           other.id == inst.id && other.immediate == inst.immediate &&
                           other.size == inst.size && other.broadcast == inst.broadcast &&
                           other.tap == inst.tap && (inst.kind == Kind::encoded || other.lane == inst.lane));
  };
  const auto hash_of_bytes = [&](const Bytes& bytes) {
    const auto folded = [&](std::size_t at) {
      return word_at(bytes, at) + std::rotl(word_at(bytes, at + 32), 23);
    };
    return ir::mix({folded(0), folded(8), folded(16), folded(24)});
  };
  const std::size_t hash =
      by_bytes ? hash_of_bytes(loop_.constants[inst.id])
               : ir::mix({ir::payload_of(inst.sources[0], inst.sources[1]),
                          ir::payload_of(inst.sources[2], inst.sources[3]),
                          ir::payload_of(inst.immediate, inst.id),
                          inst.encoding != nullptr ? Opcode::count + inst.encoding->opcode.index()
                                                   : static_cast<std::size_t>(inst.kind)});
  const std::size_t mask = table_.size() - 1;
  std::size_t at = hash & mask;
  while (table_[at] != no_reg && !same(loop_[table_[at]])) at = (at + 1) & mask;
  return &table_[at];
}

Reg Selector::add(const Inst& inst) {
  Reg* slot = find(inst);
  return *slot != no_reg ? *slot : insert(inst, slot);
}

Reg Selector::insert(const Inst& inst, Reg* slot) {
  constexpr Reg most_insts = 1U << 22U;
  const auto reg = static_cast<Reg>(loop_.insts.size());
  if (reg == most_insts) throw Refusal{"it needs more than " + std::to_string(most_insts) + " instructions"};
  Inst& added = loop_.insts.emplace_back(inst);
  for (const Reg source : added.sources) {
    if (source != no_reg) added.level = std::max(added.level, loop_[source].level);
  }
  added.origin = origin_;
  *slot = reg;
  if (2 * loop_.insts.size() > table_.size()) {
    table_.assign(4 * table_.size(), no_reg);
    for (Reg each = 0; each <= reg; ++each) *find(loop_[each]) = each;
  }
  return reg;
}

Reg Selector::constant(const Bytes& bytes, Bank bank) {
  Inst inst{.kind = Kind::constant, .bank = bank, .id = static_cast<std::uint32_t>(loop_.constants.size())};
  Bytes& stored = loop_.constants.emplace_back(bytes);
  std::fill(stored.begin() + loop_.width, stored.end(), 0);
  Reg* slot = find(inst);
  if (*slot != no_reg) {
    loop_.constants.pop_back();
    return *slot;
  }
  for (int at = 0; at < loop_.width; at += 8) inst.zeros |= zero_bytes(word_at(stored, at)) << at;
  return insert(inst, slot);
}

Vec Selector::splat(Lane lane, std::uint64_t bits) {
  const std::uint64_t word = repeated(lane, bits);
  Bytes bytes;
  for (std::size_t at = 0; at < widest_register; at += 8) std::memcpy(&bytes[at], &word, sizeof word);
  return {this, constant(bytes, bank_for(lane)), lane};
}

Reg Selector::mask_constant(std::uint64_t bits) {
  Bytes bytes{};
  std::memcpy(bytes.data(), &bits, sizeof bits);
  return constant(bytes, Bank::mask);
}

std::optional<std::uint64_t> Selector::splat_bits(Vec x) const {
  if (loop_[x.reg].kind != Kind::constant) return std::nullopt;
  const Bytes& bytes = loop_.constants[loop_[x.reg].id];
  const std::uint64_t word = repeated(x.lane, word_at(bytes, 0));
  for (int at = 0; at < loop_.width; at += 8) {
    if (word_at(bytes, at) != word) return std::nullopt;
  }
  return word & ir::all_ones(x.lane);
}

Reg Selector::in_bank(Bank bank, Reg reg) {
  if (reg == no_reg || loop_[reg].bank == bank || loop_[reg].bank == Bank::mask) return reg;
  Inst inst = loop_[reg];
  if (inst.kind == Kind::transfer) return inst.sources[Inst::b];
  if (inst.kind == Kind::constant) return constant(Bytes(loop_.constants[inst.id]), bank);
  if (inst.kind != Kind::load)
    inst = {.kind = Kind::transfer, .sources = {no_reg, no_reg, reg, no_reg}, .zeros = inst.zeros};
  inst.bank = bank;
  return add(inst);
}

Vec Selector::encoded(const Encoding& row, Bank bank, Lane lane, Sources sources, int immediate) {
  if (row.is(traits::commutes | traits::fused) && sources.b < sources.a) std::swap(sources.a, sources.b);
  const Bank from = row.is(traits::mmx_source) ? Bank::mmx : bank;
  return {this,
          add({.bank = row.is(traits::mask_result)  ? Bank::mask
                       : row.is(traits::mmx_result) ? Bank::mmx
                                                    : bank,
               .lane = lane,
               .immediate = immediate,
               .sources = {in_bank(from, sources.tied), in_bank(from, sources.a), in_bank(from, sources.b),
                           sources.mask},
               .encoding = &row}),
          lane};
}

Vec Selector::native(Opcode opcode, Lane lane, Sources sources, int immediate) {
  const Encoding* row = encoding_of(opcode, lane);
  if (row == nullptr)
    refuse(opcode.index() < operations.size() ? operations[opcode.index()].name : "such arithmetic", lane);
  return encoded(*row, bank_for(lane), lane, sources, immediate);
}

Reg Selector::to_mask(Vec x) {
  const Inst& inst = loop_[x.reg];
  if (inst.is(Native::from_mask) && size_of(inst.lane) == x.size()) return inst.sources[Inst::b];
  return x86::native(Native::to_mask, x.as_unsigned()).reg;
}

Vec Selector::from_mask(Reg mask, Lane lane) {
  return native(Native::from_mask, ir::unsigned_of(lane), {.b = mask}).as(lane);
}

/// Logic on comparisons stays in mask registers, and one that another is and-ed with becomes its write mask.
std::optional<Vec> Selector::on_mask_registers(Op op, Vec a, Vec b) {
  const auto is_mask = [&](Vec x) {
    return loop_[x.reg].is(Native::from_mask) && size_of(loop_[x.reg].lane) == x.size();
  };
  if (!is_mask(a)) return std::nullopt;
  if (op == Op::bit_xor && splat_bits(b) == ir::all_ones(b.lane)) {
    return from_mask(native(Native::mask_not, Lane::u8, {.b = to_mask(a)}).reg, a.lane);
  }
  if (!is_mask(b)) return std::nullopt;
  for (const auto& [first, second] : {std::pair(to_mask(a), to_mask(b)), std::pair(to_mask(b), to_mask(a))}) {
    const Inst test = loop_[second];
    if (op == Op::bit_and && test.level == Level::step && test.sources[Inst::a] != no_reg &&
        !test.encoding->is(traits::mask_sources) && test.sources[Inst::mask] == no_reg) {
      const Sources sources{.a = test.sources[Inst::a], .b = test.sources[Inst::b], .mask = first};
      return from_mask(encoded(*test.encoding, Bank::vector, test.lane, sources, 0).reg, a.lane);
    }
  }
  const Native opcode = op == Op::bit_and   ? Native::mask_and
                        : op == Op::bit_or  ? Native::mask_or
                        : op == Op::bit_xor ? Native::mask_xor
                                            : Native::mask_and_not;
  return from_mask(native(opcode, Lane::u8, {.a = to_mask(a), .b = to_mask(b)}).reg, a.lane);
}

/// Two bitwise operations on three values are one instruction, even if the inner one has other uses.
std::optional<Vec> Selector::as_ternary_logic(Op op, Vec a, Vec b) {
  constexpr std::array<int, 3> columns{0xF0, 0xCC, 0xAA};
  for (const bool first : {true, false}) {
    const Inst inner = loop_[(first ? a : b).reg];
    if (inner.level != Level::step || inner.encoding == nullptr || !inner.encoding->is(traits::bitwise) ||
        inner.is(Native::ternary_logic) || inner.sources[Inst::mask] != no_reg) {
      continue;
    }
    // The overwritten source should be one that varies, and the memory source one that does not.
    std::array<Reg, 3> regs{inner.sources[Inst::a], inner.sources[Inst::b], (first ? b : a).reg};
    std::ranges::sort(regs, std::greater{}, [&](Reg reg) { return std::pair(loop_[reg].level, reg); });
    const auto column = [&](Reg reg) { return columns[std::ranges::find(regs, reg) - regs.begin()]; };
    const int table = combined_table(inner.encoding->opcode, column(inner.sources[Inst::a]),
                                     column(inner.sources[Inst::b]));
    const int whole =
        first ? combined_table(op, table, column(b.reg)) : combined_table(op, column(a.reg), table);
    return native(Native::ternary_logic, a.lane, {.tied = regs[0], .a = regs[1], .b = regs[2]}, whole & 0xFF);
  }
  return std::nullopt;
}

Vec Selector::bitwise(Op op, Vec a, Vec b) {
  const std::uint64_t all_bytes = ~std::uint64_t{0} >> (widest_register - loop_.width);
  const std::uint64_t a_zeros = loop_[a.reg].zeros;
  const std::uint64_t b_zeros = loop_[b.reg].zeros;
  if (b_zeros == all_bytes) return op == Op::bit_or || op == Op::bit_xor ? a : b.as(a.lane);
  if (a_zeros == all_bytes) return op == Op::bit_and ? a : b.as(a.lane);

  std::optional<Vec> result;
  if (has_mask_registers()) {
    result = on_mask_registers(op, a, b);
    if (!result) result = as_ternary_logic(op, a, b);
  }
  if (!result) {
    // Bits are bits: stay in the bank that the operands are in. SSE alone has these only for floats.
    const Bank bank = loop_[loop_[a.reg].kind == Kind::constant ? b.reg : a.reg].bank;
    const Lane lane = bank == Bank::vector && !target_.has(Feature::sse2) ? Lane::f32 : a.lane;
    result =
        encoded(*find_encoding(op, lane, bank, target_.features), bank, lane, {.a = a.reg, .b = b.reg}, 0);
  }
  note_zeros(result->reg, op == Op::bit_and   ? a_zeros | b_zeros
                          : op == Op::and_not ? b_zeros
                                              : a_zeros & b_zeros);
  return result->as(a.lane);
}

Vec Selector::apply(Op op, Vec a, Vec b, Vec c) {
  if (is_bitwise(op)) return bitwise(op, a, b);
  if (has_mask_registers() && info(op).yields == OpInfo::Yields::boolean) {
    const Native opcode = op == Op::eq   ? Native::compare_eq
                          : op == Op::ne ? Native::compare_ne
                          : op == Op::lt ? Native::compare_lt
                                         : Native::compare_le;
    return from_mask(x86::native(opcode, a, b).reg, a.lane);
  }
  if (const std::optional<Vec> special = specialize(op, a, b, c)) return *special;
  if (!has(op, a.lane)) return expand(op, a, b);
  return info(op).arity == 1 ? x86::native(op, a) : x86::native(op, a, b);
}

/// `computed` again with a write mask, in place of a blend after it.
std::optional<Vec> Selector::under_mask(Reg mask, Vec computed, Vec rest) {
  const Inst inst = loop_[computed.reg];
  if (inst.kind != Kind::encoded || inst.level != Level::step || inst.encoding->is(traits::moves_lanes) ||
      size_of(inst.lane) != computed.size() || (inst.encoding->is(traits::bitwise) && computed.size() < 4) ||
      inst.sources[Inst::mask] != no_reg || inst.sources[Inst::tied] != no_reg || inst.is(Op::div) ||
      inst.is(Op::sqrt)) {
    return std::nullopt;
  }
  const Sources sources{.tied = splat_bits(rest) == 0 ? no_reg : rest.reg,
                        .a = inst.sources[Inst::a],
                        .b = inst.sources[Inst::b],
                        .mask = mask};
  return encoded(*inst.encoding, Bank::vector, inst.lane, sources, inst.immediate).as(computed.lane);
}

Vec Selector::select(Vec mask, Vec then, Vec otherwise) {
  mask = mask.as(then.lane);
  if (then.reg == otherwise.reg) return then;
  if (has_mask_registers()) {
    Reg k = to_mask(mask);
    if (loop_[k].is(Native::mask_not)) {
      k = loop_[k].sources[Inst::b];
      std::swap(then, otherwise);
    }
    if (const std::optional<Vec> masked = under_mask(k, then, otherwise)) return *masked;
    // A blend's mask chooses between its sources; it has no use for `tied` and zeroes nothing.
    return native(Native::blend_by_mask, then.lane, {.a = otherwise.reg, .b = then.reg, .mask = k});
  }
  if (splat_bits(otherwise) == 0) return mask & then;
  if (splat_bits(then) == 0) return apply(Op::and_not, mask, otherwise);
  if (splat_bits(then) == ir::all_ones(then.lane)) return mask | otherwise;
  // x + y or x is x + (y or 0).
  if (const Inst sum = loop_[then.reg]; is_integer(then.lane) && size_of(sum.lane) == then.size() &&
                                        is_integer(sum.lane) && (sum.is(Op::add) || sum.is(Op::sub))) {
    const Op op = sum.is(Op::add) ? Op::add : Op::sub;
    for (const auto& [kept, added] : {std::pair(Inst::a, Inst::b), std::pair(Inst::b, Inst::a)}) {
      if (sum.sources[kept] != otherwise.reg || (op == Op::sub && kept == Inst::b)) continue;
      return apply(op, otherwise, mask & Vec{this, sum.sources[added], then.lane});
    }
  }
  if (has(Native::blend_by_vector, then.lane)) {
    return native(Native::blend_by_vector, then.lane, {.a = otherwise.reg, .b = then.reg, .mask = mask.reg});
  }
  // This form overwrites only its own intermediates, and the first of them is hoisted if it can be.
  return ((then ^ otherwise) & mask) ^ otherwise;
}

}  // namespace loopsmith::x86
