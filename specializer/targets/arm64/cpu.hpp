// What this processor has, if it is an AArch64.
#pragma once

#include <cstdint>

#include <loopsmith/options.hpp>

namespace loopsmith::arm64 {

/// The designs that have a table of costs: with two vector pipes, and with four.
enum class Core : std::uint8_t { neoverse_n1, neoverse_v2 };

/// None on other processors.
[[nodiscard]] Features host_features();

/// The one that this processor is most like. On other processors the first, so that exported code is the same
/// on every host.
[[nodiscard]] Core host_core();

}  // namespace loopsmith::arm64
