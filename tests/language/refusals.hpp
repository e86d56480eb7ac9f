// Expecting an ls::Error from a description.
#pragma once

#include <string>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/errors.hpp"

namespace loopsmith::test {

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
