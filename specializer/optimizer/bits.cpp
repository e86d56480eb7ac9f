// Shifts and masks that only move bits about, as in a bit reversal, become a table lookup for each nibble.
#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

/// One bit of a node, or a constant one.
struct Bit {
  static constexpr Ref literal = ~Ref{0};
  Ref source = literal;
  int index = 0;  ///< Of a literal, its value.

  friend bool operator==(Bit, Bit) = default;
};

/// Where each bit of a value comes from, lowest first.
using Wiring = std::vector<Bit>;

constexpr Bit zero{Bit::literal, 0};
constexpr Bit one{Bit::literal, 1};

/// A source and the number of one of its nibbles.
using Nibble = std::pair<Ref, int>;
using NibbleTable = std::array<std::byte, 16>;

/// What each nibble of a source contributes to the 8 `bits`.
std::map<Nibble, NibbleTable> tables_for(std::span<const Bit> bits) {
  std::map<Nibble, NibbleTable> tables;
  for (std::size_t to = 0; to < bits.size(); ++to) {
    if (bits[to].source == Bit::literal) continue;
    NibbleTable& table = tables[{bits[to].source, bits[to].index / 4}];
    for (std::size_t value = 0; value < table.size(); ++value)
      table[value] |= static_cast<std::byte>((value >> (bits[to].index % 4) & 1U) << to);
  }
  return tables;
}

bool moves_bits(const Term& t) {
  return t.varies() && t.channel_count() == 1 && is_integer(t.lane()) &&
         (t.is(Op::bit_and) || t.is(Op::bit_or) || t.is(Op::bit_xor) || t.is(Op::add) ||
          t.is(Op::byte_swap) || t.is_by_constant(Op::shr) || t.is_by_constant(Op::rotl) ||
          t.is_shift_left() || (t.is(Op::cast) && is_integer(t.a().lane())));
}

// Costs are instructions for one register of bytes.
constexpr int per_table = 2;   // A lookup and an or.
constexpr int per_nibble = 5;  // Moving its byte to a lane of its own, and isolating it.

class Tracer {
 public:
  Tracer(ir::Graph& graph, Uses uses)
      : graph_(&graph), uses_(uses.begin(), uses.end()), wirings_(uses.size()) {
    for (Ref ref = 0; ref < uses.size(); ++ref) {
      if (uses[ref] > 0 && moves_bits({graph, ref})) trace(ref);
    }
  }

  /// Last nodes first, so that those which a chosen wiring leaves dead are skipped.
  std::map<Ref, Wiring> choose() {
    std::map<Ref, Wiring> chosen;
    for (auto ref = static_cast<Ref>(uses_.size()); ref-- > 0;) {
      const std::vector<Bit>& bits = wirings_[ref];
      if (uses_[ref] == 0 || bits.empty() || std::ranges::count(bits, ref, &Bit::source) > 0) continue;
      std::vector<Ref> released;
      if (const int saved = release(ref, bits, released);
          saved > per_nibble + per_table && saved > cost_of(bits)) {
        chosen[ref] = wirings_[ref];
      } else {
        for (const Ref operand : released) ++uses_[operand];
      }
    }
    return chosen;
  }

 private:
  /// Bit `index` of a node, sign-extended beyond its lane.
  [[nodiscard]] Bit bit_of(Ref ref, int index) const {
    const Node& node = (*graph_)[ref];
    if (index < 0 || (index >= node.significant_bits && !node.may_be_negative())) return zero;
    index = std::min(index, ir::width_of(node.type.lane) - 1);
    if (node.op == Op::constant) return (node.payload >> index & 1U) != 0 ? one : zero;
    return wirings_[ref].empty() ? Bit{ref, index} : wirings_[ref][index];
  }

  /// A bit that is computed from two others is its own source.
  [[nodiscard]] Bit traced_bit(Ref ref, int i) const {
    const Node& node = (*graph_)[ref];
    const int width = ir::width_of(node.type.lane);
    const auto a = [&](int index) { return bit_of(node.operands[0], index); };
    if (node.op == Op::cast) return a(i);
    if (node.op == Op::byte_swap) return a(i ^ (width - 8));
    const std::uint64_t amount = (*graph_)[node.operands[1]].payload;
    if (node.op == Op::shr) return a(i + static_cast<int>(amount));
    if (node.op == Op::rotl) return a((i - static_cast<int>(amount)) & (width - 1));
    if (node.op == Op::mul) return a(i - std::countr_zero(amount));

    const Bit b = bit_of(node.operands[1], i);
    const Bit neutral = node.op == Op::bit_and ? one : zero;
    const auto decides = [&](Bit bit) {
      return (node.op == Op::bit_and && bit == zero) || (node.op == Op::bit_or && bit == one);
    };
    return b == neutral || decides(a(i)) ? a(i) : a(i) == neutral || decides(b) ? b : Bit{ref, i};
  }

  void trace(Ref ref) {
    std::vector<Bit> bits(ir::width_of((*graph_)[ref].type.lane));
    for (int i = 0; i < std::ssize(bits); ++i) bits[i] = traced_bit(ref, i);
    const bool carries = (*graph_)[ref].op == Op::add && std::ranges::count(bits, ref, &Bit::source) > 0;
    if (!carries) wirings_[ref] = std::move(bits);
  }

  /// Removes `root` and the nodes that only it needs from the use counts. Returns what they cost.
  int release(Ref root, std::span<const Bit> bits, std::vector<Ref>& released) {
    constexpr std::size_t most_uses = 256;
    int cost = 0;
    for (std::vector<Ref> dead{root}; !dead.empty() && released.size() < most_uses;) {
      const Node& node = (*graph_)[dead.back()];
      dead.pop_back();
      cost += node.op == Op::cast ? 0 : size_of(node.type.lane);
      for (const Ref input : node.inputs()) {
        if (wirings_[input].empty() || std::ranges::count(bits, input, &Bit::source) > 0) continue;
        released.push_back(input);
        if (--uses_[input] == 0) dead.push_back(input);
      }
    }
    return cost;
  }

  /// Includes interleaving the bytes of the result.
  static int cost_of(std::span<const Bit> bits) {
    std::set<Nibble> nibbles;
    std::size_t lookups = 0;
    for (std::size_t at = 0; at < bits.size(); at += 8) {
      for (const auto& [nibble, table] : tables_for(bits.subspan(at, 8))) {
        nibbles.insert(nibble);
        ++lookups;
      }
    }
    return static_cast<int>(per_table * lookups + per_nibble * nibbles.size() + bits.size() / 4);
  }

  ir::Graph* graph_;
  std::vector<std::uint32_t> uses_;
  std::vector<Wiring> wirings_;  // By node; empty for one that does more than move bits.
};

Expr build_bits(std::span<const Bit> bits, const Site& site) {
  if (const std::size_t half = bits.size() / 2; half >= 8) {
    const Expr low = build_bits(bits.first(half), site);
    return make(Op::join, low, build_bits(bits.subspan(half), site));
  }
  unsigned ones = 0;
  for (std::size_t i = 0; i < bits.size(); ++i) ones |= bits[i] == one ? 1U << i : 0U;
  Expr byte = constant(Lane::u8, ones);
  for (const auto& [nibble, table] : tables_for(bits)) {
    const Term source = site.latest(nibble.first);
    const Expr both = cast(Lane::u8, cast(ir::unsigned_of(source.lane()), source) >> (nibble.second / 2 * 8));
    byte = byte | lookup(Lane::u8, table, nibble.second % 2 == 0 ? both & 15 : both >> 4);
  }
  return byte;
}

}  // namespace

Rewriter tabulate_bit_moves(ir::Graph& graph, Uses uses) {
  int at_stake = 0;
  for (Ref ref = 0; ref < uses.size(); ++ref)
    at_stake += uses[ref] > 0 && moves_bits({graph, ref}) ? size_of(graph[ref].type.lane) : 0;
  if (at_stake <= per_nibble + per_table || graph.capabilities().lookup_cost(1, 16) > 1) return {};
  return [wirings = Tracer(graph, uses).choose()](const Site& site) {
    const auto found = wirings.find(site.original);
    return found == wirings.end() ? Rewrite() : build_bits(found->second, site);
  };
}

}  // namespace loopsmith::optimizer
