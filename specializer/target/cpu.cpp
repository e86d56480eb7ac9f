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

}  // namespace

CpuFacts read_cpu() {
  const cpu_features::X86Features has = cpu_features::GetX86Info().features;
  const Leaf basic = cpuid(1);
  CpuFacts facts{.claimed = {}, .avx = bit(basic.ecx, 28), .xcr0 = bit(basic.ecx, 27) ? read_xcr0() : 0};
  const auto claim = [&facts](Feature feature, bool present) {
    if (present) facts.claimed = facts.claimed | Features{feature};
  };

  // Without XSAVE, cpu_features takes the SSE family from /proc/cpuinfo, which under an emulator describes
  // the host. So the family is read from CPUID, as is 3DNow!, which cpu_features does not know.
  claim(mmx, bit(basic.edx, 23));
  claim(sse, bit(basic.edx, 25));
  claim(mmxext, bit(basic.edx, 25));
  claim(sse2, bit(basic.edx, 26));
  claim(ssse3, bit(basic.ecx, 9));
  claim(sse41, bit(basic.ecx, 19));
  const Leaf extended = cpuid(0x80000001);
  claim(mmxext, bit(extended.edx, 22));
  claim(amd3dnow, bit(extended.edx, 31));

  claim(avx2, has.avx2 != 0);
  claim(fma, has.fma3 != 0);
  claim(f16c, has.f16c != 0);
  // Tail masks are made with BMI2.
  claim(avx512,
        has.bmi2 != 0 && has.avx512f != 0 && has.avx512bw != 0 && has.avx512dq != 0 && has.avx512vl != 0);
  claim(vbmi, has.avx512vbmi != 0);
  claim(vnni, has.avx512vnni != 0);
  claim(popcnt512, has.avx512vpopcntdq != 0 && has.avx512bitalg != 0);
  return facts;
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
