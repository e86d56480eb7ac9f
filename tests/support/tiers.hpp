// The tiers that a test runs on.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <loopsmith/options.hpp>

namespace loopsmith::test {

/// An instruction set tier, or one without its optional features.
struct Tier {
  std::string name;
  Options options;

  /// Whether this CPU, under LOOPSMITH_ISA, gives the tier rather than an older one.
  [[nodiscard]] bool available() const { return resolve(options).isa == options.isa; }
  [[nodiscard]] Options with(Precision precision) const { return {options.isa, precision, options.without}; }

  friend std::ostream& operator<<(std::ostream& out, const Tier& tier) { return out << tier.name; }
};

/// The scalar path, and then those of this family of processors.
[[nodiscard]] const std::vector<Tier>& all_tiers();
[[nodiscard]] std::vector<Tier> available_tiers();

/// What the tier is on a CPU that has everything: for code that is read but not run.
[[nodiscard]] Target ideal_target(const Options& options);

/// A fixture whose tests run once for each tier, and are skipped on those that the CPU lacks.
class TierTest : public testing::TestWithParam<Tier> {
 protected:
  void SetUp() override {
    if (!GetParam().available()) GTEST_SKIP() << "this CPU has no " << GetParam();
  }

  [[nodiscard]] static Options options(Precision precision = Precision::exact) {
    return GetParam().with(precision);
  }
};

}  // namespace loopsmith::test

// NOLINTBEGIN(bugprone-macro-parentheses): Suite is a class name.
/// Declares a suite for TEST_P that runs on every tier.
#define LOOPSMITH_TIER_SUITE(Suite)                                                    \
  class Suite : public loopsmith::test::TierTest {};                                   \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(loopsmith::test::all_tiers()), \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
