// The stack frame of a generated function, with its prologue and epilogue.
#pragma once

#include <cstddef>

#include "specializer/targets/x86/abi.hpp"
#include "specializer/targets/x86/compile.hpp"
#include "specializer/targets/x86/emitter.hpp"
#include "specializer/vector/slots.hpp"

namespace loopsmith::x86 {

/// The body is emitted first, from the start of the buffer; only then are the frame's size and the
/// registers to save known. Slots are addressed from the stack pointer, stack arguments from the frame
/// pointer.
class Frame : public Slots {
 public:
  explicit Frame(const Abi& abi) : abi_(&abi) {}

  /// A slot that is addressed from the frame pointer, for code that moves the stack pointer. It is aligned
  /// to its size or to 16 bytes, whichever is less.
  [[nodiscard]] Xbyak::RegExp take_anchored(int size);

  [[nodiscard]] static Xbyak::RegExp slot(int offset) { return stack_pointer + offset; }
  [[nodiscard]] Xbyak::RegExp argument(const ParameterPlace& place) const;

  /// Restores what the body changed, given the registers it `used`, and returns.
  void emit_epilogue(Emitter& emitter, const PerBank<RegisterSet>& used) const;

  /// Puts the prologue before everything emitted, which begins `phase` bytes past a 64-byte boundary.
  /// Constants start at `text_end` in the emitter's buffer. Win64 code ends with its RUNTIME_FUNCTION.
  [[nodiscard]] Code finish(Emitter& emitter, const PerBank<RegisterSet>& used, std::size_t text_end,
                            std::size_t phase = 0) const;

 private:
  void emit_prologue(Emitter& emitter, const PerBank<RegisterSet>& used) const;

  void append_function_table(Code& code, const PerBank<RegisterSet>& used, std::size_t prologue_size) const;

  /// Calls `visit(register, address)` for each one saved, and returns the bytes that they take.
  template <class Visit>
  int for_each_saved(const PerBank<RegisterSet>& used, Visit visit) const;
  [[nodiscard]] int saved_bytes(const PerBank<RegisterSet>& used) const;
  /// What the prologue takes off the stack pointer before it aligns it.
  [[nodiscard]] int reserved_bytes(const PerBank<RegisterSet>& used) const;

  const Abi* abi_;
  int anchored_ = 0;  // Bytes below the frame pointer, with room for every register that may be saved.
};

}  // namespace loopsmith::x86
