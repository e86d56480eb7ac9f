#include "specializer/optimizer/tables.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <optional>
#include <utility>

#include "specializer/ir/evaluate.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

constexpr std::size_t byte_values = 256;
constexpr Ref no_source = ~Ref{0};

// Costs are instructions for one register of bytes, so an operation on 32-bit lanes costs 4.

int cost_of(const Node& node, const ir::Graph& graph) {
  if (node.op == Op::bit_cast) return 0;
  const int size = std::max(size_of(node.type.lane), size_of(graph[node.operands[0]].type.lane));
  return node.op == Op::div || node.op == Op::sqrt ? 8 * size : size;
}

/// One load at a time: about as long as four vector instructions for each lane.
int gather_cost(const Target& target) {
  return 4 * (target.isa == Isa::avx512 ? 64
              : target.isa == Isa::avx2 ? 32
              : target.isa >= Isa::sse2 ? 16
                                        : 6);
}

/// Each byte of the entries is looked up in registers: with VBMI in all of them at once, else 16 at a time.
int bytewise_cost(int bytes, std::size_t entries, const Target& target) {
  if (entries > byte_values || !target.has(Feature::ssse3)) return INT_MAX;
  const int shuffles = 3 * static_cast<int>((entries + 15) / 16);
  return bytes * (target.has(Feature::vbmi) ? std::min(shuffles, entries <= 128 ? 4 : 8) : shuffles);
}

/// Whether one instruction looks up wide entries as they are.
bool is_permuted_whole(std::size_t size, std::size_t entries, const Target& target) {
  const std::size_t most = target.has(Feature::avx512)              ? 128
                           : target.has(Feature::avx2) && size == 4 ? 32
                                                                    : 0;
  return size > 1 && entries * size <= most;
}

/// Including what it takes to widen either the index or the result.
int lookup_cost(const Node& function, std::size_t entries, const Target& target) {
  const int size = size_of(function.type.lane);
  if (is_permuted_whole(size, entries, target)) return 2 * size;
  const int bytes = is_integer(function.type.lane) ? (function.significant_bits + 7) / 8 : size;
  return std::min(bytewise_cost(bytes, entries, target), gather_cost(target)) + size - 1;
}

bool is_byte(const Node& node) {
  return node.varying && is_integer(node.type.lane) && node.significant_bits <= 8;
}

/// A comparison with a round number, which looks only at a byte's worth of the top bits.
struct Threshold {
  Ref value;
  int ignored_bits;
};

std::optional<Threshold> as_threshold(const Node& node, const ir::Graph& graph) {
  if (node.op != Op::lt) return std::nullopt;
  const int side = graph[node.operands[0]].op == Op::constant ? 1 : 0;
  const Node& value = graph[node.operands[side]];
  const Node& bound = graph[node.operands[1 - side]];
  if (bound.op != Op::constant || !is_integer(value.type.lane) || is_byte(value)) return std::nullopt;
  const int ignored = std::min(std::countr_zero(bound.payload + side), value.significant_bits - 1);
  if (value.significant_bits - ignored > 8) return std::nullopt;
  return Threshold{node.operands[side], ignored};
}

/// What a node has to do with functions of one byte.
struct Use {
  Ref source = no_source;        // The byte that it is a function of, which may be itself.
  std::uint32_t inner_uses = 0;  // Uses by functions of the same source.
  std::int64_t gain = 0;         // Of a source: what its functions cost, less their lookups.
  bool has_lookups = false;
  int shift = 0;  // Of a source that is more than a byte: the bits below its byte.
};

bool is_lanewise(const Node& node, const ir::Graph& graph) {
  return info(node.op).kind == OpInfo::Kind::lanewise || node.op == Op::cast || node.op == Op::saturate ||
         (node.op == Op::bit_cast && graph[node.operands[0]].type.channels == node.type.channels);
}

/// The byte that `node` is a function of, channel by channel, if there is only one.
Ref sole_source(const Node& node, const ir::Graph& graph, std::span<const Use> facts) {
  if (!is_lanewise(node, graph)) return no_source;
  if (const std::optional<Threshold> threshold = as_threshold(node, graph))
    return facts[threshold->value].source;
  Ref source = no_source;
  for (const Ref operand : node.inputs()) {
    if (graph[operand].op == Op::constant) continue;
    const Use& use = facts[operand];
    const bool is_wide_source = use.source == operand && use.shift > 0;
    if (use.source == no_source || is_wide_source || (source != no_source && source != use.source))
      return no_source;
    source = use.source;
  }
  return source;
}

/// One lane of `node` for each value of its source, or the source's own values if it has no operands here.
std::vector<std::byte> column_of(const Node& node, int shift) {
  const std::size_t size = size_of(node.type.lane);
  std::vector<std::byte> column(byte_values * size);
  for (std::uint64_t i = 0; i < byte_values; ++i) {
    const std::uint64_t bits = node.op == Op::constant ? node.payload : i << shift;
    std::memcpy(&column[i * size], &bits, size);
  }
  return column;
}

}  // namespace

Expr Tabulation::look_up(Lane lane, Expr input) const {
  return lookup(lane, entries, cast(Lane::u8, cast(ir::unsigned_of(input.type().lane), input) >> shift));
}

std::unordered_map<Ref, Tabulation> tabulate(const ir::Graph& graph, std::span<const std::uint32_t> uses) {
  const auto count = static_cast<Ref>(uses.size());
  std::vector<Use> facts(count);
  for (Ref ref = 0; ref < count; ++ref) {
    if (graph[ref].op != Op::lt || uses[ref] == 0) continue;
    const std::optional<Threshold> threshold = as_threshold(graph[ref], graph);
    if (!threshold) continue;
    int& shift = facts[threshold->value].shift;
    shift = shift == 0 ? threshold->ignored_bits : std::min(shift, threshold->ignored_bits);
  }
  const auto entries_for = [&](Ref source) {
    return std::size_t{1} << (graph[source].significant_bits - facts[source].shift);
  };
  for (Ref ref = 0; ref < count; ++ref) {
    const Node& node = graph[ref];
    if (uses[ref] == 0 || !node.varying) continue;
    facts[ref].source = sole_source(node, graph, facts);
    if (facts[ref].source == no_source) {
      if (is_byte(node) || facts[ref].shift > 0) facts[ref].source = ref;
      continue;
    }
    facts[facts[ref].source].gain += cost_of(node, graph);
    for (const Ref operand : node.inputs()) ++facts[operand].inner_uses;
  }
  const auto is_function = [&](Ref ref) {
    return facts[ref].source != no_source && facts[ref].source != ref;
  };
  // A function that is one operation away from its source is never worth a table of its own.
  const auto is_outermost = [&](Ref ref) {
    return is_function(ref) && facts[ref].inner_uses < uses[ref] &&
           std::ranges::any_of(graph[ref].inputs(), is_function);
  };
  // No lookup costs less than this.
  if (std::ranges::none_of(facts, [](const Use& use) { return use.gain > 2; })) return {};
  for (Ref ref = 0; ref < count; ++ref) {
    if (!is_outermost(ref)) continue;
    Use& source = facts[facts[ref].source];

    // An index that is not a byte yet has to be packed.
    if (!std::exchange(source.has_lookups, true))
      source.gain -= 2 * (size_of(graph[facts[ref].source].type.lane) - 1) + (source.shift % 8 != 0 ? 2 : 0);
    source.gain -= lookup_cost(graph[ref], entries_for(facts[ref].source), graph.target());
  }

  std::unordered_map<Ref, Tabulation> tables;
  std::unordered_map<Ref, std::vector<std::byte>> columns;
  std::size_t room = (limits::baked_table_bytes - graph.program().data.size()) / 4;
  for (Ref ref = 0; ref < count; ++ref) {
    if (!is_function(ref) || !facts[facts[ref].source].has_lookups || facts[facts[ref].source].gain <= 0)
      continue;
    Node node = graph[ref];
    std::array<const void*, max_channels> operands{};
    for (int i = 0; i < node.arity(); ++i) {
      const auto [column, is_new] = columns.try_emplace(node.operands[i]);
      if (is_new) column->second = column_of(graph[node.operands[i]], facts[node.operands[i]].shift);
      operands[i] = column->second.data();
    }
    node.type.channels = 1;
    std::vector<std::byte>& column = columns[ref];
    column.resize(byte_values * node.type.size());
    ir::evaluator_of(node, graph.program())(node, column.data(), operands.data(), byte_values);
    if (is_outermost(ref) && column.size() <= room) {
      room -= column.size();
      const auto end =
          column.begin() + static_cast<std::ptrdiff_t>(entries_for(facts[ref].source) * node.type.size());
      tables[ref] = {facts[ref].source, facts[facts[ref].source].shift, {column.begin(), end}};
    }
  }
  return tables;
}

Rewrite offset_table(const Term& t) {
  const Term index = t.a().unwrapped();
  const std::int64_t skipped =
      index.is_exact(Op::add) && index.a().range.low >= 0 ? index.b().integer().value_or(0) : 0;
  const auto entries = static_cast<std::int64_t>(t.node.entries());
  if (skipped <= 0 || entries - skipped <= static_cast<std::int64_t>(byte_values)) return std::nullopt;
  Node rest = t.node;
  rest.payload =
      ir::payload_of(static_cast<std::int64_t>(rest.data_offset()) + skipped * t.size(), entries - skipped);
  rest.operands[0] = t.graph().ref_of(cast(t.a().lane(), index.a()));
  return t.graph().expr(t.graph().make(rest));
}

Rewrite split_table(const Term& t) {
  const std::size_t entries = t.node.entries();
  const Target& target = t.target();
  const std::size_t size = t.size();
  if (!t.node.varying || size == 1 || is_permuted_whole(size, entries, target) ||
      bytewise_cost(t.size(), entries, target) >= gather_cost(target))
    return std::nullopt;

  const std::size_t half = size / 2;
  const auto look_up_half = [&](std::size_t offset) {
    std::vector<std::byte> halves(entries * half);
    for (std::size_t i = 0; i < entries; ++i) {
      std::memcpy(&halves[i * half], &t.graph().program().data[t.node.data_offset() + i * size + offset],
                  half);
    }
    return lookup(integer_lane(static_cast<int>(half), false), halves, t.a());
  };
  const Expr low = look_up_half(0);
  if (is_integer(t.lane()) && t.fits(low.type().lane)) return cast(t.lane(), low);
  return bit_cast(t.node.type, make(Op::join, low, look_up_half(half)));
}

}  // namespace loopsmith::optimizer
