// What the processor and the operating system say they support.
#pragma once

#include <cstdint>

#include <loopsmith/options.hpp>

namespace loopsmith::cpu {

struct CpuFacts {
  Features claimed;        ///< The CPUID bits, each taken at its word.
  bool avx = false;        ///< The CPUID bit of AVX, which is no tier but which AVX2 rests on.
  std::uint64_t xcr0 = 0;  ///< The register state that the operating system saves; 0 without XSAVE.
};

/// Asks the processor. Slow in a virtual machine, where each CPUID traps.
[[nodiscard]] CpuFacts read_cpu();
/// The same without cpu_features, for the processors and builds that it does not serve.
[[nodiscard]] CpuFacts read_cpuid();

/// The claimed features whose registers and encodings can really be used.
[[nodiscard]] Features usable_features(const CpuFacts& facts);

}  // namespace loopsmith::cpu
