// A traced function, compiled for one set of operand types.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "operand.hpp"
#include "walk.hpp"

namespace loopsmith::python {

struct Output {
  py::object dtype;
  /// What a reduction accumulates in. None for an output with an element for each position.
  py::object total_dtype;
};

struct Program {
  Loops loops;
  std::vector<Output> outputs;
  bool returns_tuple = false;
  /// The operands that are broadcast against one another.
  std::vector<int> broadcast;
  /// How far neighbours lie before and after a position, along the last axes.
  std::vector<std::ptrdiff_t> reach_before;
  std::vector<std::ptrdiff_t> reach_after;
  /// Of the reductions. Empty for all axes.
  std::optional<std::vector<int>> axes;
  /// The message for each check.
  std::vector<std::string> checks;
  /// None, or a function from the operands to further numbers, which count as operands after them. It returns
  /// None if these have other types than were traced.
  py::object derive;
};

/// Runs `program`, and returns its outputs: `outs` if there are any, or else new arrays laid out as `order`
/// says. Returns nothing, having written nothing, if a number is one that the program cannot take.
[[nodiscard]] std::optional<py::object> run(const Program& program, std::vector<Operand>& operands,
                                            std::span<const Operand> outs, char order);

}  // namespace loopsmith::python
