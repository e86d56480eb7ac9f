// Which processor some machine code is for.
#pragma once

#include <cstdint>
#include <optional>

#include "specializer/targets/tiers.hpp"

namespace loopsmith::inspect {

/// By their numbers in ELF files. x86 code is for the mode of the program itself.
enum class Architecture : std::uint8_t { x86 = 62, arm64 = 183 };

[[nodiscard]] constexpr Architecture architecture_of(Isa isa) {
  return cpu::is_arm(isa) ? Architecture::arm64 : Architecture::x86;
}

/// That of this process, if objects can be written for it.
#if defined(__x86_64__) || defined(_M_X64)
inline constexpr std::optional<Architecture> host_architecture = Architecture::x86;
#elif defined(__aarch64__)
inline constexpr std::optional<Architecture> host_architecture = Architecture::arm64;
#else
inline constexpr std::optional<Architecture> host_architecture;
#endif

}  // namespace loopsmith::inspect
