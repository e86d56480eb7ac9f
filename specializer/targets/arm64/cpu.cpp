#include "specializer/targets/arm64/cpu.hpp"

#include <algorithm>
#include <array>
#include <atomic>

// Lanes are numbered as in little-endian memory, and pointers have 64 bits. Windows needs unwind data that
// the back end does not write.
#if defined(__aarch64__) && defined(__AARCH64EL__) && defined(__LP64__)
#define LOOPSMITH_ARM64
#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif __has_include(<sys/auxv.h>)
#include <sys/auxv.h>
#endif
#endif

namespace loopsmith::arm64 {

#if !defined(LOOPSMITH_ARM64)

Features host_features() { return {}; }
Core host_core() { return Core::neoverse_n1; }

#elif defined(__APPLE__)

Features host_features() {
  int has_dot = 0;
  std::size_t size = sizeof has_dot;
  sysctlbyname("hw.optional.arm.FEAT_DotProd", &has_dot, &size, nullptr, 0);
  return has_dot != 0 ? Features{Feature::neon, Feature::dotprod} : Features{Feature::neon};
}

Core host_core() { return Core::neoverse_v2; }

#else

namespace {

enum Capability : unsigned { identification = 11, dot_product = 20 };

bool has(Capability capability) {
  unsigned long bits = 0;
#if defined(__linux__)
  bits = getauxval(AT_HWCAP);
#elif defined(AT_HWCAP)
  elf_aux_info(AT_HWCAP, &bits, sizeof bits);
#endif
  return (bits >> capability & 1U) != 0;
}

Core detect_core() {
  std::uint64_t identity = 0;
  if (has(identification)) __asm__("mrs %0, midr_el1" : "=r"(identity));
  constexpr unsigned arm = 0x41;
  constexpr unsigned apple = 0x61;
  // Neoverse V1 to V3, and Cortex-X1 to X925.
  constexpr std::array wide_parts{0xD40U, 0xD4FU, 0xD84U, 0xD44U, 0xD48U, 0xD4EU, 0xD82U, 0xD85U};
  const auto maker = identity >> 24U & 0xFFU;
  const bool is_wide =
      maker == apple || (maker == arm && std::ranges::count(wide_parts, identity >> 4U & 0xFFFU) > 0);
  return is_wide ? Core::neoverse_v2 : Core::neoverse_n1;
}

}  // namespace

// The procedure call standard itself needs the vector registers.
Features host_features() {
  return has(dot_product) ? Features{Feature::neon, Feature::dotprod} : Features{Feature::neon};
}

Core host_core() {
  // The kernel emulates the read, which is slow. Threads that race store the same value.
  static constinit std::atomic<int> known = -1;
  if (known < 0) known = static_cast<int>(detect_core());
  return static_cast<Core>(known.load());
}

#endif

}  // namespace loopsmith::arm64
