// The conventions are spelled out again here, so that a mistake in the compiler's tables shows.
#include "tests/support/parameters.hpp"

#include <array>
#include <vector>

#include <xbyak/xbyak.h>

namespace loopsmith::test {
namespace {

using General = Xbyak::Operand;

constexpr int stack_words = 160;

struct Machine {
  std::array<std::uint64_t, 16> general;
  std::array<std::array<std::uint64_t, 2>, 16> vector;
  std::array<std::uint64_t, stack_words> stack;
  std::array<std::uint32_t, 7> x87_environment;
  std::uint32_t mxcsr_before;
  std::uint32_t mxcsr_after;
};

/// void(Machine*, void* function): loads the machine's state, calls, and stores the state back.
class Trampoline : public Xbyak::CodeGenerator {
 public:
  Trampoline() : CodeGenerator(8192, Xbyak::DontSetProtectRWE) {
    constexpr int frame = 8 * stack_words;
    const std::array saved{rbx, rbp, r12, r13, r14, r15, rsi, rdi, rdi};
    const auto general = [&](int i) { return ptr[rax + offsetof(Machine, general) + 8 * i]; };
    const auto vector = [&](int i) { return ptr[rax + offsetof(Machine, vector) + 16 * i]; };
    const auto copy_stack = [&](const Xbyak::RegExp& to, const Xbyak::RegExp& from) {
      lea(rdi, ptr[to]);
      lea(rsi, ptr[from]);
      mov(ecx, stack_words);
      rep();
      movsq();
    };

    for (const Xbyak::Reg64& reg : saved) push(reg);
    sub(rsp, frame);
    mov(rax, rdi);
    copy_stack(rsp, rax + offsetof(Machine, stack));
    stmxcsr(ptr[rax + offsetof(Machine, mxcsr_before)]);
    for (int i = 0; i < 16; ++i) {
      movups(Xbyak::Xmm(i), vector(i));
      if (i != General::RAX && i != General::RSP) mov(Xbyak::Reg64(i), general(i));
    }
    call(ptr[rsp + frame + 16]);
    mov(rax, ptr[rsp + frame]);
    for (int i = 0; i < 16; ++i) {
      movups(vector(i), Xbyak::Xmm(i));
      if (i != General::RAX && i != General::RSP) mov(general(i), Xbyak::Reg64(i));
    }
    copy_stack(rax + offsetof(Machine, stack), rsp);
    stmxcsr(ptr[rax + offsetof(Machine, mxcsr_after)]);
    fnstenv(ptr[rax + offsetof(Machine, x87_environment)]);
    emms();
    add(rsp, frame);
    for (std::size_t i = saved.size(); i-- > 0;) pop(saved[i]);
    ret();
    setProtectModeRE();
  }
};

/// Returns how many words of the stack belong to the callee.
std::size_t pass(Machine& machine, System system, const std::vector<Parameter>& parameters) {
  static constexpr std::array system_v{General::RDI, General::RSI, General::RDX,
                                       General::RCX, General::R8,  General::R9};
  static constexpr std::array win64{General::RCX, General::RDX, General::R8, General::R9};
  const bool windows = system == System::win64;
  const auto integer_registers = windows ? std::span<const General::Code>(win64) : system_v;
  std::size_t integers = 0;
  std::size_t floats = 0;
  std::size_t words = windows ? 4 : 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto [bits, is_float, size] = parameters[i];
    const std::size_t position = windows ? i : is_float ? floats++ : integers++;
    if (is_float && position < (windows ? 4U : 8U)) {
      machine.vector[position][0] = bits;
    } else if (!is_float && position < integer_registers.size()) {
      machine.general[integer_registers[position]] = bits;
    } else {
      machine.stack.at(words++) = bits;
    }
  }
  return words;
}

std::string damage(const Machine& before, const Machine& after, System system, std::size_t own_words) {
  const bool windows = system == System::win64;
  for (int i = 0; i < 16; ++i) {
    const bool kept = i == General::RBX || i == General::RBP || i >= General::R12 ||
                      (windows && (i == General::RSI || i == General::RDI));
    if (kept && before.general[i] != after.general[i])
      return std::string("clobbers ") + Xbyak::Reg64(i).toString();
    if (windows && i >= 6 && before.vector[i] != after.vector[i]) return "clobbers xmm" + std::to_string(i);
  }
  for (std::size_t i = own_words; i < stack_words; ++i) {
    if (before.stack[i] != after.stack[i]) return "writes to its caller's frame";
  }
  constexpr std::uint32_t exception_flags = 0x3F;
  if ((after.mxcsr_before ^ after.mxcsr_after) > exception_flags) return "changes MXCSR";
  if ((after.x87_environment[2] & 0xFFFFU) != 0xFFFFU) return "leaves the x87 registers in use";
  return {};
}

}  // namespace

std::string NativeCode::call(System system, const Signature& signature,
                             std::span<const Slot> parameters) const {
  static const Trampoline trampoline;
  Machine before{};
  std::uint64_t sentinel = 0;
  for (std::uint64_t& word : before.general) word = sentinel += noise;
  for (auto& words : before.vector) words = {sentinel += noise, sentinel += noise};
  for (std::uint64_t& word : before.stack) word = sentinel += noise;
  const std::size_t own_words = pass(before, system, flatten(signature, parameters));

  Machine after = before;
  trampoline.getCode<void (*)(Machine*, void*)>()(&after, entry_);
  return damage(before, after, system, own_words);
}

}  // namespace loopsmith::test
