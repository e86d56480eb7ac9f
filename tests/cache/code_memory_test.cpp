#include "cache/code_memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "cache/host_code.hpp"
#include "cache/os.hpp"
#include "tests/cache/process.hpp"

namespace loopsmith::cache {
namespace {

using namespace loopsmith::testing;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

// mov eax, value; ret; padding
std::vector<std::uint8_t> returning(int value, std::size_t size = 200) {
  std::vector<std::uint8_t> code(size, 0xC3);
  code[0] = 0xB8;
  std::memcpy(&code[1], &value, sizeof value);
  return code;
}

ExecutableCode place(int value, std::size_t size = 200, Placement placement = Placement::packed) {
  std::string refusal;
  ExecutableCode code(returning(value, size), placement, refusal);
  if (code.bytes().empty()) throw std::runtime_error(refusal);
  return code;
}

int run(const ExecutableCode& code) {
  return reinterpret_cast<int (*)()>(const_cast<std::uint8_t*>(code.bytes().data()))();
}

// An emulator may not notice rewritten code, and then no space is ever used twice.
bool space_is_reused() {
  const std::optional<os::DualMapping> views = os::map_twice(os::page_size());
  if (!views) return false;
  const bool reused = rewrites_take_effect(*views);
  os::unmap(views->writable);
  os::unmap(views->executable);
  return reused;
}

TEST(CodeMemory, CodeOfAnySizeIsAlignedAndRuns) {
  for (const Placement placement : {Placement::packed, Placement::private_pages}) {
    for (const std::size_t size : {6UL, 64UL, 4032UL, 4033UL, mebibyte - 64, mebibyte, 3 * mebibyte}) {
      const int writable_and_executable = mappings(" rwx");
      const ExecutableCode code = place(42, size, placement);
      EXPECT_EQ(run(code), 42);
      EXPECT_TRUE(std::ranges::equal(code.bytes(), returning(42, size)));
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(code.bytes().data()) % code_alignment, 0U);
      EXPECT_EQ(code.is_packed(), placement == Placement::packed);
      EXPECT_GE(code.footprint(), size);
      EXPECT_EQ(mappings(" rwx"), writable_and_executable);
    }
  }
}

TEST(CodeMemory, FreedSpaceTrapsAndIsThenReused) {
  if (!space_is_reused()) GTEST_SKIP() << "this emulator runs stale code";
  const ExecutableCode neighbour = place(0);
  const std::uint8_t* address = place(1).bytes().data();
  EXPECT_EQ(*address, 0xCC);
  EXPECT_EQ(place(2).bytes().data(), address);
}

TEST(CodeMemory, ChurnNeverDisturbsLiveCode) {
  std::mt19937 random(2);
  std::vector<std::pair<int, ExecutableCode>> live(500);
  for (int value = 1; value < 10'000; ++value) {
    auto& [expected, code] = live[random() % live.size()];
    if (expected != 0) {
      ASSERT_EQ(run(code), expected);
      ASSERT_TRUE(std::ranges::equal(code.bytes(), returning(expected, code.bytes().size())));
    }
    code = place(expected = value, 6 + random() % (value % 50 == 0 ? 100'000 : 3000));
  }
}

TEST(CodeMemory, FreedPagesAndBlocksGoBackToTheSystem) {
  if (!space_is_reused()) GTEST_SKIP() << "this emulator runs stale code";
  const int mappings_before = mappings("loopsmith");
  const std::ptrdiff_t before = memory_use("RssShmem:");
  std::vector<ExecutableCode> all(16 * 1024);
  for (ExecutableCode& code : all) code = place(1, 1024);
  const std::ptrdiff_t full = memory_use("RssShmem:") - before;
  EXPECT_GE(full, 15 << 20);

  // A survivor in every block keeps them all mapped.
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i % 512 != 0) all[i] = {};
  }
  EXPECT_LE(memory_use("RssShmem:") - before, full / 8);
  for (std::size_t i = 0; i < all.size(); i += 512) EXPECT_EQ(run(all[i]), 1);

  all.clear();
  EXPECT_LE(mappings("loopsmith"), mappings_before + 2);
}

TEST(CodeMemory, AParentThatForksOftenStillPacksItsCode) {
  const int before = mappings("loopsmith");
  std::vector<ExecutableCode> all;
  for (int i = 0; i < 30; ++i) {
    all.push_back(place(i));
    in_child([&] { EXPECT_EQ(run(all.back()), i); });
  }
  EXPECT_LE(mappings("loopsmith"), before + 2);
}

TEST(CodeMemory, SpaceThatWasInUseAtAForkIsRecoveredWithoutDisturbingAnyone) {
  if (!space_is_reused()) GTEST_SKIP() << "this emulator runs stale code";
  const ExecutableCode survivor = place(-1);
  std::vector<ExecutableCode> inherited(500);
  const auto replace_all = [&inherited](int first) {
    for (int i = 0; i < 500; ++i) inherited[i] = place(first + i, 1000);
  };
  replace_all(0);
  const Baton replaced;
  const Child child([&] {
    replaced.await();
    for (int i = 0; i < 500; ++i) EXPECT_EQ(run(inherited[i]), i);
    replace_all(9000);
    EXPECT_EQ(run(survivor), -1);
  });
  {
    const std::jthread caller([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) ASSERT_EQ(run(survivor), -1);
    });
    const int before = mappings("loopsmith");
    for (int round = 1; round <= 10; ++round) {
      replace_all(500 * round);
      std::this_thread::yield();
    }
    EXPECT_EQ(mappings("loopsmith"), before);
    EXPECT_LT(unused_code_bytes(), mebibyte / 4);
  }
  replaced.pass();
  child.join();
  for (int i = 0; i < 500; ++i) EXPECT_EQ(run(inherited[i]), 5000 + i);
}

TEST(CodeMemory, AChildCannotWriteToItsParentsCode) {
  if (!space_is_reused()) GTEST_SKIP() << "emulators do not pass MADV_DONTFORK on";
  const ExecutableCode code = place(1);
  ASSERT_GT(mappings(" rw-s"), 0);
  in_child([] { EXPECT_EQ(mappings(" rw-s"), 0); });
}

// A child starts with no block that it may write to, so it goes down the chain of fallbacks afresh.
void expect_placement_in_child(bool (*restrict_process)(), bool packed) {
  in_child([=] {
    if (!restrict_process()) GTEST_SKIP();
    for (int value = 0; value < 3; ++value) {
      const ExecutableCode code = place(value);
      EXPECT_EQ(run(code), value);
      EXPECT_EQ(code.is_packed(), packed);
    }
  });
}

TEST(CodeMemory, IsPackedWithoutMemoryFilesEvenUnderMdwe) {
  expect_placement_in_child([] { return deny(SYS_memfd_create) && deny_gaining_execute(); }, true);
}

TEST(CodeMemory, IsPackedWhereFilesMayNotGrow) {
  if (!space_is_reused()) GTEST_SKIP() << "emulators cannot clone a mapping";
  expect_placement_in_child([] { return limit(RLIMIT_FSIZE, 0), true; }, true);
}

// Strict overcommit is a setting of the whole machine. A file that is shorter than its mapping fails alike:
// the mapping succeeds, and the first write to a page without memory raises SIGBUS.
TEST(CodeMemory, FallsBackIfAMemoryFileGetsNoMemory) {
  expect_placement_in_child([] { return deny(SYS_ftruncate, 0, 0); }, true);
  expect_placement_in_child([] { return deny(SYS_ftruncate, 0, 0) && deny(SYS_mremap); }, false);
}

TEST(CodeMemory, FallsBackIfMemoryRunsOutInTheMiddleOfABlock) {
  in_child([] {
    // With close() disabled, the block's memory file stays open as the lowest free descriptor.
    const int file = dup(0);
    close(file);
    if (!deny(SYS_close)) GTEST_SKIP();
    const ExecutableCode first = place(1);
    ASSERT_EQ(ftruncate(file, static_cast<off_t>(os::page_size())), 0);
    const ExecutableCode second = place(2, 3 * os::page_size());
    EXPECT_EQ(run(first) + run(second), 3);
  });
}

TEST(CodeMemory, UsesPrivatePagesIfNothingCanBeMappedTwice) {
  expect_placement_in_child([] { return deny(SYS_memfd_create) && deny(SYS_mremap); }, false);
}

TEST(CodeMemory, ReportsARefusalAndLeavesNothingBehind) {
  in_child([] {
    if (!deny_executable_memory()) GTEST_SKIP();
    const std::ptrdiff_t descriptors = entries_of("/proc/self/fd");
    const std::ptrdiff_t mapped = memory_use("VmSize:");
    for (int i = 0; i < 1000; ++i) {
      std::string refusal;
      ASSERT_TRUE(ExecutableCode(returning(1), Placement::packed, refusal).bytes().empty());
      ASSERT_EQ(refusal, "Operation not permitted");
    }
    EXPECT_EQ(entries_of("/proc/self/fd"), descriptors);
    EXPECT_LT(memory_use("VmSize:") - mapped, 1 << 20);
  });
}

}  // namespace
}  // namespace loopsmith::cache
