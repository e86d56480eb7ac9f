// Builds a Loop from operations on whole registers: each becomes a row of the encoding table or an expansion.
#pragma once

#include <cstdint>
#include <optional>

#include "specializer/targets/x86/machine.hpp"

namespace loopsmith::x86 {

class Selector;

/// A register read as lanes of one type. A mask is lanes of all ones or all zeros.
struct Vec {
  Selector* selector = nullptr;
  Reg reg = no_reg;
  Lane lane = Lane::u8;

  [[nodiscard]] Vec as(Lane other) const { return {selector, reg, other}; }
  [[nodiscard]] Vec as_unsigned() const { return as(ir::unsigned_of(lane)); }
  [[nodiscard]] Vec as_signed() const { return as(ir::signed_of(lane)); }
  [[nodiscard]] int size() const { return size_of(lane); }
  [[nodiscard]] int width() const { return ir::width_of(lane); }
  /// A constant of this type with `bits` in every lane.
  [[nodiscard]] Vec like(std::uint64_t bits) const;
  [[nodiscard]] Vec like_float(double value) const { return like(ir::float_bits(lane, value)); }
};

/// Equal instructions are made once. Those that nothing uses are never scheduled.
class Selector {
 public:
  Selector(const Target& target, int width);

  [[nodiscard]] Loop& loop() { return loop_; }
  [[nodiscard]] const Inst& operator[](Reg reg) const { return loop_[reg]; }
  [[nodiscard]] int width() const { return loop_.width; }
  [[nodiscard]] const Target& target() const { return target_; }
  /// Whether masks live in registers of their own.
  [[nodiscard]] bool has_mask_registers() const { return loop_.width == widest_register; }
  [[nodiscard]] Bank bank_for(Lane lane) const;

  /// The node that instructions made from now on belong to.
  void set_origin(ir::Ref node) { origin_ = node; }

  /// Adds an instruction of any kind. Its level is at least that of its sources.
  Reg add(const Inst& inst);

  Reg constant(const Bytes& bytes) { return constant(bytes, bank_for(Lane::u8)); }
  Vec splat(Lane lane, std::uint64_t bits);
  Reg mask_constant(std::uint64_t bits);
  /// The bits of every lane, if `x` is such a constant.
  [[nodiscard]] std::optional<std::uint64_t> splat_bits(Vec x) const;

  /// Records bytes that the intervals prove to be zero.
  void note_zeros(Reg reg, std::uint64_t bytes) { loop_.insts[reg].zeros |= bytes; }

  [[nodiscard]] bool has(Opcode opcode, Lane lane) const { return encoding_of(opcode, lane) != nullptr; }

  struct Sources {
    Reg tied = no_reg;
    Reg a = no_reg;
    Reg b = no_reg;
    Reg mask = no_reg;
  };

  /// One instruction. Throws Refusal if the tier does not have it.
  Vec native(Opcode opcode, Lane lane, Sources sources, int immediate = 0);

  /// A lanewise operation of the language, expanded if need be. The result has the lane of `a`.
  Vec apply(Op op, Vec a, Vec b = {}, Vec c = {});

  /// `then` where `mask` is set; the mask has lanes of the same size.
  Vec select(Vec mask, Vec then, Vec otherwise);

  /// The same bytes in another bank, on the tier that has integers in one and floats in the other.
  Reg in_bank(Bank bank, Reg reg);

  /// The top bit of each lane as a mask register.
  Reg to_mask(Vec x);
  Vec from_mask(Reg mask, Lane lane);

  [[noreturn]] void refuse(std::string_view operation, Lane lane) const;

 private:
  [[nodiscard]] const Encoding* encoding_of(Opcode opcode, Lane lane) const;
  [[nodiscard]] Reg* find(const Inst& inst);
  Reg insert(const Inst& inst, Reg* slot);
  Reg constant(const Bytes& bytes, Bank bank);
  Vec encoded(const Encoding& row, Bank bank, Lane lane, Sources sources, int immediate);
  Vec bitwise(Op op, Vec a, Vec b);
  std::optional<Vec> on_mask_registers(Op op, Vec a, Vec b);
  std::optional<Vec> as_ternary_logic(Op op, Vec a, Vec b);
  std::optional<Vec> under_mask(Reg mask, Vec computed, Vec rest);

  Target target_;
  Loop loop_;
  Scratch<Reg> table_;  // Open addressing over the instructions; at most half full.
  ir::Ref origin_ = 0;
};

/// A cheaper instruction than the general one, given what is known of the operands.
[[nodiscard]] std::optional<Vec> specialize(Op op, Vec a, Vec b, Vec c);

/// `op` in terms of others, for a tier that lacks it. Throws Refusal if there is no way.
[[nodiscard]] Vec expand(Op op, Vec a, Vec b);

[[nodiscard]] inline Vec apply(Op op, Vec a, Vec b = {}) { return a.selector->apply(op, a, b); }
[[nodiscard]] inline Vec select(Vec mask, Vec then, Vec otherwise) {
  return mask.selector->select(mask, then, otherwise);
}
[[nodiscard]] inline Vec native(Opcode opcode, Vec a, Vec b, int immediate = 0) {
  return a.selector->native(opcode, a.lane, {.a = a.reg, .b = b.reg}, immediate);
}
[[nodiscard]] inline Vec native(Opcode opcode, Vec b, int immediate = 0) {
  return b.selector->native(opcode, b.lane, {.b = b.reg}, immediate);
}

inline Vec operator+(Vec a, Vec b) { return apply(Op::add, a, b); }
inline Vec operator-(Vec a, Vec b) { return apply(Op::sub, a, b); }
inline Vec operator*(Vec a, Vec b) { return apply(Op::mul, a, b); }
inline Vec operator&(Vec a, Vec b) { return apply(Op::bit_and, a, b); }
inline Vec operator|(Vec a, Vec b) { return apply(Op::bit_or, a, b); }
inline Vec operator^(Vec a, Vec b) { return apply(Op::bit_xor, a, b); }
inline Vec operator<(Vec a, Vec b) { return apply(Op::lt, a, b); }
inline Vec operator&(Vec a, std::uint64_t bits) { return a & a.like(bits); }
inline Vec operator^(Vec a, std::uint64_t bits) { return a ^ a.like(bits); }
inline Vec operator~(Vec a) { return a ^ ~std::uint64_t{0}; }
inline Vec operator<<(Vec a, int count) { return apply(Op::shl, a, a.like(count)); }
inline Vec operator>>(Vec a, int count) { return apply(Op::shr, a, a.like(count)); }

}  // namespace loopsmith::x86
