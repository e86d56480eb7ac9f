#include "specializer/targets/x86/abi.hpp"

#include <initializer_list>

namespace loopsmith::x86 {
namespace {

enum General : std::uint8_t { ax, cx, dx, bx, sp, bp, si, di, r8, r9, r10, r11, r12, r13, r14, r15 };

constexpr RegisterSet set_of(std::initializer_list<General> registers) {
  RegisterSet set = 0;
  for (const General reg : registers) set |= 1U << reg;
  return set;
}

constexpr std::array<std::uint8_t, 6> system_v_arguments{di, si, dx, cx, r8, r9};
constexpr std::array<std::uint8_t, 4> win64_arguments{cx, dx, r8, r9};
constexpr RegisterSet xmm6_to_xmm15 = 0xFFC0;

}  // namespace

constinit const Abi system_v{
    .pointer_size = 8,
    .integer_arguments = system_v_arguments,
    .float_arguments = 8,
    .arguments_share_positions = false,
    .shadow_space = 0,
    .callee_saved = {{set_of({bx, bp, r12, r13, r14, r15}), 0, 0, 0}},
};

constinit const Abi win64{
    .pointer_size = 8,
    .integer_arguments = win64_arguments,
    .float_arguments = 4,
    .arguments_share_positions = true,
    .shadow_space = 32,
    .callee_saved = {{set_of({bx, bp, si, di, r12, r13, r14, r15}), 0, xmm6_to_xmm15, 0}},
};

constinit const Abi cdecl32{
    .pointer_size = 4,
    .integer_arguments = {},
    .float_arguments = 0,
    .arguments_share_positions = false,
    .shadow_space = 0,
    .callee_saved = {{set_of({bx, bp, si, di}), 0, 0, 0}},
};

const Abi& host_abi() {
#ifdef _WIN64
  return win64;
#else
  return sizeof(void*) == 4 ? cdecl32 : system_v;
#endif
}

}  // namespace loopsmith::x86
