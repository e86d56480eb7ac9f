// Narrowing sees one operation at a time, and so cannot know that a chain will be short. One that does little
// to narrow numbers and extends the result may spend more than it saves: on packing channels that it took out
// of a wide value, or on extending a sign that it made itself. Its end is done in the wide lanes after all.
#include <algorithm>
#include <optional>

#include "specializer/optimizer/reductions.hpp"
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

  /// What doing `t` in the wide lanes saves, as `cost_of` counts, if that is more than extending it does.
  [[nodiscard]] std::optional<int> saving(const Term& t, int depth = 0) const {
    if (!t.varies() || uses_[t.ref()] > 1 || depth == deepest || (!is_exact_extension(t) && !keeps_number(t)))
      return {};
    const Op op = t.is_shift_left() ? Op::shl : t.node.op;
    int total = (t.is_extension() && t.a().is(Op::swizzle) ? 0 : cost_of(t)) -
                (t.is_extension() ? 0 : size_of(lane_) * t.target().cost(op, lane_));
    for (int i = 0; i < t.node.arity(); ++i)
      total += saving(t.operand(i), depth + 1).value_or(-cost_of_extending(t.operand(i)));
    return total > -cost_of_extending(t) ? std::optional(total) : std::nullopt;
  }

  [[nodiscard]] ir::Ref widened(const Site& site, const Term& t, int depth = 0) const {
    if (!saving(t, depth)) return t.graph().ref_of(cast(lane_, site.latest(t.ref())));
    if (t.is_extension()) return widened(site, t.a(), depth + 1);
    ir::Node node = t.node;
    node.type = lane_;
    for (int i = 0; i < node.arity(); ++i) node.operands[i] = widened(site, t.operand(i), depth + 1);
    return t.graph().make_as_is(node);
  }

 private:
  /// A load is extended by one operation, and so is a number without a sign. A channel that is extended where
  /// it lies spares the one and a half that packing it takes.
  [[nodiscard]] int cost_of_extending(const Term& t) const {
    const int size = size_of(lane_);
    if (!t.varies()) return 0;
    if (t.is(Op::swizzle) && t.a().node.type.size() == size && is_loaded(t.a()))
      return uses_[t.ref()] > 1 ? size : -size / 2;
    if (t.target().extends_operands()) return size;
    if (is_extended_elsewhere(t)) return 0;
    return t.range.low < 0 && !t.node.is_load() ? 2 * size : size;
  }

  /// Whether the kernel has `t` in the wide lanes anyway. A channel may only seem to be, and be read where it
  /// lies.
  [[nodiscard]] bool is_extended_elsewhere(const Term& t) const {
    return uses_[t.ref()] > 1 && !t.is(Op::swizzle) &&
           std::ranges::any_of(std::array{lane_, ir::unsigned_of(lane_)}, [&](Lane lane) {
             const ir::Ref wide = Term(cast(lane, t)).ref();
             return wide < uses_.size() && uses_[wide] > 0;
           });
  }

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
  // A sum extends its terms for about half of what it costs to do so first.
  if (!saving || (2 * *saving <= -t.size() && is_absorbed(t.graph().program(), t.ref()))) return {};
  return t.graph().expr(chain.widened(site, t.a()));
}

}  // namespace loopsmith::optimizer
