// Compares one kernel on one tier with its unoptimized evaluation.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/fuzz/sketch.hpp"
#include "tests/fuzz/trial.hpp"
#include "tests/support/native.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::fuzz {

/// One way to compile a kernel. Code for a tier that the CPU lacks is audited but not run.
struct Variant {
  test::Tier tier;
  Convention convention = Convention::packed;
  test::System system = test::System::system_v;

  [[nodiscard]] std::string name() const;
};

/// Every tier, or those listed in LOOPSMITH_FUZZ_TIERS, and some again under `fast`. The seed picks the
/// calling conventions.
[[nodiscard]] std::vector<Variant> variants_for(const Sketch& sketch);

struct Verdict {
  std::string fault;    ///< Its kind, then a colon and the details.
  std::string refusal;  ///< Why the tier left the kernel to the scalar path.
};

class Checker {
 public:
  /// Throws if the sketch is no valid kernel.
  explicit Checker(const Sketch& sketch);

  [[nodiscard]] Verdict check(const Variant& variant) const;

 private:
  const Sketch* sketch_;
  std::vector<Trial> trials_;
  bool fast_is_exact_;
};

}  // namespace loopsmith::fuzz
