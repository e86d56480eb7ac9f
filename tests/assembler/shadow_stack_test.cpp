// Routines under CET. Few systems enable shadow stacks, so the test single-steps a routine and keeps one
// itself.
#include <array>
#include <csignal>
#include <cstdint>

#include <gtest/gtest.h>
#include <ucontext.h>

#include <loopsmith/assembler.hpp>

#include "specializer/inspect/instruction.hpp"

namespace loopsmith {
namespace {

constexpr greg_t trap_flag = 0x100;

struct ShadowStack {
  greg_t entry = 0;  ///< Of the routine. Nothing is tracked before it is reached.
  std::array<greg_t, 1024> addresses{};
  std::size_t depth = 0;
  int mismatches = 0;
  bool has_returned = false;
};

ShadowStack shadow;

/// Does to the shadow stack what the next instruction would. False if that is all it does, and it is skipped.
bool track(greg_t* registers) {
  // NOLINTBEGIN(performance-no-int-to-ptr): registers hold addresses
  const auto next =
      inspect::Instruction::decode({reinterpret_cast<const std::uint8_t*>(registers[REG_RIP]), 15});
  const greg_t top = *reinterpret_cast<const greg_t*>(registers[REG_RSP]);
  // NOLINTEND(performance-no-int-to-ptr)
  if (registers[REG_RIP] == shadow.entry) shadow.addresses.at(shadow.depth++) = top;
  if (!next || shadow.depth == 0) return true;
  const greg_t after = registers[REG_RIP] + static_cast<greg_t>(next->size());
  const auto operand = [&]() -> greg_t& {
    constexpr std::array numbered{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                  REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return registers[numbered.at(ZydisRegisterGetId(next->operands()[0].reg.value))];
  };
  switch (next->mnemonic()) {
    case ZYDIS_MNEMONIC_CALL: shadow.addresses.at(shadow.depth++) = after; return true;
    case ZYDIS_MNEMONIC_RET:
      shadow.mismatches += shadow.addresses.at(--shadow.depth) == top ? 0 : 1;
      shadow.has_returned = top == shadow.addresses[0];
      return true;
    case ZYDIS_MNEMONIC_RDSSPQ: operand() = 0x100000 - 8 * static_cast<greg_t>(shadow.depth); break;
    case ZYDIS_MNEMONIC_INCSSPQ: shadow.depth -= operand() & 0xFF; break;
    default: return true;
  }
  registers[REG_RIP] = after;
  return false;
}

void on_step(int /*signal*/, siginfo_t* /*details*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  while (!track(registers)) {
  }
  registers[REG_EFL] = shadow.has_returned ? registers[REG_EFL] & ~trap_flag : registers[REG_EFL] | trap_flag;
}

const Routine descend{"descend",
                      [](Assembler& a, Var32 levels) {
                        const Label down = a.label();
                        const Label bottom = a.label();
                        a.L(down);
                        a.test(a.r32(levels), a.r32(levels));
                        a.jz(bottom);
                        a.dec(a.r32(levels));
                        a.call_local(down);
                        a.ret_local();
                        a.L(bottom);
                        a.ret(42);
                      },
                      [](int) { return 0; }};

TEST(ShadowStack, IsBalancedByAReturnFromInsideSubroutines) {
  const auto native = specialize(descend).native();
  if (!native) GTEST_SKIP() << "the target is the scalar path";
  struct sigaction stepping{};
  struct sigaction before{};
  stepping.sa_sigaction = on_step;
  stepping.sa_flags = SA_SIGINFO;
  for (const int levels : {0, 1, 300}) {
    EXPECT_EQ(native(levels), 42);
    shadow = {.entry = reinterpret_cast<greg_t>(native)};
    sigaction(SIGTRAP, &stepping, &before);
    std::raise(SIGTRAP);
    const int result = native(levels);
    sigaction(SIGTRAP, &before, nullptr);
    EXPECT_EQ(result, 42);
    EXPECT_TRUE(shadow.has_returned);
    EXPECT_EQ(shadow.mismatches, 0) << levels;
    EXPECT_EQ(shadow.depth, 0) << levels;
  }
}

}  // namespace
}  // namespace loopsmith
