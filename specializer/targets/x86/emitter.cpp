#include "specializer/targets/x86/emitter.hpp"

#include <algorithm>
#include <array>

namespace loopsmith::x86 {
namespace {

class HeapBuffer final : public Xbyak::Allocator {
 public:
  std::uint8_t* alloc(std::size_t size) override { return new std::uint8_t[size]; }
  void free(std::uint8_t* buffer) override { delete[] buffer; }
  [[nodiscard]] bool useProtect() const override { return false; }
};

/// Never destroyed, since kernels may be requested during static destruction.
Xbyak::Allocator* heap_buffer() {
  alignas(HeapBuffer) static std::array<std::byte, sizeof(HeapBuffer)> storage;
  static auto* const instance = new (storage.data()) HeapBuffer;
  return instance;
}

constexpr std::size_t typical_code_size = 1024;

}  // namespace

PerBank<RegisterSet> allocatable_registers(Features features) {
  const bool avx512 = features.has(Feature::avx512);
  constexpr RegisterSet stack_and_frame = 1U << Xbyak::Operand::ESP | 1U << Xbyak::Operand::EBP;
  if (word_size == 4) return {{0xFFU & ~stack_and_frame, 0xFF, 0xFF, 0}};
  return {{0xFFFFU & ~stack_and_frame, 0xFF, avx512 ? 0xFFFF'FFFFU : 0xFFFFU, avx512 ? 0xFEU : 0U}};
}

Emitter::Emitter(Features features)
    : CodeGenerator(typical_code_size, Xbyak::AutoGrow, heap_buffer()), features_(features) {}

void Emitter::load(Register to, const Xbyak::Address& from) {
  if (to.bank == Bank::mask) return kmovq(as_mask(to), from);
  if (to.bank == Bank::general) {
    if (to.size >= 4) return mov(as_general(to).changeBit(8 * std::min<int>(to.size, word_size)), from);
    Xbyak::Address narrow = from;
    narrow.setBit(8 * to.size);
    return movzx(as_general(to).cvt32(), narrow);
  }
  const Xbyak::Xmm reg = as_vector(to);
  if (to.bank == Bank::narrow) return to.size == 4 ? movd(reg, from) : movq(reg, from);
  if (to.size == 4) return vex() ? vmovss(reg, from) : movss(reg, from);
  if (to.size > 8) return vex() ? vmovups(reg, from) : movups(reg, from);
  if (has(Feature::sse2)) return vex() ? vmovsd(reg, from) : movsd(reg, from);
  xorps(reg, reg);
  movlps(reg, from);
}

void Emitter::store(const Xbyak::Address& to, Register from) {
  if (from.bank == Bank::mask) {
    const Xbyak::Opmask bits = as_mask(from);
    return from.size == 1   ? kmovb(to, bits)
           : from.size == 2 ? kmovw(to, bits)
           : from.size == 4 ? kmovd(to, bits)
                            : kmovq(to, bits);
  }
  if (from.bank == Bank::general && word_size == 4 && from.size == 1 && from.number >= 4) {
    // Only the first four registers have a low byte, so one that the address does not use stands in.
    Word stand_in(0);
    while (stand_in == to.getRegExp().getBase() || stand_in == to.getRegExp().getIndex())
      stand_in = Word(stand_in.getIdx() + 1);
    xchg(stand_in, as_general(from));
    mov(to, stand_in.cvt8());
    return xchg(stand_in, as_general(from));
  }
  if (from.bank == Bank::general)
    return mov(to, as_general(from).changeBit(8 * std::min<int>(from.size, word_size)));
  const Xbyak::Xmm reg = as_vector(from);
  if (from.bank == Bank::narrow) return from.size == 4 ? movd(to, reg) : movq(to, reg);
  if (from.size == 4) return vex() ? vmovss(to, reg) : movss(to, reg);
  if (from.size == 8) return vex() ? vmovlps(to, reg) : movlps(to, reg);
  return vex() ? vmovups(to, reg) : movups(to, reg);
}

void Emitter::broadcast(Register to, const Xbyak::Address& from, int size) {
  const Xbyak::Ymm reg(to.number, as_vector(to).getKind(), 8 * to.size);
  if (size == 4) return vbroadcastss(reg, from);
  if (size == 8) return vbroadcastsd(reg, from);
  return reg.isZMM() ? vbroadcastf32x4(reg, from) : vbroadcastf128(reg, from);
}

void Emitter::clear(Register reg) {
  const Xbyak::Xmm low = as_vector({reg.bank, reg.number, 16});
  return reg.bank == Bank::narrow ? pxor(low, low) : vex() ? vxorps(low, low, low) : xorps(low, low);
}

void Emitter::copy(Register to, Register from) {
  if (to.number == from.number) return;
  switch (to.bank) {
    case Bank::general: return mov(as_general(to), as_general(from));
    case Bank::narrow: return movq(as_vector(to), as_vector(from));
    case Bank::vector:
      return vex() ? vmovaps(as_vector(to), as_vector(from)) : movaps(as_vector(to), as_vector(from));
    case Bank::mask: return kmovq(as_mask(to), as_mask(from));
  }
}

void Emitter::to_vector(Register to, Register from) {
#ifdef XBYAK64
  if (to.bank == Bank::mask) return kmovq(as_mask(to), as_general(from));
  if (to.size == 8)
    return vex() ? vmovq(as_vector(to), as_general(from)) : movq(as_vector(to), as_general(from));
#endif
  vex() ? vmovd(as_vector(to), as_general(from).cvt32()) : movd(as_vector(to), as_general(from).cvt32());
}

void Emitter::endbr() {
  // A no-op since the Pentium Pro, but a fault on the MMX and 3DNow! processors before it.
  if (word_size == 8) return endbr64();
  if (has(Feature::sse)) endbr32();
}

void Emitter::amd3dnow(std::uint8_t suffix, const Xbyak::Mmx& to, const Xbyak::Operand& from) {
  // `0F 0F /r suffix` has the shape of pshufw, `0F 70 /r imm8`, after an optional REX prefix.
  std::size_t opcode = getSize();
  pshufw(to, from, suffix);
  while (getCode()[opcode] != 0x0F) ++opcode;
  rewrite(opcode + 1, 0x0F, 1);
}

void Emitter::femms() { dw(0x0E0F); }

void Emitter::append(std::span<const std::uint8_t> bytes) {
  while (maxSize_ - size_ < bytes.size()) growMemory();
  std::ranges::copy(bytes, top_ + size_);
  size_ += bytes.size();
}

}  // namespace loopsmith::x86
