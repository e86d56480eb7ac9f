#pragma once

#include <cstdint>

#include <loopsmith/op.hpp>
#include <loopsmith/options.hpp>

namespace loopsmith::test {

enum class Support : std::uint8_t {
  native,    ///< One instruction.
  expanded,  ///< A sequence of instructions.
  scalar,    ///< A kernel that uses it takes the scalar path.
};

/// How a lanewise or composite operation on varying operands of `lane` is compiled, found by compiling it.
[[nodiscard]] Support support(Op op, Lane lane, const Target& target);

}  // namespace loopsmith::test
