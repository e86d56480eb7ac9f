#include "specializer/x86/support.hpp"

#include <algorithm>
#include <vector>

#include <loopsmith/builder.hpp>

#include "specializer/ir/graph.hpp"
#include "specializer/x86/lowering.hpp"

namespace loopsmith::x86 {
namespace {

ir::Program one_operation(Op op, Lane lane, const Target& target) {
  ir::Graph graph("support", target, Shape::line, Convention::direct, ir::Mode::optimize);
  Builder builder(detail::current_kernel);
  std::vector<Operand> operands;
  for (int i = 0; i < info(op).arity; ++i)
    operands.emplace_back(builder.in(op == Op::select && i == 0 ? Lane::boolean : lane));
  const Expr result = operate(op, operands);
  builder.out(result.type()) = result;
  return graph.finish();
}

}  // namespace

Support support(Op op, Lane lane, const Target& target) {
  if (target.isa == Isa::scalar) return Support::scalar;
  const ir::Program program = one_operation(op, lane, target);
  try {
    const Loop loop = lower(program);
    const auto node = std::ranges::find(program.nodes, op, &ir::Node::op);
    if (node == program.nodes.end()) return Support::expanded;
    // Native if everything that computes the node is one and the same instruction, applied to other nodes.
    const auto ref = static_cast<ir::Ref>(node - program.nodes.begin());
    const auto computes = [&](const Inst& inst) {
      const bool converts_mask = inst.is(Native::from_mask) || inst.is(Native::to_mask);
      const bool moves_mask = op == Op::select && inst.encoding != nullptr &&
                              inst.encoding->opcode.index() >= Opcode(Native::unpack_low).index() &&
                              !inst.is(Native::blend_by_mask) && !inst.is(Native::blend_by_vector);
      return inst.kind == Inst::Kind::encoded && inst.origin == ref && !converts_mask && !moves_mask;
    };
    const bool is_chain = std::ranges::any_of(loop.insts, [&](const Inst& inst) {
      return computes(inst) && std::ranges::any_of(inst.sources, [&](Reg source) {
               return source != no_reg && computes(loop[source]);
             });
    });
    return is_chain ? Support::expanded : Support::native;
  } catch (const Refusal&) {
    return Support::scalar;
  }
}

}  // namespace loopsmith::x86
