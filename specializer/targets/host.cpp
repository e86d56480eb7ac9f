#include "specializer/targets/host.hpp"

#include <cstdlib>
#include <string>

#include <loopsmith/error.hpp>

#include "specializer/targets/arm64/cpu.hpp"
#include "specializer/targets/x86/cpu.hpp"

namespace loopsmith {
namespace cpu {
namespace {

Isa environment_cap() {
  const char* name = std::getenv("LOOPSMITH_ISA");
  if (name == nullptr || *name == '\0') return Options{}.isa;
  try {
    return parse_isa(name);
  } catch (const Error& error) {
    throw Error(std::string("LOOPSMITH_ISA: ") + error.what());
  }
}

}  // namespace

Features detect_features() { return features_of(host_extensions()) | arm64::host_features(); }

constinit std::atomic<Host> known_host;

Host detect_host() {
  const Isa cap = environment_cap();
  const Host detected{detect_features() & features_up_to(cap), cap, true};
  known_host.store(detected, std::memory_order_relaxed);
  return detected;
}

}  // namespace cpu

Target resolve(const Options& options) { return cpu::host().resolve(options); }

}  // namespace loopsmith
