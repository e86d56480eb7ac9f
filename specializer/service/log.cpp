#include "specializer/service/log.hpp"

// The logger behind LOOPSMITH_LOG is compiled from spdlog's headers under other names, so that it shares no
// symbol with a program's own spdlog or fmt.
#undef SPDLOG_COMPILED_LIB
#undef SPDLOG_SHARED_LIB
#undef FMT_SHARED
#ifndef FMT_HEADER_ONLY
#define FMT_HEADER_ONLY
#endif
#define spdlog loopsmith_spdlog
#define fmt loopsmith_fmt
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <loopsmith/logging.hpp>

#include "cache/process_lock.hpp"
#include "cache/unload.hpp"
#include "specializer/service/entry.hpp"

namespace loopsmith {
namespace {

using detail::LogLevel;
using detail::LogSink;

struct Destination {
  std::shared_ptr<const LogSink> sink;  ///< Null for silence.
  bool is_built_in = false;
  bool is_chosen = false;
};

constinit cache::ProcessLock lock;
constinit cache::Lasting<Destination> destination;

// Control characters are escaped, so that a name can neither forge a line nor drive a terminal.
std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7F || c == '\\') {
      constexpr std::string_view digits = "0123456789abcdef";
      result += {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
    } else {
      result += c;
    }
  }
  return result;
}

std::shared_ptr<const LogSink> sink_from_environment() {
  const char* setting = std::getenv("LOOPSMITH_LOG");
  std::string name = setting ? setting : "";
  std::ranges::transform(name, name.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  if (name.empty() || name == "off" || name == "0") return nullptr;

  auto logger =
      std::make_shared<spdlog::logger>("loopsmith", std::make_shared<spdlog::sinks::stderr_sink_st>());
  const spdlog::level::level_enum level = spdlog::level::from_str(name);
  if (level != spdlog::level::off) {
    logger->set_level(level);
  } else if (name != "1") {
    logger->warn(spdlog::string_view_t("LOOPSMITH_LOG: unknown level '" + printable(setting) +
                                       "', so using info; the levels are info, warn and off"));
  }
  return std::make_shared<const LogSink>([logger](LogLevel severity, const std::string& message) {
    logger->log(severity == LogLevel::warn ? spdlog::level::warn : spdlog::level::info,
                spdlog::string_view_t(message));
  });
}

template <class Compose>
void write(LogLevel level, const service::Entry& entry, Compose compose) noexcept try {
  std::unique_lock guard(lock);
  Destination& chosen = destination.get();
  if (!chosen.is_chosen) chosen = {.sink = sink_from_environment(), .is_built_in = true, .is_chosen = true};
  if (!chosen.sink) return;

  // The built-in logger relies on this lock, which a fork cannot strand. A user's logger has its own, and
  // its sinks may call back into the library.
  const std::shared_ptr<const LogSink> sink = chosen.sink;
  if (!chosen.is_built_in) guard.unlock();
  (*sink)(level, printable(entry.source().name()) + ": " + printable(compose()));
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost message must not fail a request.
}

}  // namespace

void detail::set_log_sink(LogSink sink) {
  Destination other{.sink = sink ? std::make_shared<const LogSink>(std::move(sink)) : nullptr,
                    .is_built_in = false,
                    .is_chosen = true};
  const std::lock_guard guard(lock);
  std::swap(destination.get(), other);  // The old logger dies outside the lock.
}

namespace service {

void log_settled(const Entry& entry, std::chrono::nanoseconds time_spent) noexcept {
  if (entry.fell_back()) {
    write(LogLevel::warn, entry, [&] { return "using the scalar path: " + entry.fallback_reason(); });
    return;
  }
  write(LogLevel::info, entry, [&] {
    const std::string tier = std::string(name_of(entry.isa())) + (entry.target().fast() ? " (fast)" : "");
    const auto microseconds = std::chrono::ceil<std::chrono::microseconds>(time_spent).count();
    return "compiled for " + tier + " in " + std::to_string(microseconds) + " us, " +
           std::to_string(entry.code().size()) + " bytes of code";
  });
}

void log_background_failure(const Entry& entry, const char* cause) noexcept {
  write(LogLevel::warn, entry, [&] { return std::string("background compile failed: ") + cause; });
}

}  // namespace service
}  // namespace loopsmith
