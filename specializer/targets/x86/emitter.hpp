// xbyak over ordinary memory, with the moves and the 3DNow! encodings that it lacks a single name for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <xbyak/xbyak.h>

#include <loopsmith/options.hpp>

#include "specializer/targets/x86/abi.hpp"
#include "specializer/vector/allocator.hpp"

namespace loopsmith::x86 {

/// A general register of the size of a pointer. xbyak emits for the mode that it is compiled in.
#ifdef XBYAK64
using Word = Xbyak::Reg64;
#else
using Word = Xbyak::Reg32;
#endif

inline constexpr int word_size = sizeof(void*);
inline constexpr Word stack_pointer(Xbyak::Operand::ESP);
inline constexpr Word frame_pointer(Xbyak::Operand::EBP);
inline constexpr Xbyak::AddressFrame word_ptr(8 * word_size);

/// The registers that code for `features` may allocate. The stack and frame pointers and k0 are left out.
[[nodiscard]] PerBank<RegisterSet> allocatable_registers(Features features);

[[nodiscard]] inline Word as_general(Register reg) { return Word(reg.number); }
[[nodiscard]] inline Xbyak::Opmask as_mask(Register reg) { return Xbyak::Opmask(reg.number); }

/// An MMX, XMM, YMM or ZMM register. xbyak tells them apart by kind, not by C++ type.
[[nodiscard]] inline Xbyak::Xmm as_vector(Register reg) {
  using Xbyak::Operand;
  if (reg.bank == Bank::narrow) return Xbyak::Xmm(reg.number, Operand::MMX, 64);
  return Xbyak::Xmm(reg.size == 64 ? Operand::ZMM : reg.size == 32 ? Operand::YMM : Operand::XMM, reg.number);
}

/// The code it holds is never executable here; it is copied to code memory when complete.
class Emitter : public Xbyak::CodeGenerator {
 public:
  explicit Emitter(Features features);

  [[nodiscard]] bool has(Feature feature) const { return features_.has(feature); }
  /// Whether vector instructions take their three-operand VEX or EVEX form.
  [[nodiscard]] bool vex() const { return has(Feature::avx2); }

  /// Moves of `size` bytes, at any alignment. A load clears the rest of the register.
  void load(Register to, const Xbyak::RegExp& from) { load(to, ptr[from]); }
  void load(Register to, const Xbyak::Address& from);
  void store(const Xbyak::Address& to, Register from);
  /// `size` bytes, 4 to 16, repeated across a YMM or ZMM register.
  void broadcast(Register to, const Xbyak::Address& from, int size);
  void clear(Register reg);
  /// Within one bank.
  void copy(Register to, Register from);

  /// From a general register to a mask, or to the lowest 4 or 8 bytes of a vector.
  void to_vector(Register to, Register from);
  /// The landing pad for indirect calls.
  void endbr();

  void amd3dnow(std::uint8_t suffix, const Xbyak::Mmx& to, const Xbyak::Operand& from);
  void femms();

  void append(std::span<const std::uint8_t> bytes);

 private:
  Features features_;
};

}  // namespace loopsmith::x86
