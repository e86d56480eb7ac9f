// What a thread with a deadline relies on.
#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/cache/process.hpp"
#include "tests/service/allocations.hpp"
#include "tests/service/kernels.hpp"

namespace loopsmith::testing {
namespace {

TEST(RealTime, HitsTriesAndCallsAllocateNothingEvenOnANewThread) {
  constexpr Kernel table{"table",
                         [](const std::vector<int>& big, Out<int> out, In<int> in) { out = in + big[9]; }};
  const std::vector<int> big(100'000, 7);
  const std::vector<int> other(100'000, 8);
  for (const Options options : {Options{}, Options{.isa = Isa::scalar}}) {
    static_cast<void>(specialize(options, table, big));
    std::jthread([&] {
      const std::size_t before = allocation_count();
      const Adder hit = specialize(options, table, big);
      const std::optional<Adder> tried = Specializer::shared().try_specialize(options, table, big);
      const std::optional<Adder> absent = Specializer::shared().try_specialize(options, table, other);
      const Adder asynchronous = Specializer::shared().specialize_async(options, table, big);
      std::array values{1, 2};
      hit(values, values);
      EXPECT_TRUE(values[1] == 9 && tried && adds(*tried, 7) && !absent && adds(asynchronous, 7));
      EXPECT_EQ(allocation_count(), before);
    }).join();
  }
}

TEST(RealTime, WarmedUpVariantsStayWhileTheirHandlesDo) {
  constexpr Kernel signed_add{"signed_add", [](int addend, bool negate, Out<int> out, In<int> in) {
                                out = in + (negate ? -addend : addend);
                              }};
  Specializer specializer({.budget = 0});
  const std::vector<Adder> pairs = specializer.warm_up(signed_add, {{1, false}, {2, true}});
  const std::vector<Adder> singles = specializer.warm_up(add, std::vector{3, 4});
  for (int i = 10; i < 20; ++i) static_cast<void>(specializer.specialize(add, i));

  EXPECT_TRUE(adds(pairs.at(1), -2) && adds(singles.at(0), 3));
  EXPECT_TRUE(specializer.try_specialize(signed_add, 1, false) && specializer.try_specialize(add, 4));
  EXPECT_FALSE(specializer.try_specialize(signed_add, 1, true));
  EXPECT_FALSE(specializer.try_specialize<Shape::plane>(add, 4));
}

/// Background jobs run only when the test says so.
class Asynchronous : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!can_generate_code()) GTEST_SKIP() << "needs SSE2";
  }

  std::vector<std::function<void()>> jobs;
  bool accepting = true;
  std::optional<Specializer> specializer{Settings{.executor = [this](std::function<void()> job) {
    if (!accepting) throw std::runtime_error("the queue is full");
    jobs.push_back(std::move(job));
  }}};
};

TEST_F(Asynchronous, AHandleRunsAtOnceAndSwitchesToMachineCode) {
  const Adder function = specializer->specialize_async(add, 1);
  const Adder again = specializer->specialize_async(add, 1);
  const Adder::Pointer early_pointer = function.pointer();
  const std::size_t early_bytes = specializer->statistics().bytes;
  EXPECT_TRUE(adds(function, 1));
  EXPECT_FALSE(function.ready());
  EXPECT_EQ(function.isa(), Isa::scalar);
  EXPECT_EQ(function.fallback_reason(), "the machine code is not ready yet");

  ASSERT_EQ(jobs.size(), 1U);
  jobs[0]();
  EXPECT_TRUE(again.ready() && adds(again, 1));
  EXPECT_EQ(function.isa(), resolve().isa);
  EXPECT_EQ(function.fallback_reason(), "");
  EXPECT_NE(function.pointer(), early_pointer);
  EXPECT_GT(specializer->statistics().bytes, early_bytes);

  int value = 1;
  early_pointer(&value, &value, 1, function.context());
  EXPECT_EQ(value, 2);
}

TEST_F(Asynchronous, ABlockingRequestOrWaitDoesTheJobItself) {
  const Adder first = specializer->specialize_async(add, 1);
  const Adder second = specializer->specialize_async(add, 2);
  EXPECT_FALSE(specializer->try_specialize(add, 1)->ready());
  const Adder::Native native = specializer->specialize(add, 1).native();
  second.wait();
  EXPECT_NE(native, nullptr);
  EXPECT_NE(second.native(), nullptr);
  for (const auto& job : jobs) job();
  EXPECT_EQ(first.native(), native);
}

TEST_F(Asynchronous, AJobMayOutliveTheSpecializer) {
  const Adder function = specializer->specialize_async(add, 1);
  specializer.reset();
  jobs.at(0)();
  EXPECT_TRUE(function.ready() && adds(function, 1));
}

TEST_F(Asynchronous, AJobThatWasRefusedIsOfferedAgain) {
  accepting = false;
  EXPECT_THROW(static_cast<void>(specializer->specialize_async(add, 1)), std::runtime_error);
  accepting = true;
  static_cast<void>(specializer->specialize_async(add, 1));
  EXPECT_EQ(jobs.size(), 1U);
}

TEST_F(Asynchronous, AJobThatRunsOutOfMemoryLeavesTheHandleWorking) {
  const Adder function = specializer->specialize_async(add, 1);
  {
    const FailingAllocations failing(0);
    jobs.at(0)();
  }
  EXPECT_TRUE(!function.ready() && adds(function, 1));
  function.wait();
  EXPECT_EQ(function.isa(), resolve().isa);
}

TEST_F(Asynchronous, OnlySuchARequestStartsAThreadAndAChildStartsItsOwn) {
  const auto expect_one_new_thread = [] {
    const std::ptrdiff_t threads = entries_of("/proc/self/task");
    Specializer own;
    static_cast<void>(own.specialize(add, 0));
    EXPECT_EQ(entries_of("/proc/self/task"), threads);
    for (int i = 1; i < 5; ++i) {
      const Adder function = own.specialize_async(add, i);
      while (!function.ready()) ASSERT_TRUE(adds(function, i));
      EXPECT_EQ(function.isa(), resolve().isa);
    }
    EXPECT_EQ(entries_of("/proc/self/task"), threads + 1);
  };
  in_child([&] {
    expect_one_new_thread();
    if (may_be_emulated()) GTEST_SKIP();  // qemu aborts if the child of a threaded process starts a thread.
    in_child(expect_one_new_thread);
  });
}

TEST_F(Asynchronous, WhereNoThreadMayStartTheRequestCompiles) {
  in_child([] {
    if (!deny(SYS_clone) || !deny(SYS_clone3)) GTEST_SKIP();
    EXPECT_EQ(Specializer().specialize_async(add, 1).isa(), resolve().isa);
  });
}

}  // namespace
}  // namespace loopsmith::testing
