// A costly function of one byte becomes a table, and tables get the form that is cheapest to read.
#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_map>
#include <utility>
#include <vector>

#include "specializer/ir/evaluate.hpp"
#include "specializer/optimizer/known_bits.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Node;
using ir::Ref;

constexpr std::size_t byte_values = 256;
constexpr Ref no_source = ~Ref{0};

/// The cost of looking up `function` in its own lanes, and one significant byte at a time.
std::pair<int, int> lookup_costs(const Term& function, int bits, std::size_t entries) {
  const ir::Capabilities& target = function.target();
  constexpr int index_and_merge = 2;
  const int size = function.size();
  const int bytewise = (bits + 7) / 8 * (target.lookup_cost(1, entries) + index_and_merge) + size - 1;
  return {size * target.lookup_cost(size, entries) + (size == 1 ? 1 : 0), bytewise};
}

/// Of making bytes of an index.
int packing_cost(const Node& index) { return 2 * (size_of(index.type.lane) - 1); }

/// Of the one varying operand of `node`, the bits that make a difference.
std::uint64_t bits_read(const Node& node, const ir::Graph& graph, const Node& value) {
  const std::uint64_t all = lowest_bits(std::max<int>(value.significant_bits, 1));
  if (node.arity() != 2) return all;
  const Node& first = graph[node.operands[0]];
  const Node& second = graph[node.operands[1]];
  const auto from = [&](std::uint64_t bit) {
    return all & all << std::min<std::uint64_t>(bit, std::bit_width(all) - 1);
  };
  if (node.op == Op::lt && first.op == Op::constant) return from(std::countr_zero(first.payload + 1));
  if (second.op != Op::constant) return all;
  if (node.op == Op::lt) return from(std::countr_zero(second.payload));
  return node.op == Op::shr ? from(second.payload) : node.op == Op::bit_and ? all & second.payload : all;
}

/// A wider value counts as a byte where it is compared with a constant whose low bits are zero, so that only
/// 8 bits of it decide.
Ref compared_by_top_byte(const Node& node, const ir::Graph& graph) {
  if (node.op != Op::lt) return no_source;
  const Ref ref = node.operands[graph[node.operands[0]].op == Op::constant ? 1 : 0];
  const Node& value = graph[ref];
  const bool is_wide = is_integer(value.type.lane) && value.significant_bits > 8;
  return is_wide && std::popcount(bits_read(node, graph, value)) <= 8 ? ref : no_source;
}

bool is_lanewise(const Node& node, const ir::Graph& graph) {
  return node.is_lanewise() || node.op == Op::guard ||
         (node.op == Op::bit_cast && graph[node.operands[0]].type.channels == node.type.channels);
}

/// The 256 values of a leaf: a constant repeated, or every value of the source's bits from `shift` on.
std::vector<std::byte> column_of(const Node& node, int shift) {
  const std::size_t size = size_of(node.type.lane);
  std::vector<std::byte> column(byte_values * size);
  for (std::uint64_t i = 0; i < byte_values; ++i) {
    const std::uint64_t bits = node.op == Op::constant ? node.payload : i << shift;
    std::memcpy(&column[i * size], &bits, size);
  }
  return column;
}

class Tabulator {
 public:
  Tabulator(ir::Graph& graph, Uses uses) : graph_(&graph), uses_(uses), facts_(uses.size()) {
    for (Ref ref = 0; ref < uses.size(); ++ref) {
      if (uses[ref] == 0 || !graph[ref].varying) continue;
      add(ref);
      if (graph[ref].op == Op::gather || graph[ref].op == Op::lookup)
        spare_offset({graph, graph[ref].operands[0]});
    }
    for (Ref ref = 0; ref < uses.size(); ++ref) {
      if (is_outermost(ref)) choose(ref);
    }
  }

  [[nodiscard]] bool gains() const { return std::ranges::any_of(facts_, &Use::gains); }

  /// Nodes come in order, so the values of operands are known by then.
  Rewrite operator()(const Site& site) {
    const Ref ref = site.original;
    if (!is_function(ref)) return {};
    const Use& source = facts_[facts_[ref].source];
    if (!source.gains()) return {};
    const std::span<const std::byte> values = evaluate(ref);
    const Use& function = facts_[ref];
    if (!function.is_looked_up) return {};
    const std::size_t size = site.now.size();
    std::vector<std::byte> entries(function.entries() * size);
    for (std::size_t at = 0; at < entries.size(); at += size)
      std::memcpy(&entries[at], &values[at << (function.shift() - source.shift())], size);
    const Term input = site.latest(function.source);
    const Expr index = cast(Lane::u8, cast(ir::unsigned_of(input.lane()), input) >> function.shift());
    return lookup(site.now.lane(), entries, index & (function.entries() - 1));
  }

 private:
  /// A node as a function of one byte, or as the byte that others are functions of.
  struct Use {
    Ref source = no_source;        // The byte that it is a function of, which may be itself.
    std::uint32_t inner_uses = 0;  // Uses by functions of the same source.
    int cost = 0;                  // Of computing it from the source.
    bool is_looked_up = false;
    bool is_address = false;
    std::uint64_t read = 0;  // The bits of the source that it looks at; for a source, that any function does.
    // Of a source:
    std::int64_t gain = 0;    // what its functions cost, less their lookups,
    std::uint64_t index = 0;  // and the bits that the latest lookup reads.

    [[nodiscard]] bool gains() const { return index != 0 && gain > 0; }
    [[nodiscard]] int shift() const { return read == 0 ? 0 : std::countr_zero(read); }
    [[nodiscard]] std::size_t entries() const { return std::bit_ceil((read >> shift()) + 1); }
  };

  void add(Ref ref) {
    const Node& node = (*graph_)[ref];
    const Ref source = facts_[ref].source = sole_source(node);
    if (source == no_source) {
      if (is_integer(node.type.lane) && node.significant_bits <= 8) facts_[ref].source = ref;
      return;
    }
    constexpr int beyond_any_lookup = 1 << 16;
    int& cost = facts_[ref].cost = added_cost({*graph_, ref});
    facts_[source].gain += cost;
    for (const Ref operand : node.inputs()) {
      if (operand != source) cost = std::min(cost + facts_[operand].cost, beyond_any_lookup);
      ++facts_[operand].inner_uses;
      facts_[ref].read |=
          operand == source ? bits_read(node, *graph_, (*graph_)[source]) : facts_[operand].read;
    }
    facts_[source].read |= facts_[ref].read;
  }

  /// Scaling and offsetting an index costs little, and shows which reads are neighbours.
  void spare_offset(const Term& index) {
    if (index.unwrapped().is_by_constant(Op::add) || index.unwrapped().is_by_constant(Op::mul))
      facts_[index.ref()].is_address = facts_[index.unwrapped().ref()].is_address = true;
  }

  /// The divider works beside the other units, so it adds little to a loop that keeps those busy for longer.
  int added_cost(const Term& t) {
    // Only half of the ports multiply.
    if (takes_two_products(t, grains_)) return 4 * t.size();
    if (divides(t.node) && !is_divider_idle_) {
      const Load load = load_of(*graph_, uses_);
      is_divider_idle_ = load.others > 2 * load.divider;
    }
    return divides(t.node) && is_divider_idle_.value_or(false) ? t.size() : cost_of(t);
  }

  /// The byte that `node` is a function of, channel by channel, if there is only one.
  [[nodiscard]] Ref sole_source(const Node& node) const {
    if (!is_lanewise(node, *graph_)) return no_source;
    Ref source = no_source;
    for (const Ref operand : node.inputs()) {
      if ((*graph_)[operand].op == Op::constant) continue;
      const Ref own = facts_[operand].source;
      if (own == no_source || (source != no_source && source != own))
        return compared_by_top_byte(node, *graph_);
      source = own;
    }
    return source;
  }

  [[nodiscard]] bool is_function(Ref ref) const {
    return facts_[ref].source != no_source && facts_[ref].source != ref;
  }

  /// A function that is one operation away from its source is never worth a table of its own.
  [[nodiscard]] bool is_outermost(Ref ref) const {
    return is_function(ref) && facts_[ref].inner_uses < uses_[ref] &&
           std::ranges::any_of((*graph_)[ref].inputs(), [this](Ref input) { return is_function(input); });
  }

  /// Charges the source for a lookup, or for computing the function if that costs less.
  void choose(Ref ref) {
    Use& source = facts_[facts_[ref].source];
    const Term function(*graph_, ref);
    const auto [whole, bytewise] =
        lookup_costs(function, function.node.significant_bits, facts_[ref].entries());
    const int lookup = std::min(whole, bytewise);
    const std::uint64_t read = facts_[ref].read;
    // One that reads only some of the bits that the others do has to pay for an index of its own.
    const bool pays =
        read == source.read ? lookup <= facts_[ref].cost : lookup + index_cost(ref) < facts_[ref].cost;
    facts_[ref].is_looked_up = pays && !facts_[ref].is_address;
    source.gain -= facts_[ref].is_looked_up ? lookup : facts_[ref].cost;
    if (facts_[ref].is_looked_up && std::exchange(source.index, read) != read) source.gain -= index_cost(ref);
  }

  /// An index that is not a byte yet has to be packed, and one that is part of a byte shifted and masked.
  [[nodiscard]] int index_cost(Ref function) const {
    const Use& use = facts_[function];
    const Node& index = (*graph_)[use.source];
    const bool has_bits_above = static_cast<int>(std::bit_width(use.read)) < index.significant_bits;
    return packing_cost(index) + (use.shift() % 8 != 0 ? 2 : has_bits_above ? 1 : 0);
  }

  std::span<const std::byte> evaluate(Ref ref) {
    Node node = (*graph_)[ref];
    std::array<const void*, ir::max_operands> operands{};
    for (int i = 0; i < node.arity(); ++i) {
      const auto [column, is_new] = columns_.try_emplace(node.operands[i]);
      if (is_new) column->second = column_of((*graph_)[node.operands[i]], facts_[node.operands[i]].shift());
      operands[i] = column->second.data();
    }
    node.type.channels = 1;
    std::vector<std::byte>& column = columns_[ref];
    column.resize(byte_values * node.type.size());
    ir::evaluator_of(node, graph_->program())(node, column.data(), operands.data(), byte_values);
    return column;
  }

  ir::Graph* graph_;
  Uses uses_;
  std::vector<Use> facts_;
  Grains grains_;
  std::optional<bool> is_divider_idle_;
  std::unordered_map<Ref, std::vector<std::byte>> columns_;
};

/// A constant offset of the index as a later start of the table, so that neighbouring entries share an index.
/// A table that a byte can index may be held in registers, and is left whole.
Rewrite offset_table(const Term& t, const Term& index) {
  const std::int64_t skipped = index.b().integer().value_or(0);
  const auto entries = static_cast<std::int64_t>(t.node.entries());
  if (skipped <= 0 || index.a().range.low < 0 || entries - skipped <= static_cast<std::int64_t>(byte_values))
    return {};
  Term rest = t;
  rest.node.payload =
      ir::payload_of(static_cast<std::int64_t>(t.node.data_offset()) + skipped * t.size(), entries - skipped);
  return rest.with(t.node.type, cast(t.a().lane(), index.a()));
}

/// The halves of each entry of a baked table, from byte `offset` on.
Expr look_up_half(const Term& t, int offset) {
  const std::size_t half = t.size() / 2;
  const std::byte* entries = &t.graph().program().data[t.node.data_offset() + offset];
  std::vector<std::byte> halves(t.node.entries() * half);
  for (std::size_t at = 0; at < halves.size(); at += half) std::memcpy(&halves[at], entries + 2 * at, half);
  return lookup(integer_lane(t.size() / 2, false), halves, t.a());
}

/// Likewise, of a table argument.
Expr gather_half(Term t, int offset) {
  t.node.payload += offset;
  return t.with(t.node.type.with(integer_lane(t.size() / 2, false)), t.a());
}

/// The entries that a read could have in registers as planes of bytes, or 0.
std::size_t entries_to_split(const Term& t) {
  if (t.is(Op::lookup)) return t.node.entries() <= byte_values ? t.node.entries() : 0;
  // Loading a few wide entries for a register is as quick as putting them together.
  if (4 * t.size() > t.target().register_bytes()) return 0;
  ir::Node first_byte = t.node;
  first_byte.type.lane = Lane::u8;
  const ir::Program& program = t.graph().program();
  const std::size_t entries = std::min(program.entries_to_hold(t.node), program.entries_to_hold(first_byte));
  return entries >= 4 ? entries : 0;
}

/// A table of wide entries as tables of their halves, and so in the end of bytes.
Rewrite split_table(const Term& t, std::size_t entries) {
  const bool is_short = is_integer(t.lane()) && t.range.within(0, UINT16_MAX);
  const int bits =
      is_short ? static_cast<int>(std::bit_width(static_cast<unsigned>(t.range.high))) : t.width();
  const auto [whole, bytewise] = lookup_costs(t, bits, entries);
  const Term index = t.a().unwrapped();
  if (t.size() == 1 || entries == 0 ||
      whole + (index.size() < t.size() ? t.size() : 0) <= bytewise + packing_cost(index.node))
    return {};
  const auto half = [&](int offset) {
    return t.is(Op::lookup) ? look_up_half(t, offset) : gather_half(t, offset);
  };
  const Expr low = half(0);
  if (is_integer(t.lane()) && t.fits(low.type().lane)) return low;
  return bit_cast(t.node.type, make(Op::join, low, half(t.size() / 2)));
}

/// A table that is searched 16 entries at a time costs less for each such part that repeats the one before.
/// One that maps text leaves most bytes as they are, and so repeats if it holds what is added to them.
Rewrite table_of_changes(const Term& t) {
  constexpr std::size_t part = 16;
  const std::span entries(&t.graph().program().data[t.node.data_offset()], t.node.entries());
  if (entries.size() <= 2 * part ||
      t.target().lookup_cost(1, entries.size()) < static_cast<int>(entries.size() / part))
    return {};
  std::vector<std::byte> changes(entries.size());
  for (std::size_t i = 0; i < changes.size(); ++i)
    changes[i] = static_cast<std::byte>(std::to_integer<std::size_t>(entries[i]) - i);
  const auto repeats = [](std::span<const std::byte> table) {
    int count = 0;
    for (std::size_t at = part; at + part <= table.size(); at += part)
      count += std::ranges::equal(table.subspan(at, part), table.subspan(at - part, part)) ? 1 : 0;
    return count;
  };
  if (repeats(changes) <= repeats(entries)) return {};
  return lookup(Lane::u8, changes, t.a()) + t.a();
}

/// The distance between the entries that an index can reach. Those between are for its neighbours.
std::size_t stride_of(const Term& index) {
  const Term start = index.with_offset().first;
  // A field that is multiplied by a power of two becomes a shorter shift and a mask without its lowest bits.
  if (start.is_by_constant(Op::bit_and) && start.range.low >= 0)
    return std::size_t{1} << std::countr_zero(start.b().bits() | byte_values);
  const bool scales = start.is_exact(Op::mul) && start.b().is(Op::constant) && start.a().range.low >= 0;
  return scales && start.b().range.within(2, byte_values) ? start.b().bits() : 1;
}

/// One field of a table of records as a table of its own, if reading that from registers costs less than the
/// field's share in loading the record.
Rewrite column_of_table(const Term& t, std::size_t stride) {
  constexpr int longest_record = 16;
  const auto [start, first] = t.a().with_offset();
  if (first < 0 || std::cmp_greater_equal(first, t.node.entries())) return {};
  const auto last =
      static_cast<std::size_t>(std::min<double>(start.range.high, t.node.entries() - 1 - first));
  const std::size_t entries = last / stride + 1;
  const auto [whole, bytewise] = lookup_costs(t, t.width(), entries);
  const int sharers = std::min(static_cast<int>(stride), longest_record / t.size());
  const int of_a_load = t.size() * t.target().lookup_cost(t.size(), SIZE_MAX);
  if (std::min(whole, bytewise + packing_cost(start.node)) >= of_a_load / sharers) return {};
  const std::byte* records = &t.graph().program().data[t.node.data_offset() + first * t.size()];
  std::vector<std::byte> fields(entries * t.size());
  for (std::size_t at = 0; at < fields.size(); at += t.size())
    std::memcpy(&fields[at], records + at * stride, t.size());
  return lookup(t.lane(), fields, start.is(Op::mul) ? start.a() : start >> std::countr_zero(stride));
}

Expr multiples(const Term& x, const Term& factor) {
  std::array<std::byte, 16> entries{};
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = static_cast<std::byte>(i * factor.bits());
  return lookup(Lane::u8, std::span(entries).first(static_cast<std::size_t>(x.range.high) + 1), x);
}

bool is_run(const Term& read) { return read.channel_count() > read.a().channel_count(); }

// clang-format off
constexpr std::array rules{
  // Bytes have no multiply of their own.
  RULE(tabulate_small_product, mul, only(Lane::u8), t.varies() && b.is(Op::constant) && !b.is_power_of_two() &&
       a.range.high < 16 && t.target().lookup_cost(1, 16) < t.target().cost(Op::mul, Lane::u8), multiples(a, b)),
  RULE(narrow_index, gather | lookup, integers, a.varies() && a.unwrapped().size() < a.size(),
       t.with(t.node.type, cast(ir::unsigned_of(a.unwrapped().lane()), a.unwrapped()))),
  RULE(offset_table, lookup, integers, !is_run(t) && a.unwrapped().is_exact(Op::add),
       offset_table(t, a.unwrapped())),
  RULE(table_of_changes, lookup, only(Lane::u8), t.varies() && !is_run(t) && t.size() == 1 &&
       is_integer(t.lane()) && a.range.high < static_cast<double>(t.node.entries()) &&
       t.node.entries() <= byte_values, table_of_changes(t)),
  RULE(column_of_table, lookup, integers, t.varies() && !is_run(t) && stride_of(a) > 1,
       column_of_table(t, stride_of(a))),
  RULE(split_table, gather | lookup, integers, t.varies() && !is_run(t) && stride_of(a) == 1,
       split_table(t, entries_to_split(t))),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> table_rules = rules;

Rewriter tabulate_functions(ir::Graph& graph, Uses uses) {
  Tabulator tabulator(graph, uses);
  return tabulator.gains() ? Rewriter(std::move(tabulator)) : nullptr;
}

}  // namespace loopsmith::optimizer
