#include "specializer/vector/limits.hpp"

#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {
namespace {

void refuse_if(bool is_used, const char* form) {
  if (is_used) throw Refusal{std::string("no vector code is generated for ") + form};
}

void check(const Argument& a) {
  const bool is_subsampling = a.rate.items == 1 && (a.rate.elements == 2 || a.rate.elements == 4);
  const bool is_resampled = !a.rate.is_one() || a.y_shift != 0;

  refuse_if(a.role == Role::in && !a.rate.is_one() && !is_subsampling, "an input at this rate");

  refuse_if(a.role == Role::in && is_resampled && a.margins != Margins{}, "margins on a subsampled input");

  refuse_if(a.role == Role::out && is_resampled, "an output with a rate");

  refuse_if(a.role == Role::in_out && a.margins != Margins{}, "margins on an array that is also written");

  refuse_if(a.is_packed() && a.role == Role::in, "reading bit fields");

  refuse_if(a.is_packed() && a.role == Role::out, "writing bit fields");
}

void check(const ir::Program& program, const ir::Node& node) {
  refuse_if(node.is_load() && program.items_of(node) > 1, "runs of items");
}

}  // namespace

void check_limits(const ir::Program& program) {
  for (const Argument& argument : program.signature.arguments) check(argument);
  for (const ir::Node& node : program.nodes) check(program, node);
}

}  // namespace loopsmith::vector
