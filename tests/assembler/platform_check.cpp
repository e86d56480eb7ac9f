// What depends on the calling convention and the pointer size, without a test framework, so that it can be
// cross-compiled. Link it with random_program.cpp.
#include <array>
#include <cstdint>
#include <cstdio>
#include <string>

#include <loopsmith/assembler.hpp>
#include <loopsmith/loopsmith.hpp>

#include "tests/assembler/random_program.hpp"

#ifdef _WIN64
#include <windows.h>
#endif

namespace ls = loopsmith;

namespace {

int failures = 0;

void check(bool holds, const std::string& what) {
  if (holds) return;
  ++failures;
  std::printf("failed: %s\n", what.c_str());
}

void check_random_programs() {
  using enum ls::Family;
  for (const ls::Family family : {general32, mmx, xmm, ymm}) {
    const ls::Feature needed = family == ymm   ? ls::Feature::avx2
                               : family == xmm ? ls::Feature::sse2
                                               : ls::Feature::mmx;
    for (std::uint64_t seed = 0; seed < 60 && ls::resolve().has(needed); ++seed) {
      const auto fn = ls::test::random_routine(family, seed, {});
      check(fn.native() && ls::test::matches_model(family, seed, fn.native()),
            "family " + std::to_string(static_cast<int>(family)) + ", seed " + std::to_string(seed));
    }
  }
}

[[gnu::noinline]] double weigh(float a, std::int8_t b, double c, const int* d, float e, double f) {
  return a + 2 * b + 3 * c + 4 * *d + 5 * e + 6 * f;
}

void check_floats() {
  const ls::Routine relay{"relay",
                          [](ls::Assembler& a, ls::Var128 x, ls::Var32 y, ls::Var128 z) {
                            a.movd(a.t64(), a.r32(y));  // The result must survive emms.
                            a.ret(a.call(weigh, x, y, z, a.data(4), x, 0.5));
                          },
                          [](float, std::int8_t, double) { return -1.0; }};
  const bool runs = sizeof(void*) == 8 || ls::resolve().has(ls::Feature::sse);
  const double expected = runs ? 1.5 - 4 + 6.75 + 16 + 7.5 + 3 : -1;
  check(ls::specialize(relay)(1.5F, -2, 2.25) == expected, "floats as parameters, arguments and results");
}

void check_variadic_call() {
  static std::array<char, 32> text;
  const ls::Routine print{"print",
                          [](ls::Assembler& a, ls::Var32 x) {
                            a.push(0);
                            a.call(std::snprintf, text.data(), text.size(), a.data("%.1f %d %s"), 2.5, x,
                                   a.data("end"));
                          },
                          [](int) {}};
  ls::specialize(print)(7);
  check(std::string(text.data()) == "2.5 7 end", "a variadic call");
}

void check_text_and_listing() {
  const auto fn = ls::assemble<int()>("push 5\npop " + std::string(sizeof(void*) == 8 ? "rcx" : "ecx") +
                                      "\nxor eax, eax\n.p2align 4\nagain: add eax, ecx\nloop again\nret");
  check(fn() == 15 && ls::assemble<int()>(fn.listing())() == 15, "assembly text and its listing");
  const ls::Kernel brighten{"brighten", [](ls::InOut<std::uint8_t> x) { x = ls::add_sat(x, 3); }};
  check(ls::specialize(brighten).listing().find("paddusb") != std::string::npos, "a kernel's listing");
}

#ifdef _WIN64
// The system's unwinder, asked to leave a routine that has changed every register, must find them again.
CONTEXT unwound;

[[gnu::noinline]] void unwind_two_frames() {
  RtlCaptureContext(&unwound);
  for (int frame = 0; frame < 2; ++frame) {
    DWORD64 base = 0;
    DWORD64 establisher = 0;
    void* data = nullptr;
    RUNTIME_FUNCTION* function = RtlLookupFunctionEntry(unwound.Rip, &base, nullptr);
    if (!function) return;
    RtlVirtualUnwind(0, base, unwound.Rip, function, &unwound, &data, &establisher, nullptr);
  }
}

void check_unwinding() {
  const ls::Routine inner{"inner",
                          [](ls::Assembler& a) {
                            for (int i = 0; i < 16; ++i) {
                              a.mov(a.xptr(a.varptr()), 0);
                              a.movaps(a.x128(a.var128()), a.ptr[a.splat(0)]);
                            }
                            a.push(0);
                            a.call(unwind_two_frames);
                          },
                          [] {}};
  const ls::Routine outer{"outer",
                          [](ls::Assembler& a, ls::VarPtr callee) {
                            for (const Xbyak::Reg& reg : std::array<Xbyak::Reg, 3>{a.rbx, a.r15, a.xmm15})
                              a.reserve(reg);
                            a.mov(a.rbx, 11);
                            a.mov(a.r15, 22);
                            a.movq(a.xmm15, a.r15);
                            a.call<void()>(callee);
                          },
                          [](void (*)()) {}};
  const auto fn = ls::specialize(outer);
  fn(ls::specialize(inner).native());
  check(unwound.Rip - reinterpret_cast<DWORD64>(fn.native()) < 256, "unwinding to the caller");
  check(unwound.Rbx == 11 && unwound.R15 == 22 && unwound.Xmm15.Low == 22,
        "unwinding the preserved registers");
}
#endif

}  // namespace

int main() {
  if (ls::resolve().isa == ls::Isa::scalar) {
    std::puts("assembler: skipped on the scalar path");
    return 0;
  }
  check_random_programs();
  check_floats();
  check_variadic_call();
  check_text_and_listing();
#ifdef _WIN64
  check_unwinding();
#endif
  std::printf("assembler: %d failures\n", failures);
  return failures == 0 ? 0 : 1;
}
