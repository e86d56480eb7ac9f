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

  refuse_if(a.has_positions(), "an input with positions");

  refuse_if(a.edge != EdgeMode::none, "clamped or mirrored edges");

  refuse_if(a.role == Role::in_out && a.margins != Margins{}, "margins on an array that is also written");

  refuse_if(a.is_packed() && a.role == Role::in, "reading bit fields");

  refuse_if(a.is_packed() && a.role == Role::out, "writing bit fields");

  refuse_if(a.role == Role::result && a.type.channels > 1, "a result of several channels");
}

void check(const ir::Program& program, const ir::Node& node) {
  refuse_if(node.is_load() && program.items_of(node) > 1, "runs of items");

  refuse_if(node.op == Op::load_at, "neighbours chosen at run time");

  refuse_if(node.op == Op::counter, "inner loops");

  refuse_if(node.op == Op::guard, "guards");

  refuse_if(node.op == Op::width, "the width of a row");
}

void check(const ir::Effect& effect) {
  refuse_if(effect.kind == ir::Effect::Kind::carry, "state");

  refuse_if(effect.kind == ir::Effect::Kind::keep, "keeping elements");

  refuse_if(effect.kind == ir::Effect::Kind::locate, "argmin and argmax");
}

}  // namespace

void check_limits(const ir::Program& program) {
  for (const Argument& argument : program.signature.arguments) check(argument);
  for (const ir::Node& node : program.nodes) check(program, node);
  for (const ir::Effect& effect : program.effects) check(effect);
}

}  // namespace loopsmith::vector
