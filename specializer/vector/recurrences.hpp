// State that one element leaves for the next.
#pragma once

#include <span>

#include "specializer/vector/analysis.hpp"
#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// One state, through all the bodies of a loop. Between steps it is that of the last element.
class State {
 public:
  explicit State(const Recurrence& recurrence) : recurrence_(&recurrence) {}

  [[nodiscard]] ir::Ref node() const { return recurrence_->effect.other; }

  /// Sets the value of the state that each element of the step finds. A scan sets that of its next state as
  /// well, and a chain those of all its states, which are among `all`.
  void lower(Body& body, std::span<State> all);
  /// Hands on what the step's last element leaves.
  void advance(Body& body);

 private:
  [[nodiscard]] const Chain* chain(const Body& body) const;
  [[nodiscard]] bool is_in_words(const Body& body) const;
  /// Whether lower() hands on the state too, since it works out the next one.
  [[nodiscard]] bool solves_cycle(const Body& body) const;
  [[nodiscard]] View held(Body& body);
  void create(Body& body);
  void lower_chain_of(Body& body, std::span<State> all) const;
  void advance_in_tail(Body& body) const;
  void assign(Body& body, std::span<const Reg> values) const;

  const Recurrence* recurrence_;
  Sequence carried_;
  bool is_repeated_ = false;  // It fills its register with copies, or else has zeros after it.
};

}  // namespace loopsmith::vector
