// What each operation means, worked out from the manual in unbounded arithmetic. It shares no code with the
// library. Lanes are passed as their bits.
#pragma once

#include <cstdint>
#include <vector>

#include <loopsmith/op.hpp>

namespace loopsmith::reference {

[[nodiscard]] std::uint64_t apply(Op op, Lane lane, std::uint64_t a, std::uint64_t b, std::uint64_t c = 0);

[[nodiscard]] std::uint64_t convert(Lane to, Lane from, std::uint64_t bits, bool saturating = false);

[[nodiscard]] std::uint64_t sum_of_channels(Lane lane, std::vector<std::uint64_t> channels);

[[nodiscard]] long double value_of(Lane lane, std::uint64_t bits);

}  // namespace loopsmith::reference
