#include "specializer/optimizer/optimizer.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

template <class... Rules>
Rewrite first_of(const Term& t, Rules... rules) {
  Rewrite result;
  (void)(static_cast<bool>(result = rules(t)) || ...);
  return result;
}

Rewrite rewrite(const Term& t) {
  switch (t.node.op) {
    case Op::row:
      return t.graph().program().signature.shape == Shape::line ? Rewrite(t.like(0)) : std::nullopt;
    case Op::swizzle:
    case Op::combine:
    case Op::bit_cast: return rearrange(t);
    case Op::gather: return sink_splats(t);
    case Op::lookup: return first_of(t, sink_splats, offset_table, split_table);
    case Op::cast:
    case Op::saturate: return first_of(t, sink_splats, convert);
    case Op::bit_and:
    case Op::shr: return first_of(t, sink_splats, simplify_integer, lift, narrow, narrow_field);
    case Op::select: return first_of(t, sink_splats, simplify_select, narrow);
    case Op::eq:
    case Op::ne:
    case Op::lt:
    case Op::le: return first_of(t, sink_splats, simplify_comparison, lift_comparison, narrow);
    default: break;
  }
  if (t.node.arity() == 0) return std::nullopt;
  if (is_float(t.a().lane())) return first_of(t, sink_splats, simplify_float);
  return first_of(t, sink_splats, simplify_integer, lift, narrow, divide);
}

}  // namespace

Expr simplify(const ir::Node& node, const ir::Range& range) { return *rewrite(Term(node, range)); }

}  // namespace loopsmith::optimizer
