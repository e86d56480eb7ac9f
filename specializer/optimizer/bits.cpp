// Shifts and masks that only move bits about get the cheapest wiring of the same bits: a table lookup for
// each nibble, as suits a bit reversal, or a shift and a mask for each distance, as suits the fields of a
// word.
#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "specializer/optimizer/known_bits.hpp"
#include "specializer/optimizer/wiring.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

// Costs are instructions for one register of bytes.
constexpr int per_table = 2;   // A lookup and an or.
constexpr int per_nibble = 5;  // Moving its byte to a lane of its own, and isolating it.

std::uint64_t ones_of(std::span<const Bit> bits) {
  std::uint64_t ones = 0;
  for (std::size_t i = 0; i < bits.size(); ++i) ones |= bits[i] == one_bit ? std::uint64_t{1} << i : 0;
  return ones;
}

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

/// Includes interleaving the bytes of the result.
int cost_of_tables(std::span<const Bit> bits) {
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

Expr by_tables(std::span<const Bit> bits, const Site& site) {
  if (const std::size_t half = bits.size() / 2; half >= 8) {
    const Expr low = by_tables(bits.first(half), site);
    return make(Op::join, low, by_tables(bits.subspan(half), site));
  }
  Expr byte = constant(Lane::u8, ones_of(bits));
  for (const auto& [nibble, table] : tables_for(bits)) {
    const Term source = site.latest(nibble.first);
    const Expr both = cast(Lane::u8, cast(ir::unsigned_of(source.lane()), source) >> (nibble.second / 2 * 8));
    byte = byte | lookup(Lane::u8, table, nibble.second % 2 == 0 ? both & 15 : both >> 4);
  }
  return byte;
}

/// Bits of one source that move as far as each other.
struct Run {
  Ref source;
  int distance;        ///< To the left.
  std::uint64_t mask;  ///< Where they arrive.
  bool needs_mask = true;
};

/// Empty if a source has another size than the result, or if whole bytes move, for which there are shuffles.
std::vector<Run> runs_of(std::span<const Bit> bits, const ir::Graph& graph) {
  std::vector<Run> runs;
  for (int to = 0; to < std::ssize(bits); ++to) {
    const auto [source, from] = bits[to];
    if (source == Bit::literal) continue;
    if (ir::width_of(graph[source].type.lane) != std::ssize(bits)) return {};
    const Run own{source, to - from, 0};
    auto run = std::ranges::find_if(
        runs, [&](const Run& each) { return each.source == own.source && each.distance == own.distance; });
    if (run == runs.end()) run = runs.insert(run, own);
    run->mask |= std::uint64_t{1} << to;
  }
  bool moves_bytes = true;
  for (Run& run : runs) {
    const Node& source = graph[run.source];
    const std::uint64_t possible = lowest_bits(std::max<int>(source.significant_bits, 1));
    const std::uint64_t moved = run.distance > 0 ? possible << run.distance : possible >> -run.distance;
    run.needs_mask = (moved & ir::all_ones(source.type.lane)) != run.mask;
    moves_bytes &= run.distance % 8 == 0 && run.mask == (run.mask & 0x0101'0101'0101'0101) * 0xFF;
  }
  return moves_bytes ? std::vector<Run>() : runs;
}

int operations_for(std::span<const Run> runs, std::span<const Bit> bits) {
  int count = ones_of(bits) != 0 ? 0 : -1;
  for (const Run& run : runs) count += 1 + (run.distance != 0 ? 1 : 0) + (run.needs_mask ? 1 : 0);
  return count;
}

/// The nodes are not simplified, which would take the fields into narrow lanes again.
Expr by_shifts(std::span<const Bit> bits, const Site& site) {
  ir::Graph& graph = site.now.graph();
  const Lane lane = ir::unsigned_of(site.now.lane());
  const auto apply = [&](Op op, Ref a, Ref b) {
    return graph.make_as_is({.op = op, .type = lane, .operands = {a, b}});
  };
  const auto number = [&](std::uint64_t value) { return graph.constant(lane, {&value, 1}); };
  std::optional<Ref> all;
  for (const auto& [source, distance, mask, needs_mask] : runs_of(bits, graph)) {
    Ref run = graph.ref_of(cast(lane, site.latest(source)));
    if (distance != 0)
      run = distance > 0 ? apply(Op::mul, run, number(std::uint64_t{1} << distance))
                         : apply(Op::shr, run, number(-distance));
    if (needs_mask) run = apply(Op::bit_and, run, number(mask));
    all = all ? apply(Op::bit_or, *all, run) : run;
  }
  const Ref ones = number(ones_of(bits));
  return graph.expr(all && ones_of(bits) != 0 ? apply(Op::bit_or, *all, ones) : all.value_or(ones));
}

struct Choice {
  Wiring bits;
  Expr (*build)(std::span<const Bit>, const Site&);
};

class Chooser {
 public:
  Chooser(ir::Graph& graph, Uses uses)
      : graph_(&graph), uses_(uses.begin(), uses.end()), wirings_(trace_bits(graph, uses)) {}

  /// Last nodes first, so that those which a chosen wiring leaves dead are skipped.
  std::map<Ref, Choice> choose() {
    const bool has_tables = graph_->capabilities().lookup_cost(1, 16) <= 1;
    std::map<Ref, Choice> chosen;
    for (auto ref = static_cast<Ref>(uses_.size()); ref-- > 0;) {
      const Wiring& bits = wirings_[ref];
      if (uses_[ref] == 0 || bits.empty() || (*graph_)[ref].type.channels > 1 ||
          std::ranges::count(bits, ref, &Bit::source) > 0)
        continue;
      std::vector<Ref> released;
      const Saving saved = release(ref, bits, released);
      const std::vector<Run> runs = saved.steps > 1 ? runs_of(bits, *graph_) : std::vector<Run>();
      const int shifts = operations_for(runs, bits);
      const bool may_shift = !runs.empty() && shifts < saved.steps;
      const int to_beat = may_shift ? std::min(saved.cost, shifts * (*graph_)[ref].type.size()) : saved.cost;
      if (has_tables && to_beat > per_nibble + per_table && to_beat > cost_of_tables(bits)) {
        chosen[ref] = {bits, by_tables};
      } else if (may_shift) {
        chosen[ref] = {bits, by_shifts};
      } else {
        for (const Ref operand : released) ++uses_[operand];
      }
    }
    return chosen;
  }

 private:
  struct Saving {
    int cost = 0;   ///< Of the arithmetic, in its own lanes.
    int steps = 0;  ///< Operations of any kind. Those on a field are mostly done where it lies in its word.
  };

  /// Removes `root` and the nodes that only it needs from the use counts.
  Saving release(Ref root, std::span<const Bit> bits, std::vector<Ref>& released) {
    constexpr std::size_t most_uses = 256;
    Saving saved;
    for (std::vector<Ref> dead{root}; !dead.empty() && released.size() < most_uses;) {
      const Node& node = (*graph_)[dead.back()];
      dead.pop_back();
      const bool computes = info(node.op).kind == OpInfo::Kind::lanewise && node.op != Op::join;
      saved.cost += computes ? size_of(node.type.lane) : 0;
      saved.steps += computes || node.type.size() > (*graph_)[node.operands[0]].type.size() ? 1 : 0;
      for (const Ref input : node.inputs()) {
        if (wirings_[input].empty() || std::ranges::count(bits, input, &Bit::source) > 0) continue;
        released.push_back(input);
        if (--uses_[input] == 0) dead.push_back(input);
      }
    }
    return saved;
  }

  ir::Graph* graph_;
  std::vector<std::uint32_t> uses_;
  std::vector<Wiring> wirings_;
};

}  // namespace

Rewriter rewire_bits(ir::Graph& graph, Uses uses) {
  int at_stake = 0;
  for (Ref ref = 0; ref < uses.size(); ++ref)
    at_stake += uses[ref] > 0 && moves_bits({graph, ref}) ? size_of(graph[ref].type.lane) : 0;
  if (at_stake <= per_nibble + per_table) return {};
  return [choices = Chooser(graph, uses).choose()](const Site& site) {
    const auto found = choices.find(site.original);
    return found == choices.end() ? Rewrite() : found->second.build(found->second.bits, site);
  };
}

}  // namespace loopsmith::optimizer
