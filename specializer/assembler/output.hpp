// Where a routine's instructions, constants and stack slots go.
#pragma once

#include <cstddef>
#include <string>

#include <loopsmith/error.hpp>

#include "specializer/assembler/layout.hpp"
#include "specializer/inspect/instruction.hpp"
#include "specializer/targets/x86/emitter.hpp"
#include "specializer/targets/x86/frame.hpp"

namespace loopsmith::assembler {

using inspect::is_long_mode;

/// r11 or edi, in which no convention passes anything. It is never allocated, so that any home can be
/// reached without first making room.
inline constexpr x86::Register scratch{x86::Bank::general, is_long_mode ? 11 : Xbyak::Operand::EDI};
/// Points to the constants in 32-bit code, which cannot address relative to itself.
inline constexpr x86::Register constants_base{x86::Bank::general, Xbyak::Operand::ESI};

inline constexpr std::size_t most_stack_bytes = std::size_t{1} << 20U;

struct Output {
  Output(Features features, const x86::Abi& convention)
      : abi(&convention), emitter(features), frame(convention) {}

  /// Adds what `write(emitter)` emits as one piece.
  template <class Write>
  Layout::PieceId emit(const Write& write) {
    return layout.add(encoded(write));
  }

  /// The bytes last until the next call.
  template <class Write>
  ByteView encoded(const Write& write) {
    emitter.resetSize();
    write(emitter);
    return {emitter.getCode(), emitter.getSize()};
  }

  /// Adds one instruction that ends with the address of the Data at `offset`.
  template <class Write>
  void emit_with_constant(int offset, const Write& write) {
    const ByteView bytes = encoded(write);
    is_long_mode ? layout.add_relative(bytes, bytes.size() - 4, {constants, offset}) : layout.add(bytes);
  }

  [[nodiscard]] Xbyak::RegExp take_stack(std::size_t bytes) {
    if (bytes > most_stack_bytes - stack_bytes) {
      throw Error("it needs more than " + std::to_string(most_stack_bytes >> 20U) + " MiB of stack");
    }
    stack_bytes += bytes;
    return frame.take_anchored(static_cast<int>(bytes));
  }

  const x86::Abi* abi;
  x86::Emitter emitter;
  x86::Frame frame;
  Layout layout;
  Layout::Mark constants = layout.new_mark();
  std::size_t constant_bytes = 0;
  std::size_t stack_bytes = 0;
};

}  // namespace loopsmith::assembler
