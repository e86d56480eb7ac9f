// What this process may use. Every request asks, so the answer is inline.
#pragma once

#include <atomic>

#include <loopsmith/options.hpp>

#include "specializer/targets/x86/tiers.hpp"

namespace loopsmith::cpu {

struct alignas(8) Host {
  Features features;
  Isa cap = Isa::avx512;  ///< From LOOPSMITH_ISA.
  bool known = false;

  [[nodiscard]] constexpr Isa cap_for(const Options& options) const {
    return options.isa < cap ? options.isa : cap;
  }
  /// Whether the scalar path is wanted, as opposed to being all there is.
  [[nodiscard]] constexpr bool chooses_scalar(const Options& options) const {
    return cap_for(options) == Isa::scalar;
  }
  [[nodiscard]] constexpr Target resolve(const Options& options) const {
    return best_target(features - options.without, cap_for(options), options.precision);
  }
};

/// Threads that race to fill this in store the same value, so there is no lock for a fork to strand.
extern constinit std::atomic<Host> known_host;

/// Fills in known_host. Throws Error, every time, if LOOPSMITH_ISA names no tier.
[[nodiscard]] Host detect_host();

[[nodiscard]] inline Host host() {
  const Host cached = known_host.load(std::memory_order_relaxed);
  return cached.known ? cached : detect_host();
}

}  // namespace loopsmith::cpu
