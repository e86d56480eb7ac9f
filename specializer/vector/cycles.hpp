// How each state follows from that of the element before, and so how many elements can be worked on at once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {

/// Nodes that all depend on one another through states, in the program's order. The first is a state.
struct Cycle : Scratch<ir::Ref> {
  /// The size, if it is not one of them.
  [[nodiscard]] std::size_t position_of(ir::Ref ref) const {
    const auto found = std::ranges::lower_bound(*this, ref);
    return found != end() && *found == ref ? found - begin() : size();
  }
  [[nodiscard]] bool contains(ir::Ref ref) const { return position_of(ref) < size(); }
};

/// A cycle whose next state is `op(scaled(state, factor), term)`, where neither factor nor term depends on
/// the state. Two such maps in a row are one more, so a register of them is solved in a few rounds.
struct Scan {
  enum class Scaling : std::uint8_t {
    none,
    product,
    mask,  ///< Where the factor is clear, the scan starts afresh from the term.
  };

  Cycle nodes;
  Op op = Op::bit_or;
  Lane lane = Lane::u8;
  Scaling scaling = Scaling::none;
  /// The state is true or false, so any cycle is such a map. It is found by trying both.
  bool is_flag = false;
};

/// Any other cycle. Its nodes are computed for one element after another, and all the rest for a whole step.
struct Chain {
  enum class Home : std::uint8_t {
    words,   ///< In general registers, where an operation on integers takes less time.
    lowest,  ///< In the lowest lanes of vectors.
    body,    ///< It cannot be lowered by itself, so the whole body has to take single elements.
  };

  Cycle nodes;
  Home home = Home::body;
  /// For `lowest`: the program, with each value that the chain reads made a state, which has no form that
  /// lowering could look into.
  std::shared_ptr<const ir::Program> apart = {};
};

/// A state that is in neither a scan nor a chain only delays another value, or never changes.
struct Recurrence {
  ir::Effect effect;
  std::optional<Scan> scan = {};
  std::optional<std::size_t> chain = {};  ///< In Cycles::chains.
};

struct Cycles {
  Scratch<Recurrence> recurrences = {};
  Scratch<Chain> chains = {};
  /// The nodes, with what each cycle or delay reads before its states. Empty for their own order.
  Scratch<ir::Ref> order = {};
};

[[nodiscard]] Cycles find_cycles(const ir::Program& program, const Machine& machine);

}  // namespace loopsmith::vector
