#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include <loopsmith/error.hpp>
#include <loopsmith/features.hpp>
#include <loopsmith/options.hpp>

#include "specializer/targets/host.hpp"
#include "specializer/targets/x86/cpu.hpp"
#include "tests/cache/process.hpp"

namespace loopsmith::cpu {
namespace {

using enum Feature;

constexpr Features core2{mmx, mmxext, sse, sse2, ssse3, sse41};
constexpr Features haswell = core2 | Features{avx2, fma, f16c};
constexpr Features ice_lake = haswell | Features{avx512, vbmi, vnni, popcnt512, gfni};
constexpr Features graviton{neon, dotprod};
constexpr Features athlon_xp{mmx, mmxext, amd3dnow, sse};

Target target_of(Features features) { return Host{features}.resolve({}); }

Target exact(Isa isa, Features features) { return {isa, Precision::exact, features}; }

Target target_without(Extensions missing) {
  Extensions others;
  others.bits = ~missing.bits;
  return target_of(features_of(others));
}

// The detectors clear only these two flags for certain when the operating system does not save the registers.
TEST(Detection, NeedsTheExtensionsThatOthersBuildOn) {
  EXPECT_EQ(target_without({}), exact(Isa::avx512, ice_lake));
  EXPECT_EQ(target_without({Extension::avx512f}), exact(Isa::avx2, haswell));
  EXPECT_EQ(target_without({Extension::avx}), exact(Isa::sse41, core2));
}

TEST(Detection, NeedsTheWholeSetOfATier) {
  EXPECT_EQ(target_without({Extension::avx512vl}), exact(Isa::avx2, haswell));
  EXPECT_EQ(target_without({Extension::avx2}), exact(Isa::sse41, core2));
  EXPECT_EQ(target_without({Extension::ssse3}).isa, Isa::sse2);
  EXPECT_EQ(target_of(features_of({})), exact(Isa::scalar, {}));
}

TEST(Detection, AgreesWithTheCompilersRuntime) {
  const Features found = detect_features();
  EXPECT_EQ(found.has(sse2), __builtin_cpu_supports("sse2") != 0);
  EXPECT_EQ(found.has(ssse3), __builtin_cpu_supports("ssse3") != 0);
  EXPECT_EQ(found.has(sse41), __builtin_cpu_supports("sse4.1") != 0);
  EXPECT_EQ(found.has(avx2), __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(found.has(fma), __builtin_cpu_supports("fma") != 0);
  EXPECT_EQ(found.has(avx512), __builtin_cpu_supports("avx512bw") != 0);
  EXPECT_EQ(found.has(vbmi), __builtin_cpu_supports("avx512vbmi") != 0);
  EXPECT_EQ(found.has(vnni), __builtin_cpu_supports("avx512vnni") != 0);
}

TEST(Detection, TellsTheVendorsApart) {
  EXPECT_EQ(host_core() == Core::zen3 || host_core() == Core::zen5, __builtin_cpu_is("amd") != 0);
}

TEST(Resolve, ATargetHoldsOnlyWhatItsTierMayUse) {
  EXPECT_EQ(Host{ice_lake}.resolve({.isa = Isa::sse2}), exact(Isa::sse2, {mmx, mmxext, sse, sse2}));
  EXPECT_EQ(Host{athlon_xp}.resolve({}), exact(Isa::sse, {mmx, mmxext, sse}));
  EXPECT_EQ(Host{athlon_xp}.resolve({.isa = Isa::amd3dnow}), exact(Isa::amd3dnow, {mmx, mmxext, amd3dnow}));
  EXPECT_EQ(Host{ice_lake}.resolve({.isa = Isa::amd3dnow}), exact(Isa::mmx, {mmx}));
  EXPECT_EQ(Host{ice_lake}.resolve({.isa = Isa::scalar}), exact(Isa::scalar, {}));
}

TEST(Resolve, EveryTierIsACapOnThoseAbove) {
  for (const Tier& tier : tiers_best_first) {
    EXPECT_EQ(Host{is_arm(tier.isa) ? graviton : ice_lake | athlon_xp}.resolve({.isa = tier.isa}).isa,
              tier.isa);
  }
}

TEST(Resolve, ACapFromAnotherProcessorLimitsTheWidthOfRegisters) {
  EXPECT_EQ(Host{ice_lake}.resolve({.isa = Isa::neon}), exact(Isa::sse41, core2));
  EXPECT_EQ(target_of(graviton), exact(Isa::neon, graviton));
  EXPECT_EQ(Host{graviton}.resolve({.isa = Isa::sse2}), exact(Isa::neon, graviton));
  EXPECT_EQ(Host{graviton}.resolve({.isa = Isa::sse}).isa, Isa::scalar);
  EXPECT_EQ(Host{graviton}.resolve({.without = {dotprod}}), exact(Isa::neon, {neon}));
}

TEST(Resolve, AnIdealTargetStaysWithItsProcessor) {
  EXPECT_EQ(ideal_target({.isa = Isa::neon}), exact(Isa::neon, graviton));
  EXPECT_EQ(ideal_target({.isa = Isa::neon, .without = {neon}}).isa, Isa::scalar);
  EXPECT_EQ(ideal_target({.isa = Isa::sse2, .without = {sse2}}).isa, Isa::sse);
}

TEST(Resolve, ListsTheTiersUpToTheChosenOne) {
  EXPECT_EQ(available_tiers().back(), resolve().isa);
  if (!resolve().has(ssse3)) GTEST_SKIP() << "the target lacks ssse3";
  EXPECT_EQ(available_tiers({.isa = Isa::ssse3, .without = {amd3dnow}}),
            (std::vector{Isa::scalar, Isa::mmx, Isa::sse, Isa::sse2, Isa::ssse3}));
}

TEST(Resolve, MaskingARequiredFeaturePassesOverTheTier) {
  EXPECT_EQ(Host{ice_lake}.resolve({.without = {vbmi}}), exact(Isa::avx512, ice_lake - Features{vbmi}));
  EXPECT_EQ(Host{ice_lake}.resolve({.without = {avx2}}), exact(Isa::sse41, core2));
}

TEST(Names, RoundTripInAnyCase) {
  for (int i = 0; i <= static_cast<int>(Isa::neon); ++i) {
    EXPECT_EQ(parse_isa(name_of(static_cast<Isa>(i))), static_cast<Isa>(i));
  }
  EXPECT_EQ(parse_isa("Amd3DNow"), Isa::amd3dnow);
  EXPECT_EQ(parse_feature("FMA"), fma);
  EXPECT_EQ(name_of(popcnt512), "popcnt512");
  EXPECT_THROW(static_cast<void>(parse_isa("sse4")), Error);
}

template <class Body>
void with_environment(const char* isa, Body body) {
  testing::in_child([=] {
    setenv("LOOPSMITH_ISA", isa, 1);
    known_host = Host{};
    body();
  });
}

TEST(Environment, CapsTheTierButNeverRaisesIt) {
  with_environment("SSE2", [] {
    EXPECT_EQ(resolve().isa, Isa::sse2);
    EXPECT_EQ(resolve({.isa = Isa::mmx}).isa, Isa::mmx);
  });
  with_environment("", [] { EXPECT_EQ(resolve(), target_of(detect_features())); });
}

TEST(Environment, AnUnknownNameIsAnErrorEveryTime) {
  with_environment("avx3", [] {
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        ADD_FAILURE() << name_of(resolve().isa);
      } catch (const Error& error) {
        EXPECT_STREQ(
            error.what(),
            "LOOPSMITH_ISA: unknown instruction set 'avx3'; the names are scalar, mmx, amd3dnow, sse, "
            "sse2, ssse3, sse41, avx2, avx512, neon");
      }
    }
  });
}

}  // namespace
}  // namespace loopsmith::cpu
