#include <gmock/gmock.h>

#include "specializer/features/report.hpp"

namespace loopsmith::cpu {
namespace {

using enum Feature;
using testing::HasSubstr;

constexpr Features haswell{mmx, mmxext, sse, sse2, ssse3, sse41, avx2, fma, f16c};

TEST(FeatureReport, NamesWhatEachTierLacks) {
  EXPECT_EQ(report(haswell - Features{f16c}, Isa::avx512, {}),
            "tier      avx2\n"
            "features  mmx mmxext sse sse2 ssse3 sse41 avx2 fma\n\n"
            "avx512    no: the CPU or the system lacks avx512\n"
            "avx2      chosen, though the CPU or the system lacks f16c\n"
            "sse41     available\n"
            "ssse3     available\n"
            "sse2      available\n"
            "sse       available\n"
            "amd3dnow  no: the CPU or the system lacks amd3dnow\n"
            "mmx       available\n"
            "scalar    available\n");
}

TEST(FeatureReport, TellsTheCapsFromTheOptions) {
  EXPECT_THAT(report(haswell, Isa::sse2, {}), HasSubstr("avx2      no: above LOOPSMITH_ISA=sse2"));
  EXPECT_THAT(report(haswell, Isa::avx512, {.isa = Isa::sse}),
              HasSubstr("sse2      no: above the sse asked for"));
  EXPECT_THAT(report(haswell, Isa::avx512, {.without = {ssse3}}),
              HasSubstr("no: the options leave out ssse3"));
  EXPECT_THAT(report({}, Isa::avx512, {}), HasSubstr("scalar    chosen\n"));
}

}  // namespace
}  // namespace loopsmith::cpu
