#include <atomic>
#include <cstdlib>
#include <string>

#include <loopsmith/error.hpp>
#include <loopsmith/options.hpp>

#include "specializer/target/cpu.hpp"
#include "specializer/target/tiers.hpp"

namespace loopsmith {
namespace {

struct alignas(8) Host {
  Features features;
  Isa cap = Isa::avx512;
  bool known = false;
};

// Threads that race to fill this in store the same value, so no lock is needed, and fork cannot strand one.
constinit std::atomic<Host> known_host;

Isa environment_cap() {
  const char* name = std::getenv("LOOPSMITH_ISA");
  if (name == nullptr || *name == '\0') return Isa::avx512;
  try {
    return parse_isa(name);
  } catch (const Error& error) {
    throw Error(std::string("LOOPSMITH_ISA: ") + error.what());
  }
}

Host host() {
  Host result = known_host.load(std::memory_order_relaxed);
  if (!result.known) [[unlikely]] {
    result = {target::usable_features(target::read_cpu()), environment_cap(), true};
    known_host.store(result, std::memory_order_relaxed);
  }
  return result;
}

}  // namespace

Target resolve(const Options& options) {
  const Host cpu = host();
  const Isa cap = options.isa < cpu.cap ? options.isa : cpu.cap;
  return target::best_target(cpu.features - options.without, cap, options.precision);
}

}  // namespace loopsmith
