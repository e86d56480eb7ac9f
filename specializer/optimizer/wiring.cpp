#include "specializer/optimizer/wiring.hpp"

#include <algorithm>
#include <bit>

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

class Tracer {
 public:
  Tracer(ir::Graph& graph, Uses uses) : graph_(&graph), wirings_(uses.size()) {
    for (Ref ref = 0; ref < uses.size(); ++ref) {
      if (uses[ref] == 0 || !graph[ref].varying || !is_integer(graph[ref].type.lane)) continue;
      if (graph[ref].op == Op::bit_cast || graph[ref].op == Op::swizzle) {
        trace_parts(ref);
      } else if (moves_bits({graph, ref})) {
        trace(ref);
      }
    }
  }

  [[nodiscard]] std::vector<Wiring> take() { return std::move(wirings_); }

 private:
  /// Bit `index` of a node, sign-extended beyond its lane.
  [[nodiscard]] Bit bit_of(Ref ref, int index) const {
    const Node& node = (*graph_)[ref];
    if (index < 0 || (index >= node.significant_bits && !node.may_be_negative())) return zero_bit;
    index = std::min(index, ir::width_of(node.type.lane) - 1);
    if (node.op == Op::constant) return (node.payload >> index & 1U) != 0 ? one_bit : zero_bit;
    return wirings_[ref].empty() ? Bit{ref, index} : wirings_[ref][index];
  }

  [[nodiscard]] Bit traced_bit(Ref ref, int i) const {
    const Node& node = (*graph_)[ref];
    const int width = ir::width_of(node.type.lane);
    const auto a = [&](int index) { return bit_of(node.operands[0], index); };
    if (node.op == Op::cast) return a(i);
    if (node.op == Op::byte_swap) return a(i ^ (width - 8));
    if (node.op == Op::join) return i < width / 2 ? a(i) : bit_of(node.operands[1], i - width / 2);
    const std::uint64_t amount = (*graph_)[node.operands[1]].payload;
    if (node.op == Op::shr) return a(i + static_cast<int>(amount));
    if (node.op == Op::rotl) return a((i - static_cast<int>(amount)) & (width - 1));
    if (node.op == Op::mul) return a(i - std::countr_zero(amount));

    const Bit b = bit_of(node.operands[1], i);
    const Bit neutral = node.op == Op::bit_and ? one_bit : zero_bit;
    const auto decides = [&](Bit bit) {
      return (node.op == Op::bit_and && bit == zero_bit) || (node.op == Op::bit_or && bit == one_bit);
    };
    return b == neutral || decides(a(i)) ? a(i) : a(i) == neutral || decides(b) ? b : Bit{ref, i};
  }

  void trace(Ref ref) {
    std::vector<Bit> bits(ir::width_of((*graph_)[ref].type.lane));
    for (int i = 0; i < std::ssize(bits); ++i) bits[i] = traced_bit(ref, i);
    const bool carries = (*graph_)[ref].op == Op::add && std::ranges::count(bits, ref, &Bit::source) > 0;
    if (!carries) wirings_[ref] = std::move(bits);
  }

  /// Narrowing takes a field out of a word as a channel of it. The wiring of several channels has them end to
  /// end.
  void trace_parts(Ref ref) {
    const Node& node = (*graph_)[ref];
    const Ref whole = node.operands[0];
    const Type type = (*graph_)[whole].type;
    if (!is_integer(type.lane) || node.type.size() > 8 || (type.channels > 1 && wirings_[whole].empty()))
      return;
    const int width = ir::width_of(node.type.lane);
    for (int i = 0; i < 8 * node.type.size(); ++i) {
      const int at = node.op == Op::swizzle ? node.source_channel(i / width) * width + i % width : i;
      wirings_[ref].push_back(type.channels > 1 ? wirings_[whole][at] : bit_of(whole, at));
    }
  }

  ir::Graph* graph_;
  std::vector<Wiring> wirings_;
};

}  // namespace

bool moves_bits(const Term& t) {
  return t.varies() && t.channel_count() == 1 && is_integer(t.lane()) &&
         (t.is(Op::bit_and) || t.is(Op::bit_or) || t.is(Op::bit_xor) || t.is(Op::add) ||
          t.is(Op::byte_swap) || t.is(Op::join) || t.is_by_constant(Op::shr) || t.is_by_constant(Op::rotl) ||
          t.is_shift_left() || (t.is(Op::cast) && is_integer(t.a().lane())));
}

std::vector<Wiring> trace_bits(ir::Graph& graph, Uses uses) { return Tracer(graph, uses).take(); }

}  // namespace loopsmith::optimizer
