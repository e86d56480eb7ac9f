#include "specializer/optimizer/known_bits.hpp"

#include <algorithm>
#include <utility>

namespace loopsmith::optimizer {
namespace {

constexpr KnownBits except(std::uint64_t unknown, std::uint64_t bits) {
  return {bits & ~unknown, bits | unknown};
}

constexpr KnownBits either(KnownBits a, KnownBits b) {
  return {a.certain & b.certain, a.possible | b.possible};
}
constexpr KnownBits complement(KnownBits a) { return {~a.possible, ~a.certain}; }

/// A carry is known where the least and the greatest sum agree on it.
constexpr KnownBits sum(KnownBits a, KnownBits b) {
  const std::uint64_t least = a.certain + b.certain;
  return except((least ^ (a.possible + b.possible)) | a.unknown() | b.unknown(), least);
}

/// The lowest bit that can differ is an unknown one of either factor, times the lowest of the other.
constexpr KnownBits product(KnownBits a, KnownBits b) {
  if (b.unknown() == 0 && std::has_single_bit(b.certain))
    return {a.certain * b.certain, a.possible * b.certain};
  const int known = std::min(std::countr_zero(a.unknown()) + std::countr_zero(b.possible),
                             std::countr_zero(b.unknown()) + std::countr_zero(a.possible));
  return except(~lowest_bits(known), a.certain * b.certain);
}

/// As 64 bits, with the sign of a signed lane in all the upper ones.
constexpr KnownBits extended(Lane lane, KnownBits a) {
  if (!is_signed(lane)) return a;
  return {static_cast<std::uint64_t>(ir::sign_extended(lane, a.certain)),
          static_cast<std::uint64_t>(ir::sign_extended(lane, a.possible))};
}

constexpr KnownBits shifted_right(Lane lane, KnownBits a, int count) {
  const auto shift = [&](std::uint64_t bits) {
    return is_signed(lane) ? static_cast<std::uint64_t>(ir::sign_extended(lane, bits) >> count)
                           : bits >> count;
  };
  return {shift(a.certain), shift(a.possible)};
}

/// The result may have anything above its lane.
KnownBits known_in(const ir::Graph& graph, const ir::Node& node, std::span<const KnownBits> known) {
  if (node.op == Op::constant) return except(0, node.payload);
  if (node.arity() == 0 || !is_integer(graph[node.inputs().back()].type.lane)) return {};
  const Lane lane = graph[node.inputs().back()].type.lane;
  const KnownBits a = known[node.operands[0]];
  const KnownBits b = known[node.operands[std::min(1, node.arity() - 1)]];
  if (node.op == Op::eq) return {0, ((a.certain & ~b.possible) | (b.certain & ~a.possible)) == 0 ? 1U : 0U};
  if (!is_integer(node.type.lane)) return {};
  const int width = ir::width_of(lane);
  switch (node.op) {
    case Op::bit_and: return {a.certain & b.certain, a.possible & b.possible};
    case Op::and_not: return {~a.possible & b.certain, ~a.certain & b.possible};
    case Op::bit_or: return {a.certain | b.certain, a.possible | b.possible};
    case Op::bit_xor: return except(a.unknown() | b.unknown(), a.certain ^ b.certain);
    case Op::min:
    case Op::max: return either(a, b);
    case Op::select: return either(b, known[node.operands[2]]);
    case Op::popcount:
      return {0, 2 * std::bit_floor(static_cast<unsigned>(std::popcount(a.possible | 1U))) - 1};
    case Op::add: return sum(a, b);
    case Op::sub: return complement(sum(complement(a), b));
    case Op::mul: return product(a, b);
    case Op::cast: return extended(lane, a);
    case Op::shr:
    case Op::rotl: {
      const int count = constant_count(graph, node);
      if (count == 0) return {};
      if (node.op == Op::shr) return shifted_right(lane, a, count);
      return {rotated_left(a.certain, count, width), rotated_left(a.possible, count, width)};
    }
    default: return {};
  }
}

}  // namespace

int constant_count(const ir::Graph& graph, const ir::Node& node) {
  const ir::Node& count = graph[node.operands[1]];
  return count.op == Op::constant && std::cmp_less(count.payload, ir::width_of(node.type.lane))
             ? static_cast<int>(count.payload)
             : 0;
}

std::vector<KnownBits> known_bits(const ir::Graph& graph, Uses uses) {
  std::vector<KnownBits> known(uses.size());
  for (ir::Ref ref = 0; ref < uses.size(); ++ref) {
    if (uses[ref] == 0) continue;
    const ir::Node& node = graph[ref];
    const KnownBits own = known_in(graph, node, known);
    const std::uint64_t significant = lowest_bits(node.significant_bits);
    known[ref] = {own.certain & significant, own.possible & significant};
  }
  return known;
}

}  // namespace loopsmith::optimizer
