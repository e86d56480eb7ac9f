// Integer sums of products, regrouped for the multiply-add instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

[[nodiscard]] inline bool is_sum(const ir::Node& node) { return node.op == Op::add || node.op == Op::sub; }

/// constant + the sum of coefficient * value * factor, modulo the size of its lane.
struct LinearForm {
  struct Product {
    ir::Ref value = 0;
    std::uint64_t coefficient = 1;
    std::optional<ir::Ref> factor = {};  ///< Only with a coefficient of 1 or -1.
    std::optional<int> channel = {};     ///< If only one of `value` is meant.
    /// Products of one group have the same coefficients in another sum too, up to one sign. 0 for none.
    int group = 0;
  };

  std::vector<Product> products;
  std::uint64_t constant = 0;

  /// The sum as `type`, given what has become of each node.
  [[nodiscard]] Expr build(Type type, std::span<const ir::Ref> replacement) const;
};

/// The outermost sums that have at least two multiplications or four bytes in them.
[[nodiscard]] std::unordered_map<ir::Ref, LinearForm> find_sums(ir::Graph& graph,
                                                                std::span<const std::uint32_t> uses);

/// A 32-bit product of 16-bit numbers by way of the 16-bit multiplies, which every tier has.
[[nodiscard]] Rewrite widening_product(const Term& t);

}  // namespace loopsmith::optimizer
