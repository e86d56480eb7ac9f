// What scripts/test-cpus relies on: that each emulated CPU is detected, and that its own code runs.
#include <cstdlib>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/decoder.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

DynamicKernel square_plus(Lane lane) {
  Builder builder("square_plus");
  InOut<Any> x = builder.in_out(lane);
  x = x * x + builder.uniform(lane);
  return builder.finish();
}

TEST(Cpu, HasTheExpectedTier) {
  const char* expected = std::getenv("LOOPSMITH_EXPECTED_ISA");
  if (expected == nullptr) GTEST_SKIP() << "LOOPSMITH_EXPECTED_ISA is not set";
  EXPECT_EQ(name_of(resolve().isa), expected);
}

TEST(Cpu, AnyTierMayBeAskedFor) {
  for (const Tier& tier : all_tiers()) {
    std::vector<float> x(37, 3);
    const DynamicFunction function = specialize(tier.with(Precision::fast), square_plus(Lane::f32));
    function.call({x, 0.5F}, x.size());
    EXPECT_THAT(x, testing::Each(9.5F)) << tier;
    EXPECT_EQ(function.isa() == tier.options.isa, tier.available() && tier.options.isa != Isa::mmx) << tier;
  }
}

TEST(Cpu, TheOldestTiersHaveCodeOfTheirOwn) {
  const Compiled floats(square_plus(Lane::f32),
                        ideal_target({.isa = Isa::amd3dnow, .precision = Precision::fast}));
  EXPECT_THAT(floats.loop_mnemonics(), testing::IsSupersetOf({"pfmul", "pfadd"}));
  EXPECT_NE(Compiled(square_plus(Lane::f32), ideal_target({.isa = Isa::amd3dnow})).code.refusal, "");
  EXPECT_THAT(Compiled(square_plus(Lane::i16), ideal_target({.isa = Isa::mmx})).listing(),
              testing::HasSubstr("pmullw mm"));
}

}  // namespace
}  // namespace loopsmith::test
