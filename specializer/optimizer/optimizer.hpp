// The optimizer's two entry points, which work on the current graph, and the counting of its rules.
#pragma once

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "specializer/ir/graph.hpp"

namespace loopsmith::optimizer {

/// A better form of a node that is about to be added, judged from its operands alone. Unset if none.
[[nodiscard]] Expr simplify(const ir::Node& node, const ir::Range& range);

/// Applies the rules that need the finished graph, because they depend on how a value is used.
void restructure(ir::Graph& graph);

[[nodiscard]] std::vector<std::string_view> rule_names();

/// While it lives, counts the rules that fire on this thread.
class FiringCounter {
 public:
  FiringCounter() : outer_(std::exchange(innermost_, this)) {}
  FiringCounter(const FiringCounter&) = delete;
  FiringCounter& operator=(const FiringCounter&) = delete;
  ~FiringCounter() { innermost_ = outer_; }

  static void record(std::string_view rule) {
    for (FiringCounter* each = innermost_; each != nullptr; each = each->outer_) ++each->counts[rule];
  }

  std::map<std::string_view, int> counts;

 private:
  static inline constinit thread_local FiringCounter* innermost_ = nullptr;
  FiringCounter* outer_;
};

}  // namespace loopsmith::optimizer
