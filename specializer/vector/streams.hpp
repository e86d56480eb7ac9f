// The pointers that follow the loop through its arrays.
#pragma once

#include <optional>

#include "specializer/vector/workspace.hpp"

namespace loopsmith::vector {

/// A variable that starts as a parameter. It takes over the register if nothing else wants the parameter.
[[nodiscard]] Variable derive(Workspace& w, std::size_t parameter, bool is_last);

class Streams {
 public:
  /// Sets up Workspace::pointers, for rows whose steps take `width` elements.
  Streams(Workspace& workspace, Variable width);

  /// By stream, on a plane: from where a row's whole steps end to the start of the next row.
  [[nodiscard]] const Scratch<std::optional<Variable>>& gaps() const { return gaps_; }

  /// All ones if some output of bit fields begins inside a byte, and otherwise zero. A main body that is
  /// longer than the short one cannot store to such an array. None if the question does not arise.
  [[nodiscard]] std::optional<Variable> is_shifted() const { return is_shifted_; }

  /// Sets the pointers that are computed for each row.
  void begin_row();
  void end_row();
  /// Before a loop, indexed pointers go to its end at once: `count` elements on.
  void skip_to_end();
  /// After each of its passes, the others move on.
  void advance(int step);
  /// Adds `count - less` elements to all of them, or subtracts as many. Those are whole periods of each rate.
  void move_by_count(Op op, int less = 0);

  /// The pointers of each output and each input that may be the same array.
  [[nodiscard]] Scratch<std::array<Variable, 2>> possible_aliases() const;

 private:
  [[nodiscard]] int bytes_in(int step, const Stream& stream) const {
    return bytes_for(w_->argument_of(stream), step);
  }
  void find_phases();
  [[nodiscard]] Address discarded();
  void divert_unless_first_row(std::size_t stream);
  void guard_table(const Stream& stream, Variable pointer);
  [[nodiscard]] Variable make_gap(const Stream& stream, Variable pointer, Variable width, bool is_last);

  Workspace* w_;
  Scratch<std::optional<Variable>> gaps_;
  // By stream, for an output with subsampled rows: all ones in a row that stores to it, and otherwise zero.
  Scratch<std::optional<Variable>> is_stored_;
  std::optional<Address> discarded_;
  std::optional<Variable> is_shifted_;
};

}  // namespace loopsmith::vector
