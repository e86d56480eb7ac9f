// Instruction selection for x86: each operation becomes a row of the encoding table or an expansion.
#pragma once

#include <optional>

#include "specializer/targets/x86/encodings.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::x86 {

class X86Selector final : public Selector {
 public:
  using Selector::native;
  using Selector::Selector;

  [[nodiscard]] std::string lack_of(std::string_view operation, Lane lane) const override;
  [[nodiscard]] Bank bank_for(Lane lane) const override;
  Reg in_bank(Bank bank, Reg reg) override;
  [[nodiscard]] bool has(Opcode opcode, Lane lane) const override {
    return encoding_of(opcode, lane) != nullptr;
  }
  Vec native(Opcode opcode, Lane lane, Sources sources, int immediate) override;
  Vec apply(Op op, Vec a, Vec b, Vec c) override;
  [[nodiscard]] std::optional<std::array<Reg, 2>> halves_of(Reg reg) const override;
  Vec compress(Reg mask, Vec x) override {
    return native(Native::compress, x.lane, {.b = x.reg, .mask = mask});
  }
  Reg shuffle(const ByteMap& map, int size) override;

  // logic.cpp
  Vec select(Vec mask, Vec then, Vec otherwise) override;
  std::optional<Reg> condition(Vec mask) override;
  Vec either(Vec a, Vec b) override;

  // bitmaps.cpp
  std::optional<Vec> mask_of_bits(Reg word, int first, Lane lane) override;
  std::optional<Reg> bits_of_masks(std::span<const Vec> masks) override;

  // forms.cpp
  std::optional<View> special_form(Body& body, const ir::Node& node) override;
  Vec convert(Lane to, Vec x) override;
  std::optional<Vec> extend(Lane to, Vec x) override;
  Vec pack(Lane to, Vec x, Vec y) override;
  [[nodiscard]] std::optional<SumForm> sum_form(const optimizer::Reduction& sum) const override;
  Vec accumulate(optimizer::Reduction::Term term, Vec partial, Vec x, Vec y) override;

  // tables.cpp
  [[nodiscard]] std::optional<TableForm> table_form(const ir::Program& program, const ir::Node& read,
                                                    int size) const override;
  Vec look_up(const TableForm& form, std::span<const Vec> parts, Vec index) override;

 private:
  [[nodiscard]] const Encoding* encoding_of(Opcode opcode, Lane lane) const;
  Vec encoded(const Instruction& row, Bank bank, Lane lane, Sources sources, int immediate);
  std::optional<Reg> resized_mask(const ByteMap& map);  // bitmaps.cpp

  // logic.cpp
  Vec bitwise(Op op, Vec a, Vec b);
  std::optional<Reg> opposite(Reg mask, Reg within);
  std::optional<Vec> on_mask_registers(Op op, Vec a, Vec b);
  std::optional<Vec> where_bits_are_set(Vec is_clear, Vec x);
  std::optional<Vec> as_ternary_logic(Op op, Vec a, Vec b);
  std::optional<Vec> under_mask(Reg mask, Vec computed, Vec rest);
};

[[nodiscard]] constexpr bool is_bitwise(Op op) {
  return op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor || op == Op::and_not;
}

/// The operands of an instruction, where one is the same constant in every lane.
struct ByConstant {
  Vec value;
  std::uint64_t bits;
};
/// The constant is the second operand, or either one if they commute.
[[nodiscard]] std::optional<ByConstant> by_constant(Selector& selector, const Inst& inst, Lane lane);
/// The `y` of which `x` is `y ^ bits`, if it was made so.
[[nodiscard]] std::optional<Vec> unflipped(Vec x, std::uint64_t bits);

/// The top bit of each lane as a mask register, and back.
[[nodiscard]] Reg to_mask(Vec x);
[[nodiscard]] Vec from_mask(Selector& selector, Reg mask, Lane lane);

/// A cheaper instruction than the general one, given what is known of the operands.
[[nodiscard]] std::optional<Vec> specialize(Op op, Vec a, Vec b, Vec c);

/// `op` in terms of others, for a tier that lacks it. Throws Refusal if there is no way.
[[nodiscard]] Vec expand(Op op, Vec a, Vec b);

}  // namespace loopsmith::x86
