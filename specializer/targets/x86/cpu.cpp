#include "specializer/targets/x86/cpu.hpp"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#if __has_include(<sys/platform/x86.h>)
#define LOOPSMITH_SAVED_CPUID
#ifdef __clang__
#define _Bool bool  // NOLINT: glibc's header counts on this, which Clang gives only with GNU extensions.
#endif
#include <sys/platform/x86.h>
#endif
#endif
#ifdef LOOPSMITH_CPU_FEATURES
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
  __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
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

// BMI2 counts as part of the tier because tail masks are made with it. It is generated only for 64-bit mode.
constexpr Features avx512_if(bool f, bool bw, bool dq, bool vl, bool bmi2) {
  return only_if(sizeof(void*) == 8 && f && bw && dq && vl && bmi2, {avx512});
}

// From leaves 1, 7 and 0x80000001.
CpuFacts decode(const Leaf& basic, const Leaf& newer, const Leaf& amd) {
  const Features claimed = only_if(bit(basic.edx, 23), {mmx}) | only_if(bit(basic.edx, 25), {sse, mmxext}) |
                           only_if(bit(amd.edx, 22), {mmxext}) | only_if(bit(amd.edx, 31), {amd3dnow}) |
                           only_if(bit(basic.edx, 26), {sse2}) | only_if(bit(basic.ecx, 9), {ssse3}) |
                           only_if(bit(basic.ecx, 19), {sse41}) | only_if(bit(newer.ebx, 5), {avx2}) |
                           only_if(bit(basic.ecx, 12), {fma}) | only_if(bit(basic.ecx, 29), {f16c}) |
                           avx512_if(bit(newer.ebx, 16), bit(newer.ebx, 30), bit(newer.ebx, 17),
                                     bit(newer.ebx, 31), bit(newer.ebx, 8)) |
                           only_if(bit(newer.ecx, 1), {vbmi}) | only_if(bit(newer.ecx, 11), {vnni}) |
                           only_if(bit(newer.ecx, 14) && bit(newer.ecx, 12), {popcnt512});
  return {.claimed = claimed, .avx = bit(basic.ecx, 28), .xcr0 = bit(basic.ecx, 27) ? read_xcr0() : 0};
}

}  // namespace

std::optional<CpuFacts> recall_cpuid() {
#ifdef LOOPSMITH_SAVED_CPUID
  const auto saved = [](unsigned index) {
    const auto& [eax, ebx, ecx, edx] = __x86_get_cpuid_feature_leaf(index)->cpuid_array;
    return Leaf{eax, ebx, ecx, edx};
  };
  // glibc leaves this one blank if it does not know the processor's maker.
  if (const Leaf basic = saved(CPUID_INDEX_1); basic.edx != 0) {
    return decode(basic, saved(CPUID_INDEX_7), saved(CPUID_INDEX_80000001));
  }
#endif
  return std::nullopt;
}

CpuFacts read_cpuid() { return decode(cpuid(1), cpuid(7), cpuid(0x80000001)); }

CpuFacts ask_cpu() {
#ifdef LOOPSMITH_CPU_FEATURES
  // Without XSAVE, cpu_features takes the SSE family from /proc/cpuinfo, which under an emulator describes
  // the host; and it does not know 3DNow!. Neither matters on a processor with AVX.
  if (const cpu_features::X86Features has = cpu_features::GetX86Info().features; has.avx) {
    const Features claimed = only_if(has.mmx, {mmx}) | only_if(has.sse, {sse, mmxext}) |
                             only_if(has.sse2, {sse2}) | only_if(has.ssse3, {ssse3}) |
                             only_if(has.sse4_1, {sse41}) | only_if(has.avx2, {avx2}) |
                             only_if(has.fma3, {fma}) | only_if(has.f16c, {f16c}) |
                             avx512_if(has.avx512f, has.avx512bw, has.avx512dq, has.avx512vl, has.bmi2) |
                             only_if(has.avx512vbmi, {vbmi}) | only_if(has.avx512vnni, {vnni}) |
                             only_if(has.avx512vpopcntdq && has.avx512bitalg, {popcnt512});
    return {.claimed = claimed, .avx = true, .xcr0 = read_xcr0()};
  }
#endif
  return read_cpuid();
}
#else
std::optional<CpuFacts> recall_cpuid() { return std::nullopt; }
CpuFacts read_cpuid() { return {}; }
CpuFacts ask_cpu() { return {}; }
#endif

CpuFacts read_cpu() {
  const std::optional<CpuFacts> saved = recall_cpuid();
  return saved ? *saved : ask_cpu();
}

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
