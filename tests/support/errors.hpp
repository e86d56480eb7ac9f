// Expecting an ls::Error.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace loopsmith::test {

/// The message of the Error that `action` throws, or "no error".
[[nodiscard]] std::string error_of(const std::function<void()>& action);

/// Whether `action` throws an Error with `text` in its message.
[[nodiscard]] ::testing::AssertionResult refuses(std::string_view text, const std::function<void()>& action);

}  // namespace loopsmith::test
