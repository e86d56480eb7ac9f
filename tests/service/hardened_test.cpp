// Forks, security policies, exhausted resources and long runs.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <latch>
#include <new>
#include <thread>
#include <vector>

#include "tests/cache/process.hpp"
#include "tests/service/allocations.hpp"
#include "tests/service/kernels.hpp"

namespace loopsmith::testing {
namespace {

class Hardened : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!can_generate_code()) GTEST_SKIP() << "needs SSE2";
  }

  // Frees the function's code and gives its space every chance to be used again.
  void replace(Adder& function, int addend) {
    function = {};
    for (int i = 0; i < 200; ++i) {
      specializer.clear();
      EXPECT_TRUE(adds(specializer.specialize(add, addend + i), addend + i));
    }
    function = specializer.specialize(add, addend);
  }

  void expect_machine_code(int addend) {
    const Adder function = specializer.specialize(add, addend);
    EXPECT_EQ(function.fallback_reason(), "");
    EXPECT_TRUE(adds(function, addend));
  }

  Specializer specializer;
};

TEST_F(Hardened, AChildThatReplacesAKernelLeavesItsParentsAlone) {
  Adder function = specializer.specialize(add, 1);
  in_child([&] { replace(function, 2); });
  EXPECT_TRUE(adds(function, 1));
}

TEST_F(Hardened, AParentThatReplacesAKernelLeavesItsChildsAlone) {
  Adder function = specializer.specialize(add, 1);
  const Baton compiled;
  const Baton replaced;
  const Child child([&] {
    const Adder own = specializer.specialize(add, -1);
    compiled.pass();
    replaced.await();
    EXPECT_TRUE(adds(function, 1) && adds(own, -1));
  });
  compiled.await();
  replace(function, 2);
  replaced.pass();
  child.join();
}

std::latch describing(1);
std::latch forked(1);

TEST_F(Hardened, AChildDoesNotWaitForACompileThatTheForkCutOff) {
  constexpr Kernel paused{"paused", [](pid_t parent, Out<int> out, In<int> in) {
                            if (getpid() == parent) {
                              describing.count_down();
                              forked.wait();
                            }
                            out = in + 1;
                          }};
  const pid_t parent = getpid();
  const std::jthread compiler([&] { EXPECT_TRUE(adds(specializer.specialize(paused, parent), 1)); });
  describing.wait();
  in_child([&] { EXPECT_TRUE(adds(specializer.specialize(paused, parent), 1)); });
  forked.count_down();
}

TEST_F(Hardened, ForkingAtAnyMomentLeavesBothProcessesSound) {
  specializer.set_budget(20'000);
  const auto churn = [this](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); i = (i + 1) % 50) expect_machine_code(i);
  };
  const std::jthread first(churn);
  const std::jthread second(churn);
  for (int round = 0; round < 40; ++round) {
    in_child([this] {
      for (int i = 0; i < 50; ++i) expect_machine_code(i);
    });
  }
}

TEST_F(Hardened, ForkingOftenKeepsCodeWithinTheBudgetAndCounted) {
  constexpr std::ptrdiff_t budget = 1 << 20;
  specializer.set_budget(budget);
  const auto total = [this] { return static_cast<std::ptrdiff_t>(specializer.statistics().total_bytes); };
  const std::ptrdiff_t resident_before = memory_use("RssShmem:");
  const std::ptrdiff_t total_before = total();
  std::vector<Adder> kept;
  for (int round = 0; round < 60; ++round) {
    for (int i = 1; i <= 300; ++i) static_cast<void>(specializer.specialize(add, -300 * round - i));
    kept.push_back(specializer.specialize(add, round));
    in_child([] {});
  }
  // Code is resident twice over in this figure, once for each view.
  EXPECT_LT((memory_use("RssShmem:") - resident_before) / 2, budget);
  EXPECT_LT(total() - total_before, 2 * budget);
  EXPECT_GE(total(), memory_use("RssShmem:") / 2);
  for (int round = 0; round < 60; ++round) EXPECT_TRUE(adds(kept[round], round));
}

TEST_F(Hardened, TheTotalCountsWhatOnlyHandlesKeep) {
  std::vector<Adder> kept(1000);
  const std::ptrdiff_t heap_before = allocated_bytes();
  const std::size_t before = specializer.statistics().total_bytes;
  for (int i = 0; i < 1000; ++i) kept[i] = specializer.specialize(add, i);
  const std::size_t cached = specializer.statistics().total_bytes;
  static_cast<void>(kept[0].listing());
  specializer.clear();
  EXPECT_EQ(specializer.statistics().bytes, 0U);
  EXPECT_EQ(specializer.statistics().total_bytes, cached);
  EXPECT_GE(cached - before, static_cast<std::size_t>(allocated_bytes() - heap_before));
  kept.clear();
  EXPECT_LT(specializer.statistics().total_bytes, before + (cached - before) / 2);
}

TEST_F(Hardened, CompilesUnderMdwe) {
  in_child([this] {
    if (!deny_gaining_execute()) GTEST_SKIP();
    expect_machine_code(1);
  });
}

TEST_F(Hardened, CompilesWithNoFreeDescriptor) {
  in_child([this] {
    limit(RLIMIT_NOFILE, 0);
    ASSERT_EQ(dup(0), -1);
    expect_machine_code(1);
  });
}

TEST_F(Hardened, TakesTheScalarPathIfExecutableMemoryIsBanned) {
  const Adder earlier = specializer.specialize(add, 1);
  in_child([&] {
    if (!deny_executable_memory()) GTEST_SKIP();
    const Adder function = specializer.specialize(add, 2);
    EXPECT_TRUE(adds(function, 2) && adds(earlier, 1));
    EXPECT_EQ(function.isa(), Isa::scalar);
    EXPECT_EQ(function.native(), nullptr);
    EXPECT_EQ(function.fallback_reason(), "no executable memory: Operation not permitted");
    EXPECT_EQ(specializer.statistics().fallbacks.no_executable_memory, 1U);
  });
}

TEST_F(Hardened, AFailedAllocationAnywhereLeavesTheCacheSoundAndLeaksNothing) {
  // In a child, so that the first request has a block to map as well.
  in_child([] {
    const auto request_with = [](std::size_t successes, Isa isa) {
      Specializer fresh;
      try {
        const FailingAllocations failing(successes);
        return adds(fresh.specialize({.isa = isa}, add, 1), 1);
      } catch (const std::bad_alloc&) {
        EXPECT_EQ(fresh.statistics().bytes, 0U);
        EXPECT_TRUE(adds(fresh.specialize({.isa = Isa::scalar}, add, 1), 1));
        return false;
      }
    };
    const auto fail_each_in_turn = [&] {
      for (const Isa isa : {Isa::avx512, Isa::scalar}) {
        std::size_t successes = 0;
        while (!request_with(successes, isa)) ASSERT_LT(++successes, 10'000U);
        EXPECT_GT(successes, 3U);
      }
    };
    fail_each_in_turn();
    const std::ptrdiff_t before = allocated_bytes();
    fail_each_in_turn();
    EXPECT_EQ(allocated_bytes(), before);
  });
}

TEST_F(Hardened, AHundredThousandLiveKernelsTakeFewMappingsAndNoDescriptors) {
  const int mappings_before = mappings();
  const int writable_and_executable = mappings(" rwx");
  const std::ptrdiff_t descriptors = entries_of("/proc/self/fd");
  std::vector<Adder> all;
  all.reserve(100'000);
  for (int i = 0; i < 100'000; ++i) all.push_back(specializer.specialize(add, i));
  EXPECT_LT(mappings() - mappings_before, 200);
  EXPECT_EQ(mappings(" rwx"), writable_and_executable);
  EXPECT_EQ(entries_of("/proc/self/fd"), descriptors);
  for (int i = 0; i < 100'000; ++i) ASSERT_TRUE(all[i].isa() != Isa::scalar && adds(all[i], i));
}

TEST_F(Hardened, AMillionDistinctConstantsLeaveMemoryFlat) {
  constexpr std::ptrdiff_t budget = 16 << 20;
  specializer.set_budget(budget);
  const std::ptrdiff_t at_start = memory_use("VmRSS:");
  std::ptrdiff_t settled = 0;
  for (int i = 1; i <= 1'000'000; ++i) {
    ASSERT_TRUE(adds(specializer.specialize(add, i), i));
    if (i % 100'000 != 0) continue;
    const std::ptrdiff_t resident = memory_use("VmRSS:");
    if (settled == 0) settled = resident;
    ASSERT_LT(resident - settled, budget / 32) << "after " << i;
  }
  // Code is resident twice over in this figure, once for each view.
  EXPECT_LT(settled - at_start, budget * 3 / 2);
}

}  // namespace
}  // namespace loopsmith::testing
