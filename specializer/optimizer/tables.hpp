#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

/// A costly function of one byte, evaluated for every input.
struct Tabulation {
  ir::Ref source = 0;
  int shift = 0;  ///< The low bits of the source that make no difference.
  std::vector<std::byte> entries;

  /// The function as a lookup, given what has become of its source.
  [[nodiscard]] Expr look_up(Lane lane, Expr input) const;
};

/// The nodes that are cheaper to look up than to compute.
[[nodiscard]] std::unordered_map<ir::Ref, Tabulation> tabulate(const ir::Graph& graph,
                                                               std::span<const std::uint32_t> uses);

}  // namespace loopsmith::optimizer
