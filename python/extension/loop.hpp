// A compiled kernel, and what each of its arguments stands for in a call from Python.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <loopsmith/function.hpp>

#include "fold.hpp"

namespace loopsmith::python {

struct Use {
  enum class Kind : std::uint8_t {
    input,     ///< The elements of operand `index`.
    position,  ///< The position along axis `index`, as an input of 64-bit integers.
    uniform,   ///< Operand `index`, which is a single number.
    table,     ///< Operand `index`, whole.
    output,    ///< The elements of output `index`.
    /// Output `index`, a reduction. As a Result or an Out, the caller folds what it receives into the total.
    /// As an InOut, it is an array of totals.
    total,
    nan_seen,  ///< Whether the total of output `index` is to be NaN. The language's min and max pass over it.
    check,     ///< Whether check `index` has failed.
  };

  Kind kind = Kind::input;
  int index = 0;
  /// Of an input: which neighbour, along the last axes. The very last is 0, as the margins cover that one.
  std::vector<std::ptrdiff_t> offsets = {};
  Fold fold = Fold::sum;
  Lane total_lane = Lane::f64;
  Argument argument = {};
};

struct Loop {
  DynamicFunction function;
  std::vector<Use> uses;
};

}  // namespace loopsmith::python
