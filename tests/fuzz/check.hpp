// Compares one kernel on one tier with its model.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/environment/modes.hpp"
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
  /// One more call is made in this mode.
  test::FloatMode calling_mode = {};
  /// If set, the kernel is built and requested in this mode through the public interface.
  std::optional<test::FloatMode> compiling_mode = {};

  [[nodiscard]] std::string name() const;
};

/// Every tier, or those listed in LOOPSMITH_FUZZ_TIERS, and some again under `fast`. The seed picks the
/// calling conventions and the floating-point modes.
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
  /// Returns what went wrong in the call itself, if anything.
  using Call = std::function<std::string(std::span<const Slot>)>;

  [[nodiscard]] std::string try_all(const Variant& variant, const Call& call) const;
  [[nodiscard]] std::string check_request(const Variant& variant) const;

  const Sketch* sketch_;
  std::vector<Trial> trials_;
};

}  // namespace loopsmith::fuzz
