#include "specializer/targets/x86/machine.hpp"

#include <algorithm>
#include <bit>

#include "specializer/targets/x86/emitter.hpp"

namespace loopsmith::x86 {
namespace {

using ir::Node;

/// SSE has 128-bit floats but only MMX integers, so a kernel with both runs at the width of the integers.
bool is_all_single_floats(const ir::Program& program) {
  const auto fits = [&](const Node& node) {
    if (node.is_recurrent() || node.op == Op::guard || node.op == Op::load_at) return false;
    if (node.op == Op::gather) return node.type == Lane::f32 && program[node.operands[0]].op == Op::constant;
    if (node.op == Op::load && (program.signature.arguments[node.argument].rate.shift() > 0 ||
                                program.signature.arguments[node.argument].is_packed()))
      return false;
    return node.type == Lane::f32 || node.type == Lane::boolean ||
           (node.op == Op::constant && node.type.channels == 1);
  };
  return std::ranges::all_of(program.nodes, fits) &&
         std::ranges::all_of(program.effects, [&](const ir::Effect& effect) {
           return effect.kind == ir::Effect::Kind::store && program[effect.value].type == Lane::f32;
         });
}

int register_width(const ir::Program& program) {
  switch (program.target.isa) {
    case Isa::avx512: return 64;
    case Isa::avx2: return 32;
    case Isa::sse: return is_all_single_floats(program) ? 16 : 8;
    case Isa::mmx:
    case Isa::amd3dnow: return 8;
    default: return 16;
  }
}

}  // namespace

Machine machine_for(const ir::Program& program, cpu::Core core) {
  const int width = register_width(program);
  Machine machine{.width = width,
                  .stores_lanes = width == 32,
                  .word_size = word_size,
                  .has_memory_operands = true,
                  .indexes_arrays = true,
                  .narrowest_insert = program.target.has(Feature::sse41) ? 1 : 4,
                  .narrowest_copy = 1,
                  .processor = &processor_of(core, width)};
  std::ranges::transform(allocatable_registers(program.target.features), machine.registers.begin(),
                         [](RegisterSet set) { return std::popcount(set); });
  return machine;
}

}  // namespace loopsmith::x86
