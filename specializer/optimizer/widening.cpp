// Narrowing sees one operation at a time, and so cannot know that a chain will be short. One that takes
// channels out of a wide value, does little to them and extends the result spends more on packing and
// unpacking than it saves. Such a chain is done in the wide lanes after all.
#include <optional>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr int deepest = 6;  // A longer chain pays for its packing.

/// The result is the same number in any lane that holds it and the operands.
bool keeps_number(const Term& t) {
  const bool is_bitwise = t.is(Op::bit_and) || t.is(Op::bit_or) || t.is(Op::bit_xor);
  return is_bitwise || t.is(Op::min) || t.is(Op::max) || t.is_exact(Op::add) || t.is_exact(Op::sub) ||
         t.is_exact(Op::mul) || t.is_by_constant(Op::shr);
}

bool is_exact_extension(const Term& t) { return t.is_extension() && !t.range.wrapped; }

bool is_loaded(const Term& t) { return t.is(Op::bit_cast) ? is_loaded(t.a()) : t.node.is_load(); }

class Chain {
 public:
  Chain(const Term& extension, Uses uses) : lane_(ir::signed_of(extension.lane())), uses_(uses) {}

  /// What the wide lanes save, as `cost_of` counts; or nothing if they cannot be used.
  [[nodiscard]] std::optional<int> saving(const Term& t, int depth = 0) const {
    const int size = size_of(lane_);
    if (!t.varies()) return 0;
    const bool is_shared = uses_[t.ref()] > 1;
    // Extending a channel where it lies is one operation, and packing it one and a half.
    if (t.is(Op::swizzle) && t.a().node.type.size() == size && is_loaded(t.a()))
      return is_shared ? -size : size / 2;
    if (is_shared || depth == deepest || (!is_exact_extension(t) && !keeps_number(t))) return {};
    const int wide =
        t.is_extension() ? 0 : size * t.target().cost(t.is_shift_left() ? Op::shl : t.node.op, lane_);
    int total = (t.is_extension() && t.a().is(Op::swizzle) ? 0 : cost_of(t)) - wide;
    for (int i = 0; i < t.node.arity(); ++i) {
      const std::optional<int> part = saving(t.operand(i), depth + 1);
      if (!part) return {};
      total += *part;
    }
    return total;
  }

  [[nodiscard]] ir::Ref widened(const Term& t) const {
    ir::Graph& graph = t.graph();
    if (!t.varies() || t.is(Op::swizzle)) return graph.ref_of(cast(lane_, t));
    if (t.is_extension()) return widened(t.a());
    ir::Node node = t.node;
    node.type = lane_;
    for (int i = 0; i < node.arity(); ++i) node.operands[i] = widened(t.operand(i));
    return graph.make_as_is(node);
  }

 private:
  Lane lane_;
  Uses uses_;
};

}  // namespace

Rewrite widen_short_chain(const Site& site, Uses uses) {
  const Term& t = site.now;
  if (!t.is_extension() || t.ref() != site.original || !t.varies() || t.channel_count() > 1 ||
      t.a().size() == t.size() || !keeps_number(t.a()))
    return {};
  const Chain chain(t, uses);
  const std::optional<int> saving = chain.saving(t.a());
  const int extending = t.size() * (t.a().range.low < 0 ? 2 : 1);
  return saving && *saving + extending > 0 ? Rewrite(t.graph().expr(chain.widened(t.a()))) : Rewrite();
}

}  // namespace loopsmith::optimizer
