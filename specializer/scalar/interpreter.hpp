// The scalar path: runs each operation of a program over a block of elements at a time.
#pragma once

#include <cstddef>

#include "specializer/ir/program.hpp"
#include "specializer/scalar/plan.hpp"

namespace loopsmith::scalar {

class Interpreter {
 public:
  /// `program` must outlive the interpreter. Throws Error if too many values are live at once.
  explicit Interpreter(const ir::Program& program) : plan_(plan_of(program)) {}

  /// Neither locks nor allocates, unless the values that one element needs at once are too many for the
  /// stack.
  void run(const Slot* parameters) const noexcept;

  /// The most stack that run() uses.
  [[nodiscard]] std::size_t stack_bytes() const;

  /// Heap memory held.
  [[nodiscard]] std::size_t bytes() const;

 private:
  Plan plan_;
};

}  // namespace loopsmith::scalar
