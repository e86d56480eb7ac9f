#include "tests/support/errors.hpp"

#include <loopsmith/error.hpp>

namespace loopsmith::test {

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

testing::AssertionResult refuses(std::string_view text, const std::function<void()>& action) {
  const std::string message = error_of(action);
  if (message.find(text) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the message is: " << message;
}

}  // namespace loopsmith::test
