// The calling convention, as a routine meets it: its own parameters and result, and calls to C.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "specializer/assembler/variables.hpp"

namespace loopsmith::assembler {

[[nodiscard]] Family family_of(detail::Scalar type);

/// Handles in operands must have been checked.
class Calls {
 public:
  Calls(Output& output, Variables& variables) : output_(&output), variables_(&variables) {}

  /// Leaves room for `finish` to add code here, before the routine's first instruction.
  void mark_entry() { entry_ = output_->layout.split(); }
  [[nodiscard]] std::vector<Variables::Id> receive(std::span<const detail::Scalar> parameters);
  /// Brings every named home up to date, puts `result`, if any, in place, and goes to the epilogue.
  void leave(const detail::CallOperand* result);
  /// Returns the variable that holds the result, if there is one.
  std::optional<Variables::Id> call(const detail::CallOperand& function,
                                    std::span<const detail::CallOperand> arguments, detail::Scalar result,
                                    bool variadic);

  /// Emits the epilogue, and drops the stack realignment, emms and vzeroupper around calls if they are
  /// unneeded.
  void finish(detail::Scalar result, bool moves_stack_pointer, bool has_subroutines);

 private:
  void unwind_shadow_stack();
  [[nodiscard]] bool survives(Register reg) const;
  void load(Register to, const detail::CallOperand& operand);
  void store(const Xbyak::RegExp& to, const detail::CallOperand& operand);
  /// A slot for the stack pointer during a call, and for floats on their way to or from the x87 unit.
  Xbyak::RegExp parking();
  Xbyak::Address parked(detail::Scalar type);
  /// Where a temporary waits during calls.
  Xbyak::RegExp slot_for(Register temporary);
  /// Gives an integer in a general register all the bits that its family promises.
  void extend(Register reg, detail::Scalar type);
  /// Returns the number of vector registers used.
  int pass(std::span<const detail::CallOperand> arguments, bool variadic);
  void transfer(const detail::CallOperand& function, std::span<const detail::CallOperand> arguments,
                bool variadic);

  Output* output_;
  Variables* variables_;
  Layout::Section entry_ = Layout::Section::first;
  Layout::Mark epilogue_ = output_->layout.new_mark();
  std::optional<Xbyak::RegExp> parking_;
  std::vector<std::pair<Register, Xbyak::RegExp>> slots_;
  std::vector<Layout::PieceId> if_stack_moves_;
  std::vector<Layout::PieceId> if_mmx_;
  std::vector<Layout::PieceId> if_vectors_;
};

}  // namespace loopsmith::assembler
