// The parameters of a call as a calling convention sees them.
#pragma once

#include <vector>

#include "tests/support/native.hpp"

namespace loopsmith::test {

inline constexpr std::uint64_t noise = 0x9E37'79B9'7F4A'7C15;

struct Parameter {
  std::uint64_t bits;  ///< With noise above its size.
  bool is_float;
  int size = 8;
};

[[nodiscard]] std::vector<Parameter> flatten(const Signature& signature, std::span<const Slot> slots);

}  // namespace loopsmith::test
