#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include <loopsmith/error.hpp>
#include <loopsmith/options.hpp>

#include "specializer/targets/host.hpp"
#include "specializer/targets/x86/cpu.hpp"
#include "tests/cache/process.hpp"

namespace loopsmith::cpu {
namespace {

using enum Feature;

constexpr Features core2{mmx, mmxext, sse, sse2, ssse3, sse41};
constexpr Features haswell = core2 | Features{avx2, fma, f16c};
constexpr Features ice_lake = haswell | Features{avx512, vbmi, vnni, popcnt512};
constexpr Features athlon_xp{mmx, mmxext, amd3dnow, sse};

Target target_of(const CpuFacts& facts) { return Host{usable_features(facts)}.resolve({}); }

Target exact(Isa isa, Features features) { return {isa, Precision::exact, features}; }

TEST(Detection, NeedsTheOperatingSystemToSaveTheRegisters) {
  EXPECT_EQ(target_of({ice_lake, true, 0xE7}), exact(Isa::avx512, ice_lake));
  EXPECT_EQ(target_of({ice_lake, true, 0x67}), exact(Isa::avx2, haswell));
  EXPECT_EQ(target_of({ice_lake, true, 7}), exact(Isa::avx2, haswell));
  EXPECT_EQ(target_of({ice_lake, true, 3}), exact(Isa::sse41, core2));
  EXPECT_EQ(target_of({ice_lake, true, 0}), exact(Isa::sse41, core2));
}

TEST(Detection, NeedsTheWholeSetOfATier) {
  EXPECT_EQ(target_of({haswell, false, 7}), exact(Isa::sse41, core2));
  EXPECT_EQ(target_of({ice_lake - Features{avx2}, true, 0xE7}), exact(Isa::sse41, core2));
  EXPECT_EQ(target_of({haswell - Features{ssse3}, true, 7}).isa, Isa::sse2);
  EXPECT_EQ(target_of({}), exact(Isa::scalar, {}));
}

TEST(Detection, CpuFeaturesAgreesWithTheProcessor) {
  EXPECT_EQ(target_of(ask_cpu()), target_of(read_cpuid()));
}

TEST(Detection, TheCLibraryAgreesWithTheProcessor) {
  const std::optional<CpuFacts> saved = recall_cpuid();
  if (!saved) GTEST_SKIP() << "the C library keeps no answer";
  const CpuFacts fresh = read_cpuid();
  EXPECT_EQ(saved->claimed, fresh.claimed);
  EXPECT_EQ(saved->avx, fresh.avx);
  EXPECT_EQ(saved->xcr0, fresh.xcr0);
}

TEST(Detection, AgreesWithTheCompilersRuntime) {
  const Features found = usable_features(read_cpu());
  EXPECT_EQ(found.has(sse2), __builtin_cpu_supports("sse2") != 0);
  EXPECT_EQ(found.has(ssse3), __builtin_cpu_supports("ssse3") != 0);
  EXPECT_EQ(found.has(sse41), __builtin_cpu_supports("sse4.1") != 0);
  EXPECT_EQ(found.has(avx2), __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(found.has(fma), __builtin_cpu_supports("fma") != 0);
  EXPECT_EQ(found.has(avx512), __builtin_cpu_supports("avx512bw") != 0);
  EXPECT_EQ(found.has(vbmi), __builtin_cpu_supports("avx512vbmi") != 0);
  EXPECT_EQ(found.has(vnni), __builtin_cpu_supports("avx512vnni") != 0);
}

TEST(Resolve, ATargetHoldsOnlyWhatItsTierMayUse) {
  EXPECT_EQ(Host{ice_lake}.resolve({.isa = Isa::sse2}), exact(Isa::sse2, {mmx, mmxext, sse, sse2}));
  EXPECT_EQ(Host{athlon_xp}.resolve({}), exact(Isa::sse, {mmx, mmxext, sse}));
  EXPECT_EQ(Host{athlon_xp}.resolve({.isa = Isa::amd3dnow}), exact(Isa::amd3dnow, {mmx, mmxext, amd3dnow}));
  EXPECT_EQ(Host{ice_lake}.resolve({.isa = Isa::amd3dnow}), exact(Isa::mmx, {mmx}));
  EXPECT_EQ(Host{ice_lake}.resolve({.isa = Isa::scalar}), exact(Isa::scalar, {}));
}

TEST(Resolve, MaskingARequiredFeaturePassesOverTheTier) {
  EXPECT_EQ(Host{ice_lake}.resolve({.without = {vbmi}}), exact(Isa::avx512, ice_lake - Features{vbmi}));
  EXPECT_EQ(Host{ice_lake}.resolve({.without = {avx2}}), exact(Isa::sse41, core2));
}

TEST(Names, RoundTripInAnyCase) {
  for (int i = 0; i <= static_cast<int>(Isa::avx512); ++i) {
    EXPECT_EQ(parse_isa(name_of(static_cast<Isa>(i))), static_cast<Isa>(i));
  }
  EXPECT_EQ(parse_isa("Amd3DNow"), Isa::amd3dnow);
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
  with_environment("", [] { EXPECT_EQ(resolve(), target_of(read_cpu())); });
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
            "sse2, ssse3, sse41, avx2, avx512");
      }
    }
  });
}

}  // namespace
}  // namespace loopsmith::cpu
