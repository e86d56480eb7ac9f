// What the processor supports and the operating system has enabled.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include <loopsmith/options.hpp>

namespace loopsmith::cpu {

/// One CPUID flag. A Feature is what the code generator may use, and can stand for several of these.
enum class Extension : std::uint8_t {
#define LOOPSMITH_EXTENSION(name, detection) name,
#include "specializer/targets/x86/extensions.inc"
};

[[nodiscard]] std::string_view name_of(Extension extension);

/// A set of extensions, one bit each.
struct Extensions {
  constexpr Extensions(std::initializer_list<Extension> members = {}) {
    for (const Extension member : members) bits |= std::uint64_t{1} << static_cast<unsigned>(member);
  }

  [[nodiscard]] constexpr bool has_all(Extensions other) const { return (other.bits & ~bits) == 0; }

  std::uint64_t bits = 0;
};

/// This processor's, which are none unless it is an x86. It is asked once, since CPUID traps in a virtual
/// machine.
[[nodiscard]] Extensions host_extensions();

/// The designs that have a table of costs.
enum class Core : std::uint8_t { skylake, golden_cove, zen3, zen5 };

/// The one that this processor is most like, or that LOOPSMITH_TUNE names.
[[nodiscard]] Core host_core();

/// The features that the code generator may use on a processor with these extensions.
[[nodiscard]] Features features_of(Extensions extensions);

}  // namespace loopsmith::cpu
