// The library's log messages. Only log.cpp sees spdlog.
#pragma once

#include <chrono>

namespace loopsmith::service {

class Entry;

/// Reports what was compiled, or why not.
void log_settled(const Entry& entry, std::chrono::nanoseconds time_spent) noexcept;

void log_background_failure(const Entry& entry, const char* cause) noexcept;

}  // namespace loopsmith::service
