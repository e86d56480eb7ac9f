// Expecting an ls::Error from a description or a call.
#pragma once

#include <functional>
#include <string>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>

namespace loopsmith::test {

inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

inline void expect_refused(const std::string& cause, void (*describe)(Builder&)) {
  const std::string message = error_of([&] {
    Builder builder("faulty");
    describe(builder);
    std::ignore = specialize(builder.finish());
  });
  EXPECT_THAT(message, testing::HasSubstr("'faulty'"));
  EXPECT_THAT(message, testing::HasSubstr(cause));
}

}  // namespace loopsmith::test
