// Checks that a main loop branches only on counts and on guards.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "specializer/ir/program.hpp"
#include "tests/support/decoder.hpp"

namespace loopsmith::fuzz {

struct Branches {
  int on_counts = 0;
  /// On a test of a vector or mask register, or on the sign bits of one, directly or through general
  /// registers.
  int on_lanes = 0;
};

/// Of x86-64 code, which is followed in the order of its bytes.
[[nodiscard]] Branches branches_in(std::span<const std::uint8_t> code);

/// As Compiled::audit, with the branches that the program's forms allow. On x86-64 it checks what they depend
/// on.
[[nodiscard]] std::string audit(test::Compiled& compiled, const ir::Program& program);

}  // namespace loopsmith::fuzz
