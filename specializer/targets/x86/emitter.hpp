// xbyak over ordinary memory, with the moves and the 3DNow! encodings that it lacks a single name for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <xbyak/xbyak.h>

#include <loopsmith/options.hpp>

#include "specializer/targets/x86/allocator.hpp"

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
  if (reg.bank == Bank::mmx) return Xbyak::Xmm(reg.number, Operand::MMX, 64);
  return Xbyak::Xmm(reg.size == 64 ? Operand::ZMM : reg.size == 32 ? Operand::YMM : Operand::XMM, reg.number);
}

/// A jump forwards, by where it ends. An Xbyak::Label takes several allocations, which shows in a small
/// compile.
enum class Jump : std::size_t {};

/// As the processor numbers them.
enum class Condition : std::uint8_t { below = 2, not_below = 3, zero = 4, not_zero = 5, always = 16 };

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

  /// Puts the lowest `size` bytes of `high`, 8 at most, after those of `low`.
  void interleave(Register low, Register high, int size);

  /// From a general register to a mask, or to the lowest 4 or 8 bytes of a vector.
  void to_vector(Register to, Register from);
  /// The landing pad for indirect calls.
  void endbr();

  void amd3dnow(std::uint8_t suffix, const Xbyak::Mmx& to, const Xbyak::Operand& from);
  void femms();

  [[nodiscard]] Jump jump_if(Condition condition);
  /// Makes the next instruction the target.
  void land(Jump jump) {
    add_to_displacement(static_cast<std::size_t>(jump), getSize() - static_cast<std::size_t>(jump));
  }
  void loop_if_not_zero(std::size_t target);
  /// Adds to the four bytes before `end`.
  void add_to_displacement(std::size_t end, std::size_t amount);

  void append(std::span<const std::uint8_t> bytes);
  /// Appends `size` bytes of the code from `offset`.
  void repeat(std::size_t offset, std::size_t size);

  /// Pads with no-ops to a multiple of `boundary` from the start of the buffer.
  void pad_to(std::size_t boundary);

 private:
  void reserve(std::size_t size);

  Features features_;
};

}  // namespace loopsmith::x86
