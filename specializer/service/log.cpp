#include "specializer/service/log.hpp"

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
#include "specializer/service/entry.hpp"

namespace loopsmith {
namespace {

using Logger = std::shared_ptr<spdlog::logger>;

struct Destination {
  Logger logger;
  bool is_built_in = false;
};

constinit cache::ProcessLock lock;

// Chosen on first use and never destroyed, since static destructors may compile.
constinit Destination* destination = nullptr;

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

Logger logger_from_environment() {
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
  return logger;
}

template <class Compose>
void write(spdlog::level::level_enum level, const service::Entry& entry, Compose compose) noexcept try {
  std::unique_lock guard(lock);
  if (!destination) destination = new Destination{logger_from_environment(), true};
  if (!destination->logger || !destination->logger->should_log(level)) return;

  // The built-in logger relies on this lock, which a fork cannot strand. A user's logger has its own, and
  // its sinks may call back into the library.
  const Logger logger = destination->logger;
  if (!destination->is_built_in) guard.unlock();
  const std::string message = printable(entry.source().name()) + ": " + printable(compose());
  logger->log(level, spdlog::string_view_t(message));
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost message must not fail a request.
}

}  // namespace

void set_logger(Logger logger) {
  auto chosen = std::make_unique<Destination>(Destination{std::move(logger), false});
  const std::lock_guard guard(lock);
  chosen.reset(std::exchange(destination, chosen.release()));  // The old logger dies outside the lock.
}

namespace service {

void log_settled(const Entry& entry, std::chrono::nanoseconds time_spent) noexcept {
  if (entry.fell_back()) {
    write(spdlog::level::warn, entry, [&] { return "using the scalar path: " + entry.fallback_reason(); });
    return;
  }
  write(spdlog::level::info, entry, [&] {
    const std::string tier = std::string(name_of(entry.isa())) + (entry.target().fast() ? " (fast)" : "");
    const auto microseconds = std::chrono::ceil<std::chrono::microseconds>(time_spent).count();
    return "compiled for " + tier + " in " + std::to_string(microseconds) + " us, " +
           std::to_string(entry.code().size()) + " bytes of code";
  });
}

void log_background_failure(const Entry& entry, const char* cause) noexcept {
  write(spdlog::level::warn, entry, [&] { return std::string("background compile failed: ") + cause; });
}

}  // namespace service
}  // namespace loopsmith
