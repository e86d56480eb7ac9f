#include "tests/support/errors.hpp"

#include <optional>

#include <loopsmith/error.hpp>

namespace loopsmith::test {
namespace {

std::optional<std::string> message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace

std::string error_of(const std::function<void()>& action) { return message_of(action).value_or("no error"); }

testing::AssertionResult refuses(std::string_view text, const std::function<void()>& action) {
  const std::optional<std::string> message = message_of(action);
  if (!message) return testing::AssertionFailure() << "nothing was thrown";
  if (message->find(text) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the message is: " << *message;
}

}  // namespace loopsmith::test
