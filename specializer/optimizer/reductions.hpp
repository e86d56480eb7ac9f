// What a reduction really has to add up. The optimizer, the choice of step and lowering all read this plan.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "specializer/ir/program.hpp"

namespace loopsmith::optimizer {

/// A reduction widens late: it takes its inputs in their own narrow lanes, and does the last operation on
/// them itself, since processors have instructions that multiply or subtract and add up at once. Operations
/// that commute with it are done once, to its total: sum(x * k) is sum(x) * k, and max_of(x >> 2) is
/// max_of(x) >> 2.
struct Reduction {
  enum class Term : std::uint8_t {
    value,
    count,  ///< One for each mask that is set.
    count_clear,
    bits,        ///< The number of bits that are set.
    difference,  ///< Of two bytes, without its sign.
    product,     ///< Of two integers that fit i16, a signed one last; or of two floats, under `fast`.
  };
  static constexpr ir::Ref none = ~ir::Ref{0};

  Op op = Op::add;
  Term term = Term::value;
  ir::Ref source = none;  ///< The node that has the value of a term.
  std::array<ir::Ref, 2> inputs = {none, none};
  Lane input = Lane::u8;  ///< The narrowest lane that holds the inputs. For masks, one of their size.
  Lane result = Lane::u8;
  int bits = 0;            ///< The magnitude of an integer term is below 2 to this power.
  bool is_signed = false;  ///< An integer term may be negative.
  std::array<ir::Ref, 8> chain = {};
  std::size_t chain_length = 0;

  /// The nodes that are computed from the total, outermost first. All their other operands are invariant.
  [[nodiscard]] std::span<const ir::Ref> postponed() const { return std::span(chain).first(chain_length); }
};

[[nodiscard]] Reduction plan_reduction(const ir::Program& program, const ir::Effect& effect);

/// Whether some reduction computes the node itself, so that no other form of it is wanted.
[[nodiscard]] bool is_absorbed(const ir::Program& program, ir::Ref ref);

/// Whether `node` multiplies two doubles that hold floats, which never rounds.
[[nodiscard]] bool is_product_of_floats(const ir::Program& program, const ir::Node& node);

}  // namespace loopsmith::optimizer
