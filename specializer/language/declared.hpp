// What the functions on a kernel's arguments share.
#pragma once

#include <string>

#include <loopsmith/arguments.hpp>

#include "specializer/language/operand.hpp"

namespace loopsmith::language {

/// An argument together with its graph, which it makes the current one.
class Subject {
 public:
  explicit Subject(detail::Declared declared)
      : graph(ir::Graph::activate(declared.graph)), position(declared.position) {
    if (declared.graph != graph.serial()) graph.fail("an argument that belongs to another kernel is used");
  }

  [[nodiscard]] Argument* operator->() const { return &graph.arguments()[position]; }

  [[noreturn]] void fail(const std::string& cause) const {
    graph.fail("argument " + std::to_string(position + 1) + " " + cause);
  }

  /// A node that refers to the argument.
  [[nodiscard]] Expr access(Op op, Type type, std::uint64_t payload, ir::Ref a = 0, ir::Ref b = 0) const {
    return graph.expr(make(graph, {.op = op,
                                   .type = type,
                                   .argument = static_cast<std::uint8_t>(position),
                                   .operands = {a, b},
                                   .payload = payload}));
  }

  ir::Graph& graph;
  std::uint32_t position;
};

}  // namespace loopsmith::language
