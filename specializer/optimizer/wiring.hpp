// Where each bit of a value comes from, if shifts, masks and casts only move bits about.
#pragma once

#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {

/// One bit of a node, or a constant one.
struct Bit {
  static constexpr ir::Ref literal = ~ir::Ref{0};
  ir::Ref source = literal;  ///< An integer of one channel.
  int index = 0;             ///< Of a literal, its value.

  friend bool operator==(Bit, Bit) = default;
};

inline constexpr Bit zero_bit{Bit::literal, 0};
inline constexpr Bit one_bit{Bit::literal, 1};

/// Lowest first.
using Wiring = std::vector<Bit>;

/// Whether `t` is an operation on one integer that may do no more than move bits.
[[nodiscard]] bool moves_bits(const Term& t);

/// By node; empty for one that does more. A bit that is computed from two others is its own source.
[[nodiscard]] std::vector<Wiring> trace_bits(ir::Graph& graph, Uses uses);

}  // namespace loopsmith::optimizer
