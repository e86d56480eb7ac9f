#include "specializer/text/script.hpp"

namespace loopsmith::text {

std::string cause_of(const Error& error, const Script& script) {
  std::string cause = error.what();
  const auto replace_start = [&cause](const std::string& start, const std::string& with) {
    if (cause.starts_with(start)) cause.replace(0, start.size(), with);
  };
  replace_start("kernel '" + script.name + "': ", "");
  for (std::size_t i = 0; i < script.argument_names.size(); ++i) {
    replace_start("argument " + std::to_string(i + 1) + " ", quote(script.argument_names[i]) + " ");
  }
  return cause;
}

}  // namespace loopsmith::text
