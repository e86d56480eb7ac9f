// Where messages about compiles and fallbacks go. By default, nowhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <loopsmith/export.h>

namespace spdlog {
class logger;
}

namespace loopsmith {
namespace detail {

enum class LogLevel : std::uint8_t { info, warn };
using LogSink = std::function<void(LogLevel level, const std::string& message)>;

LOOPSMITH_API void set_log_sink(LogSink sink);

}  // namespace detail

/// Silences the library, whatever LOOPSMITH_LOG says.
inline void set_logger(std::nullptr_t) { detail::set_log_sink({}); }

/// Sends compiles (level info) and fallbacks (level warn) to `logger`, which must be thread-safe. It
/// overrides LOOPSMITH_LOG, the level from which messages go to stderr. This is a template so that the logger
/// is used through the program's own spdlog, of whatever version.
template <class Logger = spdlog::logger>
void set_logger(std::type_identity_t<std::shared_ptr<Logger>> logger) {
  if (!logger) return set_logger(nullptr);
  detail::set_log_sink([logger = std::move(logger)](detail::LogLevel level, const std::string& message) {
    level == detail::LogLevel::warn ? logger->warn("{}", message) : logger->info("{}", message);
  });
}

}  // namespace loopsmith
