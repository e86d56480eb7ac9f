#include <loopsmith/logging.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <cstdlib>
#include <sstream>
#include <string>

#include "tests/service/kernels.hpp"

namespace loopsmith::testing {
namespace {

void compile_one_and_fall_back_once() {
  Specializer specializer;
  for (int pass = 0; pass < 2; ++pass) {
    static_cast<void>(specializer.specialize({.isa = Isa::sse2}, add, 1));
    static_cast<void>(
        specializer.specialize({.without = {Feature::mmx}}, Kernel("{}%n\n", add.description()), 1));
  }
}

const std::string compiled = "add: compiled for sse2 in [0-9]+ us, [0-9]+ bytes of code\n";
const std::string fell_back = "\\{\\}%n\\\\x0a: using the scalar path: this processor has none[^\n]*\n";

class Logging : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!can_generate_code()) GTEST_SKIP() << "needs SSE2";
  }

  // The variable is read once, so each setting takes a process that starts from the beginning.
  static void expect_stderr(const char* setting, const std::string& pattern) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto run = [setting] {
      setting ? setenv("LOOPSMITH_LOG", setting, 1) : unsetenv("LOOPSMITH_LOG");
      compile_one_and_fall_back_once();
      std::exit(0);
    };
    EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), "^" + pattern + "$");
  }
};

TEST_F(Logging, GoesToTheUsersLoggerWithNamesLeftAsText) {
  std::ostringstream text;
  const auto logger =
      std::make_shared<spdlog::logger>("app", std::make_shared<spdlog::sinks::ostream_sink_mt>(text));
  logger->set_pattern("%l %v");
  set_logger(logger);
  compile_one_and_fall_back_once();
  set_logger(nullptr);
  compile_one_and_fall_back_once();
  EXPECT_THAT(text.str(), ::testing::MatchesRegex("info " + compiled + "warning " + fell_back));
  EXPECT_EQ(logger.use_count(), 1);
}

TEST_F(Logging, TheEnvironmentChoosesTheLevel) {
  const std::string prefix = "[^\n]*\\[loopsmith\\][^\n]*";
  expect_stderr(nullptr, "");
  expect_stderr("Off", "");
  expect_stderr("WARN", prefix + fell_back);
  expect_stderr("info", prefix + compiled + prefix + fell_back);
  expect_stderr("loud", prefix + "unknown level 'loud'[^\n]*\n" + prefix + compiled + prefix + fell_back);
}

}  // namespace
}  // namespace loopsmith::testing
