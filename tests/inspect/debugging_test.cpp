#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <loopsmith/assemble.hpp>
#include <loopsmith/debugging.hpp>

#include "specializer/inspect/hooks.hpp"
#include "tests/cache/process.hpp"
#include "tests/inspect/tools.hpp"

namespace loopsmith {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Hooks : public ::testing::Test {
 protected:
  void SetUp() override {
    if (resolve().isa == Isa::scalar) GTEST_SKIP() << "the target is the scalar path";
  }

  test::Scratch scratch_;
};

class Gdb : public Hooks {
 protected:
  void SetUp() override {
    Hooks::SetUp();
    if (!scratch_.run("gdb -nx -batch -return-child-result -ex run /bin/true").succeeded)
      GTEST_SKIP() << "gdb cannot run here";
  }

  [[nodiscard]] std::string session(const std::string& setting, const std::string& commands) const {
    scratch_.write("commands", "set breakpoint pending on\nset auto-solib-add off\n" + commands);
    return scratch_
        .run("LOOPSMITH_DEBUG=" + setting +
             " ASAN_OPTIONS=detect_leaks=0 gdb -nx -batch -x commands '" DEBUGGEE "'")
        .output;
  }
};

TEST_F(Gdb, StopsInAKernelAndFindsItsCallerAtEveryInstruction) {
  const std::string output = session("gdb", R"(
    break ls_scale
    run
    backtrace
    set $end = *(void**)($rbp + 8)
    set $lost = 0
    set $steps = 0
    while $pc != $end
      up-silently
      set $lost += $pc != $end
      down-silently
      set $steps += 1
      stepi
    end
    printf "lost %d of %d\n", $lost, $steps)");
  EXPECT_THAT(output, ContainsRegex("#0 .* in ls_scale .*\n#1 .* main "));
  EXPECT_THAT(output, ContainsRegex("lost 0 of [1-9][0-9]+"));
}

TEST_F(Gdb, WalksTheStackThroughGeneratedFrames) {
  const std::string output = session("gdb", R"(
    break innermost
    run
    backtrace
    frame function ls_by_hand
    printf "rbx is off by %d\n", $rbx - (long)&ls_relay
    info functions ^ls_)");
  EXPECT_THAT(output,
              ContainsRegex("#0 .*innermost.*\n#1 .* in ls_relay .*\n#2 .* in ls_by_hand .*\n#3 .* main "));
  EXPECT_THAT(output, HasSubstr("rbx is off by 0"));
  EXPECT_THAT(output, HasSubstr("ls_scale"));
  EXPECT_THAT(output, Not(HasSubstr("ls_gone")));
}

TEST_F(Gdb, SeesNothingUnlessSwitchedOn) {
  EXPECT_THAT(session("", "break ls_scale\nrun"), HasSubstr("exited normally"));
}

template <class T>
T field_at(const std::vector<std::uint8_t>& file, std::size_t offset) {
  T value{};
  if (offset + sizeof value <= file.size()) std::memcpy(&value, &file[offset], sizeof value);
  return value;
}

TEST_F(Hooks, EachProcessWritesItsCodeToItsOwnJitdump) {
  const auto compile_and_check = [&](std::string_view title) {
    const auto fn = Specializer().specialize(Assembly<int()>{.text = "mov eax, 7\nret", .title = title});
    const std::vector<std::uint8_t> file = scratch_.read("jit-" + std::to_string(getpid()) + ".dump");
    EXPECT_EQ(field_at<std::uint32_t>(file, 0), 0x4A695444);
    EXPECT_EQ(field_at<std::int32_t>(file, 20), getpid());
    const std::size_t record = field_at<std::uint32_t>(file, 8);
    ASSERT_EQ(record + field_at<std::uint32_t>(file, record + 4), file.size());
    EXPECT_EQ(field_at<std::uint64_t>(file, record + 32), reinterpret_cast<std::uintptr_t>(fn.native()));
    EXPECT_EQ(std::string(file.begin() + record + 56, file.end()),
              "ls_" + std::string(title) + std::string("\0\xB8\7\0\0\0\xC3", 7));
  };
  testing::in_child([&] {
    setenv("JITDUMPDIR", (scratch_ / "").c_str(), 1);
    set_debugging({.perf = true});
    testing::in_child([&] { compile_and_check("child"); });
    compile_and_check("parent");
  });
}

TEST_F(Hooks, ReportAFolderThatCannotBeWritten) {
  testing::in_child([&] {
    setenv("JITDUMPDIR", (scratch_ / "missing").c_str(), 1);
    EXPECT_THAT([] { set_debugging({.perf = true}); },
                ::testing::ThrowsMessage<Error>(HasSubstr("missing/jit-")));
  });
}

TEST(DebugSetting, IsAListInAnyCase) {
  EXPECT_TRUE(inspect::parse_debugging(" GDB, perf\r").gdb);
  EXPECT_TRUE(inspect::parse_debugging("gdb,perf").perf);
  EXPECT_FALSE(inspect::parse_debugging("perf").gdb);
  EXPECT_THAT([] { static_cast<void>(inspect::parse_debugging("gdb,1")); },
              ::testing::ThrowsMessage<Error>(HasSubstr("has '1'")));
}

}  // namespace
}  // namespace loopsmith
