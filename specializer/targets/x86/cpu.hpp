// What the processor and the operating system say they support.
#pragma once

#include <cstdint>
#include <optional>

#include <loopsmith/options.hpp>

namespace loopsmith::cpu {

struct CpuFacts {
  Features claimed;        ///< The CPUID bits, each taken at its word.
  bool avx = false;        ///< The CPUID bit of AVX, which is no tier but which AVX2 rests on.
  std::uint64_t xcr0 = 0;  ///< The register state that the operating system saves; 0 without XSAVE.
};

/// recall_cpuid() if that has an answer, or else ask_cpu().
[[nodiscard]] CpuFacts read_cpu();

/// What the C library learned when the process started, if it keeps that: glibc does, from 2.33 on.
[[nodiscard]] std::optional<CpuFacts> recall_cpuid();
/// Asks the processor, through cpu_features. Slow in a virtual machine, where each CPUID traps.
[[nodiscard]] CpuFacts ask_cpu();
/// The same without cpu_features, for the processors and builds that it does not serve.
[[nodiscard]] CpuFacts read_cpuid();

/// The claimed features whose registers and encodings can really be used.
[[nodiscard]] Features usable_features(const CpuFacts& facts);

}  // namespace loopsmith::cpu
