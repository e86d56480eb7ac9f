// Bit liveness: which bits of an integer are ever read. An operation is dropped if it changes none of them,
// or if they are all known. Values then differ from the description's, but only in bits that nothing reads.
#include <algorithm>

#include "specializer/optimizer/known_bits.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

/// A sum or a product carries from each bit to all those above it, so it reads all those below.
constexpr std::uint64_t and_below(std::uint64_t bits) {
  return lowest_bits(static_cast<int>(std::bit_width(bits)));
}

class LiveBits {
 public:
  LiveBits(ir::Graph& graph, Uses uses)
      : graph_(&graph), known_(known_bits(graph, uses)), bits_(uses.size()) {
    for (const ir::Effect& effect : graph.program().effects) {
      bits_[effect.value].read = all_bits;
      if (effect.has_other()) bits_[effect.other].read = all_bits;
    }
    for (auto ref = static_cast<Ref>(uses.size()); ref-- > 0;) {
      if (uses[ref] > 0) decide(ref);
    }
  }

  [[nodiscard]] bool gains() const {
    return std::ranges::any_of(bits_, [](const Bits& each) { return each.change != Change::none; });
  }

  Rewrite operator()(const Site& site) const {
    const Term t(*graph_, site.original);
    const auto operand = [&](int i) { return site.latest(t.node.operands[i]); };
    const auto unsigned_operand = [&] { return cast(ir::unsigned_of(t.lane()), operand(0)); };
    switch (bits_[site.original].change) {
      case Change::constant: return t.like(known_[site.original].certain & bits_[site.original].read);
      case Change::first: return operand(0);
      case Change::second: return operand(1);
      case Change::left_shift: return operand(0) << t.b().bits();
      case Change::right_shift: return unsigned_operand() >> (t.width() - t.b().bits());
      case Change::logical_shift: return unsigned_operand() >> t.b().bits();
      case Change::short_product: return (operand(0) & UINT32_MAX) * (operand(1) & UINT32_MAX);
      default: break;
    }
    if ((~bits_[site.original].read & ir::all_ones(t.lane())) == 0) graph_->narrow(site.now.ref(), t.range);
    return {};
  }

 private:
  enum class Change : std::uint8_t {
    none,
    constant,
    first,
    second,
    left_shift,
    right_shift,
    logical_shift,
    short_product
  };

  struct Bits {
    std::uint64_t read = 0;
    Change change = Change::none;
  };

  [[nodiscard]] std::uint64_t possible(const Node& node, int i) const {
    return known_[node.operands[i]].possible;
  }

  [[nodiscard]] int count_of(const Node& node) const { return constant_count(*graph_, node); }

  [[nodiscard]] bool casts_integers(const Node& node) const {
    return is_integer(node.type.lane) && is_integer((*graph_)[node.operands[0]].type.lane);
  }

  [[nodiscard]] Change change_of(const Term& t, std::uint64_t read) const {
    const auto misses = [&](int i, std::uint64_t bits) { return (possible(t.node, i) & bits) == 0; };
    if (t.node.arity() == 0 || t.node.is_recurrent() || read == 0) return Change::none;
    if ((known_[t.ref()].unknown() & read) == 0) return Change::constant;
    if (!is_integer(t.lane())) return Change::none;
    switch (t.node.op) {
      case Op::bit_and:
        return t.b().is(Op::constant) && misses(0, read & ~t.b().bits()) ? Change::first : Change::none;
      case Op::add: read = and_below(read); [[fallthrough]];
      case Op::bit_or:
      case Op::bit_xor:
        return misses(1, read) ? Change::first : misses(0, read) ? Change::second : Change::none;
      case Op::and_not: return misses(0, read & possible(t.node, 1)) ? Change::second : Change::none;
      case Op::sub: return misses(1, and_below(read)) ? Change::first : Change::none;
      // Whole bytes then only move, and some lanes have no shift that keeps the sign.
      case Op::shr:
        return count_of(t.node) > 0 && t.a().range.low < 0 && read >> (t.width() - count_of(t.node)) == 0 &&
                       (count_of(t.node) % 8 == 0 || !t.is_native())
                   ? Change::logical_shift
                   : Change::none;
      case Op::rotl: {
        const std::uint64_t live = known_[t.ref()].possible & read;
        const std::uint64_t low = lowest_bits(count_of(t.node));
        return low == 0             ? Change::none
               : (live & low) == 0  ? Change::left_shift
               : (live & ~low) == 0 ? Change::right_shift
                                    : Change::none;
      }
      case Op::mul:
        if (t.b().is(Op::constant) && (t.b().bits() & and_below(read)) == 1) return Change::first;
        return t.size() == 8 && read <= UINT32_MAX && t.varies() && !t.is_native() && !t.b().is_power_of_two()
                   ? Change::short_product
                   : Change::none;
      default: return Change::none;
    }
  }

  /// The bits of operand `i` that the bits `read` of the result depend on.
  [[nodiscard]] std::uint64_t read_from(const Term& t, int i, std::uint64_t read) const {
    switch (t.node.op) {
      // What the other operand clears is unread only if that is sure to stay as it is.
      case Op::bit_and: return i == 0 && t.b().is(Op::constant) ? read & t.b().bits() : read;
      case Op::bit_or:
      case Op::bit_xor:
      case Op::and_not: return read;
      case Op::select: return i == 0 ? all_bits : read;
      case Op::add:
      case Op::sub: return and_below(read);
      case Op::mul:
        return i == 0 && t.b().is(Op::constant) ? and_below(read) >> (t.b().log2() % 64) : and_below(read);
      case Op::shr: {
        const int count = count_of(t.node);
        if (count == 0) return all_bits;
        return read << count |
               (is_signed(t.lane()) && read >> (t.width() - count) != 0 ? ir::top_bit(t.lane()) : 0);
      }
      case Op::rotl:
        return count_of(t.node) == 0 ? all_bits : rotated_left(read, t.width() - count_of(t.node), t.width());
      case Op::cast:
        if (!casts_integers(t.node)) return all_bits;
        return read | (read > ir::all_ones(t.a().lane()) ? ir::top_bit(t.a().lane()) : 0);
      default: return all_bits;
    }
  }

  void decide(Ref ref) {
    const Term t(*graph_, ref);
    const bool is_followed = is_integer(t.lane());
    const std::uint64_t read = bits_[ref].read & ir::all_ones(t.lane());
    const Change change = bits_[ref].change = change_of(t, read);
    for (int i = 0; i < t.node.arity(); ++i) {
      // A mask that is dropped lets all the bits through that it was known to find clear.
      bits_[t.node.operands[i]].read |= !is_followed ? all_bits
                                        : change == Change::first && t.is(Op::bit_and)
                                            ? read
                                            : read_from(t, i, read);
    }
  }

  ir::Graph* graph_;
  std::vector<KnownBits> known_;
  std::vector<Bits> bits_;
};

}  // namespace

Rewriter drop_dead_bits(ir::Graph& graph, Uses uses) {
  LiveBits analysis(graph, uses);
  return analysis.gains() ? Rewriter(std::move(analysis)) : nullptr;
}

}  // namespace loopsmith::optimizer
