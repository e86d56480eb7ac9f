// Where messages about compiles and fallbacks go. By default, nowhere.
#pragma once

#include <memory>

#include <loopsmith/export.h>

namespace spdlog {
class logger;
}

namespace loopsmith {

/// Sends compiles (level info) and fallbacks (level warn) to `logger`, which must be thread-safe. Null
/// silences the library. Either overrides LOOPSMITH_LOG, the level from which messages go to stderr.
LOOPSMITH_API void set_logger(std::shared_ptr<spdlog::logger> logger);

}  // namespace loopsmith
