#include "specializer/target/cpu.hpp"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#include <cpuinfo_x86.h>
#endif

namespace loopsmith::cpu {

using enum Feature;

#if defined(__x86_64__) || defined(__i386__)
namespace {

struct Leaf {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

Leaf cpuid(unsigned number) {
  Leaf leaf;
  __get_cpuid(number, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
  return leaf;
}

constexpr bool bit(unsigned word, int index) { return ((word >> index) & 1U) != 0; }

std::uint64_t read_xcr0() {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return (std::uint64_t{high} << 32) | low;
}

constexpr Features only_if(bool present, Features features) { return present ? features : Features{}; }

// Without XSAVE, cpu_features takes the SSE family from /proc/cpuinfo, which under an emulator describes the
// host; and it does not know 3DNow!. Neither matters on a processor with AVX.
Features features_before_avx() {
  const Leaf basic = cpuid(1);
  const Leaf extended = cpuid(0x80000001);
  return only_if(bit(basic.edx, 23), {mmx}) | only_if(bit(basic.edx, 25), {sse, mmxext}) |
         only_if(bit(basic.edx, 26), {sse2}) | only_if(bit(basic.ecx, 9), {ssse3}) |
         only_if(bit(basic.ecx, 19), {sse41}) | only_if(bit(extended.edx, 22), {mmxext}) |
         only_if(bit(extended.edx, 31), {amd3dnow});
}

}  // namespace

CpuFacts read_cpu() {
  const cpu_features::X86Features has = cpu_features::GetX86Info().features;
  if (!has.avx) return {.claimed = features_before_avx()};

  // BMI2 counts as part of AVX-512 because tail masks are made with it.
  const bool avx512_set = has.avx512f && has.avx512bw && has.avx512dq && has.avx512vl && has.bmi2;
  const Features claimed =
      only_if(has.mmx, {mmx}) | only_if(has.sse, {sse, mmxext}) | only_if(has.sse2, {sse2}) |
      only_if(has.ssse3, {ssse3}) | only_if(has.sse4_1, {sse41}) | only_if(has.avx2, {avx2}) |
      only_if(has.fma3, {fma}) | only_if(has.f16c, {f16c}) | only_if(avx512_set, {avx512}) |
      only_if(has.avx512vbmi, {vbmi}) | only_if(has.avx512vnni, {vnni}) |
      only_if(has.avx512vpopcntdq && has.avx512bitalg, {popcnt512});
  return {.claimed = claimed, .avx = true, .xcr0 = read_xcr0()};
}
#else
CpuFacts read_cpu() { return {}; }
#endif

Features usable_features(const CpuFacts& facts) {
  constexpr std::uint64_t ymm_state = 0x06;
  constexpr std::uint64_t zmm_state = 0xE6;
  constexpr Features need_zmm{avx512, vbmi, vnni, popcnt512};
  constexpr Features need_ymm = need_zmm | Features{avx2, fma, f16c};

  if (!facts.avx || (facts.xcr0 & ymm_state) != ymm_state) return facts.claimed - need_ymm;
  if ((facts.xcr0 & zmm_state) != zmm_state) return facts.claimed - need_zmm;
  return facts.claimed;
}

}  // namespace loopsmith::cpu
