// Ladders of shifts and masks that only move bits about, as in a bit reversal or an interleaved key.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

/// One bit of a node, or a constant one.
struct Bit {
  static constexpr ir::Ref literal = ~ir::Ref{0};

  ir::Ref source = literal;
  int index = 0;  ///< Of a literal, its value.

  friend bool operator==(Bit, Bit) = default;
};

/// Where each bit of a value comes from, lowest first.
struct Wiring {
  std::vector<Bit> bits;

  /// The value by way of a small table for each half byte of a source, given what has become of each node.
  [[nodiscard]] Expr build(Lane lane, std::span<const ir::Ref> replacement) const;
};

/// The nodes that are cheaper to build from their wiring than to compute.
[[nodiscard]] std::unordered_map<ir::Ref, Wiring> find_wirings(const ir::Graph& graph,
                                                               std::span<const std::uint32_t> uses);

}  // namespace loopsmith::optimizer
