// Errors that name their kernel.
#pragma once

#include <string>
#include <string_view>

#include <loopsmith/error.hpp>

namespace loopsmith::service {

[[noreturn]] inline void throw_misuse(std::string_view kernel, std::string_view cause) {
  throw Error(std::string("kernel '").append(kernel).append("': ").append(cause));
}

[[noreturn]] inline void throw_circular_request(std::string_view kernel) {
  throw_misuse(kernel,
               "its description requests this same specialization, directly or through other kernels");
}

}  // namespace loopsmith::service
