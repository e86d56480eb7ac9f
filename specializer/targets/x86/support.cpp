#include "specializer/targets/x86/support.hpp"

#include <tuple>
#include <vector>

#include <loopsmith/builder.hpp>

#include "specializer/targets/describe.hpp"
#include "specializer/targets/x86/machine.hpp"
#include "specializer/targets/x86/selector.hpp"
#include "specializer/vector/vectorize.hpp"

namespace loopsmith::x86 {
namespace {

ir::Program one_operation(Op op, Lane lane, const Target& target) {
  ir::Graph graph("support", target, Shape::line, Convention::direct, targets::pipeline(target));
  Builder builder(detail::current_kernel);
  std::vector<Operand> operands;
  operands.reserve(info(op).arity);
  for (int i = 0; i < info(op).arity; ++i)
    operands.emplace_back(builder.in(op == Op::select && i == 0 ? Lane::boolean : lane));
  const Expr result = operate(op, operands);
  builder.out(result.type()) = result;
  return graph.finish();
}

bool has_instruction(Op op, Lane lane, const Selector& selector) {
  const bool is_logic = op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor || op == Op::and_not;
  if (lane == Lane::boolean) return is_logic;
  switch (op) {
    case Op::lt:
      return selector.has(Native::compare_lt, lane) || selector.has(op, lane) ||
             selector.has(Native::gt, lane);
    case Op::select: return selector.has(Native::blend_by_vector, lane == Lane::f16 ? Lane::u16 : lane);
    case Op::floor:
    case Op::ceil:
    case Op::round:
    case Op::trunc: return selector.has(Native::round_by_mode, lane);
    case Op::reciprocal:
    case Op::rsqrt: return selector.target().fast() && selector.has(op, lane);
    default: return selector.has(op, lane);
  }
}

}  // namespace

Support support(Op op, Lane lane, const Target& target) {
  if (target.isa == Isa::scalar) return Support::scalar;
  const ir::Program program = one_operation(op, lane, target);
  X86Selector selector(target, machine_for(program, cpu::host_core()));
  try {
    std::ignore = vectorize(program, selector);
  } catch (const Refusal&) {
    return Support::scalar;
  }
  const bool does_nothing = program[program.effects[0].value].op == Op::load;
  return does_nothing || has_instruction(op, lane, selector) ? Support::native : Support::expanded;
}

}  // namespace loopsmith::x86
