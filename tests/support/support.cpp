#include "tests/support/support.hpp"

#include <vector>

#include <loopsmith/builder.hpp>

#include "specializer/targets/arm64/selector.hpp"
#include "specializer/targets/compile.hpp"
#include "specializer/targets/describe.hpp"
#include "specializer/targets/x86/machine.hpp"
#include "specializer/targets/x86/selector.hpp"

namespace loopsmith::test {
namespace {

using x86::Native;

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

bool is_logic(Op op) {
  return op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor || op == Op::and_not;
}

bool has_instruction(Op op, Lane lane, const vector::Selector& selector) {
  if (lane == Lane::boolean) return is_logic(op);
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

/// The count of a shift has to be limited first, and one rounded product corrected.
bool has_neon_instruction(Op op, Lane lane) {
  if (op == Op::shl || op == Op::shr || op == Op::mul_round || (lane == Lane::boolean && !is_logic(op)))
    return false;
  return arm64::instruction_for(op, lane == Lane::boolean ? Lane::u8 : lane).has_value();
}

}  // namespace

Support support(Op op, Lane lane, const Target& target) {
  if (target.isa == Isa::scalar) return Support::scalar;
  const ir::Program program = one_operation(op, lane, target);
  if (!targets::compile(program).refusal.empty()) return Support::scalar;
  vector::Arena arena;
  const bool does_nothing = program[program.effects[0].value].op == Op::load;
  const bool is_one =
      target.isa == Isa::neon
          ? has_neon_instruction(op, lane)
          : has_instruction(op, lane, x86::X86Selector(target, x86::machine_for(program, cpu::host_core())));
  return does_nothing || is_one ? Support::native : Support::expanded;
}

}  // namespace loopsmith::test
