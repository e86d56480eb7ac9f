// Seeded programs with more variables than registers, jumps in every direction, and calls.
#pragma once

#include <array>
#include <cstdint>

#include <loopsmith/function.hpp>

namespace loopsmith {
enum class Family : std::uint8_t;
}

namespace loopsmith::test {

using Cell = std::array<std::uint64_t, 8>;
using State = std::array<Cell, 40>;
using RandomPrototype = std::uint32_t(State*, std::uint32_t);

[[nodiscard]] BasicFunction<RandomPrototype> random_routine(Family family, std::uint64_t seed,
                                                            const Options& options);

/// Whether `function` does, on a few inputs, what a C++ model of that program does.
[[nodiscard]] bool matches_model(Family family, std::uint64_t seed, RandomPrototype* function);

}  // namespace loopsmith::test
