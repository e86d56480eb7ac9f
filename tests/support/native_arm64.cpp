// The conventions are spelled out again here, so that a mistake in the compiler's tables shows.
#include <array>
#include <cstring>

#include "tests/support/parameters.hpp"

namespace loopsmith::test {
namespace {

constexpr std::size_t stack_bytes = 1280;

struct Machine {
  std::array<std::uint64_t, 32> general;  // The last two are FPCR before and after.
  std::array<std::array<std::uint64_t, 2>, 32> vector;
  std::array<std::uint8_t, stack_bytes> stack;
};

/// Loads the machine's state, calls, and stores the state back. It calls as a compiler does, with `blr`.
extern "C" void call_with_state(Machine* machine, void* function);

__asm__(R"(
  .macro each_general operation
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,18,19,20,21,22,23,24,25,26,27,28,29
  \operation x\n, [x17, #8 * \n]
  .endr
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
  \operation q\n, [x17, #256 + 16 * \n]
  .endr
  .endm
  .macro own_registers operation
  .irp n, 18,19,20,21,22,23,24,25,26,27,28,29,30
  \operation x\n, [sp, #1280 + 8 * \n]
  .endr
  .irp n, 8,9,10,11,12,13,14,15
  \operation d\n, [sp, #1280 + 8 * \n]
  .endr
  .endm
  .macro copy_stack to, from
  mov x9, #1280
1:subs x9, x9, #8
  ldr x10, [\from, x9]
  str x10, [\to, x9]
  b.ne 1b
  .endm

  .pushsection .text
  .p2align 2
  .globl call_with_state
call_with_state:
  hint #34
  sub sp, sp, #1536
  own_registers str
  str x0, [sp, #1280]
  mov x17, x0
  mov x16, x1
  add x11, x17, #768
  copy_stack sp, x11
  mrs x9, fpcr
  str x9, [x17, #240]
  each_general ldr
  blr x16
  ldr x17, [sp, #1280]
  each_general str
  mrs x9, fpcr
  str x9, [x17, #248]
  add x11, x17, #768
  copy_stack x11, sp
  own_registers ldr
  add sp, sp, #1536
  ret
  .popsection
)");

/// Returns how many bytes of the stack belong to the callee.
std::size_t pass(Machine& machine, bool packs, const std::vector<Parameter>& parameters) {
  std::size_t integers = 0;
  std::size_t floats = 0;
  std::size_t bytes = 0;
  for (const auto& [bits, is_float, size] : parameters) {
    if (is_float && floats < 8) {
      machine.vector[floats++][0] = bits;
    } else if (!is_float && integers < 8) {
      machine.general[integers++] = bits;
    } else {
      const std::size_t taken = packs ? size : 8;
      bytes = (bytes + taken - 1) / taken * taken + taken;
      std::memcpy(&machine.stack.at(bytes - taken), &bits, taken);
    }
  }
  return bytes;
}

}  // namespace

std::string NativeCode::call(System system, const Signature& signature,
                             std::span<const Slot> parameters) const {
  Machine before{};
  std::uint64_t sentinel = 0;
  for (std::uint64_t& word : before.general) word = sentinel += noise;
  for (auto& words : before.vector) words = {sentinel += noise, sentinel += noise};
  for (std::uint8_t& byte : before.stack) byte = static_cast<std::uint8_t>(sentinel += noise);
  const std::size_t own = pass(before, system == System::win64, flatten(signature, parameters));

  Machine after = before;
  call_with_state(&after, entry_);
  for (std::size_t i = 18; i <= 29; ++i) {
    if (before.general[i] != after.general[i]) return "clobbers x" + std::to_string(i);
  }
  for (std::size_t i = 8; i <= 15; ++i) {
    if (before.vector[i][0] != after.vector[i][0]) return "clobbers d" + std::to_string(i);
  }
  if (std::memcmp(&before.stack[own], &after.stack[own], stack_bytes - own) != 0)
    return "writes to its caller's frame";
  return after.general[30] != after.general[31] ? "changes FPCR" : "";
}

}  // namespace loopsmith::test
