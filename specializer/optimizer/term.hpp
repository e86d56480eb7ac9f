// A node as rules see it. A Term is a value of the language, so a rule writes its result as a formula.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <loopsmith/operations.hpp>

#include "specializer/ir/graph.hpp"

namespace loopsmith::optimizer {

/// What a rule makes of a node, if anything.
using Rewrite = std::optional<Expr>;

class Term : public Expr {
 public:
  Term(Expr value) : Term(ir::Graph::current(), ir::Graph::current().ref_of(value)) {}
  Term(ir::Graph& graph, ir::Ref ref)
      : Expr(graph.expr(ref)), node(graph[ref]), range(graph.range(ref)), graph_(&graph), ref_(ref) {}
  /// A node that is not yet in the graph, and so cannot be an operand.
  Term(const ir::Node& candidate, const ir::Range& bounds)
      : node(candidate), range(bounds), graph_(&ir::Graph::current()) {}

  [[nodiscard]] ir::Graph& graph() const { return *graph_; }
  [[nodiscard]] const ir::Capabilities& target() const { return graph_->capabilities(); }
  [[nodiscard]] bool is_native() const { return target().has(node.op, lane()); }
  [[nodiscard]] bool is_fast() const { return graph_->target().fast(); }
  [[nodiscard]] ir::Ref ref() const { return ref_; }
  [[nodiscard]] bool is(Op op) const { return node.op == op; }
  [[nodiscard]] bool same_as(const Term& other) const { return ref_ == other.ref_; }
  [[nodiscard]] bool varies() const { return node.varying; }
  [[nodiscard]] Lane lane() const { return node.type.lane; }
  [[nodiscard]] int size() const { return size_of(lane()); }
  [[nodiscard]] int width() const { return ir::width_of(lane()); }
  [[nodiscard]] int channel_count() const { return node.type.channels; }

  [[nodiscard]] Term operand(int i) const { return {*graph_, node.operands[i]}; }
  [[nodiscard]] Term a() const { return operand(0); }
  [[nodiscard]] Term b() const { return operand(1); }
  [[nodiscard]] Term c() const { return operand(2); }

  [[nodiscard]] std::uint64_t bits() const { return node.payload; }    ///< Of a constant.
  [[nodiscard]] int log2() const { return std::countr_zero(bits()); }  ///< Of its lowest bit that is set.
  [[nodiscard]] double extent() const { return std::max(-range.low, range.high); }
  [[nodiscard]] bool is_power_of_two() const { return is(Op::constant) && std::has_single_bit(bits()); }
  [[nodiscard]] bool is_by_constant(Op op) const { return is(op) && b().is(Op::constant); }
  [[nodiscard]] bool is_shift_left() const {
    return is(Op::mul) && is_integer(lane()) && b().is_power_of_two();
  }
  [[nodiscard]] bool is_complement() const { return is(Op::bit_xor) && b().has_bits(UINT64_MAX); }
  [[nodiscard]] bool is_negation() const { return is(Op::sub) && a().has_bits(0); }
  [[nodiscard]] bool rounds() const {
    return is(Op::floor) || is(Op::ceil) || is(Op::round) || is(Op::trunc);
  }

  /// Whether this is a constant with these bits in every channel.
  [[nodiscard]] bool has_bits(std::uint64_t bits) const {
    return is(Op::constant) && node.payload == (bits & ir::all_ones(lane()));
  }

  /// The value of an integer constant that is the same in every channel and fits 64 signed bits.
  [[nodiscard]] std::optional<std::int64_t> integer() const {
    if (!is(Op::constant) || !is_integer(lane())) return std::nullopt;
    if (is_signed(lane())) return ir::sign_extended(lane(), node.payload);
    return node.payload <= INT64_MAX ? std::optional(static_cast<std::int64_t>(node.payload)) : std::nullopt;
  }

  [[nodiscard]] bool fits(Lane other) const { return other == lane() || range.fits(other); }

  [[nodiscard]] bool is_extension() const { return graph_->program().is_extension(node); }

  /// The same number in the narrowest lane that it is already computed in.
  [[nodiscard]] Term unwrapped() const { return is_extension() && !range.wrapped ? a().unwrapped() : *this; }

  /// Whether this is `op` and equals its mathematical result, so that patterns can reason with numbers.
  [[nodiscard]] bool is_exact(Op op) const { return is(op) && !range.wrapped; }

  /// Whether all channels are known to be the same.
  [[nodiscard]] bool is_splat() const {
    if (is_extension()) return a().is_splat();
    for (int c = 1; is(Op::swizzle) && c < channel_count(); ++c) {
      if (node.source_channel(c) != node.source_channel(0)) return false;
    }
    return is(Op::constant) || is(Op::swizzle);
  }

  /// Whether this was written as a conversion of an integer, even if the target takes several steps for that.
  [[nodiscard]] bool is_from_integer() const {
    const ir::Node& written = is(Op::cast) ? node : graph_->as_written(ref_);
    return written.op == Op::cast && is_integer((*graph_)[written.operands[0]].type.lane);
  }
  /// Whether this is a float that is converted from an integer without rounding.
  [[nodiscard]] bool is_whole() const {
    return is(Op::cast) && is_integer(a().lane()) &&
           a().extent() <= (lane() == Lane::f64 ? 0x1p53 : 0x1p24) && lanes::contains(lanes::floats, lane());
  }
  /// The same number as something plus a constant, which may be zero.
  [[nodiscard]] std::pair<Term, std::int64_t> with_offset() const {
    const Term t = unwrapped();
    if ((!t.is_exact(Op::add) && !t.is_exact(Op::sub)) || !t.b().integer() || t.b().extent() > 0x1p62)
      return {t, 0};
    return {t.a().unwrapped(), t.b().integer().value_or(0) * (t.is(Op::add) ? 1 : -1)};
  }
  /// Whether getting the low `bytes` of each lane costs the loop nothing.
  [[nodiscard]] bool is_free_in(int bytes) const {
    if (lane() == Lane::boolean) return !node.varying || node.mask_size() <= bytes;
    return !node.varying || size() <= bytes || is(Op::column) || (is_extension() && a().is_free_in(bytes));
  }

  /// A constant of this type; `bits` wrap.
  [[nodiscard]] Expr like(std::uint64_t bits) const {
    return graph_->expr(graph_->constant(node.type, {&bits, 1}));
  }

  /// This operation, giving `type`, on other operands.
  [[nodiscard]] Expr with(Type type, std::span<const Expr> operands) const {
    ir::Node changed = node;
    changed.type = type;
    for (std::size_t i = 0; i < operands.size(); ++i) changed.operands[i] = graph_->ref_of(operands[i]);
    return graph_->expr(graph_->make(changed));
  }
  [[nodiscard]] Expr with(Type type, Expr operand) const { return with(type, {&operand, 1}); }

  ir::Node node;
  ir::Range range;

 private:
  ir::Graph* graph_;
  ir::Ref ref_ = ~ir::Ref{0};
};

[[nodiscard]] inline bool is_below(const Term& a, const Term& b) {
  return !a.range.nan && !b.range.nan && a.range.high < b.range.low;
}

/// Bounds that meet prove nothing once they are too large to be exact.
[[nodiscard]] inline bool is_at_most(const Term& a, const Term& b) {
  return is_below(a, b) ||
         (!a.range.nan && !b.range.nan && a.range.high == b.range.low && std::abs(b.range.low) < 0x1p53);
}

[[nodiscard]] inline bool is_same_number(const Term& a, const Term& b) {
  return a.unwrapped().same_as(b.unwrapped()) || (a.integer() && a.integer() == b.integer());
}

/// In instructions for one register of bytes, so an operation on 32-bit lanes costs 4.
[[nodiscard]] inline int cost_of(const Term& t) {
  constexpr int dearest = 8;  // Also of what the target lacks.
  const Lane lane = t.operand(t.node.arity() - 1).lane();
  const int size = std::max(t.size(), size_of(lane));
  if (info(t.node.op).kind == OpInfo::Kind::structural) return t.is(Op::bit_cast) ? 0 : size;
  const bool in_words = t.is(Op::mul) && is_integer(lane) && t.a().fits(Lane::i16) && t.b().fits(Lane::i16);
  const Op op = t.is_shift_left() ? Op::shl : t.node.op;
  return size * std::min(t.target().cost(op, in_words ? Lane::i16 : lane), dearest);
}

/// The other operand of `pair`, if that does `op` on `x`.
[[nodiscard]] inline Rewrite other_operand(Op op, const Term& pair, const Term& x) {
  if (!pair.is(op)) return {};
  return is_same_number(pair.a(), x)   ? Rewrite(pair.b())
         : is_same_number(pair.b(), x) ? Rewrite(pair.a())
                                       : std::nullopt;
}

template <class... Xs>
[[nodiscard]] Expr make(Op op, const Xs&... operands) {
  return operate(op, std::array<Operand, sizeof...(Xs)>{operands...});
}

/// `combine` of `part(c)` for each channel.
template <class Part>
[[nodiscard]] Expr combined(int count, Part part) {
  std::vector<Operand> parts;
  parts.reserve(count);
  for (int c = 0; c < count; ++c) parts.emplace_back(Expr(part(c)));
  return combine(parts);
}

}  // namespace loopsmith::optimizer
