// State that one element leaves for the next.
#pragma once

#include "specializer/vector/analysis.hpp"
#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// One state, through all the bodies of a loop. Between steps it is that of the last element.
class State {
 public:
  explicit State(const Recurrence& recurrence) : recurrence_(&recurrence) {}

  [[nodiscard]] ir::Ref node() const { return recurrence_->effect.other; }

  /// The state that each element of the step finds. A scan sets the value of its next state as well.
  [[nodiscard]] View read(Body& body);
  /// Hands on what the step's last element leaves.
  void advance(Body& body);

 private:
  [[nodiscard]] View held(Body& body);
  void create(Body& body);
  [[nodiscard]] View scanned(Body& body);
  void advance_in_tail(Body& body) const;
  void assign(Body& body, std::size_t index, Reg value) const;

  const Recurrence* recurrence_;
  Sequence carried_;
  int repeats_ = 0;  // The bits of an offset into them that make no difference.
};

}  // namespace loopsmith::vector
