// Reductions. Each lane of an accumulator folds its own elements, and the lanes are folded when the call
// ends.
#pragma once

#include <optional>

#include "specializer/optimizer/reductions.hpp"
#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// One reduction, through all the bodies of a loop.
///
/// Accumulators stay as narrow as their terms. Where they could overflow, or an f32 sum lose precision, they
/// hold only a partial sum, which the loop flushes into a total every so many steps.
class Reducer {
 public:
  Reducer(const ir::Program& program, const ir::Effect& effect, Selector& selector);

  /// The lanes that the inputs are folded in.
  [[nodiscard]] Lane input() const { return form_.input; }

  /// Folds in the elements of one step. The main body comes first.
  void add_step(Body& body);

 private:
  using Term = optimizer::Reduction::Term;

  /// An accumulator. If it is split, `value` may wrap, and `high` adds up the upper halves of the terms.
  struct Partial {
    Vec value;
    Vec high = {};
  };

  void choose_integer_form();
  [[nodiscard]] bool needs_no_loop(Body& body) const;
  [[nodiscard]] Vec unless_empty(Body& body, Vec result) const;
  [[nodiscard]] Partial alone(Vec x, Vec y) const;
  [[nodiscard]] Partial merged(const Partial& terms, const Partial& partial) const;
  [[nodiscard]] Partial fold(Partial partial, Vec x, Vec y);
  [[nodiscard]] Vec widened(Vec x) const;
  [[nodiscard]] Vec sum_of_partials();
  [[nodiscard]] Vec with_flush(Body& body, int registers);
  void conclude(Body& body, int registers);
  [[nodiscard]] Vec finished_sum(Body& body, Vec terms) const;
  [[nodiscard]] Vec finished_extreme(Body& body, Vec x) const;

  optimizer::Reduction plan_;
  ir::Effect effect_;
  Selector* selector_;
  SumForm form_;
  bool is_target_form_ = false;
  bool is_split_ = false;
  std::optional<int> capacity_;  // How many registers of terms the partial sums can take, if not all.
  Scratch<Partial> partials_;
};

}  // namespace loopsmith::vector
