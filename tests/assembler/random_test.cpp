#include <cstdint>
#include <string>

#include <gtest/gtest.h>

#include <loopsmith/assembler.hpp>

#include "tests/assembler/random_program.hpp"
#include "tests/inspect/tools.hpp"
#include "tests/support/native.hpp"
#include "tests/support/values.hpp"

namespace loopsmith {
namespace {

using Prototype = test::RandomPrototype;

struct Case {
  const char* name;
  Family family;
  Isa isa;

  friend std::ostream& operator<<(std::ostream& out, const Case& c) { return out << c.name; }
};

class RandomPrograms : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    if (resolve(options()).isa != GetParam().isa)
      GTEST_SKIP() << "this CPU has no " << name_of(GetParam().isa);
  }

  static Options options() { return {.isa = GetParam().isa}; }

  static void expect_matches_model(std::uint64_t seed, Prototype* function) {
    ASSERT_NE(function, nullptr) << "seed " << seed;
    EXPECT_TRUE(test::matches_model(GetParam().family, seed, function)) << "seed " << seed;
  }
};

TEST_P(RandomPrograms, MatchTheModel) {
  const std::uint64_t count = test::from_environment("LOOPSMITH_ASSEMBLER_PROGRAMS", 300);
  for (std::uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
    expect_matches_model(seed, test::random_routine(GetParam().family, seed, options()).native());
  }
}

TEST_P(RandomPrograms, SurviveTheTripThroughTheirListing) {
  for (std::uint64_t seed = 0; seed < 20 && !HasFailure(); ++seed) {
    const std::string listing = test::random_routine(GetParam().family, seed, options()).listing();
    expect_matches_model(seed, assemble<Prototype>(listing).native());
  }
}

TEST_P(RandomPrograms, SurviveGnuAs) {
  const test::Scratch scratch;
  if (!scratch.has("as")) GTEST_SKIP() << "binutils are not installed";
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const auto bytes =
        scratch.gnu_assembled(test::random_routine(GetParam().family, seed, options()).listing());
    ASSERT_FALSE(HasFailure());
    expect_matches_model(seed, reinterpret_cast<Prototype*>(test::NativeCode(bytes, 0).entry()));
  }
}

INSTANTIATE_TEST_SUITE_P(
    In, RandomPrograms,
    testing::Values(Case{"general32", Family::general32, Isa::sse2},
                    Case{"pointer", Family::pointer, Isa::sse2}, Case{"mmx", Family::mmx, Isa::mmx},
                    Case{"xmm", Family::xmm, Isa::sse2}, Case{"xmm_beside_avx512", Family::xmm, Isa::avx512},
                    Case{"ymm", Family::ymm, Isa::avx2}, Case{"zmm", Family::zmm, Isa::avx512},
                    Case{"mask", Family::mask, Isa::avx512}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace loopsmith
