// One routine while it is being written.
//
// xbyak's instructions cannot be intercepted. So whenever the user next turns to the assembler, the bytes
// that xbyak has produced meanwhile are decoded. That tells where instructions end, what they change, what
// the CPU needs for them, and which flags they read.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <loopsmith/assembler/routine.hpp>

#include "specializer/assembler/calls.hpp"
#include "specializer/assembler/flow.hpp"
#include "specializer/assembler/peephole.hpp"
#include "specializer/assembler/variables.hpp"
#include "specializer/targets/x86/cpu.hpp"

namespace loopsmith::assembler {

class Body {
 public:
  Body(const Target& compiled_for, const x86::Abi& abi, detail::Scalar result_type,
       cpu::Extensions extensions);

  /// Takes in the user's instructions.
  void accept(ByteView bytes);
  /// Checks that the instruction may use its registers, and notes what it changes.
  void account_for(const inspect::Instruction& instruction);
  void end_instruction();
  /// The first reason stands.
  void refuse(std::string reason);
  [[nodiscard]] bool is_refused() const { return !refusal_.empty(); }
  void require(Family family);
  [[nodiscard]] Data add_data(std::span<const std::byte> bytes, bool terminate);
  /// `value` is null for a routine without a result.
  void leave(const detail::CallOperand* value);

  [[nodiscard]] detail::Handle handle_for(auto id) const { return {serial_, static_cast<std::uint32_t>(id)}; }
  /// These throw Error for a handle that this routine did not hand out.
  [[nodiscard]] Variables::Id variable(detail::Handle handle) const {
    return Variables::Id{index_of(handle, "variable")};
  }
  [[nodiscard]] Flow::LabelId label(detail::Handle handle) const {
    return Flow::LabelId{index_of(handle, "label")};
  }

  [[nodiscard]] Assembled finish();

  Target target;
  detail::Scalar result;
  Output output;
  Variables variables{output};
  Flow flow{output, variables};
  Calls calls{output, variables};
  Peephole peephole{output.layout};
  bool keeps_neutral = false;
  bool moves_stack_pointer = false;

 private:
  [[nodiscard]] std::uint32_t index_of(detail::Handle handle, const std::string& kind) const;
  void require(Feature feature);
  void use_register(const inspect::Instruction& instruction, ZydisRegister name, bool written);
  [[nodiscard]] bool destination_holds_variable(const inspect::Instruction& instruction);
  Layout::PieceId add(const inspect::Instruction& instruction, ByteView bytes);

  cpu::Extensions extensions_;
  std::uint32_t serial_;
  Layout::Mark entry_ = output.layout.new_mark();
  std::optional<Layout::PieceId> finds_constants_;
  std::string refusal_;
};

/// Runs a generator, which gets a variable for each parameter, for a processor with `extensions`. Throws
/// Error.
[[nodiscard]] Assembled write_routine(const Target& target, const x86::Abi& abi, detail::Scalar result,
                                      std::span<const detail::Scalar> parameters,
                                      detail::Callback<Assembler&, const detail::Handle*> generate,
                                      cpu::Extensions extensions = cpu::host_extensions());

}  // namespace loopsmith::assembler
