// A program with an xbyak of its own, in one file with the library's assembler. These settings change the
// layout of its classes and the meaning of its inline functions, as another version does.
#define XBYAK_DISABLE_SEGMENT
#define XBYAK_DONT_USE_MMAP_ALLOCATOR
#define XBYAK_NO_EXCEPTION
#include <xbyak/xbyak.h>
#include <xbyak/xbyak_util.h>

#include <array>
#include <cstdio>

#include <loopsmith/assembler.hpp>
#include <loopsmith/loopsmith.hpp>

namespace {

namespace ls = loopsmith;

struct Seven : Xbyak::CodeGenerator {
  Seven() : CodeGenerator(4096, Xbyak::DontSetProtectRWE) {
    mov(eax, 7);
    ret();
    setProtectModeRE();
  }
};

constexpr ls::Kernel twice{"twice", [](ls::InOut<int> x) { x = x * 2; }};

constexpr ls::Routine next{"next",
                           [](ls::Assembler& a, ls::Var32 x) {
                             const ls::xbyak::Reg32 reg = a.r32(x);
                             a.inc(reg);
                             a.ret(x);
                           },
                           [](int x) { return x + 1; }};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  const Seven seven;
  std::array values{seven.getCode<int (*)()>()()};
  const auto kernel = ls::specialize(twice);
  const auto routine = ls::specialize(next);
  kernel(values);
  const int result = routine(values[0]);
  std::printf("xbyak %s: %d\n", seven.getVersionString(), result);
  return result == 15 && kernel.fallback_reason().empty() && routine.fallback_reason().empty() ? 0 : 1;
}
