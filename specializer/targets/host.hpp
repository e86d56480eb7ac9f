// What this process may use. Every request asks, so the answer is inline.
#pragma once

#include <atomic>

#include <loopsmith/options.hpp>

#include "specializer/targets/tiers.hpp"

namespace loopsmith::cpu {

/// What this processor has, and its operating system has enabled.
[[nodiscard]] Features detect_features();

struct alignas(8) Host {
  Features features;        ///< Those that the processor has and `cap` allows.
  Isa cap = Options{}.isa;  ///< From LOOPSMITH_ISA.
  bool known = false;

  /// Whether the scalar path is wanted, as opposed to being all there is.
  [[nodiscard]] constexpr bool chooses_scalar(const Options& options) const {
    return options.isa == Isa::scalar || cap == Isa::scalar;
  }
  [[nodiscard]] constexpr Target resolve(const Options& options) const {
    return best_target(features - options.without, options.isa, options.precision);
  }
};

/// Threads that race to fill this in store the same value, so no lock is needed that a fork could leave held.
extern constinit std::atomic<Host> known_host;

/// Fills in known_host. Throws Error, every time, if LOOPSMITH_ISA names no tier.
[[nodiscard]] Host detect_host();

[[nodiscard]] inline Host host() {
  const Host cached = known_host.load(std::memory_order_relaxed);
  return cached.known ? cached : detect_host();
}

}  // namespace loopsmith::cpu
